//! Keeps each distinct body once, so that the records that are sorted and joined stay small.
//!
//! Every stored body has an offset in one file. While the budget has room it lives in memory, and is written there only
//! for a checkpoint. After that, large bodies go to the file, and small ones travel in their records: a corpus that is
//! far larger than memory is then still read in order, and not by a seek for each host.

use std::{
    borrow::Cow,
    fs::File,
    io::{self, Read, Write},
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
};

use anyhow::{Context, Result, anyhow};
use hashbrown::HashTable;
use parking_lot::Mutex;
use xxhash_rust::xxh3::xxh3_64;

use crate::{io::FileCursor, runtime::Runtime};

/// A shorter body costs no more than a reference to it.
const SHORT: usize = 48;
/// Reading a body of this length takes about as long as seeking it.
const LONG: usize = 8 << 10;
const CHECKSUM_BYTES: u64 = 8;
const SHARDS: usize = 64;
const NO_SLOT: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub enum Body<'a> {
    Inline(&'a [u8]),
    Stored(StoredBody),
}

#[derive(Clone, Copy)]
pub struct StoredBody {
    /// Bodies with the same offset are the same.
    pub offset: u64,
    /// Where the process that stored it held it in memory.
    pub(super) slot: u32,
    pub(super) length: u32,
}

impl StoredBody {
    pub(super) fn end(self) -> u64 {
        self.offset + u64::from(self.length) + CHECKSUM_BYTES
    }
}

impl Body<'_> {
    pub fn length(&self) -> usize {
        match self {
            Self::Inline(bytes) => bytes.len(),
            Self::Stored(stored) => stored.length as usize,
        }
    }
}

struct Resident {
    offset: u64,
    bytes: Box<[u8]>,
    is_saved: AtomicBool,
}

pub struct BodyStore {
    runtime: Arc<Runtime>,
    resident: boxcar::Vec<Resident>,
    resident_bytes: AtomicUsize,
    index: Vec<Mutex<HashTable<(u64, StoredBody)>>>,
    end: AtomicU64,
    file: OnceLock<Result<FileCursor>>,
    open_file: Box<dyn Fn() -> Result<File> + Send + Sync>,
    failure: OnceLock<anyhow::Error>,
}

impl BodyStore {
    pub fn new(runtime: &Arc<Runtime>, open_file: impl Fn() -> Result<File> + Send + Sync + 'static) -> Self {
        Self {
            runtime: runtime.clone(),
            resident: boxcar::Vec::new(),
            resident_bytes: 0.into(),
            index: (0..SHARDS).map(|_| Mutex::default()).collect(),
            end: 0.into(),
            file: OnceLock::new(),
            open_file: Box::new(open_file),
            failure: OnceLock::new(),
        }
    }

    /// Leaves the file untouched up to `offset`, because an earlier run has used that much.
    pub(super) fn skip_to(&self, offset: u64) {
        self.end.fetch_max(offset, Relaxed);
    }

    /// Returns what a record should hold for `bytes`. `must_store` is asked if a small body finds no room in memory.
    pub fn keep<'a>(&self, bytes: &'a [u8], hash: u64, must_store: impl FnOnce() -> bool) -> Body<'a> {
        if bytes.len() < SHORT {
            return Body::Inline(bytes);
        }
        let shard = &self.index[(hash >> 32) as usize % SHARDS];
        let candidate = shard.lock().find(hash, |(known, _)| *known == hash).map(|&(_, stored)| Body::Stored(stored));
        // A hash finds the candidate, and the bytes decide.
        if let Some(Body::Stored(stored)) = candidate.filter(|body| *self.bytes(body) == *bytes) {
            return Body::Stored(stored);
        }
        let cost = bytes.len() + 2 * size_of::<Resident>();
        let has_room = self.runtime.reserve(cost);
        if !has_room && bytes.len() < LONG && !must_store() {
            return Body::Inline(bytes);
        }
        let offset = self.end.fetch_add(bytes.len() as u64 + CHECKSUM_BYTES, Relaxed);
        let mut stored = StoredBody { offset, slot: NO_SLOT, length: bytes.len() as u32 };
        if has_room {
            self.resident_bytes.fetch_add(cost, Relaxed);
            stored.slot = self.resident.push(Resident { offset, bytes: bytes.into(), is_saved: false.into() }) as u32;
        } else if let Err(error) = self.write(offset, bytes) {
            _ = self.failure.set(error);
        }
        let mut entries = shard.lock();
        if 2 * SHARDS * entries.len() * size_of::<(u64, StoredBody)>() > self.runtime.cache_bytes() {
            entries.clear();
        }
        entries.insert_unique(hash, (hash, stored), |(hash, _)| *hash);
        Body::Stored(stored)
    }

    /// Returns the bytes of a body. If they cannot be read back, it returns none, and `check` fails from then on.
    #[inline]
    pub fn bytes<'a>(&'a self, body: &Body<'a>) -> Cow<'a, [u8]> {
        match *body {
            Body::Inline(bytes) => bytes.into(),
            Body::Stored(stored) => {
                match self.resident.get(stored.slot as usize).filter(|held| held.offset == stored.offset) {
                    Some(held) => (*held.bytes).into(),
                    None => self.read(stored).map_err(|error| self.failure.set(error)).unwrap_or_default().into(),
                }
            }
        }
    }

    /// Starts bringing some bodies into the processor's cache. Finding them all first lets those cache misses overlap.
    #[inline]
    pub(super) fn prefetch<const N: usize>(&self, bodies: [Option<StoredBody>; N]) {
        let held = bodies.map(|body| Some(&*self.resident.get(body?.slot as usize)?.bytes));
        held.into_iter().flatten().for_each(crate::simd::prefetch);
    }

    fn file(&self) -> Result<&FileCursor> {
        let file = self.file.get_or_init(|| Ok(FileCursor::of_size((self.open_file)()?, 0)));
        file.as_ref().map_err(|error| anyhow!("{error:#}"))
    }

    fn write(&self, offset: u64, bytes: &[u8]) -> Result<()> {
        let entry = [bytes, &xxh3_64(bytes).to_le_bytes()].concat();
        self.file()?.at(offset).write_all(&entry).with_context(|| self.runtime.work_folder_advice())
    }

    pub(super) fn read(&self, stored: StoredBody) -> Result<Vec<u8>> {
        let mut bytes = vec![0; (stored.end() - stored.offset) as usize];
        let result = self.file()?.at(stored.offset).read_exact(&mut bytes).and_then(|()| {
            let checksum = bytes.split_off(stored.length as usize);
            if checksum == xxh3_64(&bytes).to_le_bytes() { Ok(bytes) } else { Err(io::ErrorKind::InvalidData.into()) }
        });
        result.context("a body in the work folder is damaged (check the disk, and run the same command again)")
    }

    /// Makes every body durable that has been kept so far.
    pub(super) fn save(&self) -> Result<()> {
        for (_, held) in self.resident.iter().filter(|(_, held)| !held.is_saved.swap(true, Relaxed)) {
            self.write(held.offset, &held.bytes)?;
        }
        self.file()?.file().sync_data()?;
        self.check()
    }

    pub fn check(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |error| Err(anyhow!("{error:#}")))
    }
}

impl Drop for BodyStore {
    fn drop(&mut self) {
        self.runtime.release(*self.resident_bytes.get_mut());
        // Freeing each body takes a twentieth of a small job, and nobody has to wait for that.
        let resident = std::mem::take(&mut self.resident);
        self.runtime.workers.pool.spawn(move || drop(resident));
    }
}
