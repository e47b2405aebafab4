//! The file in which a sorter keeps the blocks that memory has no room for.

use std::{
    fs::File,
    io::{self, Read, Write},
    ops::Range,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use anyhow::{Context, Result};
use xxhash_rust::xxh3::xxh3_64;

use super::{Records, Spilled};
use crate::io::FileCursor;

#[derive(Clone, Copy)]
pub enum Packing {
    /// For URLs, which shrink too little to repay the time.
    Plain,
    Lz4,
}

/// One file holds all the blocks of a sorter, so a merge of any width needs one descriptor.
pub struct SpillFile {
    file: FileCursor,
    end: AtomicU64,
    packing: Packing,
}

impl SpillFile {
    /// New blocks go after what the file holds.
    pub fn new(file: File, packing: Packing) -> io::Result<Self> {
        let file = FileCursor::new(file)?;
        Ok(Self { end: file.file_size().into(), file, packing })
    }

    /// Keeps new blocks out of the place of an earlier one, even if the file has since been cut short.
    pub fn skip_past(&self, block: &Spilled) {
        self.end.fetch_max(block.place.end, Relaxed);
    }

    pub(super) fn append(&self, records: Records) -> io::Result<Range<u64>> {
        let mut bytes = match self.packing {
            Packing::Plain => records.into_bytes(),
            Packing::Lz4 => lz4_flex::block::compress_prepend_size(&records.into_bytes()),
        };
        bytes.extend_from_slice(&xxh3_64(&bytes).to_le_bytes());
        let start = self.end.fetch_add(bytes.len() as u64, Relaxed);
        self.file.at(start).write_all(&bytes).map(|()| start..start + bytes.len() as u64)
    }

    pub(super) fn read(&self, place: &Range<u64>) -> Result<Records> {
        const DAMAGED: &str =
            "a sorted run in the work folder is damaged (check the disk, and run the same command again)";
        let mut bytes = vec![0; (place.end - place.start) as usize];
        self.file.at(place.start).read_exact(&mut bytes).context(DAMAGED)?;
        let sound = bytes.split_last_chunk().filter(|(packed, sum)| xxh3_64(packed).to_le_bytes() == **sum);
        bytes.truncate(sound.context(DAMAGED)?.0.len());
        if let Packing::Lz4 = self.packing {
            bytes = lz4_flex::block::decompress_size_prepended(&bytes).context(DAMAGED)?;
        }
        Records::from_bytes(bytes).context(DAMAGED)
    }

    pub(super) fn sync(&self) -> io::Result<()> {
        self.file.file().sync_data()
    }
}
