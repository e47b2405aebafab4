//! One copy of a data file, while it is being written.

use std::{
    io::{self, Write},
    sync::{
        Arc, OnceLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use parking_lot::Mutex;
use xxhash_rust::xxh3::Xxh3;

use super::{FileSurvey, marks::Mark};
use crate::{evaluate::Reason, io::DurableFile, runtime::Runtime};

#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Side {
    Kept,
    Removed,
}

impl Side {
    pub fn takes(self, mark: Mark) -> bool {
        (mark.reason() == Reason::Kept) == (self == Self::Kept)
    }
}

pub(super) struct CopyFile<'a> {
    pub side: Side,
    pub survey: &'a FileSurvey,
    pub runtime: &'a Arc<Runtime>,
    /// How many data files are being copied just now.
    pub busy_files: &'a AtomicUsize,
    pub file: Mutex<(DurableFile, Xxh3)>,
    /// A failure to write ends the job, while any other failure is damage in the data file.
    pub failure: OnceLock<io::Error>,
}

impl CopyFile<'_> {
    /// Returns how many pieces this file may have waiting. The last file has all workers to itself.
    pub fn most_pieces(&self) -> usize {
        self.runtime.workers.window() / self.busy_files.load(Relaxed).max(1)
    }
}

impl Write for &CopyFile<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (file, hash) = &mut *self.file.lock();
        hash.update(bytes);
        let result = self.runtime.progress.check_cancelled().and_then(|()| file.write(bytes));
        result.map_err(|error| self.failure.get_or_init(|| error).kind().into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
