//! A window on a stream of bytes that knows where each byte came from, and goes on after damage.

mod codec;
mod libdeflate;
mod members;

use std::{
    collections::VecDeque,
    fmt,
    io::{self, Read},
    sync::atomic::Ordering::Relaxed,
};

pub use codec::{Compression, Effort};
pub use libdeflate::Inflater;
use members::Members;

use super::Place;
use crate::runtime::Unit;

const LARGEST_READ: usize = 240 << 10;

/// A place in the input: a byte, or a compressed member and a distance into what it holds.
#[derive(Clone, Copy, Default)]
pub struct Position {
    pub offset: u64,
    pub within_member: u64,
}

impl From<u64> for Position {
    fn from(offset: u64) -> Self {
        Self { offset, within_member: 0 }
    }
}

/// Why the window cannot grow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Halt {
    End,
    /// Bytes are missing here. The damage has been reported, and `resume` goes on behind it.
    Damage,
}

impl fmt::Display for Halt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("the data is damaged")
    }
}

impl std::error::Error for Halt {}

/// Whether an error only passes on damage that the stream below has reported.
pub fn is_reported(error: &io::Error) -> bool {
    error.get_ref().is_some_and(|inner| inner.is::<Halt>())
}

enum Source<'a> {
    /// The flag is set for an input itself, whose bytes count as progress.
    Plain(Box<dyn Read + 'a>, bool),
    Members(Box<Members<'a>>),
}

pub struct Stream<'a> {
    pub place: Place<'a>,
    source: Source<'a>,
    buffer: Vec<u8>,
    start: usize,
    /// How many bytes of the stream come before the window.
    passed: u64,
    halt: Option<Halt>,
    /// For each member that the window touches: where its bytes begin in the stream, and its offset in the input.
    members: VecDeque<(u64, u64)>,
}

impl<'a> Stream<'a> {
    /// Reads `reader`, whose first byte is at `offset` of the input.
    pub fn new(reader: impl Read + 'a, offset: u64, place: Place<'a>) -> Self {
        Self::from_source(Source::Plain(Box::new(reader), false), offset, place)
    }

    pub(super) fn of_input(reader: Box<dyn Read + 'a>, place: Place<'a>) -> Self {
        Self::from_source(Source::Plain(reader, true), 0, place)
    }

    fn from_source(source: Source<'a>, passed: u64, place: Place<'a>) -> Self {
        Self { place, source, buffer: Vec::new(), start: 0, passed, halt: None, members: VecDeque::new() }
    }

    pub fn decompress(self, compression: Compression) -> Self {
        let place = self.place.clone();
        Self::from_source(Source::Members(Box::new(Members::new(self, compression))), 0, place)
    }

    /// The same text in UTF-8, without a byte-order mark.
    pub fn into_text(mut self) -> Self {
        match encoding_rs::Encoding::for_bom(self.want(3)) {
            None => self,
            Some((encoding, length)) if encoding == encoding_rs::UTF_8 => {
                self.consume(length);
                self
            }
            Some((encoding, length)) => {
                self.consume(length);
                let place = self.place.clone();
                Self::new(
                    encoding_rs_io::DecodeReaderBytesBuilder::new().encoding(Some(encoding)).build(self),
                    0,
                    place,
                )
            }
        }
    }

    pub fn is_compressed(&self) -> bool {
        matches!(self.source, Source::Members(_))
    }

