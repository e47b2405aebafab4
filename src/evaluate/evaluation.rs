//! Everything that a job wants to know about one body, from one parse of it.

use super::{Forbidden, Questions, TriedPaths};
use crate::{
    corpus::Outcome,
    robots::{AgentNames, CrawlDelay, Dialect, GroupBasis, Key, Matcher, PolicyId, Robots, Verdict, heap_bytes},
    signals::{self, Statement},
    templates::Template,
    violations::{Checker, Finding},
};

/// The work beyond verdicts that a job asks for. What it does not ask for stays empty in an evaluation.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    pub findings: bool,
    pub signals: bool,
    pub odd_keys: bool,
    pub template: bool,
    /// The job asks only about URLs, so the verdict of a file on its whole host is left `Unknown`.
    pub skips_host_verdicts: bool,
}

/// What a verdict rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    Groups(GroupBasis),
    TooComplex,
    Outcome(Outcome),
}

impl Basis {
    #[inline]
    pub fn name(self) -> &'static str {
        match self {
            Self::Groups(basis) => basis.name(),
            Self::TooComplex => "too_complex",
            Self::Outcome(outcome) => outcome.name(),
        }
    }

    /// A fallback counts as the name.
    pub fn is_by_name(self) -> bool {
        matches!(self, Self::Groups(GroupBasis::Named | GroupBasis::Fallback))
    }
}

/// The answer to one question about a whole origin.
#[derive(Clone, Copy, PartialEq)]
pub struct HostAnswer {
    pub verdict: Verdict,
    /// The basis for its URLs, which are answered even where the file is too complex for a verdict on the whole.
    pub url_basis: Basis,
    /// Whether the rules disallow a path that only catch-all patterns match. It is `None` for a gap, and where that is unknown.
    pub is_closed: Option<bool>,
    pub crawl_delay: Option<CrawlDelay>,
    /// An index into `Evaluation::policies`. It is `None` where every URL shares the origin's verdict.
    pub policy: Option<u32>,
}

impl HostAnswer {
    #[inline]
    pub fn basis(&self) -> Basis {
        if self.policy.is_some() && self.verdict == Verdict::Unknown { Basis::TooComplex } else { self.url_basis }
    }
}

/// A set of groups that at least one asked agent obeys.
#[derive(Clone, Copy)]
pub struct Policy {
    pub dialect: Dialect,
    pub id: PolicyId,
    pub(super) verdict: Verdict,
    /// How many of the tried paths it disallows.
    pub refused_paths: u64,
}

#[derive(Default)]
pub struct Evaluation {
    pub outcome: Outcome,
    /// The parsed file. It is empty where the outcome has none.
    pub robots: Robots,
    /// One answer for each question.
    pub answers: Vec<HostAnswer>,
    pub policies: Vec<Policy>,
    /// For each policy in turn, one bit for each tried path, which is set if the path is disallowed.
    refusals: Vec<u64>,
    pub findings: Vec<Finding>,
    /// The first finding of each kind of violation and the number of them, in the order of the registry.
    pub violations: Vec<(Finding, u64)>,
    pub statements: Vec<Statement>,
    /// A web page has none.
    pub template: Option<Template>,
    /// Each misspelt or unknown key in lower case, with its number of lines.
    pub odd_keys: Vec<(Vec<u8>, u64)>,
}

/// Buffers that one worker reuses from file to file.
#[derive(Default)]
pub(super) struct Scratch {
    checker: Checker,
    text: Vec<u8>,
    matcher: Matcher,
    /// For each dialect and policy id, its index in `Evaluation::policies`.
    indices: [Vec<Option<u32>>; Dialect::ALL.len()],
}

impl Evaluation {
    pub(super) fn of_outcome(outcome: Outcome, questions: &Questions) -> Self {
        let mut evaluation = Self { outcome, ..Self::default() };
        evaluation.answer_by_outcome(questions);
        evaluation
    }

    /// Evaluates `body` in the place of the last one.
    pub(super) fn read(
        &mut self,
        body: &[u8],
        questions: &Questions,
        paths: &TriedPaths,
        needs: Needs,
        scratch: &mut Scratch,
    ) {
        self.robots.read(body, &questions.dialects, !needs.skips_host_verdicts);
        self.outcome = Outcome::of_file(&self.robots);
        self.answers.clear();
        self.policies.clear();
        self.refusals.clear();
        if self.outcome == Outcome::Rules {
            self.answer_by_groups(questions, scratch)
        } else {
            self.answer_by_outcome(questions)
        }
        for policy in &mut self.policies {
            policy.refused_paths = paths.push_refusals(
                self.robots.rule_set(policy.dialect),
                policy,
                &mut scratch.matcher,
                &mut self.refusals,
            );
        }
        if needs.findings {
            scratch.checker.check(&self.robots).clone_into(&mut self.findings);
            self.count_violations();
        }
        let is_page = self.outcome == Outcome::Html;
        self.statements = if needs.signals && !is_page { signals::statements(&self.robots) } else { Vec::new() };
        let tokens = self.robots.tokens();
        self.template = (needs.template && !is_page).then(|| Template::of(tokens, &mut scratch.text));
        let odd_lines = tokens.oddly_keyed().take_while(|_| needs.odd_keys && !is_page);
        let mut keys: Vec<_> = odd_lines.map(|line| tokens.key(line).to_ascii_lowercase()).collect();
        keys.sort_unstable();
        self.odd_keys = keys.chunk_by(PartialEq::eq).map(|same| (same[0].clone(), same.len() as u64)).collect();
    }

