//! Filtering data sets, and the lookups that decide in the same way. tests/outside has the Parquet that other tools write.

use std::{fs, io::Read};

use fastrand::Rng;
use robocensus::{KeepOptions, Snapshot, SnapshotOptions};

use crate::support::*;

const FILTER: &str = "filter dump.warc --agent GPTBot --out out";

fn sandbox() -> Sandbox {
    Sandbox::with("dump.warc", [file("open.example", OPEN), file("closed.example", CLOSED)].concat())
}

/// Returns the reason for each URL, after checking that the command and the library agree on it.
fn reasons(records: &[Vec<u8>], options: &str, urls: &[&str]) -> Vec<String> {
    let sandbox = Sandbox::with("dump.warc", records.concat());
    sandbox
        .write("urls.txt", urls.join("\n"))
        .run(&format!("filter dump.warc --data urls.txt --removed --out out --agent {options}"))
        .ends(0);
    let removed = sandbox.read("out/removed/urls.txt");
    let reason = |url: &&str| {
        removed.lines().find_map(|line| line.strip_prefix(&format!("{url}\t"))).unwrap_or("kept").to_owned()
    };
    let reasons: Vec<_> = urls.iter().map(reason).collect();
    if !options.contains(' ') {
        let answers =
            Snapshot::open(sandbox.path("dump.warc")).unwrap().keep(urls, &[options], KeepOptions::default()).unwrap();
        assert_eq!(answers.iter().map(|it| it.reason.name()).collect::<Vec<_>>(), reasons);
    }
    reasons
}

#[test]
fn an_outage_is_no_opt_out_and_a_firewall_cancels_none() {
    let later = |host, status, body| {
        record("response", &url_of(host), "WARC-Date: 2026-03-01T00:00:00Z\r\n", http(status, "", body))
    };
    let records = [
        [file("a.example", OPEN), later("a.example", 503, "")],
        [file("b.example", CLOSED), later("b.example", 403, "")],
        [file("c.example", CLOSED), later("c.example", 200, "<html>")],
        [file("d.example", CLOSED), later("d.example", 404, "")],
        [later("e.example", 503, ""), later("f.example", 403, "")],
    ];
    let urls = ["a", "b", "c", "d", "e", "f", "g", "www.b"].map(|host| format!("http://{host}.example/"));
    assert_eq!(
        reasons(records.as_flattened(), "GPTBot", &urls.each_ref().map(String::as_str)),
        ["kept", "disallowed", "disallowed", "kept", "unknown", "kept", "unknown", "disallowed"]
    );
}

#[test]
fn a_signal_holds_for_its_path_its_agents_and_its_use() {
    for (lines, options, right) in [
        ("Content-Signal: /a ai-train=no", "GPTBot", ["signal", "kept"]),
        ("Content-Signal: ai-train=no\nContent-Signal: /a ai-train=yes", "GPTBot", ["kept", "signal"]),
        ("Content-Signal: ai-train=no\nDisallow: /a", "GPTBot", ["disallowed", "signal"]),
        ("Content-Signal: ai-train=no\nAllow: /\nUser-agent: GPTBot\nAllow: /", "GPTBot", ["kept"; 2]),
        ("Content-Signal: ai-train=no, search=yes", "Googlebot", ["kept"; 2]),
        ("Content-Signal: ai-input=no", "ChatGPT-User", ["signal"; 2]),
        ("Content-Signal: ai-input=no", "GPTBot --use ai-input", ["signal"; 2]),
        ("Content-Signal: ai-train=no", "GPTBot --use none", ["kept"; 2]),
        ("Content-Usage: bots=n\nContent-Usage: /b train-ai=y", "GPTBot", ["signal", "kept"]),
        ("Content-Usage: all=n, train-ai=y", "GPTBot", ["kept"; 2]),
        ("Content-Usage: train-ai=y\nContent-Signal: ai-train=no", "GPTBot", ["signal"; 2]),
        ("DisallowAITraining: /*\nAllowAITraining: /%61$", "GPTBot", ["kept", "signal"]),
    ] {
        let records = [file("a.example", format!("User-agent: *\n{lines}\n"))];
        assert_eq!(
            reasons(&records, options, &["https://a.example/a", "https://a.example/b"]),
            right,
            "{lines} {options}"
        );
    }
}

