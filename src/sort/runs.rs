//! The sorted runs of one set of records.

use std::{cmp::Reverse, sync::Arc};

use anyhow::Result;
use rayon::prelude::*;

use super::{Block, Cuts, Record, Sorter, Workspace, slices};

const WIDEST_MERGE: usize = 256;

pub type Run = Vec<Arc<Block>>;

#[derive(Clone, Default)]
pub struct Runs(pub Vec<Run>);

impl Runs {
    pub fn blocks(&self) -> impl Iterator<Item = &Arc<Block>> {
        self.0.iter().flatten()
    }

    pub fn size(&self) -> u64 {
        self.blocks().map(|block| block.size as u64).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.blocks().next().is_none()
    }

    /// Visits every record in order, on this thread.
    pub fn each(&self, workspace: &Workspace, mut visit: impl FnMut(&[Record]) -> Result<()>) -> Result<()> {
        slices(&[self], Cuts::between_keys(workspace)).try_for_each(|slice| visit(&slice.records(0)?))
    }

    /// Loads as many blocks from elsewhere as the budget has room for, so that each pass need not decode them again.
    pub fn warm(self, workspace: &Arc<Workspace>) -> Result<Self> {
        let warm = |run: Run| run.into_par_iter().with_max_len(1).map(|block| block.warm(workspace)).collect();
        workspace.workers.pool.install(|| self.0.into_par_iter().map(warm).collect::<Result<_>>()).map(Self)
    }

    /// Merges runs until one block from each fits in memory at once.
    pub fn narrow(mut self, workspace: &Arc<Workspace>) -> Result<Self> {
        let share = workspace.memory / 16;
        let cost = |run: &Run| run.iter().filter(|block| !block.is_resident()).map(|block| block.size).max();
        let cost = |run: &Run| cost(run).map_or(0, |largest| largest.clamp(share / WIDEST_MERGE, share / 2));
        let sorter = Sorter::new(workspace);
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
            workspace.workers.in_order(
                slices(&[&group], Cuts::between_keys(workspace)),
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
