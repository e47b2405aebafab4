//! What a snapshot answers about URLs.

use std::{sync::Arc, time::SystemTime};

use crate::{
    analysis::lookup::{Indexed, Judge, OriginAnswer},
    evaluate::{KeepOptions, OptOutMatcher, Questions, Reason, UrlMatcher},
    robots::Verdict,
    runtime::Runtime,
    tables::{
        ArrowColumn, DistinctRows, Timestamp,
        schema::{CheckRow, KeepRow},
    },
    text::printable,
    time,
};

/// Whether a crawler may fetch one URL, and why.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Permission {
    /// This is `None` where it is unknown, which is never a permission.
    pub allowed: Option<bool>,
    /// The index in [`Answers::agents`] of the first agent that is not allowed, or else 0. The other fields are about it.
    pub agent: usize,
    /// What the answer rests on, as in the table `urls`. It is `invalid_url` for text that is no URL.
    pub basis: &'static str,
    /// The line of the rule that decided, counted from 1.
    pub line: Option<u32>,
    /// That rule as it was written.
    pub rule: Option<String>,
    /// The seconds that the agent is asked to wait between requests.
    pub crawl_delay: Option<f64>,
    /// When the robots.txt was fetched.
    pub fetched_at: Option<SystemTime>,
}

/// Whether a data set may keep the document from one URL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Retention {
    /// Whether it is kept.
    pub keep: bool,
    /// Why it is removed, or that it is kept.
    pub reason: Reason,
    /// The index in [`Answers::agents`] of the first agent that is refused.
    pub agent: Option<usize>,
}

/// One answer for each URL of a call, in order.
pub struct Answers<A> {
    pub(super) agents: Arc<[String]>,
    pub(super) answers: Indexed<A>,
    pub(super) runtime: Arc<Runtime>,
}

impl<A> Answers<A> {
    /// The names of the asked agents, with each set replaced by its members.
    pub fn agents(&self) -> &[String] {
        &self.agents
    }

    /// The answers, in the order of the URLs.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &A> {
        self.answers.indices.iter().map(|&index| self.answers.get(index))
    }
}

#[doc(hidden)]
impl Answers<Permission> {
    pub fn into_arrow(self) -> Vec<ArrowColumn> {
        let rows = self.answers.distinct().map(|it| CheckRow {
            allowed: it.allowed,
            agent: self.agents[it.agent].as_str().into(),
            basis: it.basis.into(),
            line: it.line,
            rule: it.rule.as_deref().unwrap_or_default().into(),
            crawl_delay: it.crawl_delay,
            fetched_at: Timestamp(it.fetched_at.map(time::of_system)),
        });
        DistinctRows::new(rows).take(&self.answers.into_indices(), &self.runtime.workers)
    }
}

#[doc(hidden)]
impl Answers<Retention> {
    pub fn into_arrow(self) -> Vec<ArrowColumn> {
        let rows = self.answers.distinct().map(|it| KeepRow {
            keep: it.keep,
            reason: it.reason.name().into(),
            agent: it.agent.map_or("", |agent| &self.agents[agent]).into(),
        });
        DistinctRows::new(rows).take(&self.answers.into_indices(), &self.runtime.workers)
    }
}

pub(super) struct PermissionJudge<'a> {
    questions: &'a Questions,
    origin: OriginAnswer,
    urls: UrlMatcher,
    /// The question that decided the last URL.
    question: usize,
}

impl<'a> PermissionJudge<'a> {
    #[inline]
    pub fn new(origin: OriginAnswer, questions: &'a Questions) -> Self {
        Self { questions, urls: UrlMatcher::new(origin.evaluation.clone()), origin, question: 0 }
    }

    #[inline]
    pub fn is_allowed(&self) -> Option<bool> {
        Some(self.urls.verdict(self.question)).filter(|&it| it != Verdict::Unknown).map(|it| it == Verdict::Allowed)
    }
}

impl Judge for PermissionJudge<'_> {
    type Answer = Permission;

    #[inline]
    fn try_url(&mut self, rest: &[u8]) -> u64 {
        self.urls.try_url(rest, &self.questions.dialects);
        self.question = self.urls.first_refused().unwrap_or(0);
        (self.question as u64) << 32 | u64::from(self.urls.line(self.question).unwrap_or(0))
    }

    fn answer(&self) -> Permission {
        let answer = self.urls.answer(self.question);
        let (line, rule) = answer.rule.map(|(line, text)| (line, printable(text))).unzip();
        Permission {
            allowed: self.is_allowed(),
            agent: self.question,
            basis: if self.origin.is_valid { answer.basis.name() } else { "invalid_url" },
            line,
            rule,
            crawl_delay: self.origin.evaluation.answers[self.question].crawl_delay.map(|delay| delay.seconds),
            fetched_at: self.origin.fetched_at.and_then(time::to_system),
        }
    }
}

pub(super) struct RetentionJudge<'a> {
    matcher: OptOutMatcher<'a>,
    options: KeepOptions,
    reason: Reason,
}

impl<'a> RetentionJudge<'a> {
    pub fn new(origin: OriginAnswer, questions: &'a Questions, options: KeepOptions) -> Self {
        Self { matcher: OptOutMatcher::new(origin.evaluation, questions, options), options, reason: Reason::Kept }
    }
}

impl Judge for RetentionJudge<'_> {
    type Answer = Retention;

    #[inline]
    fn try_url(&mut self, rest: &[u8]) -> u64 {
        self.reason = self.options.settle(self.matcher.try_url(rest));
        (self.reason as u64) << 32 | self.matcher.refusing.first().map_or(0, |&question| question as u64)
    }

    fn answer(&self) -> Retention {
        Retention {
            keep: self.reason == Reason::Kept,
            reason: self.reason,
            agent: self.matcher.refusing.first().copied(),
        }
    }
}