#[test]
fn kept_lines_keep_their_bytes_in_every_format() {
    let files = [
        (
            "a.jsonl",
            "{ \"text\": \"caf\\u00e9\",  \"url\": \"https://open.example/\" }\r\n\r\n",
            "{\"url\":\"https://closed.example/\"}\r\n",
        ),
        (
            "b.csv",
            "\u{FEFF}Title\ntext;URL\n\"two\nlines\";https://open.example/\n",
            "\"three\n\nlines\";https://closed.example/",
        ),
        ("c.txt", "https://open.example/a,b\n", "no URL\n"),
        ("empty", "", ""),
    ];
    let sandbox = sandbox();
    for (name, kept, removed) in files {
        let text = format!("{kept}{removed}");
        sandbox.write(&format!("data/{name}"), &text).write(&format!("data/z/{name}.gz"), gzip(&text));
        sandbox.write(&format!("data/wide/{name}"), utf16(text.trim_start_matches('\u{FEFF}')));
    }
    sandbox.write("data/README.md", "notes").write("data/_SUCCESS", "");
    sandbox.run(&format!("{FILTER} --data data --removed")).ends(0).says("Of 18 rows in 12 files, 9 (50.0%) are kept");
    for (name, kept, _) in files {
        let (packed, mut unpacked) = (fs::read(sandbox.path(&format!("out/kept/z/{name}.gz"))).unwrap(), String::new());
        flate2::read::MultiGzDecoder::new(&packed[..]).read_to_string(&mut unpacked).unwrap();
        assert_eq!([sandbox.read(&format!("out/kept/{name}")), unpacked], [kept; 2]);
        assert_eq!(
            fs::read(sandbox.path(&format!("out/kept/wide/{name}"))).unwrap(),
            utf16(kept.trim_start_matches('\u{FEFF}'))
        );
    }
    assert_eq!(
        sandbox.read("out/removed/a.jsonl"),
        "{\"url\":\"https://closed.example/\",\"reason\":\"disallowed\"}\n"
    );
    assert_eq!(
        sandbox.read("out/removed/b.csv"),
        "\u{FEFF}text;URL;reason\n\"three\n\nlines\";https://closed.example/;disallowed\n"
    );
    assert_eq!(sandbox.view("data_files", "file status")[12..], ["README.md passed_over", "_SUCCESS passed_over"]);
    sandbox.run(&format!("{FILTER} --data data")).ends(0);
}

#[test]
fn rows_are_counted_by_reason_agent_and_host() {
    let row =
        |host: &str, tokens: u32| format!("{{\"tokens\":{tokens},\"metadata\":{{\"url\":\"https://{host}/\"}}}}\n");
    let rows = [
        "{\"cut\n".into(),
        row("open.example", 1),
        row("closed.example", 2),
        row("closed.example", 4),
        row("new.example", 8),
    ];
    let sandbox = sandbox();
    sandbox.write("d.jsonl", rows.concat());
    let options = "--data d.jsonl --url-column metadata.url --weight-column tokens --unknown keep";
    sandbox
        .run(&format!("{FILTER} {options}"))
        .ends(3)
        .says("line 1 is removed")
        .says("Among the kept rows are 1 (20.0%)");
    assert_eq!(sandbox.read("out/kept/d.jsonl"), rows[1].clone() + &rows[4]);
    assert_eq!(
        sandbox.view("reasons", "reason rows share weight"),
        ["kept 2 0.4 9", "disallowed 2 0.4 6", "signal 0 0 0", "unknown 1 0.2 0"]
    );
    assert_eq!(sandbox.view("removed_by_agent", "agent reason rows"), ["GPTBot disallowed 2", "GPTBot signal 0"]);
    assert_eq!(
        sandbox.view("removed_by_host", "host reason rows weight"),
        ["closed.example disallowed 2 6", "- unknown 1 0"]
    );
    assert!(sandbox.read("out/report.html").contains("disallowed its URL for GPTBot"));
}

#[test]
fn a_damaged_file_or_one_without_urls_is_named_and_left_out() {
    let (sandbox, urls) = (sandbox(), "https://open.example/\n".repeat(100));
    let (packed, table) = (gzip(&urls), parquet(&[("url", vec![Some("https://open.example/")])]));
    sandbox
        .write("data/good", &urls)
        .write("data/cut.gz", &packed[..packed.len() - 9])
        .write("data/cut.parquet", &table[..table.len() - 9]);
    sandbox
        .write("data/texts.parquet", parquet(&[("text", vec![Some("words")])]))
        .write("data/all.zip", zip(&[("a", &urls)]));
    sandbox.run(&format!("{FILTER} --data data")).ends(3).says("4 data files could not be filtered");
    assert_eq!(sandbox.names_in("out/kept"), ["good"]);
    assert_eq!(
        sandbox.view("errors", "source"),
        ["data/all.zip", "data/cut.gz", "data/cut.parquet", "data/texts.parquet"]
    );
    assert_eq!(sandbox.view("reasons", "rows")[0], "100");
    sandbox.run(&format!("{FILTER} --data data/texts.parquet")).ends(1).says("--url-column");
}

