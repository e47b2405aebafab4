//! Results appear whole or not at all, and a job that dies can be resumed.
#![cfg(unix)]

use std::{
    process::{Child, Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use fastrand::Rng;

use crate::support::*;

fn wait_until(is_ready: impl Fn() -> bool) {
    let began = Instant::now();
    while !is_ready() {
        assert!(began.elapsed() < Duration::from_secs(120), "it never happened");
        sleep(Duration::from_millis(5));
    }
}

/// Starts a job that reads its files and then waits for standard input, and lets it save what it has read.
fn stall(sandbox: &Sandbox, job: &str, inputs: usize) -> Child {
    let command = &mut sandbox.command(&format!("{job} - --checkpoint-every 0.01 --threads 2 --out out"));
    let child = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let journal = || std::fs::read_to_string(sandbox.path("out.robocensus-work/journal.txt")).unwrap_or_default();
    wait_until(|| {
        Some(journal()).is_some_and(|text| text.ends_with('\n') && text.matches("is_readable").count() == inputs)
    });
    child
}

fn resumed(sandbox: &Sandbox) -> u64 {
    sandbox.json("out/run.json")["counts"]["inputs_resumed"].as_u64().unwrap()
}

#[test]
fn an_out_with_other_files_is_refused_and_an_earlier_result_is_replaced_whole() {
    let sandbox = Sandbox::with("a.warc", file("a.example", OPEN));
    sandbox.scan("a.warc --path /").scan("a.warc --tables hosts --format parquet");
    assert_eq!(sandbox.names_in("out"), ["hosts.parquet", "report.html", "run.json"]);
    sandbox.write("out/notes.txt", "mine").run("scan a.warc --out out").ends(2).says("holds notes.txt");
    sandbox.write("other/hosts.csv", "mine").write("other/run.json", "{}").run("scan a.warc --out other").ends(2);
    assert_eq!([sandbox.read("out/notes.txt"), sandbox.read("other/hosts.csv")], ["mine"; 2]);
    sandbox.run("scan a.warc --out a.warc").ends(2).says("is a file");
    sandbox.run("scan a.warc --out a.warc/below").ends(1).says("cannot write the results");
    sandbox.run("scan a.warc --out .").ends(2).says("name a folder inside it");
}

#[test]
fn a_second_run_is_refused_while_the_first_lives_and_ctrl_c_says_where_the_work_is() {
    let sandbox = Sandbox::with("in/a", file("a.example", OPEN));
    let before = sandbox.scan("in").tables();
    let mut first = stall(&sandbox, "scan in", 1);
    sandbox.run("scan in --out out").ends(1).says("another run is writing");
    let _still_open = first.stdin.take();
    Command::new("sh").args(["-c", &format!("kill -INT {}", first.id())]).status().unwrap();
    let output = first.wait_with_output().unwrap();
    assert!(
        output.status.code() == Some(130) && String::from_utf8_lossy(&output.stderr).contains("out.robocensus-work"),
        "{output:?}"
    );
    before.equal(&sandbox.tables(), "interrupted");
    assert_eq!(resumed(sandbox.scan("in")), 1);
    assert_eq!(sandbox.names_in(""), ["in", "out"]);
}

#[test]
fn a_resumed_job_notices_changed_and_removed_inputs_and_changed_options() {
    let sandbox = Sandbox::new();
    for name in ["kept", "changed", "removed"] {
        sandbox.write(&format!("in/{name}"), file(&format!("{name}.example"), "User-agent: A\nDisallow: /\n"));
    }
    let mut killed = stall(&sandbox, "scan in", 3);
    killed.kill().and_then(|()| killed.wait()).unwrap();
    sandbox.write("in/changed", file("changed.example", "User-agent: B\nDisallow: /\n"));
    std::fs::remove_file(sandbox.path("in/removed")).unwrap();
    sandbox.run("scan in --urls absent --out out").ends(2).says("finished work is kept");
    assert_eq!(
        sandbox.scan("in --agent A").view("verdicts", "origin verdict"),
        ["https://changed.example allowed", "https://kept.example disallowed"]
    );
    assert_eq!(resumed(&sandbox), 1);
}

#[test]
fn runs_killed_at_seeded_moments_leave_whole_results_and_resume_to_the_same_bytes() {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(6));
    for number in 0..24 {
        sandbox.write(&format!("in/{number}"), members(&random_records(&mut rng, 300, 2000)));
    }
    for arguments in ["scan in --agent GPTBot --memory 2M", "pack in --memory 2M"] {
        let (job, began) = (format!("{arguments} --checkpoint-every 0.005 --out out --quiet"), Instant::now());
        sandbox.run(&job).ends(0);
        let (whole, duration) = (sandbox.tables(), began.elapsed());
        // Unlike those below, this kill is sure to come in the middle of the job.
        let mut stalled = stall(&sandbox, arguments, 24);
        stalled.kill().and_then(|()| stalled.wait()).unwrap();
        sandbox.run(&job).ends(0);
        whole.equal(&sandbox.tables(), "resumed from the saved work");
        assert!(arguments.starts_with("pack") || resumed(&sandbox) == 24);
        for round in 0..12 {
            let mut child = sandbox.command(&job).spawn().unwrap();
            sleep(duration.mul_f64(rng.f64()));
            child.kill().and_then(|()| child.wait()).unwrap();
            whole.equal(&sandbox.tables(), "after a kill");
            if round % 3 == 2 {
                sandbox.run(&job).ends(0);
                whole.equal(&sandbox.tables(), "resumed");
                assert_eq!(sandbox.names_in(""), ["in", "out"]);
            }
        }
    }
}

/// A limit on the size of files fails writes as a full disk does.
#[test]
fn a_failed_write_leaves_the_previous_results() {
    let sandbox = Sandbox::with("a.warc", random_records(&mut Rng::with_seed(7), 5000, 5000).concat());
    let before = sandbox.scan("a.warc").tables();
    for options in ["--format csv", "--format parquet", "--memory 1M"] {
        let script = format!("trap '' XFSZ; ulimit -f 20; exec {BINARY} scan a.warc --out out {options}");
        Run::of(Command::new("sh").args(["-c", &script]).current_dir(sandbox.path("")))
            .ends(1)
            .says("File too large")
            .says(if options.contains("memory") { "out" } else { "cannot write out/" });
        before.equal(&sandbox.tables(), options);
        assert_eq!(sandbox.names_in(""), ["a.warc", "out"]);
    }
}

#[test]
fn a_damaged_work_file_costs_only_the_work_that_it_held() {
    let sandbox = Sandbox::new();
    for number in 0..3 {
        sandbox.write(&format!("in/{number}"), members(&random_records(&mut Rng::with_seed(number), 200, 100)));
    }
    let whole = sandbox.scan("in").tables();
    for (name, is_cut) in
        ["journal.txt", "captures.runs", "bodies.data"].into_iter().flat_map(|it| [(it, true), (it, false)])
    {
        let mut killed = stall(&sandbox, "scan in", 3);
        killed.kill().and_then(|()| killed.wait()).unwrap();
        let path = format!("out.robocensus-work/{name}");
        let mut bytes = std::fs::read(sandbox.path(&path)).unwrap();
        let middle = bytes.len() / 2;
        if is_cut {
            bytes.truncate(middle)
        } else {
            bytes[middle] ^= 1
        }
        whole.equal(&sandbox.write(&path, bytes).scan("in").tables(), name);
        assert!(resumed(&sandbox) < 3, "the damage in {name} went unnoticed");
    }
}

#[test]
fn an_out_that_is_a_dangling_link_is_made_where_the_link_points() {
    let sandbox = Sandbox::with("a.warc", file("a.example", OPEN));
    std::os::unix::fs::symlink("elsewhere/results", sandbox.path("out")).unwrap();
    assert!(sandbox.scan("a.warc").read("elsewhere/results/hosts.csv").contains("a.example"));
}
