//! Tells compressed files, archives and Parquet by their first bytes, and opens those that must be read from their end.

use std::io::{self, BufReader, Read, Seek};

use anyhow::{Result, bail};
use zip::ZipArchive;

use super::{FileCursor, Place, Stream, is_clutter, stream::Compression};

#[derive(Clone, Copy, PartialEq)]
pub enum Container {
    Compressed(Compression),
    Warc,
    Arc,
    Tar,
    Zip,
    Parquet,
}

impl Container {
    pub fn of(stream: &mut Stream) -> Option<Self> {
        let head = stream.want(16);
        let text = head.trim_ascii_start();
        match head {
            _ if let Some(compression) = Compression::of(head) => Some(Self::Compressed(compression)),
            _ if text.starts_with(b"WARC/") => Some(Self::Warc),
            _ if text.starts_with(b"filedesc://") => Some(Self::Arc),
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Some(Self::Zip),
            [b'P', b'A', b'R', b'1', ..] => Some(Self::Parquet),
            // A tar header is padded with zeros, and looking further would run into the next gzip member.
            _ if head.contains(&b'\n') && !head.contains(&0) => None,
            _ => is_tar_header(stream.want(512)).then_some(Self::Tar),
        }
    }
}

pub fn is_tar_header(bytes: &[u8]) -> bool {
    let Some(block) = bytes.get(..512) else { return false };
    let header = tar::Header::from_byte_slice(block);
    let mut summed = header.clone();
    summed.set_cksum();
    header.cksum().is_ok_and(|sum| summed.cksum().is_ok_and(|right| right == sum))
}

/// Zip and Parquet keep their directory at the end, so a stream of either is copied to the work folder first.
pub fn seekable(stream: &mut Stream) -> Result<FileCursor> {
    let mut file = stream.place.runtime().scratch_file()?;
    io::copy(stream, &mut file)?;
    Ok(FileCursor::new(file)?)
}

pub fn open_zip(file: FileCursor) -> zip::result::ZipResult<ZipArchive<Buffered>> {
    ZipArchive::new(Buffered::new(file))
}

/// Hands the one file of a zip archive to `read`.
pub fn only_file_in_zip<T>(file: FileCursor, place: &Place, read: impl FnOnce(Stream) -> Result<T>) -> Result<T> {
    let mut archive = open_zip(file)?;
    let names = archive.file_names_raw().enumerate();
    let files: Vec<_> =
        names.filter(|(_, name)| !name.ends_with(b"/") && !is_clutter(name)).map(|(index, _)| index).collect();
    match files[..] {
        [index] => read(Stream::new(archive.by_index(index)?, 0, place.clone())),
        _ if archive.index_for_name("[Content_Types].xml").is_some() => {
            bail!("this is an Excel workbook: save the sheet as CSV")
        }
        _ => bail!("the zip archive holds {} files: unpack the one that is the list", files.len()),
    }
}

/// A buffered reader that can be cloned, and keeps its buffer over the short seeks between entries.
pub struct Buffered(BufReader<FileCursor>);

impl Buffered {
    fn new(file: FileCursor) -> Self {
        Self(BufReader::with_capacity(32 << 10, file))
    }
}

impl Clone for Buffered {
    fn clone(&self) -> Self {
        Self::new(self.0.get_ref().clone())
    }
}

impl Read for Buffered {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.0.read(out)
    }
}

impl Seek for Buffered {
    fn seek(&mut self, to: io::SeekFrom) -> io::Result<u64> {
        let now = self.0.stream_position()?;
        match to {
            io::SeekFrom::Start(offset) => self.0.seek_relative(offset.wrapping_sub(now) as i64)?,
            io::SeekFrom::Current(distance) => self.0.seek_relative(distance)?,
            io::SeekFrom::End(_) => return self.0.seek(to),
        }
        self.0.stream_position()
    }
}
