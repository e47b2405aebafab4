//! Tells for many paths at once which of them a policy may refuse, so that the others need no matching.

use super::{Path, PolicyId, Rule, RuleSet};
use crate::simd::ones;

/// Past this many rules, a matcher's index is faster than a pass over them for each prefilter.
const MOST_RULES: usize = 1024;

/// So few paths are matched sooner than they are filtered.
const FEW_PATHS: u32 = 2;

/// Each mask has one bit for each of its paths.
pub struct PathPrefilter {
    all: u64,
    /// Indexed by a position among the first eight bytes, and by the low bits of the byte there. A rule has the byte 0
    /// past the end of its prefix, which lets every path through.
    by_byte: [[u64; 32]; 8],
    by_pair: [u64; 64],
}

impl PathPrefilter {
    pub const PATHS: usize = 64;

    /// For at most `PATHS` paths.
    pub fn new(paths: &[Path]) -> Self {
        let mut prefilter = Self { all: 0, by_byte: [[0; _]; _], by_pair: [0; _] };
        for (index, path) in paths.iter().enumerate() {
            prefilter.all |= 1 << index;
            for (masks, byte) in prefilter.by_byte.iter_mut().zip(path.head.to_be_bytes()) {
                masks[0] |= 1 << index;
                masks[usize::from(byte % 32)] |= 1 << index;
            }
            ones(path.pairs).for_each(|pair| prefilter.by_pair[pair] |= 1 << index);
        }
        prefilter
    }

    /// Returns a mask of the paths that a Disallow rule of the policy may match.
    pub fn candidates(&self, rule_set: &RuleSet, policy: PolicyId) -> u64 {
        let groups = rule_set.rules_of(policy);
        if self.all.count_ones() <= FEW_PATHS || groups.clone().map(<[Rule]>::len).sum::<usize>() > MOST_RULES {
            return self.all;
        }
        groups.flatten().filter(|rule| !rule.allow).fold(0, |mask, rule| mask | self.passed_by(rule))
    }

    #[inline]
    fn passed_by(&self, rule: &Rule) -> u64 {
        let bytes = self.by_byte.iter().zip(rule.head.to_be_bytes());
        let by_head = bytes.fold(u64::MAX, |mask, (masks, byte)| mask & masks[usize::from(byte % 32)]);
        ones(rule.pairs).fold(by_head, |mask, pair| mask & self.by_pair[pair])
    }
}