    fn answer_by_outcome(&mut self, questions: &Questions) {
        let verdict = match self.outcome {
            Outcome::Forbidden if questions.forbidden == Forbidden::Disallowed => Verdict::Disallowed,
            Outcome::Unreachable => Verdict::Disallowed,
            outcome if outcome.is_gap() => Verdict::Unknown,
            _ => Verdict::Allowed,
        };
        let (url_basis, is_closed) = (Basis::Outcome(self.outcome), (!self.outcome.is_gap()).then_some(false));
        self.answers
            .resize(questions.count(), HostAnswer { verdict, url_basis, is_closed, crawl_delay: None, policy: None });
    }

    fn answer_by_groups(&mut self, questions: &Questions, Scratch { indices, .. }: &mut Scratch) {
        for &dialect in &questions.dialects {
            indices[dialect as usize].clear();
            indices[dialect as usize].resize(self.robots.rule_set(dialect).policies().len(), None);
        }
        for names in &questions.names {
            for &dialect in &questions.dialects {
                let choice = self.robots.rule_set(dialect).choose(names);
                let policy = choice.policy.map(|id| {
                    *indices[dialect as usize][id.index()].get_or_insert_with(|| {
                        self.policies.push(Policy { dialect, id, verdict: choice.verdict, refused_paths: 0 });
                        self.policies.len() as u32 - 1
                    })
                });
                self.answers.push(HostAnswer {
                    verdict: choice.verdict,
                    url_basis: Basis::Groups(choice.basis),
                    is_closed: (choice.verdict != Verdict::Unknown).then_some(choice.closing_line.is_some()),
                    crawl_delay: choice.crawl_delay,
                    policy,
                });
            }
        }
    }

    fn count_violations(&mut self) {
        self.violations.clear();
        for &finding in &self.findings {
            match self.violations.iter_mut().find(|(first, _)| first.violation == finding.violation) {
                Some((_, count)) => *count += 1,
                None => self.violations.push((finding, 1)),
            }
        }
        self.violations.sort_unstable_by_key(|(first, _)| first.violation);
    }

    /// Returns the finding about the Content-Type under which this body was served. A web page counts as nothing else.
    pub fn header_finding(&self, content_type: &[u8]) -> Option<Finding> {
        Finding::of_content_type(content_type).filter(|_| self.outcome != Outcome::Html)
    }

    /// Returns the bits of the tried paths that a policy disallows, 64 to a word.
    pub fn refusals(&self, policy: usize) -> &[u64] {
        let words = self.refusals.len() / self.policies.len();
        &self.refusals[policy * words..][..words]
    }

    /// Returns the name under which an agent finds its groups, which is also the one under which it finds its signals.
    pub fn group_name(&self, agent: &AgentNames) -> Option<&[u8]> {
        let standard = self.robots.standard();
        standard.name_of(&standard.choose(agent))
    }

    /// Returns how many lines have one of `keys`. A web page has none.
    #[inline]
    pub fn lines_with(&self, keys: &[Key]) -> u64 {
        keys.iter().filter(|_| self.outcome != Outcome::Html).map(|&key| self.robots.tokens().count(key)).sum()
    }

    /// Whether this is an empty file or a web page.
    pub fn is_empty_or_html(&self) -> bool {
        self.outcome.is_empty_or_html(&self.robots)
    }

    /// Whether this answer is more often a firewall's than the site's own.
    pub fn is_doubtful(&self) -> bool {
        self.outcome == Outcome::Forbidden || self.is_empty_or_html()
    }

    /// Returns roughly how much memory it holds.
    pub(super) fn size(&self) -> usize {
        let lists = heap_bytes(&self.answers)
            + heap_bytes(&self.policies)
            + heap_bytes(&self.refusals)
            + heap_bytes(&self.findings);
        size_of::<Self>()
            + self.robots.heap_bytes()
            + lists
            + 2 * heap_bytes(&self.statements)
            + 2 * heap_bytes(&self.odd_keys)
    }
}
