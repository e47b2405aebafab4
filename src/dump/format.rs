//! Tells what a stream holds, by its content before its name, and hands it to the right reader.

use memchr::memmem;

use super::{
    BODY_LIMIT, Capture, DumpOptions, archive, name_dates,
    names::{self, HostFile},
    table, warc,
    writer::{CaptureWriter, Writers},
};
use crate::{
    address::Address,
    io::{
        Container, FileCursor, Place, Stream,
        rows::{Syntax, csv::SAMPLE_BYTES},
        seekable,
        stream::{Compression, Halt, Inflater, is_reported},
    },
    robots::Tokens,
};

const DEPTH_LIMIT: u8 = 4;
const NOT_NAMED: &str = "this is not a dump, and is not named for a host as in example.com.txt or example.com/robots.txt \
    (describe other names with --name-pattern)";

/// How we came by a file, which says what to expect of it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Provenance {
    /// The user named it, so it is probably a dump.
    Named,
    /// It is a dump, and its name says nothing about a host.
    Download,
    /// It was found in an archive or a folder, so it is probably one host's file.
    Entry,
}

pub(super) fn read(mut stream: Stream, name: &[u8], provenance: Provenance, writer: &mut CaptureWriter) {
    let outer = writer.writers;
    let dated = || Writers { date: name_dates::last_in(name).or(outer.date), ..outer };
    let (mut layers, mut is_damaged) = (0, false);
    loop {
        let (place, position, container) = (stream.place.clone(), stream.position(), Container::of(&mut stream));
        let is_archive = matches!(container, Some(Container::Tar | Container::Zip));
        if container.is_some() && layers >= DEPTH_LIMIT || is_archive && place.depth >= DEPTH_LIMIT {
            return place.report(position, "containers are nested more than 4 deep");
        }
        match container {
            Some(Container::Compressed(compression)) => (stream, layers) = (stream.decompress(compression), layers + 1),
            Some(Container::Warc) => return warc::read(&mut stream, dated()),
            Some(Container::Arc) => {
                return place.report(position, "this is an ARC file, which is not read: convert it to WARC first");
            }
            Some(Container::Tar) => return archive::read_tar(&mut stream, dated()),
            Some(container @ (Container::Zip | Container::Parquet)) => {
                return match seekable(&mut stream) {
                    Ok(file) => read_file(file, container, name, &place, dated()),
                    Err(error) if error.downcast_ref().is_some_and(is_reported) => {}
                    Err(error) => place.report(position, format!("{error:#}")),
                };
            }
            None if stream.window().is_empty() && stream.halt() == Some(Halt::Damage) => {
                is_damaged = true;
                stream.resume();
            }
            None if is_damaged && stream.window().is_empty() => return,
            None => break,
        }
    }
    let may_be_host_file = !is_damaged && provenance != Provenance::Download;
    let host_file = may_be_host_file.then(|| names::host_file(name, outer.destination.options)).flatten();
    if let Some(file) = host_file.filter(|file| is_body(file, stream.want(BODY_LIMIT), outer.destination.options)) {
        return read_body(file, &mut stream, writer);
    }
    let is_expected = provenance != Provenance::Entry || is_damaged || names::is_table(name);
    if stream.want(1).is_empty() && provenance == Provenance::Entry && is_expected {
        return;
    }
    read_text(stream.into_text(), name, is_expected, dated());
}

/// Whether a file that is named for a host holds that host's robots.txt.
fn is_body(file: &HostFile, content: &[u8], options: &DumpOptions) -> bool {
    // Looking for a header is slow, and only a first line with separators can be one.
    let first_line = &content[..memchr::memchr(b'\n', content).unwrap_or(content.len())];
    let may_be_rows = !first_line.starts_with(b"#") && first_line.iter().any(|byte| b"{[,;|\t".contains(byte));
    if file.is_certain {
        return !may_be_rows || !table::holds_captures(content, content.len().min(first_line.len() + 1), options);
    }
    let mut tokens = Tokens::default();
    tokens.read(content, true);
    tokens.has_known_directive() && !table::holds_captures(content, content.len(), options)
}

/// Writes the rest of the stream as a robots.txt, unless some of what counts is missing.
fn read_body(file: HostFile, stream: &mut Stream, writer: &mut CaptureWriter) {
    if stream.window().len() >= BODY_LIMIT || stream.halt() == Some(Halt::End) {
        let segment = stream.place.log.segment();
        let time = file.date.map_or_else(|| writer.time_of(b"", &stream.place, segment), super::FetchTime::Assumed);
        writer.write(&Capture::new(Address::robots_of(file.origin), time, Some(stream.window())), segment);
    }
}

/// Returns the text of a stream that is one robots.txt, perhaps compressed, and `None` for a dump.
pub fn lone_file(mut stream: Stream, name: &[u8], options: &DumpOptions) -> Option<Vec<u8>> {
    for _ in 0..DEPTH_LIMIT {
        match Container::of(&mut stream) {
            Some(Container::Compressed(compression)) => stream = stream.decompress(compression),
            Some(_) => return None,
            None => break,
        }
    }
    let text = stream.want(BODY_LIMIT);
    let is_table = names::is_table(name) || table::holds_captures(text, text.len(), options);
    (!is_table).then(|| text[..text.len().min(BODY_LIMIT)].to_vec())
}

pub(super) fn read_file(file: FileCursor, container: Container, name: &[u8], place: &Place, writers: Writers) {
    match container {
        Container::Zip => archive::read_zip(file, place, writers),
        _ => table::read_parquet(file, name, place, writers),
    }
}

/// Reads a dump that has no magic bytes, or has lost them. If it is not `expected` to be one, it must plainly be one.
fn read_text(mut stream: Stream, name: &[u8], is_expected: bool, writers: Writers) {
    let has_line = |bytes: &[u8]| bytes.trim_ascii_start().starts_with(b"{\"") && bytes.contains(&b'\n');
    if !has_line(stream.window()) {
        stream.want(SAMPLE_BYTES);
    }
    let (sample, options) = (stream.window(), writers.destination.options);
    let holds = |needle: &[u8]| memmem::find(sample, needle).is_some();
    let is_member = |at: usize| Inflater::default().member(&sample[at..], &mut Vec::new(), 1 << 20).is_some();
    let layout = table::layout_of(sample, name, options);
    if !is_expected && !layout.as_ref().is_some_and(|layout| layout.is_certain) {
        stream.place.report(stream.position(), NOT_NAMED);
    } else if let Some(layout) = layout {
        table::read_text(stream, layout, name, writers);
    } else if !stream.is_compressed() && memmem::find_iter(sample, Compression::Gzip.magic()).take(16).any(is_member) {
        read(stream.decompress(Compression::Gzip), b"", Provenance::Download, &mut writers.writer());
    } else if holds(b"\nWARC/1.") || holds(b"\nWARC-Type:") {
        warc::read(&mut stream, writers);
    } else if holds(b"\0ustar") {
        archive::read_tar(&mut stream, writers);
    } else if holds(b"}\n{\"") || holds(b"\n{\"url\"") {
        table::read_text(stream, table::TextLayout::of_json(Syntax::JsonLines(b'\n'), false, options), name, writers);
    } else if stream.halt() != Some(Halt::Damage) {
        stream.place.report(stream.position(), table::why_unreadable(sample, name, options));
    }
}
