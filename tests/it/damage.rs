//! Damage costs only what it touches, and limits hold.

use std::collections::BTreeSet;

use fastrand::Rng;
use robocensus::Dump;

use crate::support::*;

fn hosts(count: usize) -> Vec<Vec<u8>> {
    (0..count).map(|host| file(&format!("h{host}.example"), PARTIAL)).collect()
}

#[test]
fn each_kind_of_damage_is_placed_and_spares_the_other_members() {
    let [first, second, third] = [0, 1, 2].map(|host| gzip(&hosts(3)[host]));
    let mut overwritten = second.clone();
    overwritten[40..44].fill(0x55);
    let mut bad_check = second.clone();
    bad_check[second.len() - 6] ^= 1;
    let absurd = gzip(String::from_utf8(hosts(2).remove(1)).unwrap().replace("Length: ", "Length: 99999999999999"));
    for middle in [overwritten, bad_check, b"junk between members".to_vec(), absurd, second[..50].to_vec()] {
        let sandbox = Sandbox::with("a.warc.gz", [&first[..], &middle, &third].concat());
        assert_eq!(
            sandbox.scan_damaged("a.warc.gz").view("hosts", "host outcome"),
            ["h0.example rules", "h2.example rules"]
        );
        assert_eq!(sandbox.view("errors", "source offset"), [format!("a.warc.gz {}", first.len())]);
    }
}

#[test]
fn a_long_member_that_fails_its_check_is_withdrawn_whole() {
    let rows: String = (0..40_000).map(|host| json_row(&url_of(&format!("h{host}.example")), PARTIAL)).collect();
    for (long, sound) in [
        (rows.into_bytes(), json_row(&url_of("sound.example"), OPEN).into_bytes()),
        (hosts(20_000).concat(), file("sound.example", OPEN)),
    ] {
        let mut long = gzip(long);
        let check = long.len() - 6;
        long[check] ^= 1;
        let sandbox = Sandbox::with("dump", [long, gzip(sound)].concat());
        assert_eq!(sandbox.scan_damaged("dump").view("hosts", "host"), ["sound.example"]);
    }
}

/// Every capture that comes out of a spoilt dump is whole and is one that went in, and a loss is never silent.
#[test]
fn random_cuts_and_corruption_yield_no_wrong_body() {
    let mut rng = Rng::with_seed(5);
    let files: Vec<_> =
        (0..12).map(|host| (format!("h{host}.example"), format!("{}# end {host}", random_robots(&mut rng)))).collect();
    let records: Vec<_> = files.iter().map(|(host, body)| file(host, body)).collect();
    let lines: Vec<_> = files.iter().map(|(host, body)| json_row(&url_of(host), body).into_bytes()).collect();
    let rows = files.iter().fold("host,body\n".to_owned(), |rows, (host, body)| rows + &format!("{host},\"{body}\"\n"));
    let checked = [members(&records), gzip(records.concat()), members(&lines), gzip(tar(&files)), gzip(&rows)];
    let unchecked = [records.concat(), lines.concat(), tar(&files), zip(&files), rows.into_bytes()];
    let sandbox = Sandbox::new();
    for (kind, sound) in checked.iter().chain(&unchecked).enumerate() {
        let mut opened = 0;
        for round in 0..150 {
            let (mut dump, at, is_cut) =
                (sound.clone(), rng.usize(..sound.len()), kind >= checked.len() || round % 2 == 0);
            if is_cut {
                dump.truncate(at);
            } else {
                dump[at..].iter_mut().take(rng.usize(1..6)).for_each(|byte| *byte ^= rng.u8(1..));
            }
            let Ok(read) = Dump::open(sandbox.write("dump", dump).path("dump")) else { continue };
            opened += 1;
            let mut found = BTreeSet::new();
            for capture in read.captures().map(Result::unwrap).filter(|capture| capture.body.is_some()) {
                let entry = (capture.origin.replace("https://", ""), String::from_utf8(capture.body.unwrap()).unwrap());
                assert!(files.contains(&entry), "kind {kind}, round {round}, byte {at}: {entry:?}");
                found.insert(entry);
            }
            assert!(
                is_cut || found.len() == files.len() || !read.damage().is_empty(),
                "kind {kind}, round {round}, byte {at}"
            );
            assert!(is_cut || kind != 0 || found.len() + 2 >= files.len(), "round {round}, byte {at}");
        }
        assert!(opened >= 30, "only {opened} damaged dumps of kind {kind} could be opened");
    }
}

#[test]
fn a_file_cut_at_any_byte_keeps_its_whole_records_and_says_so() {
    let (members, sandbox) = (hosts(3).iter().map(gzip).collect::<Vec<_>>(), Sandbox::new());
    let (whole, two) = (members.concat(), members[0].len() + members[1].len());
    for end in two + 1..whole.len() {
        let dump = Dump::open(sandbox.write("dump", &whole[..end]).path("dump")).unwrap();
        assert!(dump.captures().count() >= 2 && dump.damage()[0].offset == two as u64, "cut at {end}");
    }
}

