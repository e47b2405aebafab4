//! A hit and a near miss for every violation: the two examples on its docs page.

use crate::support::*;

/// The HTTP headers and the body that an example stands for.
fn capture(example: &str) -> (String, Vec<u8>) {
    let number = || example.chars().filter(char::is_ascii_digit).collect::<String>().parse::<usize>().unwrap();
    let body = match example {
        _ if example.starts_with("Content-Type") => return (format!("{example}\r\n"), OPEN.into()),
        _ if example.starts_with("(a line") => format!("{OPEN}{}", "#".repeat(number())).into(),
        _ if example.starts_with('(') => format!("{OPEN}{}", "\n".repeat(number() - OPEN.len())).into(),
        _ => {
            let mut parts = example.split("\\x");
            let start = parts.next().unwrap().bytes();
            start
                .chain(parts.flat_map(|part| {
                    [u8::from_str_radix(&part[..2], 16).unwrap()].into_iter().chain(part[2..].bytes())
                }))
                .collect()
        }
    };
    (String::new(), body)
}

#[test]
fn each_kind_has_a_hit_and_a_near_miss() {
    let (sandbox, mut records, mut ids) = (Sandbox::new(), Vec::new(), Vec::new());
    let page = sandbox.run("list violations --markdown").ends(0).stdout;
    for section in page.split("\n### ").skip(1) {
        let id = section.lines().next().unwrap();
        for (side, title) in [("hit", "# counted\n"), ("miss", "# not counted\n")] {
            let (headers, body) = capture(section.split_once(title).unwrap().1.split_once("\n```").unwrap().0);
            records.push(answer(&format!("{id}.{side}.example"), 200, &headers, body));
        }
        ids.push(id);
    }
    assert_eq!(ids.len(), 34);
    sandbox.write("a.warc", records.concat()).scan("a.warc");
    assert_eq!(sandbox.table("hosts").len(), 2 * ids.len());
    for row in sandbox.table("hosts") {
        let (id, side) = row["host"].split_once('.').unwrap();
        assert_eq!(row["violations"].split(';').any(|found| found == id), side == "hit.example", "{row:?}");
    }
    assert_eq!(sandbox.view("violations", "violation"), ids);
}

#[test]
fn counts_are_per_origin_with_a_body_and_a_page_counts_once() {
    let twice = "User-agent: *\nDisalow: /a\nDisalow: /b\n";
    let records = [
        file("b.example", twice),
        file("a.example", "<html>\nno colon here"),
        file("c.example", twice),
        answer("d.example", 404, "", twice),
    ];
    let sandbox = Sandbox::with("a.warc", records.concat());
    sandbox.scan("a.warc --tables violations,findings");
    let mut found = sandbox
        .view("violations", "violation hosts of_hosts share occurrences example_origin example_line example_text");
    found.retain(|row| !row.contains(" 0 3 0 0 - - -"));
    assert_eq!(
        found,
        [
            "html-page 1 3 0.333333333 1 https://a.example - -",
            "misspelt-key 2 3 0.666666667 4 https://b.example 2 Disalow: /a"
        ]
    );
    assert_eq!(
        sandbox.view("findings", "origin line violation")[..2],
        ["https://a.example - html-page", "https://b.example 2 misspelt-key"]
    );
}

#[test]
fn rules_are_compared_by_meaning_and_across_groups() {
    let ids = |text: &str| {
        robocensus::RobotsTxt::parse(text, Default::default())
            .violations()
            .iter()
            .map(|found| found.id)
            .collect::<Vec<_>>()
    };
    assert_eq!(ids("User-agent: a\nDisallow: /%7Ea\n\nUser-agent: a\nAllow: /~a"), ["contradictory-rules"]);
    assert_eq!(ids("User-agent: a\nDisallow: /*.pdf\nAllow: /docs/a.pdf"), ["shadowed-rule"]);
    assert_eq!(ids("User-agent: a\nDisallow: /docs\nAllow: /*.pdf"), [""; 0]);
    assert_eq!(ids("User-agent: a\nDisallow: /the/same/1/at/both/ends\nDisallow: /the/same/2/at/both/ends"), [""; 0]);
    assert_eq!(ids("User-agent: a\nDisallow: /~a\nDisallow: /%7ea"), ["duplicate-rule"]);
    assert_eq!(ids("User-agent: a\nDisallow: /a\n\nUser-agent: b\nDisallow: /a\nAllow: /b"), [""; 0]);
}

#[test]
fn a_comment_may_hold_anything_but_invalid_text_and_nul() {
    for (comment, ids) in [
        (&b"\xC2\xA0 \x01 % $"[..], &[][..]),
        (b"caf\xE9", &["invalid-utf8"]),
        (b"caf\xC3\xA9 \0", &["control-character"]),
    ] {
        let file =
            robocensus::RobotsTxt::parse([b"User-agent: *\nDisallow: /a #", comment].concat(), Default::default());
        assert_eq!(file.violations().iter().map(|found| found.id).collect::<Vec<_>>(), ids);
    }
}

#[test]
fn a_parsed_file_is_checked_as_it_was_served() {
    let text = "User-agent: *\nDisallow: /a\n";
    let utf16: Vec<_> = format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let ids = |body: &[u8]| -> Vec<_> {
        robocensus::RobotsTxt::parse(body, Default::default()).violations().iter().map(|it| it.id).collect()
    };
    assert!(ids(text.as_bytes()).is_empty());
    assert_eq!(ids(format!("\u{FEFF}{text}").as_bytes()), ["byte-order-mark"]);
    assert_eq!(ids(&utf16), ["utf16"]);
    assert_eq!(ids(format!("{text}{}", "\n".repeat(600_000)).as_bytes()), ["too-large"]);
}
