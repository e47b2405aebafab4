//! Why one file gives the verdicts that it does, for people and as JSON.

use std::fmt;

use serde::Serialize;

use crate::{
    corpus::{Ending, Hop, Outcome},
    lists::Crawler,
    robots::Dialect,
    survey::{Judge, Questions, Ruling},
    text::{grouped, printable},
    violations::Checker,
};

/// People see this many occurrences of one kind of violation; JSON has them all.
const MOST_SHOWN: usize = 5;

#[derive(Serialize)]
pub struct Explanation {
    /// The origin, or the name of a lone file.
    origin: String,
    chain: Vec<Hop>,
    outcome: &'static str,
    #[serde(skip)]
    meaning: &'static str,
    bytes: Option<u32>,
    verdicts: Vec<HostAnswer>,
    urls: Vec<UrlAnswer>,
    violations: Vec<Cited>,
}

#[derive(Serialize, PartialEq)]
struct Line {
    line: u32,
    text: String,
}

#[derive(Serialize)]
struct HostAnswer {
    agent: String,
    dialect: &'static str,
    verdict: &'static str,
    basis: &'static str,
    crawl_delay: Option<f64>,
    /// The User-agent line of each group chosen.
    groups: Vec<Line>,
}

#[derive(Serialize)]
struct UrlAnswer {
    url: String,
    agent: String,
    dialect: &'static str,
    verdict: &'static str,
    basis: &'static str,
    line: Option<u32>,
    rule: Option<String>,
}

#[derive(Serialize)]
struct Cited {
    violation: &'static str,
    class: &'static str,
    line: Option<u32>,
    text: String,
    reason: &'static str,
    fix: &'static str,
}

impl Explanation {
    /// Each of `urls` is its text, and what follows its origin.
    pub fn new(
        origin: String,
        chain: Vec<Hop>,
        ending: &Ending,
        urls: &[(&str, &[u8])],
        questions: &Questions,
    ) -> Self {
        let (mut judge, body) = (Judge::new(questions), ending.body.ok());
        judge.open(Some(ending));
        let host_answer = |((crawler, dialect), ruling): ((&Crawler, Dialect), &Ruling)| {
            let (reading, has_groups) = (judge.robots.reading(dialect), judge.outcome == Outcome::Rules);
            let lines: Vec<_> =
                if has_groups { reading.lines_of(&reading.choose(&crawler.agent())).collect() } else { Vec::new() };
            HostAnswer {
                agent: printable(crawler.name.as_bytes()),
                dialect: dialect.name(),
                verdict: ruling.verdict.name(),
                basis: ruling.host_why().name(),
                crawl_delay: ruling.crawl_delay,
                groups: lines
                    .into_iter()
                    .map(|line| Line { line, text: printable(judge.robots.directive(dialect, line)) })
                    .collect(),
            }
        };
        let verdicts: Vec<_> = questions.iter().zip(&judge.rulings).map(host_answer).collect();
        let mut answers = Vec::new();
        for (url, rest) in urls {
            judge.try_url(rest);
            answers.extend(verdicts.iter().zip(&judge.rulings).map(|(host, ruling)| {
                let (verdict, rule) = judge.decision(ruling);
                let (line, rule) = rule.map(|(line, text)| (line, printable(text))).unzip();
                let (url, agent) = (printable(url.as_bytes()), host.agent.clone());
                UrlAnswer {
                    url,
                    agent,
                    dialect: host.dialect,
                    verdict: verdict.name(),
                    basis: ruling.why.name(),
                    line,
                    rule,
                }
            }));
        }
        let mut violations = Vec::new();
        if let Some(body) = body {
            violations.extend(Checker::default().check(&judge.robots, body.content_type).iter().map(|finding| {
                let (kind, text) =
                    (finding.violation.describe(), printable(finding.text(&judge.robots, body.content_type)));
                Cited {
                    violation: kind.id,
                    class: kind.class.name(),
                    line: finding.line,
                    text,
                    reason: kind.reason,
                    fix: kind.fix,
                }
            }));
        }
        let (outcome, meaning) = (judge.outcome.name(), judge.outcome.meaning());
        Self { origin, chain, outcome, meaning, bytes: body.map(|body| body.size), verdicts, urls: answers, violations }
    }
}

