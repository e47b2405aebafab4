//! Tells for many paths at once which of them a policy may refuse, so that the others need no matching.

use super::{Path, PolicyId, Reading, Rule};
use crate::simd::ones;

/// Past this many rules, a matcher's index is faster than a pass over them for each sieve.
const MOST_RULES: usize = 1024;

/// Each mask has one bit for each of its paths.
pub struct Sieve {
    all: u64,
    /// By place in the head, and by the low bits of the byte there. A byte of 0 is past a rule's prefix, and passes all.
    by_byte: [[u64; 32]; 8],
    by_pair: [u64; 64],
}

impl Sieve {
    pub const PATHS: usize = 64;

    /// For at most `PATHS` paths.
    pub fn new(paths: &[Path]) -> Self {
        let mut sieve = Self { all: 0, by_byte: [[0; _]; _], by_pair: [0; _] };
        for (index, path) in paths.iter().enumerate() {
            sieve.all |= 1 << index;
            for (masks, byte) in sieve.by_byte.iter_mut().zip(path.head.to_be_bytes()) {
                masks[0] |= 1 << index;
                masks[usize::from(byte % 32)] |= 1 << index;
            }
            ones(path.pairs).for_each(|pair| sieve.by_pair[pair] |= 1 << index);
        }
        sieve
    }

    /// The indices of the paths that a Disallow rule of the policy may match.
    pub fn suspects(&self, reading: &Reading, policy: PolicyId) -> impl Iterator<Item = usize> + use<> {
        let groups = reading.rules_of(policy);
        if groups.clone().map(<[Rule]>::len).sum::<usize>() > MOST_RULES {
            return ones(self.all);
        }
        ones(groups.flatten().filter(|rule| !rule.allow).fold(0, |mask, rule| mask | self.passed_by(rule)))
    }

    #[inline]
    fn passed_by(&self, rule: &Rule) -> u64 {
        let bytes = self.by_byte.iter().zip(rule.head.to_be_bytes());
        let by_head = bytes.fold(u64::MAX, |mask, (masks, byte)| mask & masks[usize::from(byte % 32)]);
        ones(rule.pairs).fold(by_head, |mask, pair| mask & self.by_pair[pair])
    }
}
