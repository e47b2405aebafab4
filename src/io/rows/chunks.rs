//! Cuts a stream into chunks of whole rows, so that one stream keeps many workers busy.

use std::fmt::Display;

use memchr::{memchr_iter, memrchr};

use super::{csv, json};
use crate::io::{
    Place, SegmentId, Stream,
    stream::{Halt, Position},
};

const CHUNK_BYTES: usize = 192 << 10;
const ROW_LIMIT: usize = 64 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    /// Lines with this terminator.
    Lines(u8),
    Csv(csv::Layout),
    /// JSON objects, one on each line, with this terminator.
    JsonLines(u8),
    /// The members of one JSON object.
    JsonMembers,
    /// JSON objects in an array, or one after another over several lines.
    JsonObjects,
}

/// What the start of some bytes holds.
pub enum Split {
    /// This many bytes of whole rows; 0 if the first row is not yet whole.
    Rows(usize),
    Malformed(usize, &'static str),
}

impl Syntax {
    pub fn terminator(self) -> u8 {
        match self {
            Self::Lines(terminator) | Self::JsonLines(terminator) | Self::Csv(csv::Layout { terminator, .. }) => {
                terminator
            }
            _ => b'\n',
        }
    }

    fn split(self, bytes: &[u8], is_last: bool) -> Split {
        match self {
            Self::Lines(_) | Self::JsonLines(_) if is_last => Split::Rows(bytes.len()),
            Self::Lines(terminator) | Self::JsonLines(terminator) => {
                Split::Rows(memrchr(terminator, bytes).map_or(0, |end| end + 1))
            }
            Self::Csv(layout) => csv::split(bytes, layout, is_last),
            _ => json::split(bytes, self, is_last),
        }
    }
}

pub struct Chunk {
    pub bytes: Vec<u8>,
    /// The number of the first line.
    pub line: u64,
    /// Set when the chunk is one row that cannot be read.
    pub fault: Option<&'static str>,
    pub syntax: Syntax,
    pub(super) segment: SegmentId,
    position: Position,
    is_compressed: bool,
}

impl Chunk {
    /// Returns each line with its number and its index in the chunk.
    pub fn lines(&self) -> impl Iterator<Item = (u64, usize, &[u8])> {
        let terminator = self.syntax.terminator();
        let unterminated = (!self.bytes.ends_with(&[terminator])).then_some(self.bytes.len());
        let mut next = 0;
        (self.line..).zip(memchr_iter(terminator, &self.bytes).chain(unterminated)).map(move |(number, end)| {
            let start = std::mem::replace(&mut next, end + 1);
            (number, start, &self.bytes[start..end])
        })
    }

    /// Reports the row that starts at `index`.
    pub(super) fn report(&self, place: &Place, index: usize, error: impl Display) {
        let line = self.line + memchr_iter(self.syntax.terminator(), &self.bytes[..index]).count() as u64;
        let offset = self.position.offset + if self.is_compressed { 0 } else { index as u64 };
        place.report_in(self.segment, offset.into(), format!("line {line}: {error}"));
    }
}

pub fn chunks(stream: &mut Stream, syntax: Syntax, first_line: u64) -> impl Iterator<Item = Chunk> {
    let mut chunker = Chunker { stream, syntax, line: first_line };
    std::iter::from_fn(move || chunker.next())
}

/// Visits each line with its line end, on this thread. Of a line that is too long to be a row, it visits only the start.
pub fn each_line(
    stream: &mut Stream,
    terminator: u8,
    mut visit: impl FnMut(&[u8]) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    for chunk in chunks(stream, Syntax::Lines(terminator), 1) {
        for (_, start, line) in chunk.lines() {
            visit(&chunk.bytes[start..chunk.bytes.len().min(start + line.len() + 1)])?;
        }
    }
    Ok(())
}

struct Chunker<'s, 'a> {
    stream: &'s mut Stream<'a>,
    syntax: Syntax,
    line: u64,
}

impl Chunker<'_, '_> {
    fn next(&mut self) -> Option<Chunk> {
        let mut target = CHUNK_BYTES;
        loop {
            // Rows that are in the window already must not share the fate of a member that is yet to come.
            let (segment, mut length) = (self.stream.place.log.segment(), self.stream.window().len());
            while length < target && self.stream.more() && self.stream.place.log.segment() == segment {
                length = self.stream.window().len();
            }
            let length = length.min(2 * target).min(ROW_LIMIT);
            let halt = self.stream.halt().filter(|_| length == self.stream.window().len());
            if let Syntax::Csv(layout) = &mut self.syntax {
                layout.notice_escapes(&self.stream.window()[..length]);
            }
            match self.syntax.split(&self.stream.window()[..length], halt == Some(Halt::End)) {
                Split::Rows(0) if halt.is_some() => {
                    if !self.stream.resume() {
                        return None;
                    }
                    // Half a line of JSON cannot pass for a row, but half a line of CSV can.
                    if length > 0 && matches!(self.syntax, Syntax::Csv(_)) {
                        self.skip_line();
                    }
                }
                Split::Rows(0) if length >= ROW_LIMIT => {
                    let start = memchr::memchr(self.syntax.terminator(), self.stream.window()).unwrap_or(length);
                    let chunk = self.take(start.min(CHUNK_BYTES), segment, Some("the row is longer than 64 MiB"));
                    self.skip_line();
                    return Some(chunk);
                }
                Split::Rows(0) => target = target.max(2 * length).min(ROW_LIMIT),
                Split::Rows(length) => return Some(self.take(length, segment, None)),
                Split::Malformed(length, fault) => return Some(self.take(length, segment, Some(fault))),
            }
        }
    }

    fn take(&mut self, length: usize, segment: SegmentId, fault: Option<&'static str>) -> Chunk {
        let (line, position, is_compressed) = (self.line, self.stream.position(), self.stream.is_compressed());
        let (bytes, terminator) = (self.stream.take_bytes(length), self.syntax.terminator());
        self.line += memchr_iter(terminator, &bytes).count() as u64;
        Chunk { bytes, line, fault, segment, position, is_compressed, syntax: self.syntax }
    }

    fn skip_line(&mut self) {
        if self.stream.seek_to(&[self.syntax.terminator()], 0) {
            self.stream.consume(1);
            self.line += 1;
        }
    }
}