/// One line if all dialects say the same, else one for each.
fn side_by_side(f: &mut fmt::Formatter, subject: &str, answers: &[(&str, String)]) -> fmt::Result {
    if answers.iter().all(|(_, answer)| *answer == answers[0].1) {
        return writeln!(f, "  {subject}: {}", answers[0].1);
    }
    writeln!(f, "  {subject}: the dialects differ")?;
    answers.iter().try_for_each(|(dialect, answer)| writeln!(f, "    {dialect:<12} {answer}"))
}

impl HostAnswer {
    fn sentence(&self) -> String {
        let lines: Vec<_> = self.groups.iter().map(|Line { line, text }| format!("line {line} `{text}`")).collect();
        let groups = if lines.is_empty() { String::new() } else { format!(": {}", lines.join(", ")) };
        let delay = self.crawl_delay.map(|seconds| format!("; Crawl-delay {seconds}")).unwrap_or_default();
        format!("{} ({}{groups}{delay})", self.verdict, self.basis)
    }
}

impl UrlAnswer {
    fn sentence(&self) -> String {
        match self.line.zip(self.rule.as_ref()) {
            Some((line, rule)) => format!("{} by line {line} `{rule}`", self.verdict),
            None if matches!(self.basis, "named" | "fallback" | "wildcard") => {
                format!("{} (no rule applies)", self.verdict)
            }
            None => format!("{} ({})", self.verdict, self.basis),
        }
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{}", self.origin)?;
        for Hop { url, status, source } in &self.chain {
            match status.zip(source.as_ref()) {
                Some((0, source)) => writeln!(f, "  {url} -> failed, in {source}")?,
                Some((status, source)) => writeln!(f, "  {url} -> {status}, in {source}")?,
                None => writeln!(f, "  {url} -> not in the corpus")?,
            }
        }
        let size = self.bytes.map(|bytes| format!(", {} bytes", grouped(bytes.into()))).unwrap_or_default();
        writeln!(f, "  outcome: {} ({}{size})", self.outcome, self.meaning)?;
        for answers in self.verdicts.chunk_by(|a, b| a.agent == b.agent) {
            writeln!(f, "\nAgent {}", answers[0].agent)?;
            side_by_side(
                f,
                "whole host",
                &answers.iter().map(|answer| (answer.dialect, answer.sentence())).collect::<Vec<_>>(),
            )?;
            for urls in self.urls.chunks(answers.len()).filter(|urls| urls[0].agent == answers[0].agent) {
                side_by_side(
                    f,
                    &urls[0].url,
                    &urls.iter().map(|url| (url.dialect, url.sentence())).collect::<Vec<_>>(),
                )?;
            }
        }
        let mut seen = std::collections::BTreeMap::<_, usize>::new();
        for Cited { violation, class, line, text, reason, fix } in &self.violations {
            let count = seen.entry(violation).and_modify(|count| *count += 1).or_insert(1);
            if *count <= MOST_SHOWN {
                let (number, place) = line.map(|line| (line.to_string(), format!(":{line}"))).unwrap_or_default();
                let margin = " ".repeat(number.len());
                writeln!(f, "\n{class}[{violation}]: {reason}\n{margin}--> {}{place}", self.origin)?;
                if !text.is_empty() {
                    writeln!(f, "{margin} |\n{number} | {text}\n{margin} |")?;
                }
                writeln!(f, "{margin} = fix: {fix}")?;
            }
        }
        let mut hidden = seen.into_iter().filter(|(_, count)| *count > MOST_SHOWN);
        hidden.try_for_each(|(violation, count)| {
            writeln!(f, "\n{} more of {violation}; --json lists them all", count - MOST_SHOWN)
        })
    }
}
