//! Counts by key, for more keys than memory holds.

use anyhow::Result;
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::{Fields, Record, Runs, Sorter};
use crate::runtime::Runtime;

/// Most keys are short, and comparing one that lies in the table costs no second cache miss.
type Key = SmallVec<u8, 24>;

/// One worker's counts, `N` for each key. They move to the sorter when they outgrow their share of the budget, and when
/// the counter is dropped.
pub struct Counter<'a, const N: usize> {
    sorter: &'a Sorter,
    counts: HashMap<Key, [u64; N]>,
    bytes: usize,
    limit: usize,
}

impl<'a, const N: usize> Counter<'a, N> {
    pub fn new(sorter: &'a Sorter, runtime: &Runtime) -> Self {
        Self { sorter, counts: HashMap::new(), bytes: 0, limit: runtime.buffer_bytes() / 2 }
    }

    #[inline]
    pub fn add(&mut self, key: &[u8], count: impl FnOnce(&mut [u64; N])) {
        if let Some(counts) = self.counts.get_mut(key) {
            return count(counts);
        }
        if self.bytes > self.limit {
            self.spill();
        }
        self.bytes += key.len() + 2 * size_of::<(Key, [u64; N])>();
        count(self.counts.entry(key.into()).or_insert([0; N]));
    }

    fn spill(&mut self) {
        let mut buffer = self.sorter.buffer();
        self.counts
            .drain()
            .for_each(|(key, counts)| buffer.push_pair(&key, counts.map(u64::to_le_bytes).as_flattened()));
        self.bytes = 0;
    }
}

impl<const N: usize> Drop for Counter<'_, N> {
    fn drop(&mut self) {
        self.spill();
    }
}

/// Visits each key of the runs that counters have filled, in order, with the sums of its counts. Sums wrap, so a count may be negative.
pub fn each_total<const N: usize>(
    counted: &Runs,
    runtime: &Runtime,
    mut visit: impl FnMut(&[u8], [u64; N]) -> Result<()>,
) -> Result<()> {
    counted.each(runtime, |records| {
        records.chunk_by(Record::has_same_key).try_for_each(|same_key| {
            let parts = same_key.iter().map(|record| Fields(record.value()).numbers::<_, N, 8>(u64::from_le_bytes));
            visit(
                same_key[0].key(),
                parts.fold([0; N], |sum, part| std::array::from_fn(|at| u64::wrapping_add(sum[at], part[at]))),
            )
        })
    })
}

/// Visits each key with its totals, in falling order of the first of those.
pub fn each_ranked<const N: usize>(
    counted: Sorter,
    runtime: &std::sync::Arc<Runtime>,
    mut visit: impl FnMut(&[u8], [u64; N]),
) -> Result<()> {
    let ranked = Sorter::new(runtime);
    let mut buffer = ranked.buffer();
    each_total(&counted.into_runs()?, runtime, |key, counts: [u64; N]| {
        buffer.push_pair(&[&(!counts[0]).to_be_bytes(), key].concat(), counts.map(u64::to_le_bytes).as_flattened());
        Ok(())
    })?;
    drop(buffer);
    each_total(&ranked.into_runs()?, runtime, |key, counts| {
        visit(&key[size_of::<u64>()..], counts);
        Ok(())
    })
}