#[test]
fn a_bad_row_is_skipped_with_its_line() {
    let sandbox = Sandbox::with(
        "a.jsonl",
        format!("{}{{\"url\": cut\n{}", json_row(&url_of("a.example"), OPEN), json_row(&url_of("b.example"), OPEN)),
    );
    sandbox.write(
        "b.csv",
        "host,status,body\nc.example,200,x\nd.example,fine,x\ne.example,200,\"never closed\nf.example,404,\nTotal,804,\n",
    );
    assert_eq!(
        sandbox.scan_damaged("a.jsonl b.csv").view("hosts", "host"),
        ["a.example", "b.example", "c.example", "d.example", "f.example"]
    );
    let places: Vec<_> =
        sandbox.view("errors", "source error").iter().map(|row| row.split(':').next().unwrap().to_owned()).collect();
    assert_eq!(places, ["a.jsonl line 2", "b.csv line 4", "b.csv line 6"]);
}

#[test]
fn an_input_with_nothing_readable_is_an_error() {
    for content in
        [vec![], gzip(""), b"\x00\x01 some binary".to_vec(), b"name,age\nx,1\n".to_vec(), b"PAR1 cut".to_vec()]
    {
        let sandbox = Sandbox::with("bad", content);
        sandbox.run("scan bad --out out").ends(1).says("no input could be read: bad");
        assert_eq!(sandbox.names_in(""), ["bad"]);
        assert_eq!(
            sandbox.write("good", file("a.example", OPEN)).scan_damaged("bad good").view("errors", "source"),
            ["bad"]
        );
    }
}

#[test]
fn items_past_a_limit_are_reported_and_skipped() {
    let (padding, good) = (format!("X-Pad: {}\r\n", "a".repeat(1 << 20)), file("good.example", OPEN));
    let nested = (0..5).fold(file("deep.example", OPEN), |inner, _| tar(&[("inner.tar", inner)]));
    let long_row = json_row(&url_of("long.example"), &"a".repeat(64 << 20)) + &json_row(&url_of("good.example"), OPEN);
    for (dump, error) in [
        (
            [record("response", &url_of("a.example"), &padding, ""), good.clone()].concat(),
            "WARC head is longer than 1 MiB",
        ),
        ([answer("a.example", 200, &padding, OPEN), good.clone()].concat(), "HTTP head of more than 1 MiB"),
        (tar(&[("deep.tar", nested), ("good.warc", good)]), "nested more than 4 deep"),
        ((json_row(&url_of("good.example"), OPEN) + &long_row).into_bytes(), "longer than 64 MiB"),
    ] {
        let sandbox = Sandbox::with("dump", dump);
        sandbox.run("scan dump --out out").ends(3).says(error);
        assert_eq!(
            sandbox.view("hosts", "host outcome").into_iter().filter(|row| row.ends_with("rules")).collect::<Vec<_>>(),
            ["good.example rules"]
        );
    }
}

#[test]
fn a_body_that_inflates_to_gigabytes_is_an_ordinary_result() {
    let bomb = [gzip(CLOSED), gzip("#\n".repeat(4 << 20)).repeat(300)].concat();
    let sandbox = Sandbox::with(
        "a.warc",
        answer("a.example", 200, "Content-Encoding: gzip\r\n", &bomb[..bomb.len().min(3 << 20)]),
    );
    sandbox.write("in/b.example.txt.gz", bomb).scan("a.warc in");
    assert_eq!(sandbox.view("hosts", "outcome bytes violations"), ["rules 512001 too-large"; 2]);
}

#[test]
fn a_file_of_wildcards_is_too_complex_but_its_urls_are_answered() {
    let rules: String =
        (0..15_000).map(|rule| format!("Allow: /*a*{rule}*\nDisallow: /*a*{rule}\n")).take(13_000).collect();
    let sandbox = Sandbox::with("a.warc", file("a.example", format!("User-agent: *\n{rules}Disallow: /x")));
    sandbox.write("urls", "https://a.example/x").scan("a.warc --urls urls");
    assert_eq!(sandbox.view("verdicts", "verdict basis"), ["unknown too_complex"]);
    assert_eq!(sandbox.view("urls", "verdict basis"), ["disallowed wildcard"]);
}

#[test]
fn text_from_a_file_stays_text() {
    let sandbox = Sandbox::with(
        "a.warc",
        file("a.example", "User-agent: =cmd|x\nDisallow: /\n@key: \x1B[2J\nSitemap: +1+1\n-\x1B]0;title\x07"),
    );
    sandbox.scan("a.warc --tables names,directives,sitemaps,findings,violations");
    assert_eq!([sandbox.view("names", "name"), sandbox.view("sitemaps", "sitemap")], [["'=cmd|x"], ["'+1+1"]]);
    assert!(sandbox.view("findings", "text").contains(&"'@key: \\x1B[2J".into()));
    let explained = sandbox.run("explain a.warc a.example").ends(0).says("\\x1B[2J");
    assert!(!explained.stdout.contains('\x1B') && sandbox.tables().0.values().all(|table| !table.contains(&0x1B)));
}

#[test]
fn a_gzip_file_that_is_both_cut_and_corrupt_is_never_taken_for_sound() {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(9));
    let sound = members(&[file("a.example", CLOSED), file("b.example", PARTIAL.repeat(40))]);
    let first = gzip(file("a.example", CLOSED)).len();
    for _ in 0..200 {
        let mut dump = sound[..rng.usize(first + 12..sound.len())].to_vec();
        let at = rng.usize(first + 10..dump.len());
        dump[at] ^= rng.u8(1..);
        let read = Dump::open(sandbox.write("dump", dump).path("dump")).unwrap();
        assert_eq!(read.captures().map(|capture| capture.unwrap().origin).collect::<Vec<_>>(), ["https://a.example"]);
        assert!(!read.damage().is_empty());
    }
}
