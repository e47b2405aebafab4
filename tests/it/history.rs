//! Questions about time: any date, trends, events and nightly alerts.

use fastrand::Rng;

use crate::support::*;

const EXCEPT: &str = "User-agent: GPTBot\nDisallow: /\nAllow: /about\n";

fn row(host: &str, time: &str, status: u16, body: &str) -> String {
    let location = (status == 301).then(|| url_of(body));
    format!(
        "{}\n",
        serde_json::json!({ "url": url_of(host), "fetched_at": time, "status": status, "body": body, "location": location })
    )
}

/// One host's answers, on the days from the first of January 2026.
fn days(host: &str, answers: &[(u16, &str)]) -> String {
    (1..)
        .zip(answers)
        .map(|(day, (status, body))| row(host, &format!("2026-01-{day:02}T03:00:00Z"), *status, body))
        .collect()
}

#[test]
fn as_of_takes_a_date_to_its_end_and_holds_for_the_targets_of_redirects() {
    let sandbox = Sandbox::with(
        "d",
        days("a.example", &[(200, OPEN), (200, CLOSED)]) + &row("b.example", "2025-12-31", 301, "a.example"),
    );
    for (time, right) in [
        ("2025-12-31", &["unknown"][..]),
        ("2026-01-01", &["allowed", "allowed"]),
        ("2026-01-02T02:59:59Z", &["allowed", "allowed"]),
        ("2026-01-02", &["disallowed", "disallowed"]),
    ] {
        assert_eq!(sandbox.scan(&format!("d --as-of {time}")).view("verdicts", "verdict"), right, "{time}");
    }
}

#[test]
fn an_old_answer_is_stale_and_a_gap_may_fall_back_to_the_last_known_answer() {
    let sandbox = Sandbox::with("d", days("a.example", &[(200, PARTIAL), (503, ""), (503, "")]));
    for (options, right) in [
        ("", "unreachable 2026-01-03T03:00:00Z"),
        ("--last-known", "rules 2026-01-01T03:00:00Z"),
        ("--last-known --as-of 2026-01-03 --max-age 3d", "rules 2026-01-01T03:00:00Z"),
        ("--last-known --as-of 2026-01-03 --max-age 48h", "stale 2026-01-01T03:00:00Z"),
        ("--max-age 24h", "stale 2026-01-03T03:00:00Z"),
    ] {
        assert_eq!(sandbox.scan(&format!("d {options}")).view("hosts", "outcome fetched_at"), [right], "{options}");
    }
    assert_eq!(sandbox.view("verdicts", "verdict closed"), ["unknown -"]);
}

#[test]
fn bad_times_show_the_accepted_forms_and_undated_captures_need_a_date() {
    let sandbox = Sandbox::with("d", json_row(&url_of("a.example"), OPEN));
    for (arguments, message) in [
        ("scan d --as-of yesterday", "2026-01-31T12:00:00Z"),
        ("scan d --max-age 5", "24h, 7d"),
        ("trend d --every fortnight", "day, week, month, quarter, year"),
        ("trend d", "--fetched-at"),
        ("scan d --as-of 2026-01-01", "--fetched-at"),
        ("diff d", "needs a snapshot"),
    ] {
        sandbox.run(&format!("{arguments} --out out")).ends(2).says(message);
    }
    sandbox.write("e", days("b.example", &[(200, OPEN)])).run("trend d e --out out").ends(0).says("left out 1 capture");
}

#[test]
fn events_compare_known_answers_and_tell_the_doubtful_ones() {
    let delayed = format!("{PARTIAL}Crawl-delay: 5\nContent-Signal: ai-train=no\n");
    let dump = days("a.example", &[(200, OPEN), (503, ""), (200, EXCEPT), (200, OPEN), (200, &delayed)])
        + &days("b.example", &[(200, CLOSED), (403, ""), (200, CLOSED)]);
    let sandbox = Sandbox::with("d", dump);
    sandbox.run("trend d --agent GPTBot --every year --out out").ends(0);
    assert_eq!(
        sandbox.view("events", "origin event old new line doubtful"),
        [
            "https://a.example closed allowed partial 2 false",
            "https://a.example opened partial allowed - false",
            "https://a.example rules allowed partial 2 false",
            "https://a.example delay - 5 3 false",
            "https://a.example signal - content-signal: ai-train=no 4 false",
            "https://b.example opened disallowed allowed - true",
            "https://b.example closed allowed disallowed 2 true",
        ]
    );
    assert_eq!(sandbox.view("events", "last_seen_old first_seen_new")[0], "2026-01-01T03:00:00Z 2026-01-03T03:00:00Z");
    let alert = sandbox.run("trend d --agent GPTBot --fail-on closed --quiet --out out").ends(4).stdout;
    assert!(alert.starts_with("closed: https://a.example for GPTBot") && alert.lines().count() == 1, "{alert}");
    sandbox.run("trend d --agent GPTBot --since 2026-01-04 --fail-on closed --out out").ends(0);
}

#[test]
fn periods_have_no_holes_and_a_panel_keeps_the_hosts_that_are_always_known() {
    let dump = [("a.example", "2026-01-07"), ("a.example", "2026-01-20"), ("b.example", "2026-01-19")];
    let sandbox = Sandbox::with("d", dump.map(|(host, day)| row(host, day, 200, CLOSED)).concat());
    for (options, last) in [("", "2026-01-19 2 2"), ("--panel", "2026-01-19 1 1")] {
        sandbox.run(&format!("trend d --every week {options} --out out")).ends(0);
        assert_eq!(sandbox.view("trend", "period hosts fresh"), ["2026-01-05 1 1", "2026-01-12 1 0", last]);
    }
}

