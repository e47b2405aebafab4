//! Decides, URL after URL of one origin, whether a data set may keep a document.

use super::{Evaluated, Questions, UrlMatcher};
use crate::{
    address::compared_path,
    robots::{Dialect, Verdict},
    signals::{Preferences, Use},
};

/// Why a row of a data set is removed, or that it is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr, strum::VariantArray, strum::EnumCount)]
#[strum(serialize_all = "lowercase")]
pub enum Reason {
    /// Nothing speaks against it.
    Kept,
    /// The rules disallow its URL for an asked agent.
    Disallowed,
    /// A signal refuses the use of it.
    Signal,
    /// Its origin has no known answer, or its URL is invalid.
    Unknown,
}

impl Reason {
    /// The name used in tables.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// What becomes of a row whose origin has no known answer, or whose URL is invalid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Unknown {
    /// It is removed.
    #[default]
    Remove,
    /// It is kept.
    Keep,
}

/// How opt-outs are applied to a data set. The default is that of `robocensus filter`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct KeepOptions {
    /// The use that signals may refuse. Without one, each agent's purpose gives it.
    pub intended_use: Option<Use>,
    /// What becomes of the rows about which nothing is known.
    pub unknown: Unknown,
}

impl KeepOptions {
    pub(crate) fn use_of(self, questions: &Questions, question: usize) -> Use {
        self.intended_use.unwrap_or_else(|| Use::of_purpose(&questions.agent(question).purpose))
    }

    /// Returns the reason that counts for a row, given what its origin says.
    pub(crate) fn settle(self, reason: Reason) -> Reason {
        if reason == Reason::Unknown && self.unknown == Unknown::Keep { Reason::Kept } else { reason }
    }
}

pub struct OptOutMatcher<'a> {
    questions: &'a Questions,
    urls: UrlMatcher,
    is_unknown: bool,
    /// Each distinct set of preferences, with the questions that it speaks to.
    preferences: Vec<(Preferences, Vec<usize>)>,
    /// The questions that gave the last URL its reason, in order.
    pub refusing: Vec<usize>,
}

impl<'a> OptOutMatcher<'a> {
    pub fn new(evaluation: Evaluated, questions: &'a Questions, options: KeepOptions) -> Self {
        let (mut audiences, mut preferences) = (Vec::new(), Vec::new());
        for question in (0..questions.count()).take_while(|_| !evaluation.statements.is_empty()) {
            let audience = (evaluation.group_name(questions.names(question)), options.use_of(questions, question));
            let index = audiences.iter().position(|other| *other == audience).unwrap_or_else(|| {
                let statements = evaluation.statements.iter().filter(|it| it.speaks_to(audience.0));
                preferences.push((Preferences::new(statements, audience.1), Vec::new()));
                audiences.push(audience);
                audiences.len() - 1
            });
            preferences[index].1.push(question);
        }
        let is_unknown = evaluation.outcome.is_gap();
        Self { questions, is_unknown, urls: UrlMatcher::new(evaluation), preferences, refusing: Vec::new() }
    }

    /// Returns the first reason against what follows the origin in a URL.
    #[inline]
    pub fn try_url(&mut self, rest: &[u8]) -> Reason {
        self.refusing.clear();
        if self.is_unknown {
            return Reason::Unknown;
        }
        self.urls.try_url(rest, &self.questions.dialects);
        self.refusing.extend((0..self.questions.count()).filter(|&it| self.urls.verdict(it) == Verdict::Disallowed));
        if !self.refusing.is_empty() {
            return Reason::Disallowed;
        }
        if !self.preferences.is_empty() {
            let path = compared_path(rest, Dialect::Rfc9309);
            let refused = self.preferences.iter().filter(|(preferences, _)| preferences.refuse(&path));
            self.refusing.extend(refused.flat_map(|(_, questions)| questions));
            self.refusing.sort_unstable();
        }
        if self.refusing.is_empty() { Reason::Kept } else { Reason::Signal }
    }
}
