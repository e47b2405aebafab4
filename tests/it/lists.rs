//! Lists as users save and type them.

use crate::support::*;

fn sandbox() -> Sandbox {
    Sandbox::with("a.warc", [file("a.example", PARTIAL), file("xn--bcher-kva.example", CLOSED)].concat())
}

#[test]
fn a_url_list_reads_the_same_however_it_is_saved() {
    let urls = ["https://a.example/private,1", "https://a.example/b", "https://BÜCHER.example/"];
    let [first, second, third] = urls;
    let (plain, table) =
        (urls.join("\n"), |s: &str| format!("Id{s}URL\n1{s}\"{first}\"\n2{s}{second}\n{s}\n3{s} {third} \n"));
    let sandbox = sandbox();
    for list in [
        plain.clone().into_bytes(),
        format!("\u{FEFF}  {first} \r\n\r\n\t{second}\u{A0}\r\n{third}\r\n").into(),
        urls.join("\r").into(),
        format!("url\n\"{first}\"\n{second}\n{third}").into(),
        format!("My links\n\nLink\n{plain}").into(),
        table(",").into(),
        format!("Frontier of June;\n;\n{}", table(";")).into(),
        format!("sep=;\n{}", table(";")).into(),
        utf16(&table("\t").replace('\n', "\r\n")),
        format!("id,target\n1,{first}\n2,{second}\n3,{third}").into(),
        format!("{first}\t1\n{second}\t2\n{third}\t3").into(),
        gzip(&plain),
        zstd::encode_all(table(",").as_bytes(), 1).unwrap(),
        zip(&[("list.csv", table(","))]),
        parquet(&[("note", vec![None; 3]), ("URL", urls.map(Some).into())]),
    ] {
        sandbox.write("list", &list).scan("a.warc --urls list");
        let right = [format!("{first} disallowed"), format!("{second} allowed"), format!("{third} disallowed")];
        assert_eq!(sandbox.view("urls", "url verdict"), right, "{}", String::from_utf8_lossy(&list));
    }
    Run::of(
        sandbox.command("scan a.warc --urls - --out out").stdin(std::fs::File::open(sandbox.path("list")).unwrap()),
    )
    .ends(0);
    assert_eq!(sandbox.table("urls").len(), 3);
}

#[test]
fn other_columns_travel_and_a_taken_name_is_prefixed() {
    let sandbox = sandbox();
    sandbox
        .write(
            "list",
            "Verdict,url,note\nmine,https://a.example/,\"two\nlines, \"\"quoted\"\"\"\n=1+1,https://a.example/b,-3\n",
        )
        .scan("a.warc --urls list");
    assert_eq!(
        sandbox.view("urls", "row verdict list_Verdict note"),
        ["2 allowed mine two\nlines, \"quoted\"", "4 allowed '=1+1 -3"]
    );
}

#[test]
fn a_bad_row_is_answered_and_never_dropped() {
    let sandbox = sandbox();
    let rows = format!(
        "https://a.example/\na.example/x\nftp://a.example/\nhttps://a b/\n//a.example/x\nhttps://a.example/{}\n",
        "x".repeat(1 << 16)
    );
    sandbox.write("list", [rows.as_bytes(), b"https://a.example/\xE9"].concat());
    sandbox.run("scan a.warc --urls list --out out").ends(0).says("line 2 of the list: it does not start with http");
    let invalid = (2..8).map(|row| format!("{row} invalid_url"));
    assert_eq!(
        sandbox.view("urls", "row verdict"),
        ["1 allowed".into()].into_iter().chain(invalid).collect::<Vec<_>>()
    );
    assert_eq!(sandbox.view("urls", "url")[1], "a.example/x");
}

#[test]
fn an_ambiguous_url_column_is_named_and_the_option_settles_it() {
    let sandbox = sandbox();
    sandbox.write("list", "from,to\nhttps://a.example/,https://a.example/private\n");
    sandbox
        .run("scan a.warc --urls list --out out")
        .ends(2)
        .says("ambiguous among `from`, `to`: choose one with --url-column");
    sandbox.run("scan a.warc --urls list --url-column other --out out").ends(2).says("it has `from`, `to`");
    for column in ["TO", "2"] {
        assert_eq!(
            sandbox.scan(&format!("a.warc --urls list --url-column {column}")).view("urls", "verdict from"),
            ["disallowed https://a.example/"]
        );
    }
}

#[test]
fn a_damaged_list_fails_the_job() {
    let (sandbox, list) = (sandbox(), gzip("https://a.example/\n".repeat(100)));
    sandbox
        .write("list", &list[..list.len() - 5])
        .run("scan a.warc --urls list --out out")
        .ends(1)
        .says("the URL list list is damaged");
    sandbox
        .write("list", zip(&[("[Content_Types].xml", ""), ("xl/workbook.xml", "")]))
        .run("scan a.warc --urls list --out out")
        .says("save the sheet as CSV");
}

