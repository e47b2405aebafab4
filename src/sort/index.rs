//! Finds records by their key, in any order, through a cache of the blocks that were last loaded.

use std::{
    collections::VecDeque,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use anyhow::{Result, ensure};
use parking_lot::Mutex;

use super::{Block, Record, Records, Runs};

struct Slot {
    block: Arc<Block>,
    records: Mutex<Option<Arc<Records>>>,
    was_loaded: AtomicBool,
}

/// Slots, the oldest first, and the bytes in them.
type Queue = (VecDeque<Arc<Slot>>, usize);

/// So many blocks are held under any budget.
const FEW_BLOCKS: usize = 8;

pub struct RunIndex {
    runs: Vec<Vec<Arc<Slot>>>,
    /// The slots that hold their records for the first time, and those that were needed again. A walk through the whole
    /// index so leaves the cache as it was, and takes little fresh memory.
    queues: [Mutex<Queue>; 2],
    most_bytes: usize,
}

impl RunIndex {
    pub fn new(runs: Runs, most_bytes: usize) -> Self {
        let slot = |block| Arc::new(Slot { block, records: Mutex::default(), was_loaded: false.into() });
        let runs = runs.0.into_iter().map(|run| run.into_iter().map(slot).collect()).collect();
        Self { runs, queues: Default::default(), most_bytes }
    }

    /// Visits the records whose keys start with `prefix`, run by run.
    pub fn each_prefixed(&self, prefix: &[u8], mut visit: impl FnMut(Record)) -> Result<()> {
        for run in &self.runs {
            let later = &run[run.partition_point(|slot| *slot.block.last < *prefix)..];
            for slot in later.iter().take_while(|it| *it.block.first < *prefix || it.block.first.starts_with(prefix)) {
                let records = self.records(slot)?;
                let onward = (records.first_from(prefix)..records.len()).map(|index| records.get(index));
                onward.take_while(|record| record.key().starts_with(prefix)).for_each(&mut visit);
            }
        }
        Ok(())
    }

    fn records(&self, slot: &Arc<Slot>) -> Result<Arc<Records>> {
        let mut held = slot.records.lock();
        if let Some(records) = &*held {
            return Ok(records.clone());
        }
        let records = slot.block.records()?;
        // No block is written empty, so its loader has met damage.
        ensure!(!records.is_empty(), "a part of the snapshot cannot be read");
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
