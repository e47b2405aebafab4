//! Finds the winning rule of a policy for path after path.

use super::{Dialect, Path, PolicyId, Rule, RuleSet, StepBudget};

/// A policy gets an index once it has answered this many paths and has this many rules.
/// Below that, walking the rules is faster than sorting them.
const PATHS_BEFORE_INDEX: u32 = 64;
const RULES_FOR_INDEX: usize = 64;

/// What callers need of the rule that decides a path. Unlike a whole rule, it is returned in a register.
#[derive(Clone, Copy)]
pub struct DecidingRule {
    pub line: u32,
    pub allow: bool,
}

/// Serves one policy of one file at a time; `reset` it before the next.
#[derive(Default)]
pub struct Matcher {
    answered: u32,
    /// Sorted by literal prefix.
    index: Vec<Entry>,
}

#[derive(Clone, Copy)]
struct Entry {
    rule: Rule,
    /// The nearest earlier entry whose literal prefix starts this one's.
    parent: Option<u32>,
}

impl Matcher {
    pub fn reset(&mut self) {
        self.answered = 0;
        self.index.clear();
    }

    pub(super) fn winner(
        &mut self,
        rule_set: &RuleSet,
        policy: PolicyId,
        path: &Path,
        budget: &mut StepBudget,
    ) -> Option<DecidingRule> {
        let patterns = rule_set.patterns();
        self.answered = self.answered.saturating_add(1);
        if self.answered == PATHS_BEFORE_INDEX {
            self.build_index(rule_set, policy, budget);
        }
        let (mut winner, mut steps) = (None::<&Rule>, 0);
        let mut consider = |rule| {
            if winner.is_none_or(|winner| Rule::outranks(rule, winner)) {
                budget.spend_on_match(rule.pattern(patterns), path.bytes);
                if rule.matches(patterns, path.bytes) {
                    winner = Some(rule);
                }
            }
        };
        if self.index.is_empty() {
            for rules in rule_set.rules_of(policy) {
                steps += rules.len() + 1;
                rules.iter().filter(|rule| rule.may_match(path)).for_each(&mut consider);
            }
        } else {
            // Every prefix of the path is an ancestor of the last entry that sorts before it.
            let after = self.index.partition_point(|entry| entry.rule.literal_prefix(patterns) <= path.bytes);
            let mut next = after.checked_sub(1);
            while let Some(entry) = next.map(|at| &self.index[at]) {
                steps += 4;
                if entry.rule.may_match(path) {
                    consider(&entry.rule);
                }
                next = entry.parent.map(|parent| parent as usize);
            }
        }
        budget.spend(steps);
        let winner = winner.filter(|rule| rule_set.dialect == Dialect::FirstMatch || !rule.is_empty_disallow());
        winner.map(|&Rule { line, allow, .. }| DecidingRule { line, allow })
    }

    fn build_index(&mut self, rule_set: &RuleSet, policy: PolicyId, budget: &mut StepBudget) {
        let count: usize = rule_set.rules_of(policy).map(<[Rule]>::len).sum();
        if count < RULES_FOR_INDEX {
            return;
        }
        budget.spend(count * 200);
        let prefix = |entry: &Entry| entry.rule.literal_prefix(rule_set.patterns());
        self.index.extend(rule_set.rules_of(policy).flatten().map(|&rule| Entry { rule, parent: None }));
        self.index.sort_unstable_by_key(prefix);
        for at in 1..self.index.len() {
            let mut parent = Some(at as u32 - 1);
            while let Some(entry) = parent.map(|parent| &self.index[parent as usize])
                && !prefix(&self.index[at]).starts_with(prefix(entry))
            {
                parent = entry.parent;
            }
            self.index[at].parent = parent;
        }
    }
}
