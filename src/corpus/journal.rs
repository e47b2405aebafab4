//! Keeps the sorted runs of captures across the death of a job.
//!
//! A checkpoint makes the runs durable and then appends one line that says which inputs they cover. Runs also
//! hold captures of inputs that were half read or have changed since; those never get their tickets confirmed.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicU32, Ordering::Relaxed},
    },
};

use anyhow::{Context, Result};
use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use crate::{
    dump::{Reading, Ticket},
    parallel::lock,
    sort::{Block, Packing, Runs, Sorter, SpillFile, Spilled, Workspace},
};

const RUNS_FILE: &str = "captures.runs";
const JOURNAL_FILE: &str = "journal.jsonl";
/// Another version may read the same input differently.
const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Serialize, Deserialize)]
struct Checkpoint {
    version: String,
    last_ticket: Ticket,
    has_revisits: bool,
    runs: Vec<Vec<Spilled>>,
    readings: Vec<(String, Reading)>,
}

pub struct Journal {
    pub(super) sorter: Sorter,
    pub(super) tickets: AtomicU32,
    pub(super) has_revisits: AtomicBool,
    /// `None` for a job that is not to be resumed.
    folder: Option<PathBuf>,
    earlier_runs: Runs,
    earlier: Mutex<HashMap<String, Reading>>,
    /// Inputs read since the last checkpoint.
    unsaved: Mutex<Vec<(String, Reading)>>,
    /// Held while a checkpoint is written. False once no more may be.
    is_open: Mutex<bool>,
}

fn open(folder: &Path, name: &str) -> io::Result<File> {
    fs::create_dir_all(folder)?;
    File::options().read(true).write(true).create(true).truncate(false).open(folder.join(name))
}

fn spill_file(file: File) -> io::Result<Arc<SpillFile>> {
    SpillFile::new(file, Packing::Lz4).map(Arc::new)
}

impl Journal {
    pub fn unkept(workspace: &Arc<Workspace>) -> Self {
        Self {
            sorter: Sorter::new(workspace),
            tickets: 0.into(),
            has_revisits: false.into(),
            folder: None,
            earlier_runs: Runs::default(),
            earlier: Mutex::default(),
            unsaved: Mutex::default(),
            is_open: true.into(),
        }
    }

    /// Takes up what an earlier run left in the work folder.
    pub fn resume(workspace: &Arc<Workspace>) -> Result<Self> {
        let mut journal = Self { folder: Some(workspace.folder.clone()), ..Self::unkept(workspace) };
        let earlier = workspace.folder.join(RUNS_FILE).exists() || workspace.folder.join(JOURNAL_FILE).exists();
        let earlier =
            earlier.then(|| journal.replay(&workspace.folder)).transpose().with_context(|| workspace.advice())?;
        let shared = workspace.clone();
        journal.sorter = Sorter::with_file(workspace, move || match &earlier {
            Some(file) => Ok(file.clone()),
            None => open(&shared.folder, RUNS_FILE).and_then(spill_file).with_context(|| shared.advice()),
        });
        Ok(journal)
    }

    /// Reads the whole checkpoints, and cuts both files back to the end of the last.
    fn replay(&mut self, folder: &Path) -> Result<Arc<SpillFile>> {
        let (lines, runs_file) = (open(folder, JOURNAL_FILE)?, open(folder, RUNS_FILE)?);
        let (size, mut runs) = (runs_file.metadata()?.len(), Vec::new());
        let (mut reader, mut line) = (BufReader::new(&lines), Vec::new());
        let (mut lines_end, mut runs_end) = (0, 0);
        while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            let Ok(checkpoint) = serde_json::from_slice::<Checkpoint>(&line) else { break };
            let end = checkpoint.runs.iter().flatten().map(|block| block.place.end).fold(runs_end, u64::max);
            if checkpoint.version != VERSION || end > size {
                break;
            }
            (lines_end, runs_end) = (lines_end + line.len() as u64, end);
            line.clear();
            self.tickets.fetch_max(checkpoint.last_ticket, Relaxed);
            self.has_revisits.fetch_or(checkpoint.has_revisits, Relaxed);
            lock(&self.earlier).extend(checkpoint.readings);
            runs.extend(checkpoint.runs);
        }
        lines.set_len(lines_end)?;
        runs_file.set_len(runs_end)?;
        let file = spill_file(runs_file)?;
        let reopen = |run: Vec<Spilled>| run.into_iter().map(|block| Arc::new(Block::reopen(block, &file))).collect();
        self.earlier_runs = Runs(runs.into_iter().map(reopen).collect());
        Ok(file)
    }

    pub(super) fn take_earlier(&self, source: &str) -> Option<Reading> {
        lock(&self.earlier).remove(source)
    }

    /// Notes that all captures of an input have reached the sorter.
    pub(super) fn note(&self, source: &str, reading: &Reading) {
        if self.folder.is_some() && reading.version.is_some() {
            lock(&self.unsaved).push((source.into(), reading.clone()));
        }
    }

    pub(super) fn runs(&self) -> Result<Runs> {
        let mut runs = self.sorter.finish()?;
        runs.0.extend(self.earlier_runs.0.iter().cloned());
        if self.folder.is_none() {
            self.sorter.forget();
        }
        Ok(runs)
    }

    /// Saves every input that has been read whole.
    pub fn checkpoint(&self) -> Result<()> {
        let mut is_open = lock(&self.is_open);
        let readings = std::mem::take(&mut *lock(&self.unsaved));
        let Some(folder) = self.folder.as_ref().filter(|_| *is_open && !readings.is_empty()) else { return Ok(()) };
        // A line that follows a failed one would speak of runs that no line describes.
        *is_open = false;
        let runs = self.sorter.keep()?;
        let (last_ticket, has_revisits) = (self.tickets.load(Relaxed), self.has_revisits.load(Relaxed));
        let mut line =
            serde_json::to_vec(&Checkpoint { version: VERSION.into(), last_ticket, has_revisits, runs, readings })?;
        line.push(b'\n');
        let mut file = open(folder, JOURNAL_FILE)?;
        file.seek(SeekFrom::End(0))?;
        file.write_all(&line).and_then(|()| file.sync_data())?;
        *is_open = true;
        Ok(())
    }

    /// The work folder, if it holds anything to resume from.
    pub fn saved_in(&self) -> Option<&Path> {
        self.folder.as_deref().filter(|folder| folder.join(JOURNAL_FILE).metadata().is_ok_and(|file| file.len() > 0))
    }

    /// Ends the checkpoints, and removes their files.
    pub fn discard(&self) {
        let mut is_open = lock(&self.is_open);
        *is_open = false;
        if let Some(folder) = &self.folder {
            _ = [JOURNAL_FILE, RUNS_FILE].map(|name| fs::remove_file(folder.join(name)));
            _ = fs::remove_dir(folder);
        }
    }
}