    #[inline]
    pub fn window(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    pub fn halt(&self) -> Option<Halt> {
        self.halt
    }

    #[inline]
    pub fn consume(&mut self, count: usize) {
        self.start += count;
        self.passed += count as u64;
        while self.members.get(1).is_some_and(|&(begins, _)| begins <= self.passed) {
            self.members.pop_front();
        }
    }

    /// Consumes `count` bytes and hands them over, in the stream's own buffer where that copies less.
    pub fn take_bytes(&mut self, count: usize) -> Vec<u8> {
        self.consume(count);
        let (start, end) = (self.start - count, self.start);
        if start > 0 || self.window().len() > count {
            return self.buffer[start..end].to_vec();
        }
        let rest = self.buffer.split_off(std::mem::take(&mut self.start));
        std::mem::replace(&mut self.buffer, rest)
    }

    /// Adds to the window, at most up to the end of one member. False when the stream has halted.
    pub fn more(&mut self) -> bool {
        if self.halt.is_some() {
            return false;
        }
        if self.start >= self.window().len() {
            self.buffer.drain(..std::mem::take(&mut self.start));
        }
        let before = self.buffer.len();
        let end = self.passed + self.window().len() as u64;
        match &mut self.source {
            Source::Members(members) => {
                self.halt = members.fill(&mut self.buffer).err();
                if self.buffer.len() > before
                    && let Some(offset) = members.take_new_offset()
                {
                    self.members.push_back((end, offset));
                    self.consume(0);
                }
            }
            Source::Plain(reader, is_input) => {
                // Many inputs are tiny, so reads start small.
                let size = (end as usize).saturating_mul(4).clamp(4 << 10, LARGEST_READ);
                self.buffer.reserve(size);
                let progress = &self.place.runtime().progress;
                let read = reader.take(size as u64).read_to_end(&mut self.buffer);
                // A reader that has failed is replaced by an empty one, which must end even in a cancelled job.
                match read.and_then(|read| if read > 0 { progress.check_cancelled().map(|()| read) } else { Ok(0) }) {
                    Ok(read) => self.halt = (read < size).then_some(Halt::End),
                    Err(error) => {
                        if !is_reported(&error) {
                            self.place.report(end + (self.buffer.len() - before) as u64, &error);
                            self.place.log.broke_off.fetch_or(self.place.depth == 0, Relaxed);
                        }
                        (*reader, self.halt) = (Box::new(io::empty()), Some(Halt::Damage));
                    }
                }
                if *is_input {
                    let read = (self.buffer.len() - before) as u64;
                    progress.advance(Unit::Bytes, read);
                }
            }
        }
        self.buffer.len() > before
    }

    /// The window, with at least `count` bytes unless the stream halts first.
    #[inline]
    pub fn want(&mut self, count: usize) -> &[u8] {
        while self.window().len() < count && self.more() {}
        self.window()
    }

    /// Drops the window and, at damage, goes on behind it. False at the end.
    pub fn resume(&mut self) -> bool {
        self.consume(self.window().len());
        if self.halt == Some(Halt::Damage) {
            self.halt = None;
            if let Source::Members(members) = &mut self.source {
                members.resume();
            }
        }
        self.halt.is_none()
    }

    /// Passes over `count` bytes. False if the stream halts first.
    pub fn skip(&mut self, mut count: u64) -> bool {
        while count > 0 && !self.want(1).is_empty() {
            let step = count.min(self.window().len() as u64);
            self.consume(step as usize);
            count -= step;
        }
        count == 0
    }

    /// Moves to the next `needle`, keeping `before` bytes ahead of it. False if the stream halts first.
    pub fn seek_to(&mut self, needle: &[u8], before: usize) -> bool {
        loop {
            if let Some(found) = self.window().get(before..).and_then(|rest| memchr::memmem::find(rest, needle)) {
                self.consume(found);
                return true;
            }
            self.consume(self.window().len().saturating_sub(before + needle.len() - 1));
            if !self.more() {
                return false;
            }
        }
    }

    /// Where the window begins.
    pub fn position(&self) -> Position {
        let in_member = |&(begins, offset): &(u64, u64)| Position { offset, within_member: self.passed - begins };
        self.members.front().map_or(self.passed.into(), in_member)
    }

    /// The indices in the window at which later members begin.
    pub fn member_starts(&self) -> impl Iterator<Item = usize> {
        self.members.iter().skip(1).map(|(begins, _)| (begins - self.passed) as usize)
    }

    /// Whether `index` in the window is the end of a member that has passed its check.
    pub fn is_member_end(&self, index: usize) -> bool {
        match &self.source {
            Source::Members(members) if index == self.window().len() => members.is_between_members(),
            _ => self.member_starts().take_while(|&start| start <= index).any(|start| start == index),
        }
    }
}

impl Read for Stream<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.want(1).read(out)?;
        self.consume(count);
        if count == 0 && !out.is_empty() && self.halt == Some(Halt::Damage) {
            Err(io::Error::other(Halt::Damage))
        } else {
            Ok(count)
        }
    }
}
