//! From captures to one outcome per origin.

use xxhash_rust::xxh3::xxh3_64;

use crate::support::*;

fn outcomes(records: &[Vec<u8>]) -> Vec<String> {
    Sandbox::with("a.warc", records.concat()).scan("a.warc").view("verdicts", "origin verdict basis")
}

#[test]
fn each_status_has_its_outcome() {
    for (status, body, right) in [
        (200, CLOSED, "disallowed wildcard"),
        (200, "User-agent: other\nDisallow: /", "allowed no_group"),
        (204, "", "allowed no_rules"),
        (200, "\u{FEFF} <html>", "allowed html"),
        (200, "<pre>\nUser-agent: *\nDisallow: /", "disallowed wildcard"),
        (404, CLOSED, "allowed missing"),
        (401, "", "allowed forbidden"),
        (429, "", "disallowed unreachable"),
        (500, OPEN, "disallowed unreachable"),
        (304, "", "unknown incomplete"),
        (999, "", "disallowed unreachable"),
        (302, "", "allowed redirect_limit"),
    ] {
        assert_eq!(outcomes(&[answer("a.example", status, "", body)]), [format!("https://a.example {right}")]);
    }
    let sandbox = Sandbox::with("a.warc", answer("a.example", 403, "", ""));
    assert_eq!(
        sandbox.scan("a.warc --forbidden disallowed").view("verdicts", "verdict basis"),
        ["disallowed forbidden"]
    );
}

#[test]
fn redirects_are_followed_across_files_in_both_orders() {
    let start = gzip(redirect("http://a.example", "https://B.example:443/old/x"));
    let rest = members(&[
        redirect("https://b.example/old/x", "../rules.txt#top"),
        file("https://b.example/rules.txt", CLOSED),
    ]);
    for (names, source) in [(["1", "2"], "1"), (["2", "1"], "2")] {
        let sandbox = Sandbox::new();
        sandbox.write(names[0], &start).write(names[1], &rest).scan("1 2");
        let right = format!("http://a.example rules 200 https://b.example/rules.txt {source}");
        assert_eq!(sandbox.view("hosts", "origin outcome status final_url source"), [right]);
    }
}

#[test]
fn five_hops_are_followed_and_a_sixth_is_not() {
    let mut records: Vec<_> =
        (0..6).map(|hop| redirect(&format!("h{hop}.example"), &url_of(&format!("h{}.example", hop + 1)))).collect();
    records.push(file("h6.example", CLOSED));
    assert_eq!(
        outcomes(&records)[..2],
        ["https://h0.example allowed redirect_limit", "https://h1.example disallowed wildcard"]
    );
}

#[test]
fn a_loop_is_a_limit_and_an_absent_target_is_unknown() {
    let records = [
        redirect("a.example", "/robots.txt"),
        redirect("b.example", "https://gone.example/robots.txt"),
        redirect("c.example", "ftp://c.example/"),
    ];
    let right = [
        "https://a.example allowed redirect_limit",
        "https://b.example unknown redirect_unresolved",
        "https://c.example allowed redirect_limit",
    ];
    assert_eq!(outcomes(&records), right);
}

#[test]
fn a_redirect_to_a_page_has_that_pages_outcome_and_size() {
    let page = format!("<html>{}", "text ".repeat(5000));
    let sandbox = Sandbox::with("a.warc", [redirect("a.example", "/"), file("https://a.example/", &page)].concat());
    assert_eq!(sandbox.scan("a.warc").view("hosts", "outcome bytes violations"), ["html 25006 html-page"]);
}

#[test]
fn a_complete_capture_beats_a_newer_incomplete_one_and_then_the_newest_wins() {
    let cut = record(
        "response",
        &url_of("a.example"),
        "WARC-Date: 2026-03-01T00:00:00Z\r\nWARC-Truncated: time\r\n",
        http(200, "", OPEN),
    );
    assert_eq!(
        outcomes(&[dated("a.example", 2, CLOSED), cut.clone(), dated("a.example", 1, OPEN)]),
        ["https://a.example disallowed wildcard"]
    );
    assert_eq!(outcomes(&[cut]), ["https://a.example unknown incomplete"]);
}

#[test]
fn a_tie_is_settled_by_content_and_then_by_the_smallest_source() {
    let (closed, open) = (file("a.example", CLOSED), file("a.example", OPEN));
    // The body with the greater hash wins.
    let verdict = if xxh3_64(CLOSED.as_bytes()) > xxh3_64(OPEN.as_bytes()) { "disallowed" } else { "allowed" };
    for records in [[closed.clone(), open.clone()], [open, closed.clone()]] {
        assert_eq!(outcomes(&records), [format!("https://a.example {verdict} wildcard")]);
        Sandbox::with("a.warc", records.concat())
            .run("scan a.warc --out out")
            .says("content chose")
            .says("--fetched-at");
    }
    assert_eq!(Sandbox::with("y", &closed).write("x", &closed).scan("y x").view("hosts", "source"), ["x"]);
}

#[test]
fn a_bare_host_answers_for_both_schemes_unless_the_origin_has_its_own() {
    let sandbox = Sandbox::with("a.tar", tar(&[("a.example", CLOSED)]));
    sandbox.write("b.warc", [file("http://a.example", OPEN), redirect("b.example", &url_of("a.example"))].concat());
    sandbox
        .write("urls", "http://a.example/\nhttps://a.example/\nhttps://a.example:8443/\n")
        .scan("a.tar b.warc --urls urls");
    assert_eq!(
        sandbox.view("urls", "verdict basis"),
        ["allowed wildcard", "disallowed wildcard", "unknown not_captured"]
    );
    assert_eq!(
        sandbox.view("verdicts", "origin verdict"),
        ["a.example disallowed", "http://a.example allowed", "https://b.example disallowed"]
    );
}

#[test]
fn a_bare_host_that_redirects_to_itself_is_unknown_and_no_loop() {
    let sandbox = Sandbox::with(
        "a.csv",
        "host,status,location,body\na.example,301,https://a.example/robots.txt,\nb.example,301,,\n",
    );
    assert_eq!(sandbox.scan("a.csv").view("hosts", "outcome"), ["redirect_unresolved"; 2]);
}

#[test]
fn undated_captures_rank_by_modification_time_unless_the_option_dates_them() {
    let sandbox = Sandbox::with("a.jsonl", json_row(&url_of("a.example"), CLOSED));
    sandbox.write("b.warc", file("a.example", OPEN));
    assert_eq!(sandbox.scan("a.jsonl b.warc").view("hosts", "source fetched_at"), ["a.jsonl -"]);
    assert_eq!(sandbox.scan("a.jsonl b.warc --fetched-at 2020-01-01").view("hosts", "source"), ["b.warc"]);
    assert_eq!(sandbox.scan("a.jsonl --fetched-at 2020-01-01").view("hosts", "fetched_at"), ["2020-01-01T00:00:00Z"]);
}

#[test]
fn a_scan_that_finds_no_origin_says_why() {
    let sandbox = Sandbox::with("a.warc", file("https://a.example/index.html", "<html>"));
    sandbox.run("scan a.warc --out out --quiet").ends(0).says("of 1 capture, none has the URL /robots.txt");
}
