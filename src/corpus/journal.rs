//! Keeps what has been read from dumps across the death of a job.
//!
//! A checkpoint makes the sorted runs and the bodies durable, and then appends one line that says which inputs they cover.
//! A later run trusts none of it: it counts the intact records of each input, and reads again any input that lacks one.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use anyhow::{Context, Result};
use hashbrown::HashMap;
use parking_lot::Mutex;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Body, BodyStore, CaptureRecord, sink::RecordSink};
use crate::{
    dump::{DumpOptions, InputReport, Sink, Sinks},
    io::{ReadContext, SegmentId},
    runtime::Runtime,
    sort::{Block, FrequentHashes, Packing, Runs, Sorter, SpillFile, Spilled},
};

const RUNS_FILE: &str = "captures.runs";
const BODIES_FILE: &str = "bodies.data";
const JOURNAL_FILE: &str = "journal.txt";
const FORMAT: u32 = 2;

#[derive(Serialize, Deserialize)]
struct Checkpoint {
    runs: Vec<Vec<Spilled>>,
    reports: Vec<(String, InputReport)>,
}

pub struct Journal {
    sorter: Sorter,
    pub(super) bodies: Arc<BodyStore>,
    pub(super) has_revisits: AtomicBool,
    frequent_hosts: FrequentHashes,
    /// This is `None` for a job that is not to be resumed.
    folder: Option<PathBuf>,
    /// Seeds the checksum of each line, so that lines written by another version or under other options do not count.
    seed: u64,
    earlier_runs: Runs,
    earlier_reports: Mutex<HashMap<String, InputReport>>,
    /// The inputs that have been read since the last checkpoint.
    unsaved: Mutex<Vec<(String, InputReport)>>,
    /// This is locked while a checkpoint is written, and false once no more may be.
    is_open: Mutex<bool>,
}

fn open(folder: &Path, name: &str) -> io::Result<File> {
    fs::create_dir_all(folder)?;
    File::options().read(true).write(true).create(true).truncate(false).open(folder.join(name))
}

impl Sinks for Journal {
    fn sink(&self) -> Box<dyn Sink + '_> {
        let Self { bodies, frequent_hosts, has_revisits, .. } = self;
        Box::new(RecordSink {
            buffer: self.sorter.buffer(),
            bodies,
            frequent_hosts,
            has_revisits,
            tokens: Default::default(),
        })
    }
}

impl Journal {
    /// Returns a journal that saves nothing.
    pub fn temporary(runtime: &Arc<Runtime>) -> Self {
        let shared = runtime.clone();
        Self {
            sorter: Sorter::new(runtime),
            bodies: Arc::new(BodyStore::new(runtime, move || shared.scratch_file())),
            has_revisits: false.into(),
            frequent_hosts: FrequentHashes::new(15),
            folder: None,
            seed: 0,
            earlier_runs: Runs::default(),
            earlier_reports: Mutex::default(),
            unsaved: Mutex::default(),
            is_open: true.into(),
        }
    }

