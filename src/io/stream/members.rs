//! Decompresses member by member, so that damage costs only the member that it touches.

use std::io::Read;

use super::{Compression, Halt, Inflater, Stream, codec::Decoder};
use crate::io::SegmentId;

/// A member up to this size is checked before any of it is handed on.
const HELD_BACK: usize = 1 << 20;
const STEP: usize = 256 << 10;
/// How much of a long member's input is kept, to find a member that its decoder overran.
const LOOK_BACK: usize = 128 << 10;
/// How many false starts within one damaged member are tried. More would let crafted input take quadratic time.
const FALSE_STARTS: usize = 16;
const DICTIONARY_LIMIT: usize = 16 << 20;

enum State {
    Between,
    /// A member too long to hold back is being handed on under this segment.
    Long(SegmentId),
    /// A member has failed. What the readers above still hold of it goes with its segment, so the report waits for them.
    Failed {
        since: Option<SegmentId>,
        error: Option<String>,
    },
    Seeking,
}

pub(super) struct Members<'a> {
    input: Stream<'a>,
    compression: Compression,
    inflater: Inflater,
    next_member: memchr::memmem::Finder<'static>,
    decoder: Option<Decoder>,
    dictionary: Vec<u8>,
    state: State,
    /// Where the current member begins, and whether that has been told.
    offset: u64,
    is_new: bool,
    /// How much of the input's window the decoder has taken.
    fed: usize,
    /// How far in the input the last failed decoder got, and how many members have failed before that point.
    overrun: (u64, usize),
}

impl<'a> Members<'a> {
    pub fn new(input: Stream<'a>, compression: Compression) -> Self {
        let (inflater, dictionary, state) = (Inflater::default(), Vec::new(), State::Between);
        Self {
            input,
            compression,
            inflater,
            next_member: memchr::memmem::Finder::new(compression.magic()),
            decoder: None,
            dictionary,
            state,
            offset: 0,
            is_new: false,
            fed: 0,
            overrun: (0, 0),
        }
    }

    pub fn take_new_offset(&mut self) -> Option<u64> {
        std::mem::take(&mut self.is_new).then_some(self.offset)
    }

    pub fn is_between_members(&self) -> bool {
        matches!(self.state, State::Between)
    }

    /// Appends the next member, or the next stretch of a long one.
    pub fn fill(&mut self, out: &mut Vec<u8>) -> Result<(), Halt> {
        let before = out.len();
        while out.len() == before {
            if !matches!(self.state, State::Long(_)) && self.open_member(out)? {
                continue;
            }
            self.decode(out)?;
        }
        Ok(())
    }

    /// Goes to the next member. True if that has dealt with all of it.
    fn open_member(&mut self, out: &mut Vec<u8>) -> Result<bool, Halt> {
        if matches!(self.state, State::Seeking) && !self.input.seek_to(self.compression.magic(), 0) {
            self.input.consume(self.input.window().len());
        }
        // Tape and block devices pad with zeros.
        while let zeros @ 1.. = self.input.want(1).iter().take_while(|&&byte| byte == 0).count() {
            self.input.consume(zeros);
        }
        if self.input.want(STEP / 4).is_empty() {
            return Err(self.input.halt().unwrap_or(Halt::End));
        }
        let window = self.input.window();
        (self.offset, self.is_new, self.fed) = (self.input.position().offset, true, 0);
        let is_cut_magic = window.len() < 6 && window.iter().zip(self.compression.magic()).all(|(a, b)| a == b);
        if Compression::of(window) != Some(self.compression) && !is_cut_magic {
            let is_news = !matches!(self.state, State::Seeking);
            let error = is_news.then(|| format!("these bytes belong to no {}", self.compression.member_name()));
            return Err(self.fail(error));
        }
        self.state = State::Between;
        if self.compression == Compression::Gzip
            && let Some(length) = self.inflate_whole(out)
        {
            self.input.consume(length);
            return Ok(true);
        }
        if self.compression == Compression::Zstd && self.input.window().starts_with(b"\x5D\x2A\x4D\x18") {
            self.read_dictionary();
        }
        self.decoder = match Decoder::next(self.decoder.take(), self.compression, &self.dictionary) {
            Ok(decoder) => Some(decoder),
            Err(error) => return Err(self.fail(Some(format!("cannot start a decoder: {error}")))),
        };
        Ok(false)
    }

    /// Inflates a gzip member of ordinary size in one step, and returns its length.
    fn inflate_whole(&mut self, out: &mut Vec<u8>) -> Option<usize> {
        // With less room than this, libdeflate builds smaller tables, which saves a fifth of the time on a short member.
        const SHORT: usize = 8191;
        const HEADER_AND_TRAILER: usize = 18;
        let window = self.input.window();
        // A member ends with its size, and the next begins with its magic. A wrong guess only costs time.
        let Some(next) = window.get(HEADER_AND_TRAILER..).and_then(|rest| self.next_member.find(rest)) else {
            return self.inflater.member(self.input.want(HELD_BACK), out, HELD_BACK);
        };
        let size = window[..HEADER_AND_TRAILER + next].last_chunk().map_or(0, |&size| u32::from_le_bytes(size));
        let short = (size as usize <= SHORT).then(|| self.inflater.member(window, out, SHORT)).flatten();
        short.or_else(|| self.inflater.member(window, out, HELD_BACK))
    }

