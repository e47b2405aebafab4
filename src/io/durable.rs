//! Writes files that survive a power cut once they are finished.

use std::{
    fs::File,
    io::{self, BufWriter, Write},
    path::Path,
    sync::{Arc, mpsc},
    thread::{self, JoinHandle},
};

use super::FileCursor;

/// A flush begins after each stretch of this length, so that the final one has little left to wait for.
const FLUSH_BYTES: u64 = 8 << 20;

/// A new file, written from front to back.
pub struct DurableFile {
    file: FileCursor,
    length: u64,
    /// Only a file that has outgrown its first stretch has one.
    flusher: Option<Flusher>,
}

/// A thread that flushes a file while it is being written.
///
/// Merely starting the writeback is not enough, because a virtual disk holds the data in a cache of its own until a flush.
struct Flusher {
    requests: mpsc::SyncSender<()>,
    thread: JoinHandle<io::Result<()>>,
}

impl Flusher {
    fn start(file: Arc<File>) -> Self {
        let (requests, coming) = mpsc::sync_channel(1);
        let flush = move |()| {
            // The pages of the last flush are freed, so that a large file keeps reusing the same memory and evicts nothing else.
            #[cfg(target_os = "linux")]
            let _ = rustix::fs::fadvise(&file, 0, None, rustix::fs::Advice::DontNeed);
            file.sync_data()
        };
        Self { requests, thread: thread::spawn(move || coming.into_iter().try_for_each(flush)) }
    }

    /// The system reports a failed write to one flush only, so that of the thread must not be lost.
    fn finish(self) -> io::Result<()> {
        drop(self.requests);
        self.thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

impl DurableFile {
    pub fn create(path: &Path) -> io::Result<Self> {
        Ok(Self { file: FileCursor::of_size(File::create(path)?, 0), length: 0, flusher: None })
    }

    /// Reserves the next `length` bytes, and returns a function with which any thread can write them before `finish`.
    pub fn reserve(&mut self, length: usize) -> impl FnOnce(&[u8]) -> io::Result<()> + Send + use<> {
        let (start, end) = (self.length, self.length + length as u64);
        let mut cursor = self.file.at(start);
        self.length = end;
        let requests = (end / FLUSH_BYTES > start / FLUSH_BYTES)
            .then(|| self.flusher.get_or_insert_with(|| Flusher::start(cursor.file().clone())).requests.clone());
        move |bytes| {
            cursor.write_all(bytes)?;
            // A request that is still waiting covers these bytes too.
            requests.inspect(|requests| _ = requests.try_send(()));
            Ok(())
        }
    }

    pub fn finish(self) -> io::Result<()> {
        let flushed = self.file.file().sync_all();
        self.flusher.map_or(Ok(()), Flusher::finish).and(flushed)
    }
}

impl Write for DurableFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.reserve(bytes.len())(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Gathers small writes. The Parquet library writes 8 KiB at a time, and each write to a file has a high fixed cost.
pub fn in_large_writes<W: Write>(out: W) -> BufWriter<W> {
    BufWriter::with_capacity(512 << 10, out)
}

pub fn write_durably(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = DurableFile::create(path)?;
    file.write_all(bytes)?;
    file.finish()
}

/// Makes the names in a folder durable. Windows and some network file systems cannot do that, which is no failure.
pub fn sync_folder(folder: &Path) {
    _ = File::open(folder).and_then(|folder| folder.sync_all());
}

/// Makes all files below a folder durable. On Linux that is one flush, however many they are.
pub fn sync_tree(folder: &Path) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    return Ok(rustix::fs::syncfs(File::open(folder)?)?);
    #[cfg(not(target_os = "linux"))]
    walkdir::WalkDir::new(folder).into_iter().try_for_each(|entry| match entry? {
        entry if entry.file_type().is_dir() => Ok(sync_folder(entry.path())),
        entry => File::options().write(true).open(entry.path())?.sync_all(),
    })
}
