//! A host's verdict, decided by what its rules mean.

use std::fmt;

use super::{Matcher, PolicyId, ROBOTS_PATH, Reading, rule::ANYTHING};

/// What an agent may fetch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Verdict {
    /// The URL, or every path of the host.
    Allowed,
    /// Some paths of the host but not all.
    Partial,
    /// Not the URL, or no path of the host.
    Disallowed,
    /// The evidence does not tell. This is never a permission.
    Unknown,
}

impl Verdict {
    pub(crate) const ALL: [Self; 4] = [Self::Allowed, Self::Partial, Self::Disallowed, Self::Unknown];

    /// The name used in tables.
    pub fn name(self) -> &'static str {
        ["allowed", "partial", "disallowed", "unknown"][self as usize]
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Which groups an agent obeys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    Named,
    Fallback,
    Wildcard,
    NoGroup,
}

impl Basis {
    pub fn name(self) -> &'static str {
        ["named", "fallback", "wildcard", "no_group"][self as usize]
    }
}

/// Bounds rule-against-rule work. It counts steps of about a nanosecond, so every machine stops at the same place.
pub struct Budget(usize);

impl Default for Budget {
    fn default() -> Self {
        Self(100_000_000)
    }
}

impl Budget {
    pub fn spend(&mut self, steps: usize) {
        self.0 = self.0.saturating_sub(steps);
    }

    pub(super) fn spend_on_match(&mut self, pattern: &[u8], path: &[u8]) {
        self.spend(16 + 2 * pattern.len() + path.len());
    }

    pub fn is_spent(&self) -> bool {
        self.0 == 0
    }
}

/// If any path is won by a rule, so is one of that rule's general paths. So a few probes decide exactly.
pub(super) fn of_host(
    reading: &Reading,
    policy: PolicyId,
    matcher: &mut Matcher,
    scratch: &mut Vec<u8>,
    budget: &mut Budget,
) -> Verdict {
    if !reading.groups_of(policy).any(|group| group.disallows) {
        return Verdict::Allowed;
    }
    if budget.is_spent() {
        return Verdict::Unknown;
    }
    matcher.reset();
    let mut allows = |path: &[u8], budget: &mut Budget| {
        matcher.winner(reading, policy, &reading.path(path), budget).is_none_or(|rule| rule.allow)
    };
    let usually_allowed = allows(&[b'/', ANYTHING], budget);
    let has_allows = reading.groups_of(policy).any(|group| group.allows);
    if usually_allowed || has_allows {
        for rule in reading.rules_of(policy).flatten().filter(|rule| rule.allow != usually_allowed) {
            if budget.is_spent() {
                return Verdict::Unknown;
            }
            budget.spend(16 + 2 * reading.pattern(rule).len());
            let is_exception = |path: &[u8]| {
                !path.starts_with(ROBOTS_PATH) && (!has_allows || allows(path, budget) != usually_allowed)
            };
            if rule.general_paths(reading.patterns(), scratch).into_iter().flatten().any(is_exception) {
                return Verdict::Partial;
            }
        }
    }
    if usually_allowed { Verdict::Allowed } else { Verdict::Disallowed }
}
