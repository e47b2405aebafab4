//! What every job runs within: workers, a budget, a result folder, and checkpoints.

use std::{
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    thread,
};

use anyhow::{Context as _, Result};
use parking_lot::Mutex;
use xxhash_rust::xxh3::xxh3_64;

use super::{
    LEAST_MEMORY, ReadOptions, Resources, Summary,
    folder::{Contents, ResultFolder},
};
use crate::{
    corpus::Journal,
    error::usage,
    io::ReadContext,
    runtime::{Progress, Runtime, WORK_ENDING, ticking},
    text::shown,
};

const USUAL_MEMORY: usize = 2 << 30;

/// Each thread has buffers and a heap of its own, so a small budget gets fewer of them.
const MEMORY_PER_THREAD: usize = 32 << 20;
/// This many threads are allowed under any budget.
const FEW_THREADS: usize = 4;

/// Lets another thread watch a job, and stop it in good order.
#[derive(Default)]
pub struct Control {
    pub progress: Arc<Progress>,
    running: Mutex<Option<(Arc<Journal>, Arc<ResultFolder>)>>,
    /// A folder with finished work that the journal does not know of.
    saved_work: Mutex<Option<PathBuf>>,
}

impl Control {
    /// Saves what can be resumed and discards the unfinished results. The process must end after this.
    pub fn interrupt(&self) -> Option<String> {
        let (journal, folder) = self.running.lock().take()?;
        _ = journal.checkpoint();
        let advice = self.wind_up(&journal);
        folder.release();
        advice
    }

    pub(super) fn note_saved_work(&self, folder: Option<&Path>) {
        *self.saved_work.lock() = folder.map(Into::into);
    }

    /// Says where the saved work is, and removes the journal's folder if that holds none.
    fn wind_up(&self, journal: &Journal) -> Option<String> {
        if journal.saved_in().is_none() {
            journal.discard();
        }
        let folder = self.saved_work.lock().take().or(journal.saved_in().map(Into::into))?;
        Some(format!("finished work is kept in {}; the same command resumes from it", shown(&folder)))
    }
}

pub struct Context<'a> {
    pub io: Arc<ReadContext>,
    pub resources: &'a Resources,
    pub reading: &'a ReadOptions,
}

/// What a job that writes results has to work with.
pub(super) struct Job<'a> {
    pub context: &'a Context<'a>,
    pub journal: &'a Journal,
    /// The folder to fill. It becomes `out` at the end.
    pub folder: &'a Path,
    /// This is absolute, with links resolved.
    pub out: &'a Path,
}

impl<'a> Context<'a> {
    fn new(
        reading: &'a ReadOptions,
        resources: &'a Resources,
        work_folder: PathBuf,
        control: &Control,
    ) -> Result<Self> {
        let memory = resources.memory.unwrap_or(USUAL_MEMORY).max(LEAST_MEMORY);
        let wanted =
            resources.threads.map_or_else(|| thread::available_parallelism().map_or(1, usize::from), usize::from);
        let threads = wanted.min((memory / MEMORY_PER_THREAD).max(FEW_THREADS));
        let runtime = Arc::new(Runtime::new(threads, memory, work_folder, control.progress.clone())?);
        Ok(Self { io: ReadContext::new(runtime, resources.network.clone()).into(), resources, reading })
    }

    pub fn runtime(&self) -> &Arc<Runtime> {
        &self.io.runtime
    }

    /// For a job that writes no results. Its scratch files have no names, so it needs no folder of its own.
    pub fn without_results(reading: &'a ReadOptions, resources: &'a Resources, control: &Control) -> Result<Self> {
        Self::new(reading, resources, resources.temp_dir.clone().unwrap_or_else(std::env::temp_dir), control)
    }

    /// Runs `work`, which fills the folder that it is given, and then makes that folder `out`.
    pub(super) fn produce(
        out: &Path,
        contents: Contents,
        reading: &'a ReadOptions,
        resources: &'a Resources,
        control: &Control,
        work: impl FnOnce(&Job) -> Result<Summary>,
    ) -> Result<Summary> {
        let folder = Arc::new(ResultFolder::claim(out, contents)?);
        let context = Self::new(reading, resources, work_folder(&folder.out, resources.temp_dir.as_deref())?, control)?;
        let journal = Arc::new(Journal::resume(&context.io, &reading.dump)?);
        *control.running.lock() = Some((journal.clone(), folder.clone()));
        let job = Job { context: &context, journal: &journal, folder: &folder.new_results(), out: &folder.out };
        let mut result = context.with_checkpoints(&journal, || work(&job));
        let threads = context.runtime().workers.count();
        if let Ok(summary) = &mut result
            && resources.threads.is_some_and(|asked| usize::from(asked) > threads)
        {
            summary.warnings.push(format!("only {threads} threads were used, because each needs 32M of --memory"));
        }
        let result = result.and_then(|summary| Ok(control.progress.check_cancelled().map(|()| summary)?));
        let result = result.and_then(|summary| folder.commit().map(|()| summary));
        control.running.lock().take();
        match result {
            Ok(summary) if summary.failed_downloads == 0 => {
                journal.discard();
                Ok(summary)
            }
            Ok(mut summary) => {
                _ = journal.checkpoint();
                summary
                    .warnings
                    .extend(control.wind_up(&journal).map(|advice| format!("some downloads failed; {advice}")));
                Ok(summary)
            }
            Err(error) => {
                if journal.saved_in().is_some() || control.progress.check_cancelled().is_err() {
                    _ = journal.checkpoint();
                }
                if let Some(advice) = control.wind_up(&journal) {
                    control.progress.notice(advice);
                }
                Err(error)
            }
        }
    }

    fn with_checkpoints<T>(&self, journal: &Journal, work: impl FnOnce() -> T) -> T {
        let checkpoint = || {
            if let Err(error) = journal.checkpoint() {
                self.runtime().progress.notice(format!("no more work is being saved for resuming: {error:#}"));
            }
        };
        ticking(self.resources.checkpoint_every, checkpoint, work)
    }
}

/// Each output has a work folder of its own, so that the same command finds it again.
pub(super) fn work_folder(out: &Path, temp_dir: Option<&Path>) -> Result<PathBuf> {
    let mut name = OsString::from(out.file_name().unwrap_or_default());
    let Some(temp_dir) = temp_dir else {
        name.push(WORK_ENDING);
        return Ok(out.with_file_name(name));
    };
    let unusable = || format!("cannot use --temp-dir {} (choose another)", shown(temp_dir));
    let resolved = fs::create_dir_all(temp_dir).and_then(|()| temp_dir.canonicalize()).with_context(unusable)?;
    if resolved.starts_with(out) {
        _ = fs::remove_dir(temp_dir);
        return Err(usage!("--temp-dir is inside --out, which is replaced as a whole: choose another"));
    }
    name.push(format!("-{:08x}{WORK_ENDING}", xxh3_64(out.as_os_str().as_encoded_bytes()) as u32));
    Ok(resolved.join(name))
}
