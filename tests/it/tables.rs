//! The shape of the tables, and the options that change it.

use std::io::Read;

use parquet::file::reader::{FileReader, SerializedFileReader};

use crate::support::*;

fn sandbox() -> Sandbox {
    let robots = "User-agent: *\nCrawl-delay: 2.5\nDisallow: /private # why\nAllow: /private/ok\nSitemap: https://b.example.co.uk/s.xml\n";
    let sandbox = Sandbox::with(
        "a.warc",
        [file("www.b.example.co.uk", robots), answer("a.example", 503, "", ""), redirect("c.example", "/x")].concat(),
    );
    sandbox.write("urls", "https://www.b.example.co.uk/private/ok\n/private\nhttps://z.example/\n\nhttps://a.example\n/\nhttps://www.b.example.co.uk/x/../private\n");
    sandbox
}

#[test]
fn rows_hold_what_the_docs_say() {
    let sandbox = sandbox();
    sandbox.scan("a.warc --urls urls");
    assert_eq!(
        sandbox.view(
            "hosts",
            "origin domain outcome status fetched_at final_url bytes groups rules sitemaps violations source"
        )[1..],
        [
            "https://c.example c.example redirect_unresolved 301 2026-01-01T00:00:00Z https://c.example/x - - - - - a.warc",
            "https://www.b.example.co.uk example.co.uk rules 200 2026-01-01T00:00:00Z https://www.b.example.co.uk/robots.txt 114 1 2 1 shadowed-rule a.warc"
        ]
    );
    assert_eq!(
        sandbox.view("verdicts", "agent verdict basis crawl_delay urls_allowed urls_disallowed"),
        ["* disallowed unreachable - 0 3", "* unknown redirect_unresolved - 0 0", "* partial wildcard 2.5 2 2"]
    );
    assert_eq!(
        sandbox.view("urls", "row verdict basis line rule"),
        [
            "5 disallowed unreachable - -",
            "1 allowed wildcard 4 Allow: /private/ok",
            "7 disallowed wildcard 3 Disallow: /private",
            "3 unknown not_captured - -"
        ]
    );
    assert_eq!(sandbox.view("paths", "path allowed disallowed unknown"), ["/private 0 2 1", "/ 1 1 1"]);
    assert_eq!(sandbox.json("out/run.json")["rows"]["urls.csv"], 4);
}

#[test]
fn tables_are_chosen_filtered_and_ordered() {
    let sandbox = sandbox();
    assert_eq!(
        sandbox.scan("a.warc --urls urls --order list --only allowed,disallowed --tables urls").view("urls", "row"),
        ["1", "5", "7"]
    );
    assert_eq!(sandbox.names_in("out"), ["report.html", "run.json", "urls.csv"]);
    sandbox.scan("a.warc --path /private/x --tables host_paths,sitemaps");
    assert_eq!(
        sandbox.view("host_paths", "path verdict line"),
        ["/private/x disallowed -", "/private/x unknown -", "/private/x disallowed 3"]
    );
    assert_eq!(sandbox.view("sitemaps", "sitemap"), ["https://b.example.co.uk/s.xml"]);
    sandbox.run("scan a.warc --tables paths --out out").ends(2).says("needs --path");
}

#[test]
fn compressed_tables_hold_the_plain_bytes() {
    let sandbox = sandbox();
    sandbox.write("urls", "https://a.example/a-long-enough-path\n".repeat(40_000));
    let plain = sandbox.scan("a.warc --urls urls").tables().0;
    let tables = |format: &str| {
        let mut files = sandbox.scan(&format!("a.warc --urls urls --format {format}")).tables().0;
        assert_eq!(files.remove("refetch.txt").as_ref(), plain.get("refetch.txt"), "wget needs it as plain text");
        assert_eq!(files.len(), plain.len() - 1);
        files
    };
    for (name, packed) in tables("csv.gz") {
        let mut text = Vec::new();
        flate2::read::MultiGzDecoder::new(&packed[..]).read_to_end(&mut text).unwrap();
        assert!(text == plain[name.trim_end_matches(".gz")], "{name}");
    }
    for (name, packed) in tables("csv.zst") {
        assert!(zstd::decode_all(&packed[..]).unwrap() == plain[name.trim_end_matches(".zst")], "{name}");
    }
}

#[test]
fn parquet_has_real_types_and_nulls() {
    let sandbox = sandbox();
    sandbox.scan("a.warc --urls urls --format parquet");
    let last_row = |table: &str| {
        let reader =
            SerializedFileReader::new(std::fs::File::open(sandbox.path(&format!("out/{table}.parquet"))).unwrap())
                .unwrap();
        format!("{:?}", reader.get_row_iter(None).unwrap().last().unwrap().unwrap().into_columns())
    };
    assert!(last_row("verdicts").contains(r#"("crawl_delay", Double(2.5)), ("urls_allowed", Long(2))"#));
    assert!(last_row("hosts").contains(r#"("status", Long(200)), ("fetched_at", TimestampMicros(1767225600000000))"#));
    assert!(last_row("urls").ends_with(r#"("basis", Str("not_captured")), ("line", Null), ("rule", Null)]"#));
}
