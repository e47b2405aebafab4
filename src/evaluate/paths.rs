//! Tries many paths on one policy at once.

use super::evaluation::Policy;
use crate::{
    address::compared_path,
    robots::{Dialect, Matcher, Path, PathPrefilter, ROBOTS_PATH, RuleSet, Verdict},
    simd::ones,
};

/// The paths that are tried on every origin, as each dialect compares them.
#[derive(Default)]
pub struct TriedPaths([Vec<PathBlock>; Dialect::ALL.len()]);

/// Up to 64 paths, each with its summary.
struct PathBlock {
    paths: Vec<(Box<[u8]>, [u64; 2])>,
    prefilter: PathPrefilter,
}

impl TriedPaths {
    pub fn new(paths: &[&[u8]], dialects: &[Dialect]) -> Self {
        Self(Dialect::ALL.map(|dialect| {
            let block = |paths: &[&[u8]]| {
                let spelt: Vec<Box<[u8]>> = paths.iter().map(|path| compared_path(path, dialect).into()).collect();
                let paths: Vec<_> = spelt.iter().map(|path| Path::new(path)).collect();
                PathBlock {
                    prefilter: PathPrefilter::new(&paths),
                    paths: paths.iter().map(|it| (it.bytes.into(), it.summary())).collect(),
                }
            };
            paths.chunks(PathPrefilter::PATHS).filter(|_| dialects.contains(&dialect)).map(block).collect()
        }))
    }

    pub(super) fn count(&self) -> usize {
        self.0.iter().map(|blocks| blocks.len() * PathPrefilter::PATHS).sum()
    }

    /// Appends a bit for each path, which is set if the policy disallows it, and returns how many are.
    pub(super) fn push_refusals(
        &self,
        rule_set: &RuleSet,
        policy: &Policy,
        matcher: &mut Matcher,
        out: &mut Vec<u64>,
    ) -> u64 {
        matcher.reset();
        let refusals = self.0[policy.dialect as usize].iter().map(|PathBlock { paths, prefilter }| {
            let is_refused = |&index: &usize| {
                let (bytes, summary) = &paths[index];
                // A verdict on the whole host covers every path but that of the file itself.
                policy.verdict == Verdict::Disallowed && !bytes.starts_with(ROBOTS_PATH)
                    || rule_set
                        .decide(policy.id, &Path::with_summary(bytes, *summary), matcher)
                        .is_some_and(|rule| !rule.allow)
            };
            ones(prefilter.candidates(rule_set, policy.id))
                .filter(is_refused)
                .fold(0_u64, |bits, index| bits | 1 << index)
        });
        refusals.inspect(|&bits| out.push(bits)).map(|bits| u64::from(bits.count_ones())).sum()
    }
}
