//! Seeded random tests against plain reference implementations.

use fastrand::Rng;
use robocensus::{Dialect, RobotsTxt, Verdict};

use crate::support::*;

type Rules = Vec<(bool, String)>;

fn word(rng: &mut Rng, letters: &[&str], longest: usize) -> String {
    (0..rng.usize(..=longest)).map(|_| pick(rng, letters)).collect()
}

fn random_rules(rng: &mut Rng, most: usize, letters: &[&str], longest: usize) -> Rules {
    let pattern = |rng: &mut Rng| {
        [pick(rng, &["/", "/", "/", "*"]), &word(rng, letters, longest), pick(rng, &["", "", "$"])].concat()
    };
    (0..rng.usize(..=most)).map(|_| (rng.bool(), pattern(rng))).collect()
}

fn text(rules: &Rules) -> String {
    let lines =
        rules.iter().map(|(allow, pattern)| format!("{}: {pattern}\n", if *allow { "Allow" } else { "Disallow" }));
    ["User-agent: *\n".into()].into_iter().chain(lines).collect()
}

fn matches(pattern: &[u8], path: &[u8]) -> bool {
    match pattern {
        [] => true,
        [b'$'] => path.is_empty(),
        [b'*', rest @ ..] => (0..=path.len()).any(|skipped| matches(rest, &path[skipped..])),
        [first, rest @ ..] => path.first() == Some(first) && matches(rest, &path[1..]),
    }
}

fn naive(rules: &Rules, dialect: Dialect, path: &str) -> Verdict {
    let mut matching = rules.iter().filter(|(_, pattern)| matches(pattern.as_bytes(), path.as_bytes()));
    let winner = if dialect == Dialect::FirstMatch {
        matching.next()
    } else {
        matching.max_by_key(|(allow, pattern)| (pattern.len(), *allow))
    };
    if winner.is_none_or(|(allow, _)| *allow) { Verdict::Allowed } else { Verdict::Disallowed }
}

#[test]
fn the_matcher_agrees_with_a_naive_one() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..3000 {
        let rules = random_rules(&mut rng, 12, &["a", "b", "/", "*", "?", "abababab"], 5);
        for dialect in Dialect::ALL {
            let (robots, path) = (
                RobotsTxt::parse(text(&rules), dialect),
                format!("/{}", word(&mut rng, &["a", "b", "/", "?", "abab"], 9)),
            );
            assert_eq!(
                robots.check("bot", &path).unwrap().verdict,
                naive(&rules, dialect, &path),
                "{rules:?} {path} {dialect}"
            );
        }
    }
}

/// Many rules and many URLs for one host bring in the matcher's index.
#[test]
fn listed_urls_and_tried_paths_agree_with_a_naive_matcher() {
    let mut rng = Rng::with_seed(2);
    let files: Vec<_> = (0..30)
        .map(|host| random_rules(&mut rng, if host < 10 { 300 } else { 4 }, &["a", "b", "c", "c", "/", "*"], 8))
        .collect();
    let paths: Vec<_> = (0..200)
        .map(|number| format!("/{}{}", word(&mut rng, &["a", "b", "c", "/"], 8), "?".repeat(number % 2)))
        .collect();
    let paths: Vec<_> = paths.into_iter().filter(|path| !path.starts_with("//")).collect();
    let dump: Vec<_> =
        files.iter().enumerate().flat_map(|(host, rules)| file(&format!("h{host:02}.example"), text(rules))).collect();
    let urls: String = (0..files.len())
        .flat_map(|host| paths.iter().map(move |path| format!("https://h{host:02}.example{path}\n")))
        .collect();
    let sandbox = Sandbox::with("a.warc", dump);
    sandbox.write("urls", urls + &paths.join("\n")).scan("a.warc --urls urls --dialect rfc9309,google,first-match");
    let dialect = |name: &str| Dialect::ALL.into_iter().find(|dialect| dialect.name() == name).unwrap();
    assert_eq!(sandbox.table("urls").len(), 3 * files.len() * paths.len());
    assert!(sandbox.table("paths").len() > 300);
    for row in sandbox.table("urls") {
        let right =
            naive(&files[row["url"][9..11].parse::<usize>().unwrap()], dialect(&row["dialect"]), &row["url"][19..]);
        assert_eq!(row["verdict"], right.name(), "{row:?}");
    }
    for row in sandbox.table("paths") {
        let allowed = files
            .iter()
            .filter(|rules| naive(rules, dialect(&row["dialect"]), &row["path"]) == Verdict::Allowed)
            .count();
        assert_eq!(
            [&row["allowed"], &row["disallowed"]],
            [&allowed.to_string(), &(files.len() - allowed).to_string()],
            "{row:?}"
        );
    }
}

