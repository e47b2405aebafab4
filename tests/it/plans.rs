//! How long a crawl takes, and which files must be fetched first.

use crate::support::*;

fn sandbox() -> Sandbox {
    let records = [
        file("a.example", format!("{PARTIAL}Crawl-delay: 2.5\n")),
        file("b.example", OPEN),
        answer("c.example", 503, "", ""),
        redirect("d.example", &url_of("elsewhere.example")),
    ];
    let sandbox = Sandbox::with("a.warc", records.concat());
    let urls = [
        "a.example/1",
        "a.example/2",
        "a.example/private",
        "b.example/",
        "c.example/",
        "d.example/",
        "e.example/",
        "e.example/2",
    ];
    sandbox.write("urls", urls.map(|url| format!("https://{url}\n")).concat() + "no URL\n");
    sandbox
}

#[test]
fn a_plan_has_every_listed_origin_and_refetch_has_the_gaps() {
    let sandbox = sandbox();
    sandbox
        .run("scan a.warc --urls urls --default-delay 0.1 --url-details --out out")
        .ends(0)
        .says("may fetch 3 (33.3%)")
        .says("takes 5 seconds")
        .says("5.1 seconds");
    assert_eq!(
        sandbox.view("plan", "origin outcome urls allowed disallowed unknown crawl_delay seconds"),
        [
            "https://a.example rules 3 2 1 0 2.5 5",
            "https://b.example rules 1 1 0 0 - 0.1",
            "https://c.example unreachable 1 0 1 0 - 0",
            "https://d.example redirect_unresolved 1 0 0 1 - 0",
            "https://e.example not_captured 2 0 0 2 - 0",
        ]
    );
    assert_eq!(sandbox.view("refetch", "reason urls"), ["unreachable 1", "redirect_unresolved 1", "not_captured 2"]);
    assert_eq!(
        sandbox.read("out/refetch.txt"),
        ["c", "d", "e"].map(|host| format!("https://{host}.example/robots.txt\n")).concat()
    );
    assert_eq!(sandbox.view("urls", "origin crawl_delay")[2..4], ["https://a.example 2.5", "https://b.example -"]);
    assert_eq!(sandbox.scan("a.warc --urls urls --max-age 1d --tables refetch").view("refetch", "reason")[0], "stale");
}

#[test]
fn with_lists_alone_every_file_is_to_be_fetched_once() {
    let sandbox = sandbox();
    sandbox.write("hosts", "a.example\nz.example\n").scan("--urls urls --hosts hosts --format parquet");
    assert_eq!(sandbox.read("out/refetch.txt").lines().count(), 6);
    assert_eq!(sandbox.scan("a.warc --hosts hosts").view("refetch", "url urls"), ["https://z.example/robots.txt 0"]);
    sandbox.run("scan --out out").ends(2).says("there is no input");
    sandbox.run("scan --files-from out/refetch.txt --out next").ends(2).says("inputs are dumps").says("wget");
}