/// This is the nightly recipe: one alert on the night of the block, and none before or after.
#[test]
fn a_week_of_nights_alerts_once() {
    let sandbox = Sandbox::with("depend.txt", "a.example\n");
    let nights =
        [(200, OPEN, 0), (403, "", 0), (200, OPEN, 0), (503, "", 0), (200, EXCEPT, 4), (503, "", 0), (200, EXCEPT, 0)];
    for (day, (status, body, alert)) in (1..).zip(nights) {
        let time = format!("2026-01-0{day}");
        let other = row("b.example", &time, 200, if day < 3 { OPEN } else { CLOSED });
        sandbox.write(&format!("{time}.jsonl"), row("a.example", &time, status, body) + &other);
        sandbox.run(&format!("pack {time}.jsonl history --out history --quiet")).ends(0);
        let run = sandbox
            .run("diff history --agent GPTBot --hosts depend.txt --fail-on closed --out changes --quiet")
            .ends(alert);
        assert_eq!((run.stdout + &run.stderr).lines().count(), usize::from(alert == 4), "night {day}");
    }
    sandbox.run("explain history a.example").ends(0).says("2026-01-05T00:00:00Z: rules").says("+ 3: Allow: /about");
}

/// A month of captures with outages, redirects, revisits and 304s.
fn random_month(rng: &mut Rng) -> Vec<Vec<u8>> {
    let one = |rng: &mut Rng, day: u8| {
        let (url, content) = (url_of(&random_origin(rng, 12)), rng.u64(..25));
        let date = format!("WARC-Date: 2026-01-{day:02}T0{}:00:00Z\r\n", rng.u8(..3));
        let fields = format!("{date}WARC-Payload-Digest: sha1:{content}\r\n");
        match rng.u8(..10) {
            0..2 => record(
                "response",
                &url,
                &date,
                http(301, &format!("Location: {}\r\n", url_of(&random_origin(rng, 12))), ""),
            ),
            2..4 => record("response", &url, &date, http([304, 403, 404, 503][rng.usize(..4)], "", "")),
            4 => record("revisit", &url, &fields, http(200, "", "")),
            _ => record("response", &url, &fields, http(200, "", random_robots(&mut Rng::with_seed(content)))),
        }
    };
    (1..=28).map(|day| (0..15).flat_map(|_| one(rng, day)).collect()).collect()
}

fn month_sandbox(seed: u64) -> Sandbox {
    let sandbox = Sandbox::new();
    for (day, records) in random_month(&mut Rng::with_seed(seed)).into_iter().enumerate() {
        sandbox.write(&format!("in/{day:02}"), records);
    }
    sandbox
}

#[test]
fn dumps_and_their_snapshot_agree_as_of_any_date() {
    for seed in 0..2 {
        let sandbox = month_sandbox(seed);
        sandbox.run("pack in --out whole").ends(0);
        sandbox.run("pack in --keep-since 2026-01-20 --out recent").ends(0);
        (0..28).for_each(|day| _ = sandbox.run(&format!("pack in/{day:02} nightly --out nightly")).ends(0));
        for (day, options) in
            [(3, ""), (9, "--last-known"), (15, "--max-age 4d"), (20, "--per site"), (28, "--last-known")]
        {
            let scan =
                |input| sandbox.scan(&format!("{input} --agent GPTBot --as-of 2026-01-{day:02} {options}")).tables();
            let right = scan("in");
            for snapshot in ["whole", "nightly"].into_iter().chain((day == 20).then_some("recent")) {
                right.equal(&scan(snapshot), &format!("seed {seed}, day {day}, {snapshot}"));
            }
        }
    }
}

#[test]
fn a_trend_equals_a_scan_as_of_the_end_of_each_period() {
    for (seed, options) in
        [(2, ""), (3, "--last-known --max-age 5d"), (4, "--per site --by generator,tld"), (5, "--hosts hosts")]
    {
        let (sandbox, asked) = (month_sandbox(seed), format!("in --agent GPTBot,CCBot {options}"));
        sandbox.write("hosts", "host,weight\nh1.example,0.3\nh2.example,2\nh99.example,1\n");
        let names = ["agents", "sets", "outcomes", "distributions", "templates", "patterns"];
        let trend_names = names.map(|name| if name == "agents" { "trend".into() } else { format!("{name}_trend") });
        sandbox.run(&format!("trend {asked} --every day --tables {} --out out", trend_names.join(","))).ends(0);
        let trends = trend_names.map(|name| sandbox.table(&name));
        for day in [1, 2, 7, 13, 21, 28].map(|day| format!("2026-01-{day:02}")) {
            sandbox.scan(&format!("{asked} --as-of {day} --tables {}", names.join(",")));
            for (trend, name) in trends.iter().zip(names) {
                let (mut rows, mut right): (Vec<_>, _) =
                    (trend.iter().filter(|row| row["period"] == day).cloned().collect(), sandbox.table(name));
                rows.iter_mut().for_each(|row| row.retain(|column, _| column != "period" && column != "fresh"));
                assert!(!rows.is_empty() || day.as_str() < "2026-01-28");
                rows.sort();
                right.sort();
                assert_eq!(rows, right, "{options} {day} {name}");
            }
        }
    }
}
