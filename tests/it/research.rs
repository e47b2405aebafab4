//! Who is blocked, by whom, and why.

use crate::support::*;

#[test]
fn every_one_of_many_stacked_names_is_blocked() {
    let odd =
        ["MJ12bot", "AI2Bot", "ChatGPT Agent", "Sogou web spider", "archive.org_bot", "CCBot/2.0"].map(String::from);
    let names: Vec<_> = (0..160).map(|number| format!("Bot{number}")).chain(odd).collect();
    let robots =
        names.iter().map(|name| format!("User-agent: {name}\n")).collect::<String>() + "Disallow: /\n\n" + OPEN;
    let sandbox = Sandbox::with("a.warc", file("a.example", robots));
    sandbox.write("agents", names.join("\n")).scan("a.warc --agents agents");
    assert_eq!(sandbox.view("agents", "named disallowed_by_name"), ["1 1"; 166]);
    assert_eq!(sandbox.view("names", "disallowed").iter().filter(|count| *count == "1").count(), 166);
    sandbox.run("scan a.warc --agent MJ12bot --dialect google --out out").says("no file names MJ12bot");
    assert_eq!(sandbox.view("verdicts", "verdict basis"), ["allowed wildcard"]);
}

fn population() -> Sandbox {
    let blocking = |names: &str| {
        format!("{}Disallow: /\n", names.split(' ').map(|name| format!("User-agent: {name}\n")).collect::<String>())
    };
    let records = [
        file("one.example", blocking("GPTBot")),
        file("http://one.example", OPEN),
        file("www.both.example", blocking("GPTBot ChatGPT-User Googlebot")),
        file("http://closed.example", CLOSED),
        answer("closed.example", 404, "", ""),
        answer("down.example", 500, "", ""),
        file("unlisted.example", CLOSED),
    ];
    let sandbox = Sandbox::with("a.warc", records.concat());
    sandbox.write("hosts", "domain,rank,category,weight\none.example,1,news,4\nboth.example,1000,news,2\nclosed.example,1001,shop,1\ndown.example,5,,1\nunseen.example,9999,shop,2\n");
    sandbox
}

#[test]
fn blocks_by_name_by_wildcard_and_by_outage_are_told_apart_in_each_stratum() {
    let sandbox = population();
    sandbox.scan("a.warc --hosts hosts --agent GPTBot");
    let columns = "stratum hosts named disallowed unknown disallowed_by_name disallowed_by_wildcard disallowed_by_outcome \
        share_disallowed_by_rules weight weighted_share_disallowed_by_name";
    assert_eq!(
        sandbox.view("agents", columns),
        [
            "all 5 2 4 1 2 1 1 0.6 10 0.6",
            "top_1000 3 2 3 0 2 0 1 0.666666667 7 0.857142857",
            "top_10000 5 2 4 1 2 1 1 0.6 10 0.6",
            "news 2 2 2 0 2 0 0 1 6 1",
            "shop 2 0 1 1 0 1 0 0.5 3 0"
        ]
    );
    assert_eq!(
        sandbox.view("hosts", "origin listed_host outcome"),
        [
            "https://www.both.example both.example rules",
            "http://closed.example closed.example rules",
            "https://down.example down.example unreachable",
            "https://one.example one.example rules",
            "unseen.example unseen.example not_captured"
        ]
    );
}

#[test]
fn operators_count_only_what_rules_disallow() {
    let sandbox = population();
    sandbox.scan("a.warc --hosts hosts --agent GPTBot,ChatGPT-User");
    assert_eq!(
        sandbox.view(
            "operators",
            "operator agents hosts disallow_any disallow_all disallow_any_by_name unreachable unknown"
        )[0],
        "OpenAI 2 5 3 2 2 1 1"
    );
}

#[test]
fn a_twin_is_taken_only_where_it_is_not_itself_listed() {
    let sandbox = population();
    sandbox
        .write("hosts", "both.example\nwww.both.example\nwww.one.example\n")
        .write("urls", "https://unlisted.example/");
    sandbox.scan("a.warc --hosts hosts --urls urls");
    assert_eq!(
        sandbox.view("hosts", "origin outcome"),
        ["both.example not_captured", "https://www.both.example rules", "https://one.example rules"]
    );
    assert_eq!(sandbox.view("urls", "verdict"), ["disallowed"]);
}

