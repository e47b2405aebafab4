//! What every job runs within: workers, a budget, a result folder, and checkpoints.

use std::{
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, atomic::AtomicU32},
    thread,
    time::Duration,
};

use anyhow::{Context as _, Result};
use xxhash_rust::xxh3::xxh3_64;

use super::{
    Resources, Summary,
    folder::{Contents, ResultFolder},
    options::LEAST_MEMORY,
};
use crate::{
    corpus::{Corpus, Ingest, Journal, Sources},
    dump::{Client, Readers},
    parallel::{lock, ticking},
    progress::Progress,
    sort::{WORK_ENDING, Workspace},
    text::shown,
};

const USUAL_MEMORY: usize = 2 << 30;

/// Each thread has buffers and a heap of its own, so a small budget gets fewer of them.
const MEMORY_PER_THREAD: usize = 32 << 20;

/// Lets another thread watch a job, and stop it in good order.
#[derive(Default)]
pub struct Control {
    pub progress: Arc<Progress>,
    running: Mutex<Option<(Arc<Journal>, Arc<ResultFolder>)>>,
}

impl Control {
    /// Saves what can be resumed and discards the unfinished results. The process must end after this.
    pub fn interrupt(&self) -> Option<String> {
        let (journal, folder) = lock(&self.running).take()?;
        _ = journal.checkpoint();
        let advice = wind_up(&journal);
        folder.release();
        advice
    }
}

/// Says where the saved work is, or removes the work folder if it holds none.
fn wind_up(journal: &Journal) -> Option<String> {
    let advice = journal
        .saved_in()
        .map(|folder| format!("finished work is kept in {}; the same command resumes from it", shown(folder)));
    if advice.is_none() {
        journal.discard();
    }
    advice
}

pub struct Context<'a> {
    pub workspace: Arc<Workspace>,
    pub resources: &'a Resources,
    client: Client,
    /// For lists, whose tickets mean nothing.
    tickets: AtomicU32,
}

/// What a job leaves when its work is done.
pub struct Done {
    pub summary: Summary,
    pub failed_downloads: u64,
}

impl<'a> Context<'a> {
    fn new(resources: &'a Resources, work_folder: PathBuf, control: &Control) -> Result<Self> {
        let memory = resources.memory.unwrap_or(USUAL_MEMORY).max(LEAST_MEMORY);
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let threads = resources.threads.map_or(cores.min((memory / MEMORY_PER_THREAD).max(2)), usize::from);
        let workspace = Arc::new(Workspace::new(threads, memory, work_folder, control.progress.clone())?);
        let client = Client::new(Duration::from_secs_f64(resources.patience), control.progress.clone());
        Ok(Self { workspace, resources, client, tickets: 0.into() })
    }

    /// For a job that writes no results. Its scratch files have no names, so it needs no folder of its own.
    pub fn without_results(resources: &'a Resources, control: &Control) -> Result<Self> {
        Self::new(resources, resources.temp_dir.clone().unwrap_or_else(std::env::temp_dir), control)
    }

    /// Runs `work`, which fills the folder that it is given, and then makes that folder `out`.
    pub(super) fn produce(
        out: &Path,
        contents: Contents,
        resources: &'a Resources,
        control: &Control,
        work: impl FnOnce(&Self, &Journal, &Path) -> Result<Done>,
    ) -> Result<Summary> {
        let folder = Arc::new(ResultFolder::claim(out, contents)?);
        let context = Self::new(resources, work_folder(&folder.out, resources.temp_dir.as_deref())?, control)?;
        let journal = Arc::new(Journal::resume(&context.workspace)?);
        *lock(&control.running) = Some((journal.clone(), folder.clone()));
        let result = context.with_checkpoints(&journal, || work(&context, &journal, &folder.new_results()));
        let result = result.and_then(|done| folder.commit().map(|()| done));
        lock(&control.running).take();
        match result {
            Ok(Done { summary, failed_downloads: 0 }) => {
                journal.discard();
                Ok(summary)
            }
            Ok(Done { mut summary, .. }) => {
                _ = journal.checkpoint();
                summary.warnings.extend(wind_up(&journal).map(|advice| format!("some downloads failed; {advice}")));
                Ok(summary)
            }
            Err(error) => {
                if journal.saved_in().is_some() {
                    _ = journal.checkpoint();
                }
                if let Some(advice) = wind_up(&journal) {
                    control.progress.notice(advice);
                }
                Err(error)
            }
        }
    }

    fn with_checkpoints<T>(&self, journal: &Journal, work: impl FnOnce() -> T) -> T {
        let checkpoint = || {
            if let Err(error) = journal.checkpoint() {
                self.workspace.progress.notice(format!("no more work is being saved for resuming: {error:#}"));
            }
        };
        ticking(Duration::from_secs_f64(self.resources.checkpoint_every), checkpoint, work)
    }

    pub fn readers(&self) -> Readers<'_> {
        Readers { workspace: &self.workspace, client: &self.client, tickets: &self.tickets }
    }

    /// Fails if no input is readable, unless `may_be_empty`.
    pub fn ingest(&self, sources: Sources, journal: &Journal, may_be_empty: bool) -> Result<Corpus> {
        let &Resources { connections, fetched_at, .. } = self.resources;
        Ingest {
            workspace: &self.workspace,
            client: &self.client,
            journal,
            connections: connections.into(),
            fetched_at,
        }
        .read(sources, may_be_empty)
    }
}

/// One name for each output, so that the same command finds it again.
fn work_folder(out: &Path, temp_dir: Option<&Path>) -> Result<PathBuf> {
    let mut name = OsString::from(out.file_name().unwrap_or_default());
    let Some(temp_dir) = temp_dir else {
        name.push(WORK_ENDING);
        return Ok(out.with_file_name(name));
    };
    let unusable = || format!("cannot use --temp-dir {} (choose another)", shown(temp_dir));
    let resolved = fs::create_dir_all(temp_dir).and_then(|()| temp_dir.canonicalize()).with_context(unusable)?;
    if resolved.starts_with(out) {
        _ = fs::remove_dir(temp_dir);
        return Err(crate::error::usage!("--temp-dir is inside --out, which is replaced as a whole: choose another"));
    }
    name.push(format!("-{:08x}{WORK_ENDING}", xxh3_64(out.as_os_str().as_encoded_bytes()) as u32));
    Ok(resolved.join(name))
}