    /// A `.warc.zst` may open with a skippable frame that holds its dictionary, itself perhaps compressed.
    fn read_dictionary(&mut self) {
        let Some(&size) = self.input.window().get(4..).and_then(<[u8]>::first_chunk) else { return };
        let end = 8 + (u32::from_le_bytes(size) as usize).min(DICTIONARY_LIMIT);
        let Some(frame) = self.input.want(end).get(8..end) else { return };
        self.dictionary.clear();
        let unpack = |frame: zstd::Decoder<_>| frame.take(DICTIONARY_LIMIT as u64).read_to_end(&mut self.dictionary);
        if zstd::Decoder::new(frame).and_then(unpack).is_err() {
            self.dictionary = frame.to_vec();
        }
        self.decoder = None;
    }

    fn decode(&mut self, out: &mut Vec<u8>) -> Result<(), Halt> {
        let before = out.len();
        let enough = if matches!(self.state, State::Long(_)) { STEP } else { HELD_BACK };
        while let Some(decoder) =
            self.decoder.as_mut().filter(|_| out.len() - before < enough && self.fed < 2 * HELD_BACK)
        {
            out.reserve(STEP);
            let progress = (self.fed, out.len());
            match decoder.step(&self.input.window()[self.fed..], &mut self.fed, out) {
                Ok(true) => {
                    self.input.consume(self.fed);
                    self.state = State::Between;
                    return Ok(());
                }
                Ok(false) if progress != (self.fed, out.len()) || self.input.more() => {}
                Ok(false) if !self.hides_a_member() && !self.ends_with_trailer() => {
                    // Nothing can check a member that has lost its end. One that holds a lone WARC record is not worth the risk.
                    let content = &out[before..];
                    let is_short = !matches!(self.state, State::Long(_));
                    if is_short && content.starts_with(b"WARC/") && memchr::memmem::find(content, b"\nWARC/").is_none()
                    {
                        out.truncate(before);
                    }
                    return Err(self.cut_short(!is_short || out.len() > before));
                }
                result => {
                    out.truncate(before);
                    let cause = result.err().map_or("it runs past its end".into(), |error| error.to_string());
                    let name = self.compression.member_name();
                    return Err(self.fail(Some(format!("corrupt {name}, all of which is left out: {cause}"))));
                }
            }
        }
        if !matches!(self.state, State::Long(_)) {
            self.state = State::Long(self.input.place.log.begin_segment());
        }
        self.input.consume(self.fed.saturating_sub(LOOK_BACK));
        self.fed = self.fed.min(LOOK_BACK);
        Ok(())
    }

    /// A corrupt member can swallow those after it, and then look as if it were only cut short.
    fn hides_a_member(&mut self) -> bool {
        let window = self.input.window();
        let mut starts =
            memchr::memmem::find_iter(window, self.compression.magic()).filter(|&at| at > 0).take(FALSE_STARTS);
        starts.any(|at| match self.compression {
            Compression::Gzip => self.inflater.member(&window[at..], &mut Vec::new(), HELD_BACK).is_some(),
            other => Compression::of(&window[at..]) == Some(other),
        })
    }

    /// So can a corrupt last member, by running over its own end. Then the file ends with nearly the size that came out.
    fn ends_with_trailer(&self) -> bool {
        let (Some(Decoder::Gzip(gzip)), Some(&size)) = (&self.decoder, self.input.window().last_chunk()) else {
            return false;
        };
        let error = u32::from_le_bytes(size).wrapping_sub(gzip.total_out() as u32).cast_signed().unsigned_abs();
        size != [0; 4] && u64::from(error) <= gzip.total_out().min(64 << 10)
    }

    fn cut_short(&mut self, is_partly_kept: bool) -> Halt {
        let is_news = self.input.halt() == Some(Halt::End);
        let caution =
            if is_partly_kept { ", so its checksum is lost and what was read from it is unchecked" } else { "" };
        let error =
            is_news.then(|| format!("the file is cut short in this {}{caution}", self.compression.member_name()));
        self.input.consume(self.input.window().len());
        self.state = State::Failed { since: None, error };
        Halt::Damage
    }

    fn fail(&mut self, error: Option<String>) -> Halt {
        let since = if let State::Long(segment) = self.state { Some(segment) } else { None };
        let is_false_start = since.is_none() && self.input.passed < self.overrun.0;
        let reached = self.input.passed + self.fed as u64;
        self.overrun = if is_false_start { (self.overrun.0.max(reached), self.overrun.1 + 1) } else { (reached, 0) };
        let step = if self.overrun.1 < FALSE_STARTS { 1 } else { (self.overrun.0 - self.input.passed) as usize };
        self.input.consume(step.min(self.input.window().len()));
        self.state = State::Failed { since, error: error.filter(|_| !is_false_start) };
        Halt::Damage
    }

    pub fn resume(&mut self) {
        if let State::Failed { since, error } = std::mem::replace(&mut self.state, State::Seeking) {
            if let Some(segment) = since {
                self.input.place.log.withdraw_since(segment);
            }
            if let Some(error) = error {
                self.input.place.report(self.offset, error);
            }
        }
        if self.input.window().is_empty() {
            self.input.resume();
        }
    }
}

impl Drop for Members<'_> {
    fn drop(&mut self) {
        self.resume();
    }
}