#[test]
fn the_origin_kept_has_a_default_port_then_rules_then_https_and_answers_for_the_uncaptured() {
    let records = [
        file("https://a.example:8443", PARTIAL),
        answer("a.example", 404, "", ""),
        file("http://www.a.example", CLOSED),
    ];
    let sandbox = Sandbox::with("a.warc", records.concat());
    sandbox.write("urls", "http://a.example/\nhttps://a.example/\n");
    assert_eq!(sandbox.scan("a.warc --urls urls").view("urls", "basis"), ["not_captured", "missing"]);
    assert_eq!(
        sandbox.scan("a.warc --urls urls --per host").view("hosts", "origin"),
        ["https://a.example", "http://www.a.example"]
    );
    assert_eq!(sandbox.view("urls", "basis"), ["missing", "missing"]);
    assert_eq!(sandbox.scan("a.warc --urls urls --per site").view("hosts", "origin"), ["http://www.a.example"]);
    assert_eq!(sandbox.view("urls", "basis"), ["wildcard", "missing"]);
}

#[test]
fn fallbacks_come_from_the_catalogue_or_the_users_own() {
    let sandbox =
        Sandbox::with("a.warc", file("a.example", format!("User-agent: googlebot\nDisallow: /x\n\n{CLOSED}")));
    sandbox
        .write("agents", "name,operator,fallback\nOurBot,Us,OurOldBot;Googlebot\n")
        .scan("a.warc --agent googlebot-image,AdsBot-Google --agents agents");
    assert_eq!(
        sandbox.view("verdicts", "agent verdict basis"),
        ["googlebot-image partial fallback", "AdsBot-Google allowed no_group", "OurBot partial fallback"]
    );
}

#[test]
fn sets_expand_to_the_catalogue() {
    let sandbox = Sandbox::with("a.warc", file("a.example", OPEN));
    let listed = sandbox.run("list agents").ends(0).stdout;
    for purpose in ["training", "ai-search", "user-fetch", "search", "seo"] {
        let rows = sandbox.scan(&format!("a.warc --agent @{purpose}")).table("verdicts").len();
        assert!(rows > 0 && rows == listed.matches(&format!(",{purpose},")).count(), "{purpose}");
    }
    let all = sandbox.scan("a.warc --agent @all").tables();
    all.equal(
        &sandbox.write("agents.csv", &listed).scan("a.warc --agents agents.csv").tables(),
        "the printed catalogue",
    );
    assert_eq!(sandbox.scan("a.warc --agent gptbot,@all,@ai").table("verdicts").len(), listed.lines().count() - 1);
}

#[test]
fn names_and_directives_count_each_host_once() {
    let robots = "User-agent: A\nDisallow: /\nDISALOW: /x\nuser-agent: a\nFoo: 1\nfoo: 2\nAllow: /a\n";
    let sandbox = Sandbox::with(
        "a.warc",
        [file("a.example", robots), file("b.example", "User-agent: a\nUser-agent: *\nDisallow: /")].concat(),
    );
    assert_eq!(
        sandbox.scan("a.warc").view("names", "name hosts allowed partial disallowed"),
        ["a 2 0 1 1", "* 1 0 0 1"]
    );
    assert_eq!(
        sandbox.view("directives", "directive hosts occurrences"),
        ["disallow 2 2", "user-agent 2 4", "allow 1 1", "disalow 1 1", "foo 1 2"]
    );
    assert_eq!(sandbox.scan("a.warc --dialect first-match,rfc9309").view("names", "name disallowed")[0], "a 2");
}

#[test]
fn signals_belong_to_the_names_above_them() {
    let robots = "License: https://a.example/l.xml\nUser-agent: A\nContent-Signal: /blog/ search=yes, AI-Train=no\nUser-agent: B\n\
        Content-Usage: train-ai=y;x=1, train-ai=n, other=y\nContent-Usage: train-ai=y\nDisallow:\n\nUser-agent: C\nContent-Signal: use=sometimes";
    assert_eq!(
        Sandbox::with("a.warc", file("a.example", robots))
            .scan("a.warc")
            .view("signals", "agent directive path key value scope"),
        [
            "* license - - https://a.example/l.xml file",
            "a content-signal /blog/ ai-train no group",
            "a content-signal /blog/ search yes group",
            "a content-usage - train-ai n group",
            "b content-usage - train-ai n group",
            "c content-signal - use unknown group"
        ]
    );
}

