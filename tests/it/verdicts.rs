//! What one file means, in each dialect.

use base64::prelude::*;
use robocensus::{Dialect, RobotsTxt, Verdict};

use crate::support::*;

fn allows(robots: &str, agent: &str, path: &str) -> bool {
    RobotsTxt::parse(robots, Dialect::Rfc9309).check(agent, path).unwrap().verdict == Verdict::Allowed
}

/// The cases are model-labelled: a separate, plain implementation computed their answers.
#[test]
fn the_cases_are_answered_alike_by_the_library_and_the_command() {
    let cases = std::fs::read_to_string(project("tests/fixtures/verdicts.jsonl")).unwrap();
    for case in cases.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()) {
        let text = |field: &str| case[field].as_str();
        let body =
            text("robots").map_or_else(|| BASE64_STANDARD.decode(text("robots_base64").unwrap()).unwrap(), Into::into);
        let (agent, url) = (text("agent").unwrap(), text("url").unwrap());
        let origin = url.split_inclusive(['/', '?']).take(3).collect::<String>();
        let sandbox = Sandbox::with("a.warc", file(origin.trim_end_matches(['/', '?']), &body));
        sandbox
            .write("urls", url)
            .write("agents", agent)
            .scan("a.warc --urls urls --agents agents --dialect rfc9309,google,first-match");
        for (row, dialect) in Dialect::ALL.into_iter().enumerate() {
            let (robots, about) = (RobotsTxt::parse(&body, dialect), format!("{} under {dialect}", case["about"]));
            let right = ["url_verdict", "host_verdict"].map(|kind| case[kind][dialect.name()].as_str().unwrap());
            assert_eq!(
                [robots.check(agent, url).unwrap().verdict.name(), robots.host_verdict(agent).unwrap().name()],
                right,
                "{about}"
            );
            assert_eq!(["urls", "verdicts"].map(|table| sandbox.view(table, "verdict").remove(row)), right, "{about}");
        }
    }
}

#[test]
fn rfc9309_section_2_2_1_groups_are_merged_and_the_wildcard_is_the_last_resort() {
    let robots = "user-agent: ExampleBot\ndisallow: /foo\n\nuser-agent: *\ndisallow: /all\n\nuser-agent: examplebot\ndisallow: /baz\n";
    assert_eq!(["/foo", "/baz", "/all"].map(|path| allows(robots, "ExampleBot", path)), [false, false, true]);
    assert_eq!(["/foo", "/all"].map(|path| allows(robots, "Other", path)), [true, false]);
}

#[test]
fn rfc9309_figures_4_to_6_escapes_and_special_characters() {
    for (pattern, path) in [
        ("/foo/bar?baz=quz", "/foo/bar?baz=quz"),
        ("/foo/bar/ツ", "/foo/bar/%E3%83%84"),
        ("/foo/bar/%E3%83%84", "/foo/bar/ツ"),
        ("/foo/bar/%62%61%7A", "/foo/bar/baz"),
        ("/this/path/exactly$", "/this/path/exactly"),
        ("/this/*/exactly", "/this/a/b/exactly"),
        ("/path/file-with-a-%2A.html", "/path/file-with-a-*.html"),
        ("/path/foo-%24", "/path/foo-$"),
        ("/ # a comment", "/a"),
    ] {
        assert!(!allows(&format!("User-agent: *\nDisallow: {pattern}"), "a", path), "{pattern}");
    }
    assert!(allows("User-agent: *\nDisallow: /this/path/exactly$", "a", "/this/path/exactly/not"));
}

#[test]
fn deviation_from_rfc9309_figure_4_reserved_characters_in_a_query_differ_from_their_escapes() {
    assert!(allows("User-agent: *\nDisallow: /foo/bar?baz=https://foo.bar", "a", "/foo/bar?baz=https%3A%2F%2Ffoo.bar"));
}

#[test]
fn rfc9309_section_5_examples() {
    let robots = "User-Agent: *\nDisallow: *.gif$\nDisallow: /example/\nAllow: /publications/\n\n\
        User-Agent: foobot\nDisallow:/\nAllow:/example/page.html\nAllow:/example/allowed.gif\n\n\
        User-Agent: barbot\nUser-Agent: bazbot\nDisallow: /example/page.html\n\nUser-Agent: quxbot\n";
    let paths = ["/example/page.html", "/example/allowed.gif", "/publications/a", "/a.gif", "/robots.txt"];
    for (agent, right) in [
        ("other", [false, false, true, false, true]),
        ("foobot", [true, true, false, false, true]),
        ("bazbot", [false, true, true, true, true]),
        ("quxbot", [true; 5]),
    ] {
        assert_eq!(paths.map(|path| allows(robots, agent, path)), right, "{agent}");
    }
    let longest = "User-Agent: foobot\nAllow: /example/page/\nDisallow: /example/page/disallowed.gif";
    assert!(!allows(longest, "foobot", "/example/page/disallowed.gif"));
}

#[test]
fn a_crawl_delay_belongs_to_the_names_above_it_that_have_none() {
    let robots = RobotsTxt::parse(
        "User-agent: a\nCrawl-delay: 1.5\nUser-agent: b\nCrawl-delay: 7\nUser-agent: c\nDisallow: /",
        Dialect::Rfc9309,
    );
    assert_eq!(["a", "b", "c"].map(|agent| robots.crawl_delay(agent).unwrap()), [Some(1.5), Some(7.0), None]);
}

#[test]
fn only_the_first_512_000_bytes_count_and_a_cut_line_is_dropped() {
    let robots = |room: usize| format!("User-agent: *\n{}Disallow: /private\n", "\n".repeat(512_000 - 14 - room));
    assert!(!allows(&robots(19), "a", "/private"));
    assert!(allows(&robots(12), "a", "/private"));
}

#[test]
fn the_library_refuses_what_it_would_misjudge() {
    let robots = RobotsTxt::parse(CLOSED, Dialect::Rfc9309);
    assert!(robots.check("a", "example.com/a").unwrap_err().is::<robocensus::UsageError>());
    assert!(
        robots
            .check("Mozilla/5.0 (compatible; ExampleBot/1.0)", "/")
            .unwrap_err()
            .to_string()
            .ends_with("`ExampleBot`")
    );
}