#[test]
fn the_host_verdict_agrees_with_brute_force() {
    let mut paths = vec![String::from("/")];
    for start in 0.. {
        if paths[start].len() == 7 {
            break;
        }
        paths.extend(["a", "/", "z"].map(|letter| format!("{}{letter}", paths[start])));
    }
    let mut rng = Rng::with_seed(3);
    for _ in 0..1000 {
        let rules = random_rules(&mut rng, 4, &["a", "/", "*"], 3);
        for dialect in Dialect::ALL {
            let has = |verdict| paths.iter().any(|path| naive(&rules, dialect, path) == verdict);
            let right = match (has(Verdict::Allowed), has(Verdict::Disallowed)) {
                (true, true) => Verdict::Partial,
                (true, false) => Verdict::Allowed,
                (false, _) => Verdict::Disallowed,
            };
            assert_eq!(
                RobotsTxt::parse(text(&rules), dialect).host_verdict("bot").unwrap(),
                right,
                "{rules:?} {dialect}"
            );
        }
    }
}

#[test]
fn tables_have_the_same_bytes_for_any_threads_memory_input_order_and_sharding() {
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(4));
    for number in 0..4 {
        sandbox.write(&format!("in/{number}"), members(&random_records(&mut rng, 1500, 900)));
    }
    // One host owns most URLs, and so is divided among workers.
    let url = |rng: &mut Rng| {
        let hosts = if rng.bool() { 1 } else { 1000 };
        format!("{}{}\n", random_origin(rng, hosts), pick(rng, &["/", "/a", "/a/b", "/cb", " x"]))
    };
    sandbox.write("urls", (0..20_000).map(|_| url(&mut rng)).collect::<String>() + "/a\n/b\n");
    sandbox.write(
        "hosts",
        (0..700).fold("host,rank,weight\n".to_owned(), |list, host| {
            list + &format!("h{host}.example,{},{}\n", host * 7, rng.f64())
        }),
    );
    sandbox.run("pack in --out whole").ends(0);
    (0..3).for_each(|index| {
        _ = sandbox.run(&format!("pack in --shard {index}/3 --out shards/{index} --memory 1M")).ends(0)
    });
    let every = "hosts,verdicts,urls,plan,refetch,templates,distributions,patterns,violations,findings,outcomes,agents,operators,sets,names,directives,signals,paths,host_paths,sitemaps,errors";
    for options in [
        "--dialect google,rfc9309",
        "--per site --order list --format csv.gz",
        "--hosts hosts --by tld,generator --format parquet",
    ] {
        let scan = |rest: &str| {
            sandbox.scan(&format!("--agent *,GPTBot --urls urls --tables {every} {options} {rest}")).tables()
        };
        let first = scan("in --threads 1");
        for rest in ["in --threads 4", "in/3 in/1 in/2 in/0 --threads 3 --memory 1M", "whole", "shards --memory 1M"] {
            first.equal(&scan(rest), &format!("{options} {rest}"));
        }
    }
    assert_eq!(sandbox.names_in(""), ["hosts", "in", "out", "shards", "urls", "whole"]);
}