#[test]
fn a_near_miss_gets_a_warning_and_operators_ignore_letter_case() {
    let sandbox = Sandbox::with("a.warc", file("a.example", CLOSED));
    sandbox.run("scan a.warc --agent GTPBot --out out").ends(0).says("did you mean GPTBot?");
    sandbox.write("agents", "name,operator\nOne,Acme\nTwo,ACME\n").scan("a.warc --agents agents");
    assert_eq!(sandbox.view("operators", "operator agents"), ["Acme 2"]);
}

#[test]
fn a_host_with_exceptions_to_its_block_is_closed_and_an_outage_is_not() {
    let records = [
        file("a.example", "User-agent: GPTBot\nDisallow: /\nAllow: /about\n"),
        file("b.example", CLOSED),
        file("c.example", PARTIAL),
        answer("d.example", 503, "", ""),
        answer("e.example", 403, "", ""),
    ];
    let sandbox = Sandbox::with("a.warc", records.concat());
    assert_eq!(
        sandbox.scan("a.warc --agent GPTBot --forbidden disallowed").view("verdicts", "verdict closed"),
        ["partial true", "disallowed true", "partial false", "disallowed -", "disallowed false"]
    );
    // These are the bounds of Wilson's interval for 1 of 4.
    assert_eq!(
        sandbox.view("agents", "closed_by_name closed_by_wildcard observed ci_low ci_high"),
        ["1 1 4 0.045587261 0.699358157"]
    );
}

#[test]
fn by_adds_a_stratum_for_each_value() {
    let named = "# BEGIN Cloudflare Managed content\nUser-agent: GPTBot\nDisallow: /\n";
    let records =
        [file("a.test", named), file("b.test", "User-agent: *\nDisallow: /wp-admin/\n"), file("c.example", OPEN)];
    let sandbox = Sandbox::with("a.warc", records.concat());
    sandbox.write("hosts", "host,Country\na.test,DE\nb.test,de\nc.example,\nd.example,DE\n");
    assert_eq!(
        sandbox
            .scan("a.warc --agent GPTBot --hosts hosts --by tld,country,generator")
            .view("agents", "stratum hosts closed_by_name"),
        [
            "all 4 1",
            "tld=example 2 0",
            "tld=test 2 1",
            "country=DE 3 1",
            "country=none 1 0",
            "generator=cloudflare 1 1",
            "generator=none 2 0",
            "generator=wordpress 1 0",
        ]
    );
    sandbox.run("scan a.warc --by country --out out").ends(2).says("needs a --hosts list");
    sandbox
        .write("hosts", (0..10_002).fold("host,id\n".to_owned(), |list, id| list + &format!("h{id}.example,{id}\n")));
    sandbox.run("scan a.warc --hosts hosts --by id --out out").ends(2).says("more than 10,000 strata");
}

#[test]
fn templates_ignore_comments_spacing_and_the_lines_that_name_a_site() {
    let bodies = [
        "User-agent: GPTBot\nDisallow: /\nSitemap: https://a.example/s.xml\n",
        "# Ours\r\nuser-agent:gptbot\r\n\r\nDisallow:  /  # all\r\nHost: b.example\r\n",
        "User-agent: GPTBot\nAllow: /\nDisallow: /a$\nCrawl-delay: 7\n",
    ];
    let sandbox = Sandbox::with("a.tar", tar(&[0, 1, 2].map(|at| (format!("h{at}.example"), bodies[at]))));
    let templates = sandbox.scan("a.tar --agent GPTBot").view("hosts", "template");
    assert!(templates[0] == templates[1] && templates[1] != templates[2]);
    assert_eq!(
        sandbox.view("templates", "template hosts closed"),
        [format!("{} 2 2", templates[0]), format!("{} 1 0", templates[2])]
    );
    let mut classes = sandbox.view("distributions", "measure from to hosts");
    classes.retain(|row| !row.ends_with(" 0"));
    assert_eq!(classes, ["bytes 50 100 3", "groups 1 2 3", "rules 1 2 2", "rules 2 5 1", "crawl_delay 5 10 1"]);
    assert_eq!(
        sandbox.scan("a.tar --tables patterns").view("patterns", "pattern hosts allowed disallowed"),
        ["/ 3 1 2", "/a$ 1 0 1"]
    );
}
