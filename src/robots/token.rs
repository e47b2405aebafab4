//! The one tokenizer. It works on bytes and cannot fail.

use memchr::{memchr2, memrchr2};

use super::{ByteClasses, Key, Span, heap_bytes};
use crate::simd::{self, Marks};

/// Only this many bytes of a file count (RFC 9309, section 2.5).
pub const SIZE_LIMIT: usize = 512_000;
/// Only this many bytes of a line count, as in Google's parser.
const LINE_LIMIT: usize = 16_663;
/// Follows the text, so that its last line ends like any other and can be searched in whole blocks.
const PADDING: [u8; 64] = [b'\n'; 64];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineKind {
    Blank,
    Comment,
    Unparsable,
    Directive(Key),
}

#[derive(Clone, Copy, Debug)]
pub struct Line {
    /// From the first byte to the line end, comment included.
    whole: Span,
    key: Span,
    pub value: Span,
    pub kind: LineKind,
    /// What its key and value hold. A NUL or a byte outside ASCII counts anywhere in the line.
    pub classes: ByteClasses,
    pub misspelt: bool,
    pub missing_colon: bool,
    /// The number of lines after this one in its run.
    followers: u32,
}

/// Any line, with the plain rules of the same key that follow it.
///
/// A plain rule has the usual spelling, and a path with no byte of any class and no comment. Most lines are such followers,
/// and need no check of their own.
pub struct Run<'a> {
    /// The number of the first line, counted from 1.
    pub number: u32,
    pub first: &'a Line,
    pub followers: &'a [Line],
}

impl<'a> Run<'a> {
    #[inline]
    pub fn numbered_followers(&self) -> impl ExactSizeIterator<Item = (u32, &'a Line)> + use<'a> {
        (self.number + 1..self.number + 1 + self.followers.len() as u32).zip(self.followers)
    }
}

impl Line {
    const BLANK: Self = Self {
        whole: Span::EMPTY,
        key: Span::EMPTY,
        value: Span::EMPTY,
        kind: LineKind::Blank,
        classes: ByteClasses::NOTHING,
        misspelt: false,
        missing_colon: false,
        followers: 0,
    };

