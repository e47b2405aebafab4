use crate::support::*;

#[test]
fn changes_are_told_from_gaps_and_from_doubtful_bodies() {
    let named = "User-agent: GPTBot\nDisallow: /\n";
    let old = [
        file("began.example", OPEN),
        file("same.example", CLOSED),
        file("down.example", OPEN),
        file("gone.example", OPEN),
        file("wiped.example", CLOSED),
    ];
    let new = [
        file("began.example", named),
        file("same.example", CLOSED),
        answer("down.example", 503, "", ""),
        file("wiped.example", ""),
    ];
    let sandbox = Sandbox::with("old.warc", old.concat());
    sandbox
        .write("new.warc", new.concat())
        .write("urls", "https://wiped.example/a\nhttps://down.example/\nhttps://began.example/a\n");
    sandbox.run("pack old.warc --out old").ends(0);
    sandbox
        .run("diff old new.warc --agent GPTBot --urls urls --order list --out out")
        .ends(0)
        .says("Of 5 origins, 1 began to block GPTBot (1 by name), and 0 ceased to")
        .says("2 are unknown or unreachable");
    assert_eq!(
        sandbox.view("changes", "origin old new old_basis new_basis new_outcome old_bytes new_bytes"),
        [
            "https://began.example allowed disallowed wildcard named rules 24 31",
            "https://wiped.example disallowed allowed wildcard no_rules no_rules 26 0"
        ]
    );
    assert_eq!(
        sandbox.view("url_changes", "row url old new"),
        ["1 https://wiped.example/a disallowed allowed", "3 https://began.example/a allowed disallowed"]
    );
    let mut transitions = sandbox.view("transitions", "old new hosts changed doubtful");
    transitions.retain(|row| !row.ends_with(" 0 0 0"));
    let right = [
        "allowed disallowed 1 1 0",
        "allowed unknown 1 0 0",
        "allowed unreachable 1 0 0",
        "disallowed allowed 1 1 1",
        "disallowed disallowed 1 0 0",
    ];
    assert_eq!(transitions, right);
    assert!(sandbox.read("out/report.html").contains(">https://began.example</td>"));
}

#[test]
fn a_bare_host_is_compared_with_the_origins_that_it_answers_for() {
    let sandbox = Sandbox::with("old", tar(&[("a.example", OPEN)]));
    sandbox
        .write("new", file("a.example", PARTIAL))
        .run("diff old new --path /private --out out")
        .ends(0)
        .says("Of 1 origin,");
    assert_eq!(sandbox.view("changes", "origin old new"), ["https://a.example allowed partial"]);
    assert_eq!(sandbox.view("url_changes", "url new"), ["https://a.example/private disallowed"]);
}
