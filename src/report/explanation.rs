//! Why one file gives the verdicts that it does, for people and as JSON.

use std::fmt;

use serde::Serialize;

use super::history::Version;
use crate::{
    agents::Agent,
    corpus::Outcome,
    evaluate::{Evaluated, Questions, UrlMatcher},
    text::{grouped, printable},
    violations::{Finding, shortened},
};

/// People see this many occurrences of one kind of violation; JSON has them all.
const MOST_SHOWN: usize = 5;

#[derive(Serialize)]
pub struct Explanation {
    origin: String,
    chain: Vec<Hop>,
    outcome: &'static str,
    #[serde(skip)]
    meaning: &'static str,
    bytes: Option<u32>,
    verdicts: Vec<HostAnswer>,
    urls: Vec<UrlAnswer>,
    violations: Vec<Cited>,
    history: Vec<Version>,
}

/// One fetch in a chain of redirects. The status and the source are `None` if the corpus lacks its URL.
#[derive(Serialize)]
pub struct Hop {
    pub url: String,
    pub status: Option<u16>,
    pub source: Option<String>,
}

/// The file to explain, and where it came from.
#[derive(Default)]
pub struct Subject<'a> {
    /// The origin, or the name of a lone file.
    pub title: String,
    pub chain: Vec<Hop>,
    pub history: Vec<Version>,
    pub bytes: Option<u32>,
    pub content_type: &'a [u8],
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
    closed: Option<bool>,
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
    pub fn new(subject: Subject, evaluation: &Evaluated, urls: &[(&str, &[u8])], questions: &Questions) -> Self {
        let (robots, outcome) = (&evaluation.robots, evaluation.outcome);
        let host_answer = |(question, (agent, dialect)): (usize, (&Agent, _))| {
            let (answer, rule_set) = (&evaluation.answers[question], robots.rule_set(dialect));
            let choice = (outcome == Outcome::Rules).then(|| rule_set.choose(questions.names(question)));
            let lines = choice.iter().flat_map(|choice| rule_set.lines_of(choice));
            HostAnswer {
                agent: printable(agent.name.as_bytes()),
                dialect: dialect.name(),
                verdict: answer.verdict.name(),
                basis: answer.basis().name(),
                crawl_delay: answer.crawl_delay.map(|delay| delay.seconds),
                groups: lines.map(|line| Line { line, text: printable(robots.directive(dialect, line)) }).collect(),
                closed: answer.is_closed,
            }
        };
        let verdicts: Vec<_> = questions.iter().enumerate().map(host_answer).collect();
        let (mut answers, mut matcher) = (Vec::new(), UrlMatcher::new(evaluation.clone()));
        for (url, rest) in urls {
            matcher.try_url(rest, &questions.dialects);
            answers.extend(verdicts.iter().enumerate().map(|(question, host)| {
                let answer = matcher.answer(question);
                let (line, rule) = answer.rule.map(|(line, text)| (line, printable(text))).unzip();
                let (url, agent, verdict) = (printable(url.as_bytes()), host.agent.clone(), answer.verdict.name());
                UrlAnswer { url, agent, dialect: host.dialect, verdict, basis: answer.basis.name(), line, rule }
            }));
        }
        let cite = |finding: &Finding, text: &[u8]| {
            let kind = finding.violation.describe();
            Cited {
                violation: kind.id,
                class: kind.class.name(),
                line: finding.line,
                text: printable(text),
                reason: kind.reason,
                fix: kind.fix,
            }
        };
        let of_header = evaluation
            .header_finding(subject.content_type)
            .map(|finding| cite(&finding, shortened(subject.content_type)));
        let violations = of_header
            .into_iter()
            .chain(evaluation.findings.iter().map(|finding| cite(finding, finding.text(robots))))
            .collect();
        let Subject { title: origin, chain, history, bytes, .. } = subject;
        Self {
            origin,
            chain,
            outcome: outcome.name(),
            meaning: outcome.meaning(),
            bytes,
            verdicts,
            urls: answers,
            violations,
            history,
        }
    }
}

/// Writes one line if all dialects say the same, else one for each.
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
        let closed = if self.verdict == "partial" && self.closed == Some(true) {
            ", and a block but for its exceptions"
        } else {
            ""
        };
        format!("{}{closed} ({}{groups}{delay})", self.verdict, self.basis)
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
        if !self.history.is_empty() {
            writeln!(f, "\nHistory")?;
            self.history.iter().try_for_each(|version| write!(f, "{version}"))?;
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