    pub fn is_too_long(&self) -> bool {
        self.whole.len() > LINE_LIMIT
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteOrderMark {
    Utf8,
    Utf16,
}

#[derive(Default)]
pub struct Tokens {
    /// With its padding.
    text: Vec<u8>,
    /// The bytes that may not be plain text.
    marks: Marks,
    lines: Vec<Line>,
    /// By key: the lines that spell it properly.
    well_spelt: [u32; Key::KNOWN.len()],
    /// The numbers of the lines with a misspelt or an unknown key.
    oddly_keyed: Vec<u32>,
    pub mark: Option<ByteOrderMark>,
    pub too_large: bool,
    /// The first byte after a mark and white space is `<`.
    pub opens_with_markup: bool,
}

impl Tokens {
    pub fn read(&mut self, body: &[u8], decode_utf16: bool) {
        self.load(body, decode_utf16);
        let (length, mut start) = (self.text.len(), 0);
        self.text.extend_from_slice(&PADDING);
        self.marks.set(&self.text, ByteClasses::candidates);
        self.lines.clear();
        self.oddly_keyed.clear();
        self.well_spelt = [0; _];
        let (text, marks) = (&self.text[..], &self.marks);
        while start < length {
            // Filled in place: copying a line that was just written field by field stalls the processor.
            let line = self.lines.push_mut(Line::BLANK);
            let stop = split(text, marks, start, line);
            let (end, next) = match text[stop..] {
                [b'\n', ..] => (stop, stop + 1),
                [b'\r', b'\n', ..] => (stop, stop + 2),
                _ => pass_comment(text, stop, line),
            };
            (line.whole, start) = (Span::new(start, end), next);
            let LineKind::Directive(key) = line.kind else { continue };
            let (is_misspelt, count) = (line.misspelt, self.lines.len());
            match self.well_spelt.get_mut(key as usize).filter(|_| !is_misspelt) {
                Some(count) => *count += 1,
                None => self.oddly_keyed.push(count as u32),
            }
            start = match key {
                Key::Disallow => read_followers(text, marks, start, key, b"Disallow: /", &mut self.lines),
                Key::Allow => read_followers(text, marks, start, key, b"Allow: /", &mut self.lines),
                _ => continue,
            };
            let followers = (self.lines.len() - count) as u32;
            self.lines[count - 1].followers = followers;
            self.well_spelt[key as usize] += followers;
        }
    }

    /// Keeps the text that counts: decoded, without its mark, and within the size limit.
    fn load(&mut self, body: &[u8], decode_utf16: bool) {
        let counted = &body[..body.len().min(SIZE_LIMIT)];
        self.too_large = body.len() > SIZE_LIMIT;
        self.text.clear();
        match encoding_rs::Encoding::for_bom(counted) {
            Some((encoding, _)) if decode_utf16 && encoding != encoding_rs::UTF_8 => {
                self.mark = Some(ByteOrderMark::Utf16);
                self.text.extend_from_slice(encoding.decode(counted).0.as_bytes());
            }
            _ => {
                let mark = counted.iter().zip(b"\xEF\xBB\xBF").take_while(|(a, b)| a == b).count();
                self.mark = (mark > 0).then_some(ByteOrderMark::Utf8);
                self.text.extend_from_slice(&counted[mark..]);
            }
        }
        self.opens_with_markup = self.text.trim_ascii_start().starts_with(b"<");
        if self.too_large && !matches!(body[SIZE_LIMIT], b'\r' | b'\n') {
            self.text.truncate(memrchr2(b'\r', b'\n', &self.text).map_or(0, |end| end + 1));
        }
    }

    pub(super) fn heap_bytes(&self) -> usize {
        heap_bytes(&self.text) / 8 * 9 + heap_bytes(&self.lines)
    }

    /// The text, with its padding.
    pub fn text(&self) -> &[u8] {
        &self.text
    }

    /// Each line with its number, counted from 1.
    pub fn lines(&self) -> impl Iterator<Item = (u32, &Line)> {
        (1..).zip(&self.lines)
    }

    /// The same lines in runs.
    #[inline]
    pub fn runs(&self) -> impl Iterator<Item = Run<'_>> {
        let mut rest = &self.lines[..];
        std::iter::from_fn(move || {
            let first = rest.split_off_first()?;
            let number = (self.lines.len() - rest.len()) as u32;
            Some(Run { number, first, followers: rest.split_off(..first.followers as usize)? })
        })
    }

    /// For each known key, the number of lines that spell it properly.
    pub fn well_spelt(&self) -> [u32; Key::KNOWN.len()] {
        self.well_spelt
    }

    /// The lines with a misspelt or an unknown key.
    pub fn oddly_keyed(&self) -> impl Iterator<Item = &Line> {
        self.oddly_keyed.iter().map(|&number| self.line(number))
    }

    /// The number of lines with a known key, however it is spelt.
    #[inline]
    pub fn count(&self, key: Key) -> u64 {
        let misspelt = self.oddly_keyed().filter(|line| line.kind == LineKind::Directive(key)).count();
        u64::from(self.well_spelt[key as usize]) + misspelt as u64
    }

    pub fn has_known_directive(&self) -> bool {
        self.lines.iter().any(|line| matches!(line.kind, LineKind::Directive(key) if key != Key::Unknown))
    }

    pub fn line(&self, number: u32) -> &Line {
        &self.lines[number as usize - 1]
    }

    pub fn whole(&self, line: &Line) -> &[u8] {
        line.whole.of(&self.text)
    }

    pub fn key(&self, line: &Line) -> &[u8] {
        line.key.of(&self.text)
    }

    pub fn value(&self, line: &Line) -> &[u8] {
        line.value.of(&self.text)
    }

    /// Returns the text from the start of a line's value on. At least 64 bytes follow the value.
    pub fn value_onward(&self, line: &Line) -> &[u8] {
        &self.text[line.value.start as usize..]
    }

    /// The line without its comment and outer white space.
    pub fn directive(&self, line: &Line) -> &[u8] {
        trim(&self.text, line.key.start as usize, line.value.end as usize).of(&self.text)
    }
}

/// Reads the plain rules from `start` on that begin with `opening`, and says where the next line begins.
#[inline(always)]
fn read_followers<const N: usize>(
    text: &[u8],
    marks: &Marks,
    mut start: usize,
    key: Key,
    opening: &[u8; N],
    lines: &mut Vec<Line>,
) -> usize {
    while text[start..].starts_with(opening) {
        let (colon, value) = (start + N - ": /".len(), start + N - "/".len());
        let end = marks.next(value);
        let next = match text[end..] {
            _ if end - start >= LINE_LIMIT => break,
            [b'\n', ..] => end + 1,
            [b'\r', b'\n', ..] => end + 2,
            _ => break,
        };
        let [whole, name, value] = [(start, end), (start, colon), (value, end)].map(|(from, to)| Span::new(from, to));
        lines.push(Line { whole, key: name, value, kind: LineKind::Directive(key), ..Line::BLANK });
        start = next;
    }
    start
}

/// Passes over what does not count of a line, and says where the line ends and the next begins.
#[inline(always)]
fn pass_comment(text: &[u8], stop: usize, line: &mut Line) -> (usize, usize) {
    let odd = stop + simd::position(&text[stop..], |lanes| lanes.any_of(b"\r\n") | lanes.outside(1, 0x7F));
    let mut end = odd;
    if !matches!(text[odd], b'\r' | b'\n') {
        end += simd::position(&text[odd..], |lanes| lanes.any_of(b"\r\n"));
        let is_noted = |byte: &&u8| !(1..=0x7F).contains(*byte);
        text[odd..end].iter().filter(is_noted).for_each(|&byte| line.classes |= ByteClasses::byte(byte));
    }
    if end > stop && line.kind == LineKind::Blank {
        line.kind = LineKind::Comment;
    }
    (end, end + 1 + usize::from(text[end..].starts_with(b"\r\n")))
}

/// Reads the line at `start`, and says where its text stops.
#[inline(always)]
fn split(text: &[u8], marks: &Marks, start: usize, line: &mut Line) -> usize {
    let limit = start + LINE_LIMIT;
    let colon;
    if let Some((key, length)) = Key::usual(&text[start..]) {
        colon = start + length;
        (line.key, line.kind) = (Span::new(start, colon), LineKind::Directive(key));
    } else if let b'\n' | b'\r' | b'#' = text[start] {
        return start;
    } else {
        colon = limit.min(start + simd::position(&text[start..], |lanes| lanes.any_of(b":\r\n#\0")));
        scan(text, marks, start, colon, &mut line.classes);
        (line.key, line.kind) = (trim(text, start, colon), LineKind::Unparsable);
        if colon == limit || text[colon] != b':' {
            split_without_colon(text, line);
            return colon;
        }
        name_key(text, line);
    }
    let value = limit.min(colon + 1 + usize::from(text[colon + 1] == b' '));
    let stop = scan(text, marks, value, limit, &mut line.classes);
    line.value = if line.classes.any(ByteClasses::SPACE) { trim(text, value, stop) } else { Span::new(value, stop) };
    stop
}

/// With no colon, exactly two words are key and value.
fn split_without_colon(text: &[u8], line: &mut Line) {
    let (start, end) = (line.key.start as usize, line.key.end as usize);
    line.value = Span::new(end, end);
    if start == end {
        line.kind = LineKind::Blank;
    } else if let Some(gap) = memchr2(b' ', b'\t', &text[start..end]) {
        let value = trim(text, start + gap, end);
        if memchr2(b' ', b'\t', value.of(text)).is_none() {
            (line.key, line.value, line.missing_colon) = (Span::new(start, start + gap), value, true);
            name_key(text, line);
        }
    }
}

fn name_key(text: &[u8], line: &mut Line) {
    if !line.key.is_empty() {
        let (key, misspelt) = Key::identify(line.key.of(text));
        (line.kind, line.misspelt) = (LineKind::Directive(key), misspelt);
    }
}

/// Finds where the text that counts ends, at `limit` at the latest, and notes the classes met on the way.
#[inline(always)]
fn scan(text: &[u8], marks: &Marks, mut at: usize, limit: usize, classes: &mut ByteClasses) -> usize {
    loop {
        at = marks.next(at);
        if at >= limit {
            return limit;
        }
        if text[at] == b'\n' || ByteClasses::byte(text[at]).any(ByteClasses::END) {
            return at;
        }
        *classes |= ByteClasses::byte(text[at]);
        at += 1;
    }
}

fn trim(text: &[u8], mut start: usize, mut end: usize) -> Span {
    while start < end && ByteClasses::byte(text[start]).any(ByteClasses::SPACE) {
        start += 1;
    }
    while start < end && ByteClasses::byte(text[end - 1]).any(ByteClasses::SPACE) {
        end -= 1;
    }
    Span::new(start, end)
}
