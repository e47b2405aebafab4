//! The second pass over a data set, which writes a copy of each file without its removed rows.
//!
//! Copies go to a work folder, with a line for each in its journal. A later run takes over a copy if its data file and its
//! marks are the same, and if its bytes still have the hash that the line gives.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Write},
    path::{Path, PathBuf},
    sync::{
        OnceLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use anyhow::{Context, Result, ensure};
use hashbrown::HashSet;
use parking_lot::Mutex;
use xxhash_rust::xxh3::Xxh3;

use super::{
    DataFile, FileSurvey, Marks,
    files::Content,
    output::{CopyFile, Side},
    parquet, text,
};
use crate::{
    io::{DurableFile, ReadContext, ReadLog, rows::guarded, sync_tree},
    runtime::Unit,
    text::shown,
};

const JOURNAL_FILE: &str = "filtered.txt";

pub struct Mirror<'a> {
    pub files: &'a [DataFile],
    pub marks: Marks,
    pub writes_removed: bool,
    /// This is on the same file system as the results.
    pub work_folder: &'a Path,
    pub context: &'a ReadContext,
}

pub struct Mirrored {
    /// The paths of the copies, relative to the results.
    pub names: Vec<String>,
    /// The copies that an earlier run had finished.
    pub resumed: usize,
}

/// What the workers share.
struct Journal {
    file: File,
    earlier: HashSet<String>,
    busy_files: AtomicUsize,
    resumed: AtomicUsize,
}

