//! Cuts sorted runs into key ranges of even size, from the bounds of their blocks alone.
//!
//! A join passes several sets of runs, its sides, and gets slices that cover the same keys on every side.

use std::{
    cell::LazyCell,
    iter::Peekable,
    ops::Range,
    sync::{Arc, OnceLock},
    vec,
};

use anyhow::{Result, anyhow};
use hashbrown::HashSet;

use super::{Block, Record, Records, Runs, records::sort};
use crate::runtime::Runtime;

/// A core can merge about this much within its own cache.
const SLICE_BYTES: usize = 2 << 20;
/// A slice searches each run for both its ends, which pays only if it takes about this much from the run.
const BYTES_PER_RUN: usize = 32 << 10;
/// Searching for one key takes about as long as looking at this many records.
const RECORDS_PER_SEARCH: usize = 8;

/// Says where slices may end.
#[derive(Clone, Copy)]
pub struct Slicing {
    pub bytes: usize,
    /// Returns the prefix that a key shares with all keys that must stay in its slice.
    pub prefix: fn(&[u8]) -> &[u8],
    pub divisible: Option<Divisible>,
}

/// A side whose records may be spread over several slices when too many share one prefix. Each of those slices gets all
/// the other sides' records with that prefix, which must sort first.
#[derive(Clone, Copy)]
pub struct Divisible {
    pub side: usize,
    /// How many times more work a byte of this side causes than a byte of another.
    pub weight: usize,
}

impl Slicing {
    /// Slices may end between any two different keys.
    pub fn between_keys(runtime: &Runtime) -> Self {
        Self { bytes: runtime.buffer_bytes().min(SLICE_BYTES), prefix: |key| key, divisible: None }
    }

    /// Slices are larger where the runs are many, and smaller where the job is small, so that every worker gets several.
    pub fn balanced(sides: &[&Runs], prefix: fn(&[u8]) -> &[u8], runtime: &Runtime) -> Self {
        let (runs, size) = sides.iter().fold((0, 0), |(runs, size), side| (runs + side.0.len(), size + side.size()));
        let wanted = SLICE_BYTES.max(runs * BYTES_PER_RUN).min(runtime.buffer_bytes());
        Self { bytes: wanted.min(size as usize / (8 * runtime.workers.count())).max(1), prefix, divisible: None }
    }
}

/// A block that is loaded by the first slice to need it, and freed after the last.
struct SharedBlock {
    side: usize,
    run: usize,
    block: Arc<Block>,
    records: OnceLock<Result<Arc<Records>>>,
}

struct KeyRange {
    from: Vec<u8>,
    /// The first key after the range, if there is one.
    to: Option<Vec<u8>>,
}

impl KeyRange {
    fn of_prefix(prefix: &[u8]) -> Self {
        let last = prefix.iter().rposition(|&byte| byte < u8::MAX);
        Self { from: prefix.into(), to: last.map(|last| [&prefix[..last], &[prefix[last] + 1]].concat()) }
    }

    fn touches(&self, block: &Block) -> bool {
        *block.last >= *self.from && self.to.as_ref().is_none_or(|to| *block.first < **to)
    }
}

/// A range of keys across several sides.
pub struct Slice {
    range: KeyRange,
    /// If the slice holds only some records of a prefix: the divided side, and the range of the whole prefix.
    division: Option<(usize, KeyRange)>,
    blocks: Vec<Arc<SharedBlock>>,
    /// The bytes of the blocks that begin in this slice.
    pub size: u64,
}

impl Slice {
    /// The prefix whose records this slice shares with its neighbours, if there is one.
    pub fn divided_prefix(&self) -> Option<&[u8]> {
        self.division.as_ref().map(|(_, whole)| &whole.from[..])
    }

