use std::process::Stdio;

use crate::support::*;

#[test]
fn bad_usage_gets_a_clear_line_and_leaves_nothing_behind() {
    let sandbox = Sandbox::with("a.warc", file("a.example", OPEN));
    for (arguments, message) in [
        ("scan absent.warc", "the input absent.warc does not exist"),
        ("scan a.warc --urls absent", "the URL list absent is not a file"),
        ("scan a.warc --dialect bing", "rfc9309, google, first-match"),
        ("scan a.warc --memory lots", "such as 512M"),
        ("scan a.warc --threads 0", "1..=1024"),
        ("scan a.warc --path private", "does not start with `/`"),
        ("scan a.warc --fetched-at 02/03/2026", "day or the month"),
        ("scan - --urls -", "named twice"),
        ("pack a.warc --shard 4/4", "from 0 to N-1"),
    ] {
        sandbox.run(&format!("{arguments} --out out")).ends(2).says(message);
        assert_eq!(sandbox.names_in(""), ["a.warc"]);
    }
}

#[test]
fn the_summary_is_plain_text_and_quiet_has_none() {
    let sandbox = Sandbox::with("a.warc", file("a.example", "User-agent: *\nDisalow: /"));
    let run = sandbox
        .run("scan a.warc --out out")
        .ends(0)
        .says("Of the 1 origin with a known answer")
        .says("misspelt-key")
        .says("Results are in out");
    assert!(run.stderr.is_empty() && !run.stdout.contains('\x1B'));
    let run = sandbox.run("scan a.warc --out out --quiet").ends(0);
    assert_eq!(run.stdout + &run.stderr, "");
}

#[test]
fn help_begins_with_an_example_and_stays_short() {
    for command in ["", "scan", "explain", "pack", "diff", "trend", "filter", "list", "completions", "man"] {
        let help = Sandbox::new().run(&format!("{command} --help")).ends(0).stdout;
        assert!(help.starts_with("Example") && help.lines().count() <= 100, "{help}");
    }
}

#[test]
fn completions_and_the_manual_know_the_options() {
    let sandbox = Sandbox::new();
    for shell in ["bash", "zsh", "fish"] {
        sandbox.run(&format!("completions {shell}")).ends(0).says("url-column");
    }
    sandbox.run("man").ends(0).says(".TH robocensus").says("\\-\\-shard");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let (sandbox, (reader, writer)) = (Sandbox::new(), std::io::pipe().unwrap());
    drop(reader);
    assert_eq!(Run::of(sandbox.command("list agents").stdout(Stdio::from(writer))).ends(0).stderr, "");
}
