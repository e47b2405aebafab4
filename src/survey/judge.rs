//! Answers every question about one origin from one parse of its file.

use super::{Forbidden, Questions};
use crate::{
    address::request_path,
    corpus::{Ending, Outcome},
    robots::{Basis, Dialect, Matcher, Path, PolicyId, Robots, Rule, Verdict, spell_request},
};

/// The `basis` of a verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Why {
    Groups(Basis),
    TooComplex,
    Outcome(Outcome),
}

impl Why {
    /// In the order of `index`.
    pub(super) fn all() -> impl Iterator<Item = Self> {
        let groups = [Basis::Named, Basis::Fallback, Basis::Wildcard, Basis::NoGroup].map(Self::Groups);
        groups.into_iter().chain([Self::TooComplex]).chain(Outcome::ALL.map(Self::Outcome))
    }

    pub(super) fn index(self) -> usize {
        match self {
            Self::Groups(basis) => basis as usize,
            Self::TooComplex => 4,
            Self::Outcome(outcome) => 5 + outcome as usize,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Groups(basis) => basis.name(),
            Self::TooComplex => "too_complex",
            Self::Outcome(outcome) => outcome.name(),
        }
    }
}

/// The answer to one question about a whole origin.
#[derive(Clone, Copy)]
pub struct Ruling {
    pub verdict: Verdict,
    /// The basis for its URLs, which are answered even where the file is too complex for a verdict on the whole.
    pub why: Why,
    pub crawl_delay: Option<f64>,
    /// Its place in `Judge::policies`; none where every URL shares the origin's verdict.
    pub(super) policy: Option<usize>,
}

impl Ruling {
    pub fn host_why(&self) -> Why {
        if self.policy.is_some() && self.verdict == Verdict::Unknown { Why::TooComplex } else { self.why }
    }
}

/// A set of groups that at least one asked agent obeys.
#[derive(Clone, Copy)]
pub(super) struct Policy {
    pub dialect: Dialect,
    pub verdict: Verdict,
    pub id: PolicyId,
    /// The rule that decided the last path.
    rule: Option<Rule>,
}

pub struct Judge<'q> {
    questions: &'q Questions,
    pub robots: Robots,
    pub outcome: Outcome,
    /// By question.
    pub rulings: Vec<Ruling>,
    pub(super) policies: Vec<Policy>,
    matchers: Vec<Matcher>,
    /// By dialect and policy id: its place in `policies`.
    places: [Vec<Option<usize>>; Dialect::ALL.len()],
    /// The hash and length of the open file. The origins of one host mostly share theirs.
    open_file: Option<(u64, usize)>,
}

impl<'q> Judge<'q> {
    pub fn new(questions: &'q Questions) -> Self {
        Self {
            questions,
            robots: Robots::default(),
            outcome: Outcome::NotCaptured,
            rulings: Vec::new(),
            policies: Vec::new(),
            matchers: Vec::new(),
            places: Default::default(),
            open_file: None,
        }
    }

    /// Turns to an origin, or with `None` to one that was not captured.
    pub fn open(&mut self, ending: Option<&Ending>) {
        let body = ending.map_or(Err(Outcome::NotCaptured), |ending| ending.body);
        let file = body.ok().map(|body| (body.hash, body.bytes.len()));
        if std::mem::replace(&mut self.open_file, file) == file && file.is_some() {
            return;
        }
        self.outcome = body.map_or_else(
            |outcome| outcome,
            |body| {
                self.robots.parse(body.bytes, &self.questions.dialects);
                Outcome::of_file(&self.robots)
            },
        );
        self.rulings.clear();
        self.policies.clear();
        let verdict = match self.outcome {
            Outcome::Rules => return self.choose_groups(),
            Outcome::Forbidden if self.questions.forbidden == Forbidden::Disallowed => Verdict::Disallowed,
            Outcome::NoRules | Outcome::Html | Outcome::Missing | Outcome::Forbidden | Outcome::RedirectLimit => {
                Verdict::Allowed
            }
            Outcome::Unreachable => Verdict::Disallowed,
            Outcome::RedirectUnresolved | Outcome::Incomplete | Outcome::NotCaptured => Verdict::Unknown,
        };
        let ruling = Ruling { verdict, why: Why::Outcome(self.outcome), crawl_delay: None, policy: None };
        self.rulings.resize(self.questions.count(), ruling);
    }

    fn choose_groups(&mut self) {
        for &dialect in &self.questions.dialects {
            self.places[dialect as usize].clear();
            self.places[dialect as usize].resize(self.robots.reading(dialect).policies().len(), None);
        }
        for agent in &self.questions.agents {
            for &dialect in &self.questions.dialects {
                let choice = self.robots.reading(dialect).choose(agent);
                let policy = choice.policy.map(|id| {
                    *self.places[dialect as usize][id.index()].get_or_insert_with(|| {
                        self.policies.push(Policy { dialect, verdict: choice.verdict, id, rule: None });
                        self.policies.len() - 1
                    })
                });
                let (verdict, why, crawl_delay) = (choice.verdict, Why::Groups(choice.basis), choice.crawl_delay);
                self.rulings.push(Ruling { verdict, why, crawl_delay, policy });
            }
        }
        self.matchers.resize_with(self.matchers.len().max(self.policies.len()), Matcher::default);
        self.matchers[..self.policies.len()].iter_mut().for_each(Matcher::reset);
    }

    /// Tries what follows the origin in a URL, so that `decision` can tell.
    #[inline]
    pub fn try_url(&mut self, rest: &[u8]) {
        if self.policies.is_empty() {
            return;
        }
        let request = request_path(rest);
        for &dialect in &self.questions.dialects {
            let bytes = spell_request(&request, dialect);
            let path = self.robots.reading(dialect).path(&bytes);
            for place in 0..self.policies.len() {
                if self.policies[place].dialect == dialect {
                    self.try_path(place, &path);
                }
            }
        }
    }

    /// Tries a path, normalised for its dialect, under one policy. True if it is allowed.
    #[inline]
    pub(super) fn try_path(&mut self, place: usize, path: &Path) -> bool {
        let policy = &mut self.policies[place];
        policy.rule = self.robots.reading(policy.dialect).decide(policy.id, path, &mut self.matchers[place]);
        policy.rule.is_none_or(|rule| rule.allow)
    }

    /// The verdict on the path last tried, with the number and the text of the line that decided it.
    #[inline]
    pub fn decision(&self, ruling: &Ruling) -> (Verdict, Option<(u32, &[u8])>) {
        match ruling.policy.map(|place| &self.policies[place]) {
            None => (ruling.verdict, None),
            Some(Policy { rule: None, .. }) => (Verdict::Allowed, None),
            Some(Policy { rule: Some(rule), dialect, .. }) => {
                let verdict = if rule.allow { Verdict::Allowed } else { Verdict::Disallowed };
                (verdict, Some((rule.line, self.robots.directive(*dialect, rule.line))))
            }
        }
    }
}
