//! The same captures give the same verdicts in every container.

use std::io::Write;

use base64::prelude::*;
use serde_json::json;

use crate::support::*;

const FILES: [(&str, &str); 4] = [
    ("a.example", CLOSED),
    ("b.example", PARTIAL),
    ("c.example", ""),
    ("d.example", "{\"url\": \"x\", \"body\": 1}\n"),
];
const RIGHT: [&str; 4] = ["a.example rules 26", "b.example rules 33", "c.example no_rules 0", "d.example no_rules 24"];

#[track_caller]
fn check(sandbox: &Sandbox, input: &str) {
    assert_eq!(sandbox.scan(input).view("hosts", "host outcome bytes"), RIGHT);
}

fn delimited(header: &str, separator: char, line_end: &str) -> String {
    let rows = FILES.map(|(host, body)| format!("{host}{separator}\"{}\"{line_end}", body.replace('"', "\"\"")));
    format!("{header}{line_end}{}", rows.concat())
}

fn containers() -> Vec<Vec<u8>> {
    let warc = FILES.map(|(host, body)| file(host, body));
    let named = |name: fn(&str) -> String| FILES.map(|(host, body)| (name(host), body));
    let rows = FILES.map(|(host, body)| json!({ "URL": format!("https://{host}/"), "robots_txt": body }));
    let lines = FILES.map(|(host, body)| json_row(&url_of(host), body)).concat();
    let object: serde_json::Map<_, _> = FILES.into_iter().map(|(host, body)| (host.into(), body.into())).collect();
    vec![
        warc.concat(),
        zip(&[
            ("datapackage.json", b"{}".to_vec()),
            ("pages/pages.jsonl", b"{}".to_vec()),
            ("archive/data.warc.gz", members(&warc)),
        ]),
        tar(&named(|host| format!("x/y/{host}.txt"))),
        tar(&named(|host| format!("{host}_443/robots.txt"))),
        zip(&named(|host| format!("{host}-robots.txt"))),
        tar(&[("inner.zip", zip(&named(str::to_owned))), (".DS_Store", vec![0]), ("README.md", vec![b'a'])]),
        tar(&[("rows.jsonl", &lines)]),
        lines.clone().into(),
        utf16(&lines),
        lines.replace('\n', "\r").into(),
        delimited("host,body", ',', "\r").into(),
        FILES
            .map(|(host, body)| {
                format!("{}\r\n\r\n", json!({ "host": host, "body_base64": BASE64_STANDARD.encode(body) }))
            })
            .concat()
            .into(),
        serde_json::to_vec_pretty(&rows).unwrap(),
        serde_json::to_vec(&object).unwrap(),
        serde_json::to_vec_pretty(&object).unwrap(),
        delimited("domain,content", ',', "\n").into(),
        delimited("\u{FEFF}Export of June\r\n\r\nHost;Robots TXT", ';', "\r\n").into(),
        utf16(&delimited("HOST\tBody", '\t', "\r\n")),
        parquet(&[
            ("Host", FILES.map(|(host, _)| Some(host)).into()),
            ("body", FILES.map(|(_, body)| Some(body)).into()),
        ]),
    ]
}

#[test]
fn every_container_is_told_by_content_in_every_compression() {
    for plain in containers() {
        let mut bzip2 = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
        bzip2.write_all(&plain).unwrap();
        let packed = [
            gzip(&plain),
            zstd::encode_all(&plain[..], 1).unwrap(),
            liblzma::encode_all(&plain[..], 0).unwrap(),
            bzip2.finish().unwrap(),
        ];
        packed.iter().chain([&plain]).for_each(|dump| check(&Sandbox::with("dump.bin", dump), "dump.bin"));
    }
}

#[test]
fn every_container_can_come_from_standard_input() {
    for dump in containers() {
        let sandbox = Sandbox::with("dump", dump);
        Run::of(sandbox.command("scan - --out out").stdin(std::fs::File::open(sandbox.path("dump")).unwrap())).ends(0);
        assert_eq!(sandbox.view("hosts", "host outcome bytes"), RIGHT);
    }
}

#[test]
fn a_folder_holds_files_and_dumps_and_perhaps_the_results() {
    let sandbox = Sandbox::with("x/a.example/robots.txt", CLOSED);
    sandbox
        .write("b.example", PARTIAL)
        .write("y/rest.warc.gz", members(&[file("c.example", ""), file("d.example", FILES[3].1)]));
    check(sandbox.write("__MACOSX/._a", "x").write("LICENSE", "x"), ".");
    check(&sandbox, ".");
    sandbox.write("x/notes.txt", "hello").scan_damaged(".");
    assert_eq!(sandbox.view("errors", "source"), ["./x/notes.txt"]);
}