    /// The records of one side, in order.
    pub fn records(&self, side: usize) -> Result<Vec<Record<'_>>> {
        let stretches = self.stretches(side, |_| true)?;
        let mut merged = Vec::with_capacity(stretches.iter().map(|(_, range)| range.len()).sum());
        let mut is_sorted = true;
        for (records, range) in stretches {
            is_sorted &= merged.last().is_none_or(|last: &Record| last.key() <= records.get(range.start).key());
            merged.extend(records.range(range));
        }
        if !is_sorted {
            sort(&mut merged, 0);
        }
        Ok(merged)
    }

    /// The records of one side that share their prefix with one of `wanted`, which is sorted. Blocks that cannot hold any
    /// are not loaded.
    pub fn records_matching(
        &self,
        side: usize,
        wanted: &[Record],
        prefix: fn(&[u8]) -> &[u8],
    ) -> Result<Vec<Record<'_>>> {
        let mut prefixes: Vec<_> = wanted.iter().map(|record| prefix(record.key())).collect();
        prefixes.dedup();
        let within = |first: &[u8], last: &[u8]| {
            let onward = &prefixes[prefixes.partition_point(|&it| it < prefix(first))..];
            &onward[..onward.partition_point(|&it| it <= last)]
        };
        let (set, mut found) = (LazyCell::new(|| prefixes.iter().copied().collect::<HashSet<_>>()), Vec::new());
        for (records, range) in self.stretches(side, |block| !within(&block.first, &block.last).is_empty())? {
            let near = within(records.get(range.start).key(), records.get(range.end - 1).key());
            if near.len() * RECORDS_PER_SEARCH > range.len() {
                found.extend(records.range(range).filter(|record| set.contains(prefix(record.key()))));
                continue;
            }
            for start in near {
                let onward = (records.first_within(range.clone(), start)..range.end).map(|index| records.get(index));
                found.extend(onward.take_while(|record| prefix(record.key()) == *start));
            }
        }
        sort(&mut found, 0);
        Ok(found)
    }

    /// Returns the part of each wanted block of a side that lies in this slice.
    fn stretches(&self, side: usize, is_wanted: impl Fn(&Block) -> bool) -> Result<Vec<(&Records, Range<usize>)>> {
        let undivided = self.division.as_ref().filter(|(divided, _)| *divided != side);
        let range = undivided.map_or(&self.range, |(_, whole)| whole);
        let is_needed = |it: &&Arc<SharedBlock>| it.side == side && range.touches(&it.block) && is_wanted(&it.block);
        let (mut needed, mut stretches) = (self.blocks.iter().filter(is_needed).collect::<Vec<_>>(), Vec::new());
        // Runs are made in about the order of their input, so the rows of one host then need hardly any sorting.
        needed.sort_by_key(|shared| shared.run);
        for SharedBlock { block, records, .. } in needed.into_iter().map(Arc::as_ref) {
            let records = records.get_or_init(|| block.records()).as_ref().map_err(|error| anyhow!("{error:#}"))?;
            let start = if *block.first >= *range.from { 0 } else { records.first_from(&range.from) };
            let end =
                range.to.as_ref().filter(|to| *block.last >= ***to).map_or(records.len(), |to| records.first_from(to));
            stretches.extend((start < end).then_some((&**records, start..end)));
        }
        Ok(stretches)
    }
}

/// Returns slices that together hold every record of `sides`, in order.
pub fn slices(sides: &[&Runs], slicing: Slicing) -> impl Iterator<Item = Slice> + use<> {
    let mut blocks = Vec::new();
    for (side, runs) in sides.iter().enumerate() {
        for (run, of_run) in runs.0.iter().enumerate() {
            blocks.extend(of_run.iter().map(|block| SharedBlock {
                side,
                run,
                block: block.clone(),
                records: OnceLock::new(),
            }));
        }
    }
    blocks.sort_by(|a, b| a.block.first.cmp(&b.block.first));
    Slices { slicing, coming: blocks.into_iter().peekable(), open: Vec::new(), from: Some(Vec::new()), dividing: None }
}

struct Slices {
    slicing: Slicing,
    coming: Peekable<vec::IntoIter<SharedBlock>>,
    /// The blocks that have begun and not ended.
    open: Vec<Arc<SharedBlock>>,
    from: Option<Vec<u8>>,
    /// The prefix within which the last slice ended.
    dividing: Option<Vec<u8>>,
}

impl Iterator for Slices {
    type Item = Slice;

    fn next(&mut self) -> Option<Slice> {
        let from = self.from.take()?;
        let mut divided = self.dividing.take();
        let (mut size, mut weight) = (0, 0);
        let to = loop {
            let next = self
                .coming
                .peek()
                .map(|SharedBlock { side, block, .. }| (*side, block, (self.slicing.prefix)(&block.first)));
            let Some((side, block, prefix)) = next.filter(|next| divided.as_deref().is_none_or(|it| it == next.2))
            else {
                break divided.as_deref().and_then(|prefix| KeyRange::of_prefix(prefix).to);
            };
            let divisible = self.slicing.divisible.filter(|divisible| divisible.side == side);
            if weight >= self.slicing.bytes && *prefix > *from {
                break Some(prefix.to_vec());
            }
            if weight >= self.slicing.bytes && divisible.is_some() && *block.first > *from {
                divided = Some(prefix.to_vec());
                self.dividing.clone_from(&divided);
                break Some(block.first.to_vec());
            }
            size += block.size as u64;
            weight += block.size * divisible.map_or(1, |divisible| divisible.weight);
            self.open.push(Arc::new(self.coming.next()?));
        };
        let (blocks, divided_side) = (self.open.clone(), self.slicing.divisible.map(|divisible| divisible.side));
        if let Some(to) = &to {
            let needed_from = |side| self.dividing.as_ref().filter(|_| divided_side != Some(side)).unwrap_or(to);
            self.open.retain(|shared| *shared.block.last >= **needed_from(shared.side));
        }
        self.from.clone_from(&to);
        let division = divided_side.zip(divided.as_deref().map(KeyRange::of_prefix));
        Some(Slice { range: KeyRange { from, to }, division, blocks, size })
    }
}
