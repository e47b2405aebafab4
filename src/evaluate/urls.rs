//! Answers every question about URL after URL of one origin.

use super::{Basis, Evaluated};
use crate::{
    address::compared_path,
    corpus::Outcome,
    robots::{DecidingRule, Dialect, Matcher, Verdict},
};

/// The answer to one question about one URL.
#[derive(Clone, Copy)]
pub struct UrlAnswer<'a> {
    pub verdict: Verdict,
    pub basis: Basis,
    /// The number and the text of the line that decided.
    pub rule: Option<(u32, &'a [u8])>,
}

/// Each policy has a matcher, and the rule that decided the last URL.
pub struct UrlMatcher {
    evaluation: Evaluated,
    policies: Vec<(Matcher, Option<DecidingRule>)>,
}

impl UrlMatcher {
    pub fn new(evaluation: Evaluated) -> Self {
        Self { policies: evaluation.policies.iter().map(|_| Default::default()).collect(), evaluation }
    }

    /// Tries what follows the origin in a URL. `verdict` and `answer` then speak of that.
    #[inline]
    pub fn try_url(&mut self, rest: &[u8], dialects: &[Dialect]) {
        if self.policies.is_empty() {
            return;
        }

        for &dialect in dialects {
            let (bytes, rule_set) = (compared_path(rest, dialect), self.evaluation.robots.rule_set(dialect));
            let path = rule_set.path(&bytes);
            for (policy, (matcher, rule)) in self.evaluation.policies.iter().zip(&mut self.policies) {
                if policy.dialect == dialect {
                    *rule = rule_set.decide(policy.id, &path, matcher);
                }
            }
        }
    }

    #[inline]
    pub fn verdict(&self, question: usize) -> Verdict {
        let host = &self.evaluation.answers[question];
        match host.policy.map(|policy| &self.policies[policy as usize].1) {
            None => host.verdict,
            Some(Some(DecidingRule { allow: false, .. })) => Verdict::Disallowed,
            Some(_) => Verdict::Allowed,
        }
    }

    /// Returns the first question for which the URL is disallowed.
    #[inline]
    pub fn first_refused(&self) -> Option<usize> {
        // Most URLs are refused to no one, which the few policies show sooner than the many questions.
        let is_open = self.evaluation.outcome == Outcome::Rules
            && self.policies.iter().all(|(_, rule)| rule.is_none_or(|it| it.allow));
        (0..self.evaluation.answers.len())
            .take_while(|_| !is_open)
            .find(|&question| self.verdict(question) == Verdict::Disallowed)
    }

    /// Returns the line of the rule that decided.
    #[inline]
    pub fn line(&self, question: usize) -> Option<u32> {
        Some(self.policies[self.evaluation.answers[question].policy? as usize].1.as_ref()?.line)
    }

    #[inline]
    pub fn answer(&self, question: usize) -> UrlAnswer<'_> {
        let host = &self.evaluation.answers[question];
        let rule = host.policy.map(|policy| policy as usize).and_then(|policy| {
            let line = self.policies[policy].1.as_ref()?.line;
            Some((line, self.evaluation.robots.directive(self.evaluation.policies[policy].dialect, line)))
        });
        UrlAnswer { verdict: self.verdict(question), basis: host.url_basis, rule }
    }
}