impl Mirror<'_> {
    fn sides(&self) -> impl Iterator<Item = Side> {
        [Side::Kept].into_iter().chain(self.writes_removed.then_some(Side::Removed))
    }

    fn advice(&self) -> String {
        format!("cannot write to {} (is the disk full?)", shown(self.work_folder))
    }

    /// Copies the sound files, and moves the copies into `results`. A file that proves damaged gets that as its survey.
    pub fn write(&self, surveys: &mut [Result<FileSurvey>], results: &Path) -> Result<Mirrored> {
        let (runtime, journal) = (&self.context.runtime, self.open_journal().with_context(|| self.advice())?);
        runtime.progress.begin("filtering", Unit::Bytes, self.files.iter().map(|file| file.size).sum());
        let (due, failure) = (Mutex::new(surveys.iter_mut().enumerate()), OnceLock::new());
        runtime.workers.pool.broadcast(|_| {
            journal.busy_files.fetch_add(1, Relaxed);
            while let Some((number, survey)) = { due.lock().next() }.filter(|_| failure.get().is_none()) {
                for side in self.sides() {
                    match survey.as_ref().map(|sound| self.copy(number, sound, side, &journal)) {
                        Ok(Ok(Err(damage))) => *survey = Err(damage),
                        Ok(Err(error)) => _ = failure.set(error),
                        _ => {}
                    }
                }
            }
            journal.busy_files.fetch_sub(1, Relaxed);
        });
        runtime.progress.check_cancelled()?;
        failure.into_inner().map_or(Ok(()), Err).with_context(|| self.advice())?;
        let names = self.move_copies(surveys, results).with_context(|| self.advice())?;
        Ok(Mirrored { names, resumed: journal.resumed.into_inner() })
    }

    fn open_journal(&self) -> io::Result<Journal> {
        fs::create_dir_all(self.work_folder)?;
        let file = File::options().read(true).append(true).create(true).open(self.work_folder.join(JOURNAL_FILE))?;
        let lines = BufReader::new(&file).split(b'\n').map_while(Result::ok);
        let earlier = lines.filter_map(|line| String::from_utf8(line).ok()).collect();
        Ok(Journal { file, earlier, busy_files: 0.into(), resumed: 0.into() })
    }

    fn relative_path(&self, number: usize, side: Side) -> PathBuf {
        Path::new(<&str>::from(side)).join(&self.files[number].name)
    }

    /// The outer error is a failure to write, and the inner one is damage in the data file.
    fn copy(&self, number: usize, survey: &FileSurvey, side: Side, journal: &Journal) -> io::Result<Result<()>> {
        let (relative, runtime) = (self.relative_path(number, side), &self.context.runtime);
        let (path, marks) = (self.work_folder.join(&relative), hash_of(self.marks.of_file(number))?);
        let line = |bytes: u64| format!("{relative:?} {} {marks:016x} {bytes:016x}", survey.version);
        let is_finished =
            |file| hash_of(BufReader::new(file)).is_ok_and(|bytes| journal.earlier.contains(&line(bytes)));
        if !journal.earlier.is_empty() && File::open(&path).is_ok_and(is_finished) {
            journal.resumed.fetch_add(usize::from(side == Side::Kept), Relaxed);
            runtime.progress.advance(Unit::Bytes, self.files[number].size);
            return Ok(Ok(()));
        }
        let create = || DurableFile::create(&path);
        let file = create().or_else(|_| path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| create()))?;
        let file = Mutex::new((file, Xxh3::new()));
        let out = CopyFile { side, survey, runtime, busy_files: &journal.busy_files, file, failure: OnceLock::new() };
        let log = ReadLog::new(self.context);
        let result = guarded(|| self.copy_rows(number, &out, &log));
        out.failure.into_inner().map_or(Ok(()), Err)?;
        let result = log.check_sound("it").and(result);
        if result.is_ok() {
            // The line end in front closes a line that a killed run may have left unfinished.
            (&journal.file).write_all(format!("\n{}\n", line(out.file.into_inner().1.digest())).as_bytes())?;
        }
        Ok(result)
    }

    fn copy_rows<'l>(&self, number: usize, out: &CopyFile, log: &'l ReadLog<'l>) -> Result<()> {
        const CHANGED: &str = "it changed while it was being filtered";
        let (file, marks) = (&self.files[number], self.marks.of_file(number));
        let (content, version) = file.open(log)?;
        ensure!(version == out.survey.version, CHANGED);
        match content {
            Content::Text(stream, compression) => {
                text::copy(stream, compression, out.survey.syntax.context(CHANGED)?, marks, out)
            }
            Content::Parquet(table) => {
                parquet::copy(table, marks, out).context("this Parquet file is damaged")?;
                out.runtime.progress.advance(Unit::Bytes, file.size);
                Ok(())
            }
        }
    }

    fn move_copies(&self, surveys: &[Result<FileSurvey>], results: &Path) -> io::Result<Vec<String>> {
        let (mut names, mut folders) = (Vec::new(), HashSet::new());
        self.sides().try_for_each(|side| fs::create_dir(results.join(<&str>::from(side))))?;
        for (number, side) in
            (0..surveys.len()).filter(|&it| surveys[it].is_ok()).flat_map(|it| self.sides().map(move |side| (it, side)))
        {
            let relative = self.relative_path(number, side);
            let path = results.join(&relative);
            path.parent().filter(|folder| folders.insert(folder.to_path_buf())).map_or(Ok(()), fs::create_dir_all)?;
            fs::rename(self.work_folder.join(&relative), path)?;
            names.push(relative.to_string_lossy().into_owned());
        }
        sync_tree(results)?;
        for side in [Side::Kept, Side::Removed] {
            _ = fs::remove_dir_all(self.work_folder.join(<&str>::from(side)));
        }
        fs::remove_file(self.work_folder.join(JOURNAL_FILE))?;
        // The folder stays if the captures of the job are saved in it too.
        _ = fs::remove_dir(self.work_folder);
        Ok(names)
    }
}

fn hash_of(mut input: impl BufRead) -> io::Result<u64> {
    let mut hash = Xxh3::new();
    while let length @ 1.. = input.fill_buf().inspect(|bytes| hash.update(bytes))?.len() {
        input.consume(length);
    }
    Ok(hash.digest())
}
