//! A stretch of a sorted run, wherever it lives.

use std::{ops::Range, sync::Arc};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Records, SpillFile};
use crate::runtime::Runtime;

/// Brings the records of a block back from storage.
pub trait Load: Send + Sync {
    fn load(&self) -> Result<Records>;
}

pub struct Block {
    pub first: Box<[u8]>,
    pub last: Box<[u8]>,
    /// Bytes in memory.
    pub size: usize,
    home: Home,
}

enum Home {
    Memory(Arc<Records>, Arc<Runtime>),
    Disk(Arc<SpillFile>, Range<u64>),
    External(Box<dyn Load>),
}

/// Where a block lies in a spill file, so that a later process can find it.
#[derive(Serialize, Deserialize)]
pub struct Spilled {
    first: Box<[u8]>,
    last: Box<[u8]>,
    size: usize,
    pub(super) place: Range<u64>,
}

impl Block {
    fn bounds(records: &Records) -> (Box<[u8]>, Box<[u8]>, usize) {
        (records.get(0).key().into(), records.get(records.len() - 1).key().into(), records.size())
    }

    /// Holds `records`, for which the runtime has granted room. They are sorted and not empty.
    pub(super) fn resident(records: Records, runtime: &Arc<Runtime>) -> Self {
        let (first, last, size) = Self::bounds(&records);
        Self { first, last, size, home: Home::Memory(Arc::new(records), runtime.clone()) }
    }

    pub(super) fn spill(records: Records, file: &Arc<SpillFile>) -> Result<Self> {
        let (first, last, size) = Self::bounds(&records);
        Ok(Self { first, last, size, home: Home::Disk(file.clone(), file.append(records)?) })
    }

    pub fn external(first: Box<[u8]>, last: Box<[u8]>, size: usize, loader: Box<dyn Load>) -> Self {
        Self { first, last, size, home: Home::External(loader) }
    }

    pub fn reopen(Spilled { first, last, size, place }: Spilled, file: &Arc<SpillFile>) -> Self {
        Self { first, last, size, home: Home::Disk(file.clone(), place) }
    }

    /// Says where the block is in `file`, after writing a copy there if it is only in memory.
    pub(super) fn save(&self, file: &Arc<SpillFile>) -> Result<Spilled> {
        let place = match &self.home {
            Home::Disk(_, place) => place.clone(),
            _ => file.append(Records::copy_of(&self.records()?.iter().collect::<Vec<_>>()))?,
        };
        Ok(Spilled { first: self.first.clone(), last: self.last.clone(), size: self.size, place })
    }

    pub(super) fn is_resident(&self) -> bool {
        matches!(self.home, Home::Memory(..))
    }

    /// The same block in memory, if the budget has room for it.
    pub fn preload(self: Arc<Self>, runtime: &Arc<Runtime>) -> Result<Arc<Self>> {
        let Home::External(loader) = &self.home else { return Ok(self) };
        if !runtime.reserve(self.size) {
            return Ok(self);
        }
        let records = loader.load().inspect_err(|_| runtime.release(self.size))?;
        let home = Home::Memory(Arc::new(records), runtime.clone());
        Ok(Arc::new(Self { first: self.first.clone(), last: self.last.clone(), size: self.size, home }))
    }

    pub fn records(&self) -> Result<Arc<Records>> {
        match &self.home {
            Home::Memory(records, _) => Ok(records.clone()),
            Home::External(loader) => loader.load().map(Arc::new),
            Home::Disk(file, place) => file.read(place).map(Arc::new),
        }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if let Home::Memory(_, runtime) = &self.home {
            runtime.release(self.size);
        }
    }
}
