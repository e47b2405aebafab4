//! Finds the rules whose pattern has stood in an earlier rule.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

use crate::robots::{Rule, RuleSet};

#[derive(Default)]
pub(super) struct Repeats {
    /// Two Bloom filters over fingerprints: of all, and of those that may have come twice.
    filters: Vec<[u64; 2]>,
    hasher: DefaultHashBuilder,
    seen: HashTable<Seen>,
}

/// A pattern's first rule, and whether it has stood in a Disallow and in an Allow rule.
struct Seen {
    hash: u64,
    rule: Rule,
    kinds: [bool; 2],
}

/// The word of the filters for a fingerprint, and its bits there. Their length is a power of two.
fn place_in(filters: &mut [[u64; 2]], fingerprint: u32) -> (&mut [u64; 2], u64) {
    let word = (fingerprint >> 12) as usize & (filters.len() - 1);
    (&mut filters[word], 1 << (fingerprint & 63) | 1 << (fingerprint >> 6 & 63))
}

impl Repeats {
    /// Visits each such rule of `groups`, with whether an earlier one is like it, and whether one is its opposite.
    #[inline]
    pub fn each<'r>(
        &mut self,
        rule_set: &RuleSet,
        groups: impl Iterator<Item = &'r [Rule]> + Clone,
        mut visit: impl FnMut(&Rule, bool, bool),
    ) {
        if !self.may_repeat(rule_set, groups.clone()) {
            return;
        }
        self.seen.clear();
        // Clearing takes time by capacity, so one huge group must not slow all that follow.
        self.seen.shrink_to(100, |seen| seen.hash);
        for rule in groups.flatten() {
            let (&mut [_, twice], bits) = place_in(&mut self.filters, rule_set.fingerprint(rule));
            if twice & bits == bits && !rule.is_empty_disallow() {
                let kinds = self.meet(rule_set, rule);
                visit(rule, kinds[usize::from(rule.allow)], kinds[usize::from(!rule.allow)]);
            }
        }
    }

    /// Few patterns repeat, so the filters spare the others the table.
    #[inline]
    fn may_repeat<'r>(&mut self, rule_set: &RuleSet, groups: impl Iterator<Item = &'r [Rule]> + Clone) -> bool {
        let count: usize = groups.clone().map(<[Rule]>::len).sum();
        if count < 2 {
            return false;
        }
        self.filters.clear();
        self.filters.resize(count.next_power_of_two(), [0; 2]);
        groups.flatten().fold(false, |may_repeat, rule| {
            let ([once, twice], bits) = place_in(&mut self.filters, rule_set.fingerprint(rule));
            let is_known = *once & bits == bits;
            *twice |= if is_known { bits } else { 0 };
            *once |= bits;
            may_repeat | is_known
        })
    }

    /// Notes a rule, and returns the kinds of rule that its pattern has stood in before.
    fn meet(&mut self, rule_set: &RuleSet, rule: &Rule) -> [bool; 2] {
        let identity = |rule: &Rule| (rule_set.pattern(rule), rule.anchored);
        let hash = self.hasher.hash_one(identity(rule));
        let entry = self.seen.entry(hash, |seen| identity(&seen.rule) == identity(rule), |seen| seen.hash);
        let seen = entry.or_insert(Seen { hash, rule: *rule, kinds: [false; 2] }).into_mut();
        let before = seen.kinds;
        seen.kinds[usize::from(rule.allow)] = true;
        before
    }
}
