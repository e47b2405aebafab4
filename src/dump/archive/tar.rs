//! Tar archives. After damage, reading goes on at the next sound header.

use std::io::{self, Read, Seek, SeekFrom};

use tar::{Archive, EntryType};

use super::read_entry;
use crate::{
    dump::writer::{CaptureWriter, Writers},
    io::{
        Place, Stream, is_clutter, is_tar_header,
        stream::{Halt, is_reported},
    },
};

const BLOCK: u64 = 512;
const MAGIC_AT: usize = 257;

pub(in crate::dump) fn read(stream: &mut Stream, writers: Writers) {
    let (place, writer) = (stream.place.clone(), &mut writers.writer());
    loop {
        let Err(error) = read_entries(stream, &place, writer) else { return };
        if !is_reported(&error) {
            let error = if stream.window().is_empty() && stream.halt().is_some() {
                "it is cut short".into()
            } else {
                error.to_string()
            };
            place.report(
                stream.position(),
                format!("the tar archive is damaged: {}", crate::text::printable(error.as_bytes())),
            );
        }
        loop {
            if !stream.seek_to(b"ustar", MAGIC_AT) {
                if !stream.resume() {
                    return;
                }
            } else if is_tar_header(stream.want(BLOCK as usize)) {
                break;
            } else {
                stream.consume(1);
            }
        }
    }
}

fn read_entries(stream: &mut Stream, place: &Place, writer: &mut CaptureWriter) -> io::Result<()> {
    let start = (!stream.is_compressed()).then(|| stream.position().offset);
    let member = stream.position().offset;
    let mut archive = Archive::new(Forward { stream, position: 0 });
    // Reads on to the very end: through joined archives, and up to the checksum of the compression.
    archive.set_ignore_zeros(true);
    let mut end = 0;
    for entry in archive.entries_with_seek()? {
        let entry = entry?;
        end = entry.raw_file_position().saturating_add(entry.size());
        let (name, kind) = (entry.path_bytes().into_owned(), entry.header().entry_type());
        if matches!(kind, EntryType::Directory | EntryType::XGlobalHeader) || name.ends_with(b"/") || is_clutter(&name)
        {
            continue;
        }
        let modified =
            entry.header().mtime().ok().and_then(|seconds| i64::try_from(seconds).ok()?.checked_mul(1_000_000));
        let place = place.inside(&name, start.map_or(member, |start| start + entry.raw_header_position()), modified);
        if matches!(kind, EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse) {
            read_entry(&name, Stream::new(Sized { missing: entry.size(), entry }, 0, place), writer);
        } else {
            place.report(0, "this is a link or a special file, which has no content of its own (make the archive with `tar --dereference --hard-dereference`)");
        }
    }
    let length = archive.into_inner().position;
    if length - end.min(length) < BLOCK { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(()) }
}

/// Lets the archive skip padding by seeking. Its other way clears a large buffer for every entry.
struct Forward<'s, 'a> {
    stream: &'s mut Stream<'a>,
    position: u64,
}

impl Read for Forward<'_, '_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.stream.read(out).inspect(|&count| self.position += count as u64)
    }
}

impl Seek for Forward<'_, '_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let SeekFrom::Current(distance @ 0..) = to else { return Err(io::ErrorKind::Unsupported.into()) };
        if !self.stream.skip(distance as u64) {
            // At damage, a read gives the error that stands for it.
            self.stream.read_exact(&mut [0])?;
        }
        self.position += distance as u64;
        Ok(self.position)
    }
}

/// Turns an entry that ends early into damage. The archive's reader then meets the same end, and reports it.
struct Sized<R> {
    entry: R,
    missing: u64,
}

impl<R: Read> Read for Sized<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.entry.read(out)?;
        self.missing = self.missing.saturating_sub(count as u64);
        if count == 0 && self.missing > 0 && !out.is_empty() { Err(io::Error::other(Halt::Damage)) } else { Ok(count) }
    }
}
