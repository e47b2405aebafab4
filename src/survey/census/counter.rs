//! Counts by name, for more names than memory holds.

use std::sync::Arc;

use anyhow::Result;
use hashbrown::HashMap;

use crate::sort::{Fields, Record, Sorter, Workspace};

/// The hosts, and up to four more counts.
pub(super) type Counts = [u64; 5];

/// One worker's counts. They go to the sorter when they grow too many, and at the end.
pub(super) struct Counter<'a> {
    sorter: &'a Sorter,
    counts: HashMap<Box<[u8]>, Counts>,
    bytes: usize,
    limit: usize,
}

impl<'a> Counter<'a> {
    pub fn new(sorter: &'a Sorter, workspace: &Workspace) -> Self {
        Self { sorter, counts: HashMap::new(), bytes: 0, limit: workspace.buffer_bytes() / 2 }
    }

    #[inline]
    pub fn add(&mut self, name: &[u8], count: impl FnOnce(&mut Counts)) {
        if let Some(counts) = self.counts.get_mut(name) {
            return count(counts);
        }
        if self.bytes > self.limit {
            self.spill();
        }
        self.bytes += name.len() + 2 * size_of::<(Box<[u8]>, Counts)>();
        count(self.counts.entry(name.into()).or_default());
    }

    fn spill(&mut self) {
        let mut feeder = self.sorter.feeder();
        self.counts
            .drain()
            .for_each(|(name, counts)| feeder.push_pair(&name, counts.map(u64::to_le_bytes).as_flattened()));
        self.bytes = 0;
    }
}

impl Drop for Counter<'_> {
    fn drop(&mut self) {
        self.spill();
    }
}

fn counts_of(record: &Record) -> Counts {
    Fields(record.value()).numbers(u64::from_le_bytes)
}

/// Visits each name with its totals, those with the most hosts first.
pub(super) fn each_ranked(
    counted: Sorter,
    workspace: &Arc<Workspace>,
    mut visit: impl FnMut(&[u8], Counts),
) -> Result<()> {
    let ranked = Sorter::new(workspace);
    counted.into_runs()?.each(workspace, |records| {
        let mut feeder = ranked.feeder();
        for same in records.chunk_by(Record::has_same_key) {
            let total =
                same.iter().map(counts_of).fold([0; 5], |sum, part| std::array::from_fn(|at| sum[at] + part[at]));
            feeder.push_pair(
                &[&(!total[0]).to_be_bytes(), same[0].key()].concat(),
                total.map(u64::to_le_bytes).as_flattened(),
            );
        }
        Ok(())
    })?;
    ranked.into_runs()?.each(workspace, |records| {
        records.iter().for_each(|record| visit(&record.key()[8..], counts_of(record)));
        Ok(())
    })
}