#[test]
fn an_agent_list_reads_the_same_however_it_is_saved() {
    let sandbox = sandbox();
    for list in [
        b"GPTBot\nSogou web spider".to_vec(),
        utf16("# ours\r\n GPTBot \r\n\r\nSogou\u{A0}web spider\r\nGPTBot\r\n"),
        b"Crawlers;\n;\nPurpose;NAME\nx;GPTBot\ny;Sogou web spider\n".to_vec(),
        parquet(&[("name", vec![Some("GPTBot"), Some("Sogou web spider")])]),
    ] {
        assert_eq!(
            sandbox.write("list", list).scan("a.warc --agents list").view("agents", "agent operator"),
            ["GPTBot OpenAI", "Sogou web spider Sogou"]
        );
    }
}

#[test]
fn a_name_that_would_be_misjudged_is_refused() {
    let (sandbox, header) = (
        sandbox(),
        "Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; ExampleBot/1.0; +https://example.com/bot)",
    );
    Run::of(sandbox.command("scan a.warc --out out --agent").arg(header))
        .ends(2)
        .says("give the name alone: `ExampleBot`");
    sandbox.write("list", format!("a\n{header}")).run("scan a.warc --agents list --out out").ends(2).says("line 2");
    sandbox.write("list", "GPTBot,OpenAI").run("scan a.warc --agents list --out out").ends(2).says("add a header");
    sandbox.run("scan a.warc --agent @robots --out out").ends(2).says("@ai");
}

#[test]
fn a_host_list_reads_the_same_however_it_is_saved() {
    let sandbox = sandbox();
    for list in [
        zip(&[("top-1m.csv", "1,a.example\r\n2000,bücher.example\r\n")]),
        gzip("origin,rank\nhttps://xn--bcher-kva.example,2000\nhttp://a.example,1000\nhttps://a.example,1\n"),
        utf16("top-sites.csv\t\r\nRank\tDomain\r\n1\tA.example.\r\n\t\r\n2,000\tbücher.example\r\n"),
        "Host;Rank\n a.example ;1.0\nbücher.example;2.000".into(),
    ] {
        let right = ["a.example 1 rules", "xn--bcher-kva.example 2000 rules"];
        assert_eq!(
            sandbox.write("list", list).scan("a.warc --hosts list").view("hosts", "listed_host rank outcome"),
            right
        );
    }
}

#[test]
fn a_bad_row_of_a_host_list_is_reported_and_costs_only_itself() {
    let sandbox = sandbox();
    sandbox
        .write("list", "host;weight\na.example;0,5\nnot a host;1\nb.example;1,234\n")
        .scan_damaged("a.warc --hosts list");
    assert_eq!(sandbox.view("hosts", "host weight"), ["a.example 0.5"]);
    let errors = sandbox.view("errors", "error");
    assert!(errors[0].starts_with("line 3: `not a host`") && errors[1].contains("decimals or thousands"), "{errors:?}");
}

#[test]
fn a_missing_weight_is_zero_and_a_point_among_semicolons_is_not_guessed_at() {
    let sandbox = sandbox();
    let list = "host;weight\na.example;1.500\nb.example;NaN\nc.example;1.500.000\nd.example;0.125\n";
    sandbox.write("list", list).run("scan a.warc --hosts list --out out").ends(3).says("decimals or thousands");
    assert_eq!(sandbox.view("hosts", "weight"), ["0", "1500000", "0.125"]);
    sandbox.write("list", list.replace(';', ","));
    assert_eq!(sandbox.scan("a.warc --hosts list").view("hosts", "weight")[0], "1.5");
    sandbox.write("dump", "host,status,body\na.example,4.04E+02,\n");
    assert_eq!(sandbox.scan("dump").view("hosts", "outcome"), ["missing"]);
}

#[test]
fn categories_ignore_letter_case_and_weights_may_be_grouped() {
    let sandbox = sandbox();
    sandbox
        .write("list", "host;category;weight\na.example;News;1.500,5\nb.example;NEWS;1,500.5\nc.example;News;1 500\n");
    assert_eq!(
        sandbox.scan("a.warc --hosts list").view("agents", "stratum hosts weight"),
        ["all 3 4501", "News 3 4501"]
    );
}

#[test]
fn an_empty_url_list_is_pointed_out() {
    sandbox().write("list", "url\n").run("scan a.warc --urls list --out out --quiet").ends(0).says("adds no URL");
}
