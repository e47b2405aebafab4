//! The docs stay true: their `sh` blocks run and print what is shown, their links lead somewhere, and the generated pages are current.
#![cfg(unix)]

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use crate::support::*;

fn page(name: &str) -> String {
    fs::read_to_string(project(name)).unwrap()
}

fn pages() -> impl Iterator<Item = PathBuf> {
    let docs = fs::read_dir(project("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    pages.chain(["README.md", "CHANGELOG.md", "ARCHITECTURE.md"].map(project))
}

#[test]
fn every_sh_block_runs() {
    let mut count = 0;
    for text in pages().map(|path| fs::read_to_string(path).unwrap()) {
        let sandbox = Sandbox::new();
        std::os::unix::fs::symlink(project("datasets"), sandbox.path("datasets")).unwrap();
        for (block, after) in text.split("```sh\n").skip(1).map(|rest| rest.split_once("```").unwrap()) {
            let script = block.replace("cargo run --release --", "robocensus").replace("cargo test", "");
            let path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), std::env::var("PATH").unwrap());
            let run =
                Run::of(Command::new("sh").args(["-ec", &script]).env("PATH", path).current_dir(sandbox.path("")));
            assert_eq!(run.status, 0, "{block}{}", run.stderr);
            let shown = after.split_once("```text\n").map_or("", |(_, rest)| rest.split_once("```").unwrap().0);
            shown.lines().for_each(|line| assert!(run.stdout.contains(line), "{block}does not print: {line}"));
            count += 1;
        }
    }
    assert!(count >= 8);
}

#[test]
fn the_generated_pages_are_current() {
    for name in ["tables", "options", "violations"] {
        let printed = Sandbox::new().run(&format!("list {name} --markdown")).ends(0).stdout;
        assert!(
            printed == page(&format!("docs/{name}.md")),
            "run `robocensus list {name} --markdown > docs/{name}.md`"
        );
        assert!(!printed.contains("|  |") && !printed.contains("| . "), "something in {name} has no description");
    }
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut count = 0;
    for path in pages() {
        let text = fs::read_to_string(&path).unwrap();
        for link in text.split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let content = fs::read(&target).unwrap_or_else(|_| panic!("{}: {link}", path.display()));
            let is_anchor = |line: &str| {
                line.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-").replace(['\'', '`', '.'], "")
                    == anchor
            };
            let has_anchor =
                String::from_utf8_lossy(&content).lines().filter(|line| line.starts_with('#')).any(is_anchor);
            assert!(anchor.is_empty() || has_anchor, "{}: {link}", path.display());
            count += 1;
        }
    }
    assert!(count > 50);
}
