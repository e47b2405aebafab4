//! Writes files that survive a power cut once they are finished.

use std::{
    fs::File,
    io::{self, Write},
    path::Path,
    sync::Arc,
};

use super::FileCursor;

/// The disk is asked to start on each stretch of this length, so that the final flush has little left to wait for.
const WRITEBACK_BYTES: u64 = 8 << 20;

/// A new file, written from front to back.
pub struct DurableFile {
    file: FileCursor,
    length: u64,
}

impl DurableFile {
    pub fn create(path: &Path) -> io::Result<Self> {
        Ok(Self { file: FileCursor::of_size(File::create(path)?, 0), length: 0 })
    }

    /// Reserves the next `length` bytes, and returns a function with which any thread can write them.
    pub fn reserve(&mut self, length: usize) -> impl FnOnce(&[u8]) -> io::Result<()> + Send + use<> {
        let (start, end) = (self.length, self.length + length as u64);
        let mut cursor = self.file.at(start);
        self.length = end;
        move |bytes| {
            cursor.write_all(bytes)?;
            start_writeback(cursor.file(), start / WRITEBACK_BYTES, end / WRITEBACK_BYTES);
            Ok(())
        }
    }

    pub fn finish(self) -> io::Result<()> {
        self.file.file().sync_all()
    }
}

/// On Linux, this advice starts writing the dirty pages of a range without waiting for them, and frees its clean pages.
///
/// The range reaches a few stretches back, so that a large file keeps reusing the same memory and evicts nothing else.
#[cfg(target_os = "linux")]
fn start_writeback(file: &Arc<File>, first_stretch: u64, end_stretch: u64) {
    let start = first_stretch.saturating_sub(8);
    let length = std::num::NonZeroU64::new((end_stretch - start) * WRITEBACK_BYTES);
    if end_stretch > first_stretch {
        _ = rustix::fs::fadvise(file, start * WRITEBACK_BYTES, length, rustix::fs::Advice::DontNeed);
    }
}

#[cfg(not(target_os = "linux"))]
fn start_writeback(_: &Arc<File>, _: u64, _: u64) {}

impl Write for DurableFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.reserve(bytes.len())(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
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