    /// Takes up what an earlier run has left in the work folder.
    pub fn resume(context: &ReadContext, options: &DumpOptions) -> Result<Self> {
        let runtime = &context.runtime;
        let opener = |name: &'static str| {
            let runtime = runtime.clone();
            move || open(&runtime.folder, name).with_context(|| runtime.work_folder_advice())
        };
        let open_runs = opener(RUNS_FILE);
        let open_runs = move || Ok(Arc::new(SpillFile::new(open_runs()?, Packing::Lz4)?));
        let mut journal = Self {
            bodies: Arc::new(BodyStore::new(runtime, opener(BODIES_FILE))),
            folder: Some(runtime.folder.clone()),
            seed: xxh3_64_with_seed(format!("{} {options:?}", env!("CARGO_PKG_VERSION")).as_bytes(), FORMAT.into()),
            ..Self::temporary(runtime)
        };
        let checkpoints = journal.read_checkpoints(&runtime.folder);
        let earlier_file = if checkpoints.is_empty() {
            _ = [JOURNAL_FILE, RUNS_FILE, BODIES_FILE].map(|name| fs::remove_file(runtime.folder.join(name)));
            None
        } else {
            Some(open_runs()?)
        };
        if let Some(file) = &earlier_file {
            journal.adopt(checkpoints, file, context);
        }
        journal.sorter = Sorter::with_file(runtime, move || earlier_file.clone().map_or_else(&open_runs, Ok));
        Ok(journal)
    }

    fn read_checkpoints(&self, folder: &Path) -> Vec<Checkpoint> {
        let parse = |line: Vec<u8>| {
            let (checksum, text) = line.split_at_checked(16)?;
            (checksum == self.checksum(text).as_bytes()).then(|| serde_json::from_slice(text).ok())?
        };
        let lines =
            File::open(folder.join(JOURNAL_FILE)).into_iter().flat_map(|file| BufReader::new(file).split(b'\n'));
        lines.map_while(Result::ok).filter_map(parse).collect()
    }

    fn checksum(&self, text: &[u8]) -> String {
        format!("{:016x}", xxh3_64_with_seed(text, self.seed))
    }

    /// Keeps the blocks that are intact, and the reports of the inputs whose records all are.
    fn adopt(&mut self, checkpoints: Vec<Checkpoint>, file: &Arc<SpillFile>, context: &ReadContext) {
        let (runs, reports): (Vec<_>, Vec<_>) = checkpoints.into_iter().map(|it| (it.runs, it.reports)).unzip();
        let intact = Mutex::new(HashMap::<SegmentId, u64>::new());
        let verify = |block: Spilled| {
            file.skip_past(&block);
            let (block, mut counts) = (Block::reopen(block, file), HashMap::<_, u64>::new());
            for record in block.records().ok()?.iter().map(|record| CaptureRecord::read(record.value())) {
                let stored = if let Some(Body::Stored(stored)) = record.response.body { Some(stored) } else { None };
                stored.inspect(|stored| self.bodies.skip_to(stored.end()));
                *counts.entry(record.sighting.source).or_default() +=
                    u64::from(stored.is_none_or(|it| self.bodies.read(it).is_ok()));
                if record.response.needs_original() {
                    self.has_revisits.store(true, Relaxed);
                }
            }
            let mut intact = intact.lock();
            counts.into_iter().for_each(|(segment, count)| *intact.entry(segment).or_default() += count);
            Some(Arc::new(block))
        };
        let verified = runs.into_par_iter().flatten().map(|run| run.into_par_iter().filter_map(verify).collect());
        let earlier_runs = Runs(context.runtime.workers.pool.install(|| verified.collect()));
        let (intact, mut reports) = (intact.into_inner(), reports.into_iter().flatten().collect::<HashMap<_, _>>());
        let segments = intact.keys().chain(reports.values().flat_map(|report| &report.segments));
        context.last_segment.fetch_max(segments.copied().max().unwrap_or(0), Relaxed);
        reports.retain(|_, it| {
            it.segments.iter().filter_map(|id| intact.get(id)).sum::<u64>() == it.captures + it.cancellations
        });
        (self.earlier_runs, self.earlier_reports) = (earlier_runs, reports.into());
    }

    pub(super) fn take_earlier(&self, source: &str) -> Option<InputReport> {
        self.earlier_reports.lock().remove(source)
    }

    /// Notes that all captures of an input have reached the sorter.
    pub(super) fn note(&self, source: &str, report: &InputReport) {
        if self.folder.is_some() && report.version.is_some() {
            self.unsaved.lock().push((source.into(), report.clone()));
        }
    }

    /// Fails once something could not be stored.
    pub(super) fn check(&self) -> Result<()> {
        self.sorter.check().and_then(|()| self.bodies.check())
    }

    pub(super) fn runs(&self) -> Result<Runs> {
        let runs = self.sorter.finish()?.with(&self.earlier_runs);
        if self.folder.is_none() {
            self.sorter.forget();
        }
        self.check().map(|()| runs)
    }

    /// Saves every input that has been read whole.
    pub fn checkpoint(&self) -> Result<()> {
        let mut is_open = self.is_open.lock();
        let reports = std::mem::take(&mut *self.unsaved.lock());
        let Some(folder) = self.folder.as_ref().filter(|_| *is_open && !reports.is_empty()) else { return Ok(()) };
        // After a failure the disk is probably full, so no more checkpoints are tried.
        *is_open = false;
        let text = serde_json::to_string(&Checkpoint { runs: self.sorter.save()?, reports })?;
        self.bodies.save()?;
        let mut file = open(folder, JOURNAL_FILE)?;
        file.seek(SeekFrom::End(0))?;
        // The line end in front closes a line that a killed run may have left unfinished.
        file.write_all(format!("\n{}{text}\n", self.checksum(text.as_bytes())).as_bytes())?;
        file.sync_data()?;
        *is_open = true;
        Ok(())
    }

    /// Returns the work folder, if it holds anything to resume from.
    pub fn saved_in(&self) -> Option<&Path> {
        self.folder.as_deref().filter(|folder| folder.join(JOURNAL_FILE).metadata().is_ok_and(|file| file.len() > 0))
    }

    /// Ends the checkpoints, and removes their files.
    pub fn discard(&self) {
        let mut is_open = self.is_open.lock();
        *is_open = false;
        if let Some(folder) = &self.folder {
            _ = [JOURNAL_FILE, RUNS_FILE, BODIES_FILE].map(|name| fs::remove_file(folder.join(name)));
            _ = fs::remove_dir(folder);
        }
    }
}
