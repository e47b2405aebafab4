//! The tokenizer, the matcher and the checks. The first line of the input is a path, and the rest a robots.txt.
#![no_main]

use robocensus::{Dialect, RobotsTxt, Verdict};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (path, body) = input.split_at(input.iter().position(|&byte| byte == b'\n').map_or(0, |end| end + 1));
    let path = format!("/x{}", String::from_utf8_lossy(path).trim_end().replace("..", ""));
    for dialect in Dialect::ALL {
        let robots = RobotsTxt::parse(body, dialect);
        for agent in ["*", "Googlebot-Image", "a"] {
            let (host, url) = (robots.host_verdict(agent).unwrap(), robots.check(agent, &path).unwrap().verdict);
            // A verdict on the whole host holds for every path, but for one that dot segments turn into /robots.txt.
            assert!(host == url || matches!(host, Verdict::Partial | Verdict::Unknown) || path.contains("robots"));
        }
        assert!(robots.violations().is_sorted_by_key(|finding| finding.line));
    }
});
