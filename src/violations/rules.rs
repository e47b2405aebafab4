//! Faults between one rule and another.

use super::{Findings, Violation, records::RecordLines, repeats::Repeats};
use crate::robots::{Rule, RuleSet, StepBudget};

#[derive(Default)]
pub(super) struct Scratch {
    repeats: Repeats,
    /// The places of the Disallow and of the Allow rules met so far in a record.
    earlier: [Vec<u32>; 2],
    path: Vec<u8>,
}

pub(super) fn check(rule_set: &RuleSet, records: &[RecordLines], scratch: &mut Scratch, found: &mut Findings) {
    let (mut budget, mut has_opposites) = (StepBudget::default(), false);
    for rules in rule_set.rules() {
        scratch.repeats.each(rule_set, std::iter::once(rules), |rule, has_like, has_opposite| {
            found.note(has_like, Violation::DuplicateRule, rule.line);
            has_opposites |= has_opposite;
        });
    }
    // Rules contradict each other in any groups that one agent obeys together.
    for policy in rule_set.policies() {
        let groups = rule_set.rules_of(policy);
        if (has_opposites || groups.len() > 1) && rule_set.is_mixed(policy) && !budget.is_spent() {
            budget.spend(groups.clone().flatten().map(|rule| 100 + rule_set.pattern(rule).len()).sum());
            scratch.repeats.each(rule_set, groups, |rule, _, has_opposite| {
                found.note(has_opposite, Violation::ContradictoryRules, rule.line);
            });
        }
    }
    for (rules, record) in rule_set.rules().zip(records) {
        if rules.iter().any(|rule| rule.allow != rules[0].allow) {
            let rules = &rules[..rules.partition_point(|rule| record.contains(&rule.line))];
            find_shadows(rule_set, rules, scratch, &mut budget, found);
        }
    }
}

/// A rule is shadowed when the first rule that covers it is its opposite, and one that it would beat by length.
fn find_shadows(
    rule_set: &RuleSet,
    rules: &[Rule],
    scratch: &mut Scratch,
    budget: &mut StepBudget,
    found: &mut Findings,
) {
    let Scratch { earlier, path, .. } = scratch;
    earlier.iter_mut().for_each(Vec::clear);
    for (place, rule) in (0..).zip(rules) {
        earlier[usize::from(rule.allow)].push(place);
        let (like, opposite) = (&earlier[usize::from(rule.allow)], &earlier[usize::from(!rule.allow)]);
        if budget.is_spent() {
            return;
        } else if opposite.is_empty() {
            continue;
        }
        let mut first_cover = |candidates: &[u32]| {
            budget.spend(candidates.len());
            rule_set.first_cover(rule, candidates.iter().map(|&place| &rules[place as usize]), path, budget)
        };
        if let Some(cover) = first_cover(opposite).filter(|cover| rule.outranks(cover)) {
            let before_cover = &like[..like.partition_point(|&earlier| rules[earlier as usize].line < cover.line)];
            found.note(first_cover(before_cover).is_none(), Violation::ShadowedRule, rule.line);
        }
    }
}
