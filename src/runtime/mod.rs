//! What every stage of a job shares: the worker threads, the memory budget, the work folder and the progress.

mod backlog;
mod panics;
mod progress;
mod workers;

use std::{
    fs::{self, File},
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use anyhow::{Context, Result};
pub use backlog::Backlog;
pub use panics::{catch_panic, is_panic_expected};
pub use progress::{Progress, Stage, Unit};
pub use workers::{Workers, ticking};

use crate::text::shown;

/// The name of a work folder ends with this.
pub const WORK_ENDING: &str = ".robocensus-work";

/// The methods that return a number of bytes divide the memory budget among its users.
pub struct Runtime {
    pub workers: Workers,
    pub progress: Arc<Progress>,
    pub memory: usize,
    /// The work folder is made on first use, so a job that fits in memory never touches the disk.
    pub folder: PathBuf,
    reserved: AtomicUsize,
}

impl Runtime {
    pub fn new(threads: usize, memory: usize, folder: PathBuf, progress: Arc<Progress>) -> Result<Self> {
        Ok(Self {
            workers: Workers::new(threads, progress.clone())?,
            progress,
            memory,
            folder,
            reserved: AtomicUsize::new(0),
        })
    }

    /// Asks for room to keep data in memory between stages. Such data may fill two fifths of the budget.
    pub fn reserve(&self, bytes: usize) -> bool {
        let fits = |held: usize| Some(held + bytes).filter(|&total| total <= self.memory / 5 * 2);
        self.reserved.try_update(Relaxed, Relaxed, fits).is_ok()
    }

    pub fn release(&self, bytes: usize) {
        self.reserved.fetch_sub(bytes, Relaxed);
    }

    /// The size of one sorted run. Every worker may be sorting one while one more fills.
    pub fn run_bytes(&self) -> usize {
        self.memory / 5 / (self.workers.count() + 1)
    }

    /// The size of one block of a sorted run.
    pub fn block_bytes(&self) -> usize {
        // Staying just under a power of two keeps a block out of the allocator's next size class.
        (self.memory / 2048).clamp(4 << 10, 256 << 10) / 32 * 31
    }

    /// How much one worker may hold in a buffer or a tally.
    pub fn buffer_bytes(&self) -> usize {
        self.memory / 16 / self.workers.window()
    }

    /// The size of one cache or index that all workers share.
    pub fn cache_bytes(&self) -> usize {
        self.memory / 16
    }

    /// Opens a file in the work folder that vanishes when it is closed.
    pub fn scratch_file(&self) -> Result<File> {
        fs::create_dir_all(&self.folder)
            .and_then(|()| tempfile::tempfile_in(&self.folder))
            .with_context(|| self.work_folder_advice())
    }

    pub fn work_folder_advice(&self) -> String {
        format!(
            "cannot use the work folder {} (free some space, or choose another with --temp-dir)",
            shown(&self.folder)
        )
    }
}