#[test]
fn folders_are_mirrored_under_their_names_and_shards_divide_the_files() {
    let sandbox = sandbox();
    for name in ["x/a", "x/b", "y/a", "deep/x/a"] {
        sandbox.write(name, "https://open.example/\n");
    }
    sandbox.run(&format!("{FILTER} --data x y --shard 0/2")).ends(0);
    assert_eq!(sandbox.view("data_files", "file"), ["x/a", "y/a"]);
    sandbox.run(&format!("{FILTER} --data x deep/x")).ends(2).says("would both be written");
    sandbox.run(&format!("{FILTER} --data out/kept")).ends(2).says("inside --out");
    sandbox.run("filter dump.warc --data x --out out").ends(2).says("--agent @training");
    assert_eq!(sandbox.read("out/kept/y/a"), "https://open.example/\n");
}

/// A limit on the size of files stops the job at the last file, as a full disk would.
#[cfg(unix)]
#[test]
fn a_stopped_job_resumes_at_the_files_that_it_had_not_finished() {
    let sandbox = sandbox();
    for (name, rows) in [("a", 1), ("b", 1), ("c", 1), ("z", 2000)] {
        sandbox.write(&format!("data/{name}"), "https://open.example/\nhttps://closed.example/\n".repeat(rows));
    }
    let script = format!("trap '' XFSZ; ulimit -f 20; exec {BINARY} {FILTER} --data data --threads 1");
    Run::of(std::process::Command::new("sh").args(["-c", &script]).current_dir(sandbox.path("")))
        .ends(1)
        .says("resumes");
    assert!(!sandbox.path("out").exists());
    sandbox.write("data/b", "https://open.example/b\n").write("out.robocensus-work/kept/c", "torn");
    sandbox.run(&format!("{FILTER} --data data")).ends(0);
    assert_eq!(sandbox.json("out/run.json")["counts"]["data_files_resumed"], 1);
    let kept = ["a", "b", "c"].map(|name| sandbox.read(&format!("out/kept/{name}")));
    assert_eq!(kept, ["https://open.example/\n", "https://open.example/b\n", "https://open.example/\n"]);
    assert_eq!(sandbox.names_in(""), ["data", "dump.warc", "out"]);
}

#[test]
fn lookups_agree_with_scan_and_filter_for_few_urls_and_for_many() {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(8));
    let urls: Vec<_> =
        (0..6000).map(|_| random_origin(&mut rng, 320) + pick(&mut rng, &["/", "/a", "/a/b", "/cb", " x"])).collect();
    sandbox.write("dump.warc", random_records(&mut rng, 3000, 300).concat()).write("urls", urls.join("\n") + "\n");
    sandbox.run("pack dump.warc --out snapshot").ends(0);
    let rows = sandbox.scan("dump.warc --agent GPTBot --urls urls --order list").view("urls", "verdict line");
    sandbox.run("filter dump.warc --agent GPTBot,CCBot --data urls --memory 1M --out out").ends(0);
    for (memory, batch) in [(1 << 30, 6000), (1 << 20, 100)] {
        let options = SnapshotOptions { memory: Some(memory), ..SnapshotOptions::default() };
        let (snapshot, mut checked, mut kept) =
            (Snapshot::open_with(sandbox.path("snapshot"), options).unwrap(), Vec::new(), String::new());
        for urls in urls.chunks(batch) {
            for (url, it) in urls.iter().zip(snapshot.check(urls, &["GPTBot"]).unwrap().iter()) {
                assert_eq!(snapshot.can_fetch(url, &["GPTBot"]).unwrap(), it.allowed);
                let unknown = if it.basis == "invalid_url" { it.basis } else { "unknown" };
                let verdict =
                    it.allowed.map_or(unknown, |is_allowed| if is_allowed { "allowed" } else { "disallowed" });
                checked.push(format!("{verdict} {}", it.line.map_or("-".into(), |line| line.to_string())));
            }
            let answers = snapshot.keep(urls, &["GPTBot", "CCBot"], KeepOptions::default()).unwrap();
            kept.extend(urls.iter().zip(answers.iter()).filter(|(_, it)| it.keep).map(|(url, _)| format!("{url}\n")));
        }
        assert_eq!(checked, rows);
        assert!(kept.len() > 10_000 && kept == sandbox.read("out/kept/urls"));
    }
}

#[test]
fn lookups_in_a_snapshot_that_is_larger_than_their_memory_are_right() {
    let body = |host: usize| format!("{}#{}", [OPEN, CLOSED][host % 2], "-".repeat(100_000));
    let sandbox = Sandbox::with(
        "a.warc",
        (0..200).flat_map(|host| file(&format!("h{host:03}.example"), body(host))).collect::<Vec<_>>(),
    );
    sandbox.run("pack a.warc --out snapshot").ends(0);
    let options = SnapshotOptions { memory: Some(4 << 20), ..SnapshotOptions::default() };
    let snapshot = Snapshot::open_with(sandbox.path("snapshot"), options).unwrap();
    for host in (0..600).step_by(7).map(|host| host % 200) {
        assert_eq!(snapshot.can_fetch(&format!("https://h{host:03}.example/"), &["*"]).unwrap(), Some(host % 2 == 0));
    }
}
