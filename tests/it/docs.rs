//! The docs stay true: their `sh` blocks run, and they name every option and column.
#![cfg(unix)]

use std::{fs, path::Path, process::Command};

use crate::support::*;

fn page(name: &str) -> String {
    fs::read_to_string(project(name)).unwrap()
}

#[test]
fn every_sh_block_runs() {
    let pages = fs::read_dir(project("docs")).unwrap().map(|entry| entry.unwrap().path()).chain([project("README.md")]);
    let mut count = 0;
    for text in pages.filter_map(|path| fs::read_to_string(path).ok()) {
        let sandbox = Sandbox::new();
        std::os::unix::fs::symlink(project("datasets"), sandbox.path("datasets")).unwrap();
        for block in text.split("```sh\n").skip(1).map(|rest| rest.split_once("```").unwrap().0) {
            let script = block.replace("cargo run --release --", "robocensus").replace("cargo test", "");
            let path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), std::env::var("PATH").unwrap());
            let run =
                Run::of(Command::new("sh").args(["-ec", &script]).env("PATH", path).current_dir(sandbox.path("")));
            assert_eq!(run.status, 0, "{block}{}", run.stderr);
            count += 1;
        }
    }
    assert!(count >= 8);
}

#[test]
fn every_option_is_in_the_docs() {
    let (sandbox, docs) = (Sandbox::new(), page("docs/commands.md"));
    for command in ["scan", "explain", "pack", "diff", "trend", "filter", "list"] {
        for option in
            sandbox.run(&format!("{command} --help")).stdout.split_whitespace().filter(|word| word.starts_with("--"))
        {
            assert!(docs.contains(option.trim_end_matches([',', ';'])), "{option}");
        }
    }
}

#[test]
fn every_table_and_column_is_in_the_docs() {
    let (sandbox, docs) = (Sandbox::with("a.warc", file("a.example", OPEN)), page("docs/tables.md"));
    sandbox.write("urls", "/").write("hosts", "a.example");
    let jobs = [
        "scan a.warc",
        "scan a.warc --tables findings,sitemaps,host_paths,patterns",
        "diff a.warc a.warc",
        "trend a.warc",
        "trend a.warc --tables patterns_trend",
    ];
    let filter = "filter a.warc --agent GPTBot --data data".to_owned();
    for job in jobs.map(|job| format!("{job} --urls urls --hosts hosts")).into_iter().chain([filter]) {
        sandbox.write("data", "https://a.example/").run(&format!("{job} --out out")).ends(0);
        for (name, table) in sandbox.tables().0.into_iter().filter(|(name, _)| name.ends_with(".csv")) {
            let section =
                |name: &str| docs.split("\n### ").find(|it| it.starts_with(&format!("{name}\n"))).expect(name);
            let own = section(name.trim_end_matches(".csv"));
            let inherited =
                own.split_once("the columns of [").map_or("", |(_, rest)| section(rest.split(']').next().unwrap()));
            let section = format!("{own}{inherited}`period`");
            for column in String::from_utf8(table).unwrap().lines().next().unwrap().split(',') {
                assert!(section.contains(&format!("`{column}`")), "{name}: {column}");
            }
        }
    }
}
