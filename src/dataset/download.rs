//! Brings the remote files of a data set into the work folder, since each is read twice.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    thread,
};

use anyhow::{Context, Result};
use parking_lot::Mutex;
use xxhash_rust::xxh3::xxh3_128;

use super::{DataFile, DataSet};
use crate::{
    io::{DurableFile, ReadContext, ReadLog},
    runtime::{Runtime, Unit},
};

fn folder(runtime: &Runtime) -> PathBuf {
    runtime.folder.join("downloads")
}

impl DataSet {
    pub fn is_remote(&self) -> bool {
        self.files.iter().any(|file| file.input.is_remote())
    }

    /// A file that an earlier run has downloaded is kept if it has not changed.
    pub fn download(&self, context: &ReadContext) -> Result<()> {
        let (runtime, due) = (&context.runtime, Mutex::new(self.files.iter().filter(|file| file.input.is_remote())));
        runtime.progress.begin("downloading", Unit::Bytes, self.files.iter().map(|file| file.size).sum());
        fs::create_dir_all(folder(runtime)).with_context(|| runtime.work_folder_advice())?;
        let take_turns = || -> io::Result<()> {
            while let Some(file) = { due.lock().next() } {
                runtime.progress.check_cancelled()?;
                _ = file.download.set(download(file, &folder(runtime), context)?);
            }
            Ok(())
        };
        let written = thread::scope(|scope| {
            let threads: Vec<_> = (0..context.client.options.connections).map(|_| scope.spawn(take_turns)).collect();
            threads
                .into_iter()
                .try_for_each(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        runtime.progress.check_cancelled()?;
        written.with_context(|| runtime.work_folder_advice()).and_then(|()| context.client.check())
    }

    pub fn remove_downloads(runtime: &Runtime) {
        _ = fs::remove_dir_all(folder(runtime));
    }
}

/// The outer error is a failure to write, and the inner one is a failure to download.
fn download(file: &DataFile, folder: &Path, context: &ReadContext) -> io::Result<Result<(PathBuf, String)>> {
    let log = ReadLog::new(context);
    let (mut stream, version) = match file.input.open(&log) {
        Ok(opened) => (opened.stream, opened.version.unwrap_or_default()),
        Err(error) => return Ok(Err(error.into())),
    };
    let path = folder.join(format!("{:032x}", xxh3_128(format!("{} {version}", file.input.source).as_bytes())));
    if !version.is_empty() && path.exists() {
        return Ok(Ok((path, version)));
    }
    let partial = path.with_extension("partial");
    let mut out = DurableFile::create(&partial)?;
    while let length @ 1.. = stream.want(1).len() {
        out.write_all(stream.window())?;
        stream.consume(length);
    }
    if let Err(error) = log.check_sound("its download") {
        return Ok(Err(error));
    }
    out.finish().and_then(|()| fs::rename(partial, &path))?;
    // Without a version from the server, no later run may take this copy for the same file.
    Ok(Ok((path, if version.is_empty() { crate::time::now().to_string() } else { version })))
}
