//! A host's verdict, decided by what its rules mean.

use std::fmt;

use super::{Matcher, PolicyId, ROBOTS_PATH, RuleSet, rule::ANYTHING};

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
pub enum GroupBasis {
    Named,
    Fallback,
    Wildcard,
    NoGroup,
}

impl GroupBasis {
    pub fn name(self) -> &'static str {
        ["named", "fallback", "wildcard", "no_group"][self as usize]
    }
}

/// Bounds rule-against-rule work. It counts steps of about a nanosecond, so every machine stops at the same place.
pub struct StepBudget(usize);

impl Default for StepBudget {
    fn default() -> Self {
        Self(100_000_000)
    }
}

impl StepBudget {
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

/// Returns the verdict on the whole host, and the line of the rule that closes the host, if one does.
///
/// If a rule wins for any path, it also wins for one of its own most general paths. So a few probes decide exactly.
pub(super) fn of_host(
    rule_set: &RuleSet,
    policy: PolicyId,
    matcher: &mut Matcher,
    scratch: &mut Vec<u8>,
    budget: &mut StepBudget,
) -> (Verdict, Option<u32>) {
    const TOO_COMPLEX: (Verdict, Option<u32>) = (Verdict::Unknown, None);
    if !rule_set.groups_of(policy).any(|group| group.disallows) {
        return (Verdict::Allowed, None);
    }
    if budget.is_spent() {
        return TOO_COMPLEX;
    }
    matcher.reset();
    let mut refusal = |path: &[u8], budget: &mut StepBudget| {
        matcher.winner(rule_set, policy, &rule_set.path(path), budget).filter(|rule| !rule.allow)
    };
    let closing_line = refusal(&[b'/', ANYTHING], budget).map(|rule| rule.line);
    let is_open = closing_line.is_none();
    let has_allows = rule_set.groups_of(policy).any(|group| group.allows);
    if is_open || has_allows {
        for rule in rule_set.rules_of(policy).flatten().filter(|rule| rule.allow != is_open) {
            if budget.is_spent() {
                return TOO_COMPLEX;
            }
            budget.spend(16 + 2 * rule_set.pattern(rule).len());
            let is_exception = |path: &[u8]| {
                !path.starts_with(ROBOTS_PATH) && (!has_allows || refusal(path, budget).is_none() != is_open)
            };
            if rule.general_paths(rule_set.patterns(), scratch).into_iter().flatten().any(is_exception) {
                return (Verdict::Partial, closing_line);
            }
        }
    }
    (if is_open { Verdict::Allowed } else { Verdict::Disallowed }, closing_line)
}
