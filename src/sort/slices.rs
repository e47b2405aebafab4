//! Cuts sorted runs into key ranges of even size, from their block bounds alone.

use std::{
    iter::Peekable,
    sync::{Arc, OnceLock},
    vec,
};

use anyhow::{Result, anyhow};

use super::{Block, Record, Records, Runs, Workspace, records::sort};

/// About what a core can merge within its own cache.
const SLICE_BYTES: usize = 2 << 20;
/// A slice searches each run for both its ends, which this much of the run repays.
const BYTES_PER_RUN: usize = 32 << 10;

/// Where slices may end.
#[derive(Clone, Copy)]
pub struct Cuts {
    pub bytes: usize,
    /// The prefix that a key shares with all keys that must stay in its slice.
    pub group: fn(&[u8]) -> &[u8],
    /// A side whose records may be spread over several slices when one group has too many, with the weight of its bytes.
    /// They must sort after the other sides' records of their group, and a group must end in a zero byte.
    pub divisible: Option<(usize, usize)>,
}

impl Cuts {
    pub fn between_keys(workspace: &Workspace) -> Self {
        Self { bytes: workspace.buffer_bytes().min(SLICE_BYTES), group: |key| key, divisible: None }
    }

    /// Coarser where the runs are many, and finer where they are small, so that every worker gets several slices.
    pub fn for_work(sides: &[&Runs], workspace: &Workspace) -> Self {
        let (runs, size) = sides.iter().fold((0, 0), |(runs, size), side| (runs + side.0.len(), size + side.size()));
        let wanted = SLICE_BYTES.max(runs * BYTES_PER_RUN).min(workspace.buffer_bytes());
        Self {
            bytes: wanted.min(size as usize / (8 * workspace.workers.count())).max(1),
            ..Self::between_keys(workspace)
        }
    }
}

/// A block that is loaded by the first slice to need it, and freed after the last.
struct Shared {
    side: usize,
    block: Arc<Block>,
    records: OnceLock<Result<Arc<Records>>>,
}

struct Range {
    from: Vec<u8>,
    to: Option<Vec<u8>>,
}

/// A range of keys across several sides.
pub struct Slice {
    range: Range,
    /// For one part of a large group: the divided side, and the whole group, which the other sides give to every part.
    part: Option<(usize, Range)>,
    blocks: Vec<Arc<Shared>>,
    /// The bytes of the blocks that begin here.
    pub size: u64,
}

impl Slice {
    /// The slice of all keys that begin with `prefix`.
    pub fn of_prefix(runs: &Runs, prefix: &[u8]) -> Self {
        let range = Range { from: prefix.into(), to: Some([prefix, &[0xFF]].concat()) };
        let blocks = runs.blocks().filter(|block| range.touches(block));
        let blocks = blocks.map(|block| Arc::new(Shared { side: 0, block: block.clone(), records: OnceLock::new() }));
        Self { blocks: blocks.collect(), range, part: None, size: 0 }
    }

    /// The group that this slice is one part of, if it is not whole.
    pub fn divided_group(&self) -> Option<&[u8]> {
        self.part.as_ref().map(|(_, group)| &group.from[..])
    }

    /// The records of one side, in order.
    pub fn records(&self, side: usize) -> Result<Vec<Record<'_>>> {
        let range = self.part.as_ref().filter(|(divided, _)| *divided != side).map_or(&self.range, |(_, group)| group);
        let mut stretches = Vec::new();
        for shared in self.blocks.iter().filter(|shared| shared.side == side && range.touches(&shared.block)) {
            let block = &shared.block;
            let records =
                shared.records.get_or_init(|| block.records()).as_ref().map_err(|error| anyhow!("{error:#}"))?;
            let start = if *block.first >= *range.from { 0 } else { records.first_from(&range.from) };
            let end =
                range.to.as_ref().filter(|to| *block.last >= ***to).map_or(records.len(), |to| records.first_from(to));
            stretches.extend((start < end).then_some((records, start..end)));
        }
        let mut merged = Vec::<Record>::with_capacity(stretches.iter().map(|(_, range)| range.len()).sum());
        let mut is_sorted = true;
        for (records, range) in stretches {
            is_sorted &= merged.last().is_none_or(|last| last.key() <= records.get(range.start).key());
            merged.extend(records.range(range));
        }
        if !is_sorted {
            sort(&mut merged, 0);
        }
        Ok(merged)
    }
}

impl Range {
    fn touches(&self, block: &Block) -> bool {
        *block.last >= *self.from && self.to.as_ref().is_none_or(|to| *block.first < **to)
    }
}

/// Slices that together hold every record of `sides` once, in order.
pub fn slices(sides: &[&Runs], cuts: Cuts) -> impl Iterator<Item = Slice> + use<> {
    let numbered =
        sides.iter().enumerate().flat_map(|(side, runs)| runs.blocks().map(move |block| (side, block.clone())));
    let mut blocks: Vec<_> = numbered.collect();
    blocks.sort_by(|a, b| a.1.first.cmp(&b.1.first));
    Slices { cuts, coming: blocks.into_iter().peekable(), open: Vec::new(), from: Some(Vec::new()), dividing: None }
}

struct Slices {
    cuts: Cuts,
    coming: Peekable<vec::IntoIter<(usize, Arc<Block>)>>,
    /// The blocks that have begun and not ended.
    open: Vec<Arc<Shared>>,
    from: Option<Vec<u8>>,
    /// The group that the last slice ended within.
    dividing: Option<Vec<u8>>,
}

impl Iterator for Slices {
    type Item = Slice;

    fn next(&mut self) -> Option<Slice> {
        let from = self.from.take()?;
        let end_of = |group: &[u8]| [&group[..group.len() - 1], &[1]].concat();
        let mut divided = self.dividing.take();
        let (mut size, mut weight) = (0, 0);
        let to = loop {
            let Some((side, block)) = self.coming.peek() else { break divided.as_deref().map(end_of) };
            let group = (self.cuts.group)(&block.first);
            if let Some(divided) = divided.as_deref().filter(|divided| *divided != group) {
                break Some(end_of(divided));
            }
            let divisible = self.cuts.divisible.filter(|(divisible, _)| divisible == side);
            if weight >= self.cuts.bytes && *group > *from {
                break Some(group.to_vec());
            }
            if weight >= self.cuts.bytes && divisible.is_some() && *block.first > *from {
                divided = Some(group.to_vec());
                self.dividing.clone_from(&divided);
                break Some(block.first.to_vec());
            }
            size += block.size as u64;
            weight += block.size * divisible.map_or(1, |(_, weight)| weight);
            let (side, block) = self.coming.next()?;
            self.open.push(Arc::new(Shared { side, block, records: OnceLock::new() }));
        };
        let blocks = self.open.clone();
        if let Some(to) = &to {
            let is_divided = |shared: &Shared| self.cuts.divisible.is_some_and(|(side, _)| side == shared.side);
            let needed_from = |shared: &Shared| self.dividing.as_ref().filter(|_| !is_divided(shared)).unwrap_or(to);
            self.open.retain(|shared| *shared.block.last >= **needed_from(shared));
        }
        self.from.clone_from(&to);
        let whole = |(side, _), group: Vec<u8>| (side, Range { to: Some(end_of(&group)), from: group });
        let part = self.cuts.divisible.zip(divided).map(|(side, group)| whole(side, group));
        Some(Slice { range: Range { from, to }, part, blocks, size })
    }
}