#[test]
fn a_list_of_files_takes_a_prefix_and_survives_a_missing_one() {
    let sandbox = Sandbox::with("paths.gz", gzip("one\r\n\r\ntwo\n"));
    sandbox.write("base/one", file("a.example", CLOSED)).scan_damaged("--files-from paths.gz --base base/");
    assert_eq!([sandbox.view("hosts", "source"), sandbox.view("errors", "source")], [["base/one"], ["base/two"]]);
}

#[test]
fn a_row_without_a_body_is_incomplete() {
    let sandbox = Sandbox::with(
        "a",
        "{\"host\":\"a.example\",\"body\":null}\n{\"host\":\"b.example\",\"status\":200}\n{\"host\":\"c.example\",\"status\":\"404\"}\n",
    );
    sandbox.write("b", parquet(&[("host", vec![Some("d.example")]), ("body", vec![None])]));
    assert_eq!(sandbox.scan("a b").view("hosts", "outcome"), ["incomplete", "incomplete", "missing", "incomplete"]);
}

#[test]
fn an_escaped_backslash_before_an_n_ends_no_line() {
    let row = r#"{"url": "https://a.example/robots.txt", "body": "User-agent: *\r\nDisallow: /a\\nb\\\nAllow: /c"}"#;
    let sandbox = Sandbox::with("a.jsonl", row);
    sandbox.scan("a.jsonl");
    assert_eq!(sandbox.view("hosts", "bytes rules violations"), ["41 2 -"]);
}

#[test]
fn httpx_lines_are_read_with_their_traps() {
    let base64 = |text: &str| BASE64_STANDARD.encode(text);
    let rows = [
        json!({ "url": url_of("a.example"), "host": "192.0.2.1", "time": "1.2s", "timestamp": "2026-01-01T01:00:00+01:00", "status_code": 200, "body": CLOSED }),
        json!({ "url": url_of("b.example"), "status_code": 200, "body": base64(CLOSED), "raw_header": base64("HTTP/1.1 200 OK\r\n") }),
        json!({ "url": url_of("c.example"), "final_url": url_of("d.example"), "status_code": 200, "body": PARTIAL, "tech": ["x"] }),
        json!({ "url": url_of("e.example"), "failed": true, "status_code": 0, "error": "timeout" }),
    ];
    let sandbox = Sandbox::with("a", rows.map(|row| format!("{row}\n")).concat());
    let right = [
        "disallowed wildcard",
        "disallowed wildcard",
        "partial wildcard",
        "partial wildcard",
        "disallowed unreachable",
    ];
    assert_eq!(sandbox.scan("a").view("verdicts", "verdict basis"), right);
    assert_eq!(sandbox.view("hosts", "origin fetched_at")[0], format!("https://a.example {DATE}"));
}

#[test]
fn a_wacz_may_hold_other_waczs() {
    let inner = zip(&[("datapackage.json", b"{}".to_vec()), ("archive/data.warc", file("a.example", CLOSED))]);
    let sandbox = Sandbox::with("all.wacz", zip(&[("datapackage.json", b"{}".to_vec()), ("one.wacz", inner)]));
    assert_eq!(sandbox.scan("all.wacz").view("verdicts", "origin verdict"), ["https://a.example disallowed"]);
}

#[test]
fn sparks_csv_escapes_quotes_with_a_backslash() {
    let text = "host,body\na.example,\"# say \\\"no\\\", twice\nUser-agent: *\nDisallow: /\n\"\nb.example,\"\"\n";
    assert_eq!(Sandbox::with("part-0.csv", text).scan("part-0.csv").view("hosts", "outcome"), ["rules", "no_rules"]);
}

#[test]
fn a_list_that_is_given_as_a_dump_gets_a_message_that_names_the_option() {
    let sandbox = Sandbox::with("a.parquet", parquet(&[("url", vec![Some("https://a.example/page")])]));
    sandbox.write("a.txt", "https://a.example/page\n").write("a.jsonl", "{\"url\": \"https://a.example/page\"}\n");
    for name in ["a.parquet", "a.txt", "a.jsonl"] {
        sandbox
            .write("a.warc", file("a.example", OPEN))
            .run(&format!("scan a.warc {name} --out out"))
            .says("give it with --urls");
    }
}

#[test]
fn a_name_pattern_describes_any_other_layout() {
    let sandbox = Sandbox::with("in/run_20260102/site=a.example.robots", CLOSED);
    sandbox
        .write("in/run_20260101/site=a.example.robots", OPEN)
        .scan("in --name-pattern run_{date}/site={host}.robots");
    assert_eq!(sandbox.view("hosts", "origin fetched_at rules"), ["a.example 2026-01-02T00:00:00Z 1"]);
    assert_eq!(sandbox.view("verdicts", "verdict"), ["disallowed"]);
}
