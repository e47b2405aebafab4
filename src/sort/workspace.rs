//! What all the sorters of a job share: the workers, the memory budget and the work folder.

use std::{
    fs::{self, File},
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use anyhow::{Context, Result};

use crate::{parallel::Workers, progress::Progress};

/// Ends the name of a work folder.
pub const WORK_ENDING: &str = ".robocensus-work";

pub struct Workspace {
    pub workers: Workers,
    pub progress: Arc<Progress>,
    pub memory: usize,
    /// Made on first use, so that a job that fits in memory never touches the disk.
    pub folder: PathBuf,
    resident: AtomicUsize,
}

impl Workspace {
    pub fn new(threads: usize, memory: usize, folder: PathBuf, progress: Arc<Progress>) -> Result<Self> {
        Ok(Self { workers: Workers::new(threads)?, progress, memory, folder, resident: AtomicUsize::new(0) })
    }

    /// Sorted runs may hold two fifths of the budget. The rest is for records on their way in and rows on their way out.
    pub(super) fn reserve(&self, bytes: usize) -> bool {
        let fits = |held: usize| Some(held + bytes).filter(|&total| total <= self.memory / 5 * 2);
        self.resident.fetch_update(Relaxed, Relaxed, fits).is_ok()
    }

    pub(super) fn release(&self, bytes: usize) {
        self.resident.fetch_sub(bytes, Relaxed);
    }

    /// Every worker may be sorting a run while one more fills.
    pub(super) fn run_bytes(&self) -> usize {
        self.memory / 5 / (self.workers.count() + 1)
    }

    pub(super) fn block_bytes(&self) -> usize {
        // Just under a round size, so that the allocator's header does not take a block into its next step.
        (self.memory / 2048).clamp(4 << 10, 256 << 10) / 32 * 31
    }

    /// How much one worker may hold in a buffer or a tally.
    pub fn buffer_bytes(&self) -> usize {
        self.memory / 16 / self.workers.window()
    }

    /// A file in the work folder that vanishes when it is closed.
    pub fn scratch_file(&self) -> Result<File> {
        fs::create_dir_all(&self.folder)
            .and_then(|()| tempfile::tempfile_in(&self.folder))
            .with_context(|| self.advice())
    }

    pub fn advice(&self) -> String {
        format!(
            "cannot use the work folder {} (free some space, or choose another with --temp-dir)",
            self.folder.display()
        )
    }
}
