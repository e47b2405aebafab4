//! One row, whichever format holds it.

use std::ops::Range;

use super::csv::{CsvRow, unquote};
use crate::io::SegmentId;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Cell<T> {
    /// The row has no such column.
    #[default]
    Absent,
    Null,
    Text(T),
    /// A list, an object or a struct, written out for people to read.
    Nested(T),
}

/// The cells of a JSON or Parquet row, copied into one buffer.
#[derive(Default)]
pub struct Values {
    pub(super) bytes: Vec<u8>,
    pub(super) cells: Vec<Cell<Range<usize>>>,
}

impl Values {
    pub(super) fn reset(&mut self, width: usize) {
        self.bytes.clear();
        self.cells.clear();
        self.cells.resize(width, Cell::Absent);
    }

    #[inline]
    pub fn cell(&self, index: usize) -> Cell<&[u8]> {
        match self.cells.get(index) {
            None | Some(Cell::Absent) => Cell::Absent,
            Some(Cell::Null) => Cell::Null,
            Some(Cell::Text(range)) => Cell::Text(&self.bytes[range.clone()]),
            Some(Cell::Nested(range)) => Cell::Nested(&self.bytes[range.clone()]),
        }
    }
}

pub enum Content<'a> {
    Line(&'a [u8]),
    Csv(&'a CsvRow<'a>),
    Values(&'a Values),
    /// Text that cannot be split into cells, and the reason.
    Faulty(&'a [u8], &'static str),
}

pub struct Row<'a> {
    /// The line in a text file, or the row in a Parquet file, counted from 1.
    pub number: u64,
    pub segment: SegmentId,
    pub content: Content<'a>,
}

impl<'a> Row<'a> {
    #[inline]
    pub fn cell(&self, index: usize) -> Cell<&'a [u8]> {
        match self.content {
            Content::Line(line) if index == 0 => Cell::Text(line),
            Content::Line(_) | Content::Faulty(..) => Cell::Absent,
            Content::Csv(row) => Cell::Text(row.get(index)),
            Content::Values(values) => values.cell(index),
        }
    }

    /// Returns the cell as it was written, or nothing if it has no value.
    #[inline]
    pub fn raw(&self, index: usize) -> &'a [u8] {
        if let Cell::Text(text) | Cell::Nested(text) = self.cell(index) { text } else { b"" }
    }

    /// Returns the cell without stray spaces and quotes.
    #[inline]
    pub fn trimmed(&self, index: usize) -> &'a [u8] {
        trim(unquote(self.raw(index)))
    }
}

/// Removes outer white space. Pasted text brings no-break spaces, and joined files bring byte-order marks.
#[inline(always)]
pub fn trim(text: &[u8]) -> &[u8] {
    if matches!(text, [b'!'..=b'~', .., b'!'..=b'~']) { text } else { trim_any(text) }
}

fn trim_any(text: &[u8]) -> &[u8] {
    let text = text.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(text).trim_ascii();
    if text.first().is_none_or(u8::is_ascii) && text.last().is_none_or(u8::is_ascii) {
        return text;
    }
    let is_space = |c: char| c.is_whitespace() || matches!(c, '\u{FEFF}' | '\u{200B}');
    str::from_utf8(text).map_or(text, |text| text.trim_matches(is_space).as_bytes())
}

/// Returns what counts in the name of a column: all but letter case and the marks between its words.
pub(super) fn name_letters(name: &[u8]) -> impl Iterator<Item = u8> {
    name.iter().filter(|byte| !b"_- .#".contains(byte)).map(u8::to_ascii_lowercase)
}

pub fn is_same_name(name: &str, other: &str) -> bool {
    name_letters(name.as_bytes()).eq(name_letters(other.as_bytes()))
}
