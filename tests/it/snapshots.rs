use std::fs;

use crate::support::*;

/// Never write this fixture again: it stands for the snapshots that users have stored.
#[test]
fn a_snapshot_of_version_1_opens_whole() {
    let (sandbox, fixture) = (Sandbox::new(), project("tests/fixtures/snapshot-v1"));
    let right = fs::read_to_string(project("tests/fixtures/snapshot-v1.hosts.txt")).unwrap();
    // With the option, redirects are followed anew and not taken from the snapshot.
    for options in ["", "--fetched-at 2001-01-01"] {
        Run::of(sandbox.command(&format!("scan --out out {options}")).arg(&fixture)).ends(3).says("cut short");
        let rows = sandbox.view("hosts", "origin outcome status final_url bytes body_hash source");
        assert_eq!(rows, right.lines().collect::<Vec<_>>());
        assert!(
            sandbox.view("hosts", "origin fetched_at").contains(&"https://news.example 2026-06-01T08:00:00Z".into())
        );
    }
}

#[test]
fn a_newer_version_and_an_unfinished_snapshot_are_refused() {
    let sandbox = Sandbox::with("a.warc", file("a.example", OPEN));
    sandbox.run("pack a.warc --out snapshot").ends(0);
    sandbox.write(
        "snapshot/_manifest.json",
        sandbox.read("snapshot/_manifest.json").replace("\"version\":2", "\"version\":3"),
    );
    sandbox.run("scan snapshot --out out").ends(1).says("version 3, which is newer").says("upgrade");
    fs::remove_file(sandbox.path("snapshot/_manifest.json")).unwrap();
    sandbox.run("scan snapshot --out out").ends(1).says("has no _manifest.json");
}

#[test]
fn tonights_dump_with_yesterdays_snapshot_gives_the_newest_of_each() {
    let yesterday =
        [dated("a.example", 1, OPEN), dated("b.example", 1, PARTIAL), redirect("c.example", &url_of("a.example"))];
    let sandbox = Sandbox::with("1.warc", yesterday.concat());
    sandbox.write("2.warc", dated("a.example", 2, CLOSED)).run("pack 1.warc --out snapshot").ends(0);
    let both = sandbox.scan("2.warc snapshot").tables();
    assert_eq!(sandbox.view("verdicts", "verdict"), ["disallowed", "partial", "disallowed"]);
    sandbox.run("pack 2.warc snapshot --out snapshot").ends(0).says("holds 4 captures of 3 URLs");
    both.equal(&sandbox.scan("snapshot").tables(), "packed in place");
    sandbox.run("scan 2.warc --out snapshot").ends(2).says("is a snapshot");
}

#[test]
fn shards_must_all_be_there_and_repeat_their_errors() {
    let sandbox = Sandbox::with("in/a", redirect("a.example", &url_of("b.example")));
    sandbox.write("in/b", file("b.example", CLOSED)).write("in/c", "not a dump");
    for (index, status) in [0, 0, 3].into_iter().enumerate() {
        sandbox.run(&format!("pack in --shard {index}/4 --out shards/{index}")).ends(status);
    }
    sandbox.run("scan shards --out out").ends(2).says("shard 3/4 of the same list of inputs is missing");
    sandbox.run("pack in/a --shard 3/4 --out shards/3").ends(0);
    sandbox.run("scan shards --out out").ends(2);
    sandbox.run("pack in --shard 3/4 --out shards/3").ends(0);
    sandbox.scan_damaged("in").tables().equal(&sandbox.scan_damaged("shards").tables(), "shards");
}

#[test]
fn a_damaged_row_group_costs_only_itself_and_explain_reads_only_what_it_needs() {
    let body = format!("{CLOSED}#{}", "-".repeat(4000));
    let sandbox = Sandbox::with(
        "a.warc",
        (0..1000).flat_map(|host| file(&format!("h{host:03}.example"), &body)).collect::<Vec<_>>(),
    );
    sandbox.run("pack a.warc --out snapshot").ends(0);
    let (part, first) =
        ("snapshot/captures-00000.snapshot.parquet", sandbox.json("snapshot/_manifest.json")["row_groups"][0].clone());
    let mut bytes = fs::read(sandbox.path(part)).unwrap();
    bytes[100] ^= 1;
    sandbox.write(part, bytes).scan_damaged("snapshot");
    assert_eq!(sandbox.table("hosts").len() as u64, 1000 - first["rows"].as_u64().unwrap());
    assert_eq!(sandbox.view("errors", "source offset"), [format!("{part} 4")]);
    sandbox.run("explain snapshot https://h999.example/").ends(0).says("disallowed");
    sandbox.write(part, "").run("scan snapshot --out out").ends(1).says("cut short");
}

#[test]
fn pack_upgrades_version_1_and_loses_nothing() {
    let (sandbox, fixture) = (Sandbox::new(), project("tests/fixtures/snapshot-v1"));
    Run::of(sandbox.command("scan --agent @ai --tables hosts,verdicts --out out").arg(&fixture)).ends(3);
    let before = [sandbox.table("hosts"), sandbox.table("verdicts")];
    Run::of(sandbox.command("pack --out upgraded").arg(&fixture)).ends(0);
    assert_eq!(sandbox.json("upgraded/_manifest.json")["version"], 2);
    assert!(sandbox.json("upgraded/_manifest.json")["earlier_errors"].to_string().contains("cut short"));
    sandbox.scan("upgraded --agent @ai");
    assert!(!before[0].is_empty() && before == [sandbox.table("hosts"), sandbox.table("verdicts")]);
}

/// Never write this fixture again: it stands for the snapshots that users have stored.
#[test]
fn a_snapshot_of_version_2_opens_whole() {
    let (sandbox, fixture) = (Sandbox::new(), project("tests/fixtures/snapshot-v2"));
    let right = fs::read_to_string(project("tests/fixtures/snapshot-v2.hosts.txt")).unwrap();
    let mut rows = Vec::new();
    for options in ["--as-of 2025-12-31", "--as-of 2026-06-02", ""] {
        Run::of(sandbox.command(&format!("scan --out out {options}")).arg(&fixture)).ends(0);
        rows.extend(sandbox.view("hosts", "origin outcome status fetched_at final_url bytes body_hash source"));
    }
    assert_eq!(rows, right.lines().collect::<Vec<_>>());
    Run::of(sandbox.command("diff --out out").arg(&fixture)).ends(0);
    assert_eq!(sandbox.view("events", "origin event"), ["https://late.example closed"]);
}

#[test]
fn a_history_is_erased_only_on_request() {
    let sandbox = Sandbox::with("1.warc", dated("a.example", 1, OPEN));
    sandbox.write("2.warc", dated("b.example", 2, OPEN)).run("pack 1.warc history --out history").ends(0);
    sandbox.run("pack 2.warc --out history").ends(2).says("--replace");
    assert_eq!(sandbox.scan("history").view("hosts", "host"), ["a.example"]);
    sandbox.run("pack 2.warc --replace --out history").ends(0);
    assert_eq!(sandbox.scan("history").view("hosts", "host"), ["b.example"]);
}

#[test]
fn a_bad_record_in_tonights_dump_sets_status_3_for_one_night() {
    let sandbox = Sandbox::with("1.jsonl", json_row(&url_of("a.example"), OPEN) + "{cut\n");
    sandbox.write("2.warc", file("b.example", OPEN)).run("pack 1.jsonl history --out history").ends(3);
    sandbox.scan_damaged("history").run("pack 2.warc history --out history").ends(0);
    assert_eq!(sandbox.scan("history").view("hosts", "host"), ["a.example", "b.example"]);
}
