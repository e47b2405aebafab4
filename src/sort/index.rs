//! Finds records by their key, in any order, through a cache of the blocks that were last loaded.

use std::{
    collections::VecDeque,
    ops::Range,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use anyhow::{Result, ensure};
use parking_lot::Mutex;

use super::{Block, Record, Records, Run, Runs};
use crate::simd;

struct Slot {
    block: Arc<Block>,
    records: Mutex<Option<Arc<Loaded>>>,
    was_loaded: AtomicBool,
}

/// The records of a block, with eight bytes of each key side by side, so that a search touches little memory.
struct Loaded {
    records: Arc<Records>,
    /// How many bytes all the keys start with. The heads come after those.
    shared: usize,
    heads: Vec<u64>,
}

impl Loaded {
    fn new(records: Arc<Records>, block: &Block) -> Self {
        let shared = block.first.iter().zip(&block.last).take_while(|(first, last)| first == last).count();
        let heads = records.iter().map(|record| head_after(record.key(), shared)).collect();
        Self { records, shared, heads }
    }

    /// Returns the index of the first key that is not below `key`, which lies within the bounds of the block.
    fn first_from(&self, key: &[u8]) -> usize {
        self.records.first_within(equal_heads(&self.heads, head_after(key, self.shared)), key)
    }
}

/// Returns where sorted `heads` have `head`, or where they would have it.
#[inline]
fn equal_heads(heads: &[u64], head: u64) -> Range<usize> {
    let start = heads.partition_point(|&other| other < head);
    // Few are equal as a rule, and those lie in memory that was just read.
    let end = if heads.get(start + 2) == Some(&head) { heads.len() } else { heads.len().min(start + 2) };
    start..start + heads[start..end].partition_point(|&other| other == head)
}

fn head_after(key: &[u8], shared: usize) -> u64 {
    simd::head(key.get(shared..).unwrap_or_default())
}

/// Slots, the oldest first, and the bytes in them.
type Queue = (VecDeque<Arc<Slot>>, usize);

/// So many blocks are held under any budget.
const FEW_BLOCKS: usize = 8;

pub struct RunIndex {
    /// Each run has its slots, and the head of the last key of each.
    runs: Vec<(Vec<Arc<Slot>>, Vec<u64>)>,
    /// The slots that hold their records for the first time, and those that were needed again. A walk through the whole
    /// index so leaves the cache as it was, and takes little fresh memory.
    queues: [Mutex<Queue>; 2],
    most_bytes: usize,
}

impl RunIndex {
    pub fn new(runs: Runs, most_bytes: usize) -> Self {
        let slot = |block| Arc::new(Slot { block, records: Mutex::default(), was_loaded: false.into() });
        let heads = |run: &Run| run.iter().map(|block| simd::head(&block.last)).collect();
        let runs = runs.0.iter().map(|run| (run.iter().cloned().map(slot).collect(), heads(run))).collect();
        Self { runs, queues: Default::default(), most_bytes }
    }

    /// Visits the records whose keys start with `prefix`, run by run.
    pub fn each_prefixed(&self, prefix: &[u8], mut visit: impl FnMut(Record)) -> Result<()> {
        for (run, heads) in &self.runs {
            let near = equal_heads(heads, simd::head(prefix));
            let later = &run[near.start + run[near].partition_point(|slot| *slot.block.last < *prefix)..];
            for slot in later.iter().take_while(|it| *it.block.first < *prefix || it.block.first.starts_with(prefix)) {
                let loaded = self.records(slot)?;
                let start = if *slot.block.first < *prefix { loaded.first_from(prefix) } else { 0 };
                let onward = (start..loaded.records.len()).map(|index| loaded.records.get(index));
                onward.take_while(|record| record.key().starts_with(prefix)).for_each(&mut visit);
            }
        }
        Ok(())
    }

    /// Loads every block for good, unless together they outgrow `most_bytes` or the cache.
    pub fn load_all(&self, most_bytes: usize) -> Result<()> {
        let slots = || self.runs.iter().flat_map(|(slots, _)| slots);
        if slots().map(|slot| slot.block.size).sum::<usize>() > most_bytes.min(self.most_bytes) {
            return Ok(());
        }
        slots().for_each(|slot| slot.was_loaded.store(true, Relaxed));
        slots().try_for_each(|slot| self.records(slot).map(drop))
    }

    fn records(&self, slot: &Arc<Slot>) -> Result<Arc<Loaded>> {
        let mut held = slot.records.lock();
        if let Some(records) = &*held {
            return Ok(records.clone());
        }
        let records = slot.block.records()?;
        // No block is written empty, so its loader has met damage.
        ensure!(!records.is_empty(), "a part of the snapshot cannot be read");
        let records = Arc::new(Loaded::new(records, &slot.block));
        *held = Some(records.clone());
        drop(held);
        if !slot.block.is_resident() {
            self.make_room_for(slot);
        }
        Ok(records)
    }

    fn make_room_for(&self, slot: &Arc<Slot>) {
        let is_needed_again = slot.was_loaded.swap(true, Relaxed);
        let most_bytes = if is_needed_again { self.most_bytes } else { self.most_bytes / 32 };
        let (slots, bytes) = &mut *self.queues[usize::from(is_needed_again)].lock();
        *bytes += slot.block.size;
        while slots.len() >= FEW_BLOCKS
            && let Some(oldest) = slots.pop_front_if(|_| *bytes > most_bytes)
        {
            *bytes -= oldest.block.size;
            oldest.records.lock().take();
        }
        slots.push_back(slot.clone());
    }
}
