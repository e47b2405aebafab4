//! Tells what a stream holds, by its content, and hands it to the right reader.

use std::io;

use anyhow::Result;
use memchr::memmem;

use super::{
    BODY_LIMIT, Stream, archive,
    rows::{self, Syntax, csv::SAMPLE_BYTES},
    stream::{Compression, Halt, Inflater, is_reported},
    trail::Outlet,
    warc,
};
use crate::file_cursor::FileCursor;

const DEPTH_LIMIT: u8 = 4;
const TOO_DEEP: &str = "containers are nested more than 4 deep";

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Compressed(Compression),
    Warc,
    Arc,
    Tar,
    Zip,
    Parquet,
}

impl Format {
    pub fn by_magic(stream: &mut Stream) -> Option<Self> {
        let head = stream.want(16);
        let text = head.trim_ascii_start();
        match head {
            _ if let Some(compression) = Compression::of(head) => Some(Self::Compressed(compression)),
            _ if text.starts_with(b"WARC/") => Some(Self::Warc),
            _ if text.starts_with(b"filedesc://") => Some(Self::Arc),
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Some(Self::Zip),
            [b'P', b'A', b'R', b'1', ..] => Some(Self::Parquet),
            // A tar header is padded with zeros, and looking further would run into the next member.
            _ if head.contains(&b'\n') && !head.contains(&0) => None,
            _ => archive::tar::is_header(stream.want(512)).then_some(Self::Tar),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Standing {
    /// Named by the user, and so expected to be a dump.
    Input,
    /// Found in an archive or a folder, and so expected to be one host's file.
    Entry,
}

pub(super) fn read(mut stream: Stream, name: &[u8], standing: Standing, outlet: &mut Outlet) {
    let origin =
        archive::origin_of(name).filter(|origin| standing == Standing::Entry || archive::has_known_suffix(origin));
    let mut layers = 0;
    let mut is_damaged = false;
    loop {
        let (place, position) = (stream.place.clone(), stream.position());
        let format = Format::by_magic(&mut stream);
        if format.is_some_and(|format| {
            layers >= DEPTH_LIMIT || place.depth >= DEPTH_LIMIT && matches!(format, Format::Tar | Format::Zip)
        }) {
            return place.report(position, TOO_DEEP);
        }
        match format {
            Some(Format::Compressed(compression)) => (stream, layers) = (stream.decompress(compression), layers + 1),
            Some(Format::Warc) => return warc::read(&mut stream),
            Some(Format::Arc) => {
                return place.report(position, "this is an ARC file, which is not read: convert it to WARC first");
            }
            Some(Format::Tar) => return archive::tar::read(&mut stream, outlet),
            Some(format @ (Format::Zip | Format::Parquet)) => {
                return match seekable(&mut stream) {
                    Ok(file) => read_file(file, format, &place),
                    Err(error) if error.downcast_ref().is_some_and(is_reported) => {}
                    Err(error) => place.report(position, format!("{error:#}")),
                };
            }
            None if let Some(origin) = origin.clone().filter(|_| !is_damaged) => {
                return archive::read_body(origin, stream, outlet);
            }
            None if stream.window().is_empty() && stream.halt() == Some(Halt::Gap) => {
                is_damaged = true;
                stream.resume();
            }
            None if is_damaged && stream.window().is_empty() => return,
            None if standing == Standing::Input || is_damaged || archive::is_table(name) => {
                return read_text(stream.into_text());
            }
            None => {
                return place.report(
                    position,
                    "not a dump, and not named for a host as in example.com.txt or example.com/robots.txt",
                );
            }
        }
    }
}

/// The text of a stream that is one robots.txt, perhaps compressed; `None` for a dump.
pub fn lone_file(mut stream: Stream, name: &[u8]) -> Option<Vec<u8>> {
    for _ in 0..DEPTH_LIMIT {
        match Format::by_magic(&mut stream) {
            Some(Format::Compressed(compression)) => stream = stream.decompress(compression),
            Some(_) => return None,
            None => break,
        }
    }
    let text = stream.want(BODY_LIMIT);
    let has_rows = rows::json_syntax(text).is_some() && memmem::find(text, b"\"url\"").is_some();
    let is_table = archive::is_table(name) || has_rows || rows::dump_header(text).is_some();
    (!is_table).then(|| text[..text.len().min(BODY_LIMIT)].to_vec())
}

pub(super) fn read_file(file: FileCursor, format: Format, place: &super::Place) {
    if format == Format::Zip { archive::zip::read(file, place) } else { rows::read_parquet(file, place) }
}

/// Zip and Parquet keep their directory at the end, so a stream of either is copied to the work folder first.
pub fn seekable(stream: &mut Stream) -> Result<FileCursor> {
    let mut file = stream.place.trail.readers.workspace.scratch_file()?;
    io::copy(stream, &mut file)?;
    Ok(FileCursor::new(file)?)
}

/// Reads a dump that has no magic, or has lost it.
fn read_text(mut stream: Stream) {
    let has_line = |bytes: &[u8]| bytes.trim_ascii_start().starts_with(b"{\"") && bytes.contains(&b'\n');
    if !has_line(stream.window()) {
        stream.want(SAMPLE_BYTES);
    }
    let sample = stream.window();
    let holds = |needle: &[u8]| memmem::find(sample, needle).is_some();
    let is_member = |at: usize| Inflater::default().member(&sample[at..], &mut Vec::new(), 1 << 20).is_some();
    if let Some(syntax) = rows::json_syntax(sample) {
        rows::read_json(&mut stream, syntax);
    } else if let Some(header) = rows::dump_header(sample) {
        rows::read_csv(&mut stream, &header);
    } else if !stream.is_compressed() && memmem::find_iter(sample, Compression::Gzip.magic()).take(16).any(is_member) {
        let mut outlet = stream.place.outlet();
        read(stream.decompress(Compression::Gzip), b"", Standing::Input, &mut outlet);
    } else if holds(b"\nWARC/1.") || holds(b"\nWARC-Type:") {
        warc::read(&mut stream);
    } else if holds(b"\0ustar") {
        let mut outlet = stream.place.outlet();
        archive::tar::read(&mut stream, &mut outlet);
    } else if holds(b"}\n{\"") || holds(b"\n{\"url\"") {
        rows::read_json(&mut stream, Syntax::Lines(b'\n'));
    } else if stream.halt() != Some(Halt::Gap) {
        stream.place.report(stream.position(), why_unreadable(sample));
    }
}

fn why_unreadable(sample: &[u8]) -> &'static str {
    if sample.trim_ascii().is_empty() {
        "the file is empty"
    } else if memmem::find(&sample.to_ascii_lowercase(), b"user-agent").is_some() && !sample.contains(&b',') {
        "this looks like one robots.txt: name it for its host, as in example.com.txt, or look at it with `robocensus explain`"
    } else {
        "not WARC, tar, zip, JSON or Parquet, nor CSV with a column `url`, `host` or `domain` and one `body`, `content`, \
         `robots_txt` or `body_base64`"
    }
}
