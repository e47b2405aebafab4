//! The sorted runs of one set of records.

use std::{cmp::Reverse, sync::Arc};

use anyhow::Result;
use rayon::prelude::*;

use super::{Block, Record, Records, Slicing, Sorter, slices};
use crate::runtime::Runtime;

const WIDEST_MERGE: usize = 256;

pub type Run = Vec<Arc<Block>>;

#[derive(Clone, Default)]
pub struct Runs(pub Vec<Run>);

impl Runs {
    pub fn blocks(&self) -> impl Iterator<Item = &Arc<Block>> {
        self.0.iter().flatten()
    }

    /// The runs of both sets, which together hold the records of both.
    pub fn with(&self, other: &Self) -> Self {
        Self(self.0.iter().chain(&other.0).cloned().collect())
    }

    pub fn retain_blocks(&mut self, is_kept: impl Fn(&Block) -> bool) {
        self.0.iter_mut().for_each(|run| run.retain(|block| is_kept(block)));
        self.0.retain(|run| !run.is_empty());
    }

    pub fn size(&self) -> u64 {
        self.blocks().map(|block| block.size as u64).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.blocks().next().is_none()
    }

    /// Visits every record in order, on this thread.
    pub fn each(&self, runtime: &Runtime, mut visit: impl FnMut(&[Record]) -> Result<()>) -> Result<()> {
        slices(&[self], Slicing::between_keys(runtime)).try_for_each(|slice| visit(&slice.records(0)?))
    }

    /// Visits every block on all workers, in no order. This is cheaper than merging the runs.
    pub fn each_block(&self, runtime: &Runtime, visit: impl Fn(&Records) + Sync) -> Result<()> {
        let blocks: Vec<_> = self.blocks().collect();
        runtime
            .workers
            .pool
            .install(|| blocks.par_iter().try_for_each(|block| block.records().map(|records| visit(&records))))
    }

    /// Loads as many of the wanted external blocks as the budget has room for, so that each pass need not decode them again.
    pub fn preload(self, is_wanted: impl Fn(&Block) -> bool + Sync, runtime: &Arc<Runtime>) -> Result<Self> {
        let load = |block: Arc<Block>| if is_wanted(&block) { block.preload(runtime) } else { Ok(block) };
        let preload = |run: Run| run.into_par_iter().with_max_len(1).map(load).collect();
        runtime.workers.pool.install(|| self.0.into_par_iter().map(preload).collect::<Result<_>>()).map(Self)
    }

    /// Merges runs until one block from each fits in memory at once.
    pub fn compact(mut self, runtime: &Arc<Runtime>) -> Result<Self> {
        let share = runtime.memory / 16;
        let cost = |run: &Run| run.iter().filter(|block| !block.is_resident()).map(|block| block.size).max();
        let cost = |run: &Run| cost(run).map_or(0, |largest| largest.clamp(share / WIDEST_MERGE, share / 2));
        let sorter = Sorter::new(runtime);
        while let excess @ 1.. = self.0.iter().map(cost).sum::<usize>().saturating_sub(share) {
            // Merging the smallest runs first rewrites the fewest bytes.
            self.0.sort_by_cached_key(|run| (cost(run) > 0, Reverse(run.iter().map(|b| b.size).sum::<usize>())));
            let (mut group, mut width) = (Runs::default(), 0);
            while let Some(run) =
                self.0.pop_if(|run| group.0.len() < 2 || width <= excess && width + cost(run) <= share)
            {
                width += cost(&run);
                group.0.push(run);
            }
            let mut merged = Run::new();
            runtime.workers.in_order(
                slices(&[&group], Slicing::between_keys(runtime)),
                1,
                |slice, send| sorter.store(&slice.records(0)?, false).map(send),
                |blocks| {
                    merged.extend(blocks);
                    Ok(())
                },
            )?;
            self.0.push(merged);
        }
        Ok(self)
    }
}
