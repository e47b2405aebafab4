//! Records in any order, from any thread, to sorted runs.

use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
};

use anyhow::{Context, Result, bail};
use parking_lot::{Mutex, RwLock};

use super::{
    Block, Packing, Record, Records, Run, Runs, SpillFile, Spilled,
    records::{sort, take_bytes},
};
use crate::runtime::Runtime;

/// A run that stays in memory is kept small, so that sorting it stays within the cache.
const RESIDENT_RUN_BYTES: usize = 12 << 20;

#[derive(Default)]
struct Staged {
    batches: Vec<Records>,
    bytes: usize,
}

pub struct Sorter {
    runtime: Arc<Runtime>,
    block_bytes: usize,
    staged: Mutex<Staged>,
    runs: Mutex<Vec<Run>>,
    /// Read-locked while records are neither staged nor in a run.
    in_transit: RwLock<()>,
    file: Mutex<Option<Arc<SpillFile>>>,
    open_file: Box<dyn Fn() -> Result<Arc<SpillFile>> + Send + Sync>,
    has_spilled: AtomicBool,
    runs_saved: AtomicUsize,
    failure: Mutex<Option<anyhow::Error>>,
}

impl Sorter {
    pub fn new(runtime: &Arc<Runtime>) -> Self {
        Self::packing(runtime, Packing::Lz4)
    }

    pub fn packing(runtime: &Arc<Runtime>, packing: Packing) -> Self {
        let shared = runtime.clone();
        Self::with_file(runtime, move || Ok(Arc::new(SpillFile::new(shared.scratch_file()?, packing)?)))
    }

    pub fn with_file(
        runtime: &Arc<Runtime>,
        open_file: impl Fn() -> Result<Arc<SpillFile>> + Send + Sync + 'static,
    ) -> Self {
        Self {
            runtime: runtime.clone(),
            block_bytes: runtime.block_bytes(),
            staged: Mutex::default(),
            runs: Mutex::default(),
            in_transit: RwLock::default(),
            file: Mutex::default(),
            open_file: Box::new(open_file),
            has_spilled: AtomicBool::new(false),
            runs_saved: AtomicUsize::new(0),
            failure: Mutex::default(),
        }
    }

    /// For records that each cause `factor` times their size in work, and so must be sliced finer.
    pub fn finer(self, factor: usize) -> Self {
        Self { block_bytes: (self.block_bytes / factor.max(1)).max(self.block_bytes / 8), ..self }
    }

    pub fn buffer(&self) -> SortBuffer<'_> {
        SortBuffer { sorter: self, records: Records::default() }
    }

    fn add(&self, records: Records) {
        let _in_transit = self.in_transit.read();
        let largest = if self.has_spilled.load(Relaxed) { usize::MAX } else { RESIDENT_RUN_BYTES };
        let mut staged = self.staged.lock();
        staged.bytes += records.footprint();
        staged.batches.push(records);
        if staged.bytes >= self.runtime.run_bytes().min(largest) {
            let batches = std::mem::take(&mut *staged).batches;
            drop(staged);
            self.seal(&batches);
        }
    }

    fn seal(&self, batches: &[Records]) {
        let mut records = Vec::with_capacity(batches.iter().map(Records::len).sum());
        batches.iter().for_each(|batch| records.extend(batch.iter()));
        sort(&mut records, 0);
        let is_resident = self.runtime.reserve(batches.iter().map(Records::size).sum());
        match self.store(&records, is_resident) {
            Ok(run) if run.is_empty() => {}
            Ok(run) => self.runs.lock().push(run),
            Err(error) => _ = self.failure.lock().get_or_insert(error),
        }
    }

    pub(super) fn store(&self, mut records: &[Record], is_resident: bool) -> Result<Run> {
        let mut run = Run::new();
        // Runs of like data would all end their blocks at the same keys, and make slices uneven.
        let mut size = self.block_bytes - self.runs.lock().len() * 7 % 16 * (self.block_bytes / 16);
        while !records.is_empty() {
            let block = Records::copy_of(take_bytes(&mut records, size));
            size = self.block_bytes;
            run.push(Arc::new(if is_resident {
                Block::resident(block, &self.runtime)
            } else {
                self.has_spilled.store(true, Relaxed);
                Block::spill(block, &self.file()?).with_context(|| self.runtime.work_folder_advice())?
            }));
        }
        Ok(run)
    }

    fn file(&self) -> Result<Arc<SpillFile>> {
        let mut file = self.file.lock();
        Ok(match &*file {
            Some(file) => file.clone(),
            None => file.insert((self.open_file)()?).clone(),
        })
    }

    /// Fails once a run could not be stored.
    pub fn check(&self) -> Result<()> {
        match &*self.failure.lock() {
            Some(error) => bail!("{error:#}"),
            None => Ok(()),
        }
    }

    /// Makes durable every record added so far, and describes the runs that no earlier call described.
    pub fn save(&self) -> Result<Vec<Vec<Spilled>>> {
        let runs = {
            let _none_in_transit = self.in_transit.write();
            let staged = std::mem::take(&mut *self.staged.lock());
            self.seal(&staged.batches);
            self.runs.lock()[self.runs_saved.load(Relaxed)..].to_vec()
        };
        self.check()?;
        let file = self.file()?;
        let kept = runs.iter().map(|run| run.iter().map(|block| block.save(&file)).collect()).collect::<Result<_>>();
        let kept =
            kept.and_then(|kept| Ok(file.sync().map(|()| kept)?)).with_context(|| self.runtime.work_folder_advice())?;
        self.runs_saved.fetch_add(runs.len(), Relaxed);
        Ok(kept)
    }

    /// The runs of every record added so far.
    pub fn finish(&self) -> Result<Runs> {
        let _none_in_transit = self.in_transit.write();
        let batches = std::mem::take(&mut *self.staged.lock()).batches;
        let workers = &self.runtime.workers;
        workers.each(batches.chunks(batches.len().div_ceil(workers.count()).max(4)), |part| {
            self.seal(part);
            Ok(())
        })?;
        self.check()?;
        Ok(Runs(self.runs.lock().clone()))
    }

    /// Lets go of the runs that `finish` has handed out.
    pub fn forget(&self) {
        self.runs.lock().clear();
    }

    /// The runs, few enough to merge at once.
    pub fn into_runs(self) -> Result<Runs> {
        let (runs, runtime) = (self.finish()?, self.runtime.clone());
        drop(self);
        runs.compact(&runtime)
    }
}

/// Collects one thread's records for a sorter. It hands them over when it is full and when it is dropped.
pub struct SortBuffer<'a> {
    sorter: &'a Sorter,
    records: Records,
}

impl SortBuffer<'_> {
    pub fn push_pair(&mut self, key: &[u8], value: &[u8]) {
        self.push(|out| out.extend_from_slice(key), |out| out.extend_from_slice(value));
    }

    #[inline]
    pub fn push(&mut self, key: impl FnOnce(&mut Vec<u8>), value: impl FnOnce(&mut Vec<u8>)) {
        let size = self.sorter.runtime.block_bytes();
        // Many inputs hold one capture, so the room for more is made late.
        if self.records.len() == 1 {
            self.records.make_room(size);
        }
        self.records.push(key, value);
        if self.records.size() >= size - size / 8 {
            self.sorter.add(std::mem::take(&mut self.records));
        }
    }
}

impl Drop for SortBuffer<'_> {
    fn drop(&mut self) {
        if !self.records.is_empty() {
            self.sorter.add(std::mem::take(&mut self.records));
        }
    }
}
