//! Formats rows cell by cell, with no allocation.
//!
//! For CSV the bytes are the file's own. For Parquet each cell is a length and a value, which `parquet` turns into columns.

use std::io::Write;

use super::Format;
use crate::{
    simd,
    sort::{Fields, put_bytes},
    text::printable_lines,
    time::{self, Time},
};

const NULL: [u8; 4] = [0xFF; 4];

#[derive(Default)]
pub struct Rows {
    is_typed: bool,
    bytes: Vec<u8>,
    /// Where typed rows may be divided.
    ends: Vec<usize>,
    count: u64,
}

impl Rows {
    pub fn new(format: Format) -> Self {
        Self { is_typed: format == Format::Parquet, ..Self::default() }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(super) fn ends(&self) -> Option<&[usize]> {
        self.is_typed.then_some(&self.ends)
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn clear(&mut self) -> &mut Self {
        self.bytes.clear();
        self.ends.clear();
        self.count = 0;
        self
    }

    /// Takes the rows, and leaves room for `capacity` bytes.
    pub fn take(&mut self, capacity: usize) -> Self {
        std::mem::replace(
            self,
            Self { is_typed: self.is_typed, bytes: Vec::with_capacity(capacity), ..Self::default() },
        )
    }

    #[inline]
    pub fn formatted(&mut self, cells: &[u8]) -> &mut Self {
        self.bytes.extend_from_slice(cells);
        self
    }

    /// Adds the first `length` bytes of `cells`.
    #[inline(always)]
    pub(super) fn formatted_start(&mut self, cells: &[u8], length: usize) {
        simd::push_start(cells, length, &mut self.bytes);
    }

    /// Keeps the first `length` bytes of a row that has not ended.
    #[inline(always)]
    pub(super) fn truncate(&mut self, length: usize) -> &mut Self {
        self.bytes.truncate(length);
        self
    }

    pub fn formatted_rows(&mut self, rows: &[u8], count: u64) {
        self.formatted(rows).close(count);
    }

    #[inline]
    pub fn empty(&mut self) -> &mut Self {
        if self.is_typed { self.formatted(&NULL) } else { self.formatted(b",") }
    }

    /// Text of our own, which needs no escaping.
    #[inline(always)]
    pub fn word(&mut self, word: impl AsRef<[u8]>) -> &mut Self {
        match word.as_ref() {
            [] => self.empty(),
            word => self.exact(Some(word)),
        }
    }

    /// Bytes as they are. Parquet tells an empty value from none.
    #[inline(always)]
    pub fn exact(&mut self, bytes: Option<&[u8]>) -> &mut Self {
        match bytes {
            None => return self.empty(),
            Some(bytes) if self.is_typed => self.typed(bytes),
            Some(bytes) => self.formatted(bytes).bytes.push(b','),
        }
        self
    }

    #[inline(never)]
    fn typed(&mut self, bytes: &[u8]) {
        put_bytes(&mut self.bytes, bytes);
    }

    /// Text from the outside, made valid UTF-8 that neither a terminal nor a spreadsheet will run.
    #[inline]
    pub fn text(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        let text = text.as_ref();
        if is_plain(text) && !matches!(text.first(), Some(b'=' | b'+' | b'-' | b'@' | b' ')) {
            return self.word(text);
        }
        self.escaped(&printable_lines(text))
    }

    /// Does the same for a URL in two parts, of which `origin` is empty or needs no escaping.
    #[inline]
    pub fn url(&mut self, origin: &[u8], rest: &[u8]) -> &mut Self {
        if origin.is_empty() {
            return self.text(rest);
        } else if !is_plain(rest) {
            return self.text([origin, rest].concat());
        } else if self.is_typed {
            return self
                .formatted(&((origin.len() + rest.len()) as u32).to_le_bytes())
                .formatted(origin)
                .formatted(rest);
        }
        self.formatted(origin).exact(Some(rest))
    }

    fn escaped(&mut self, text: &str) -> &mut Self {
        if self.is_typed {
            return self.word(text);
        }
        let is_number = text.ends_with(|c: char| c.is_ascii_digit()) && text.parse::<f64>().is_ok();
        let is_formula = text.trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r']) && !is_number;
        let quote: &[u8] = if text.contains([',', '"', '\n', '\r']) { b"\"" } else { b"" };
        self.formatted(quote).formatted(if is_formula { b"'" } else { b"" });
        let start = self.bytes.len();
        self.bytes.resize(start + 2 * text.len(), 0);
        let (_, _, written) = csv_core::quote(text.as_bytes(), &mut self.bytes[start..], b'"', b'\\', true);
        self.bytes.truncate(start + written);
        self.formatted(quote).formatted(b",")
    }

    #[inline]
    pub fn integer(&mut self, number: Option<u64>) -> &mut Self {
        match number {
            None => self.empty(),
            Some(number) if self.is_typed => self.exact(Some(&number.to_le_bytes())),
            Some(digit @ 0..10) => self.formatted(&[b'0' + digit as u8, b',']),
            Some(number @ 10..100) => self.formatted(&[b'0' + number as u8 / 10, b'0' + number as u8 % 10, b',']),
            Some(number) => self.word(itoa::Buffer::new().format(number)),
        }
    }

    #[inline]
    pub fn flag(&mut self, flag: Option<bool>) -> &mut Self {
        match flag {
            Some(true) if !self.is_typed => self.formatted(b"true,"),
            Some(false) if !self.is_typed => self.formatted(b"false,"),
            _ => self.integer(flag.map(u64::from)),
        }
    }

    #[inline]
    pub fn real(&mut self, number: Option<f64>) -> &mut Self {
        match number {
            None => self.empty(),
            Some(number) if self.is_typed => self.integer(Some(number.to_bits())),
            Some(number) if number as u32 as f64 == number => self.integer(Some(number as u64)),
            Some(number) => {
                _ = write!(self.bytes, "{number},");
                self
            }
        }
    }

    pub fn time(&mut self, time: Option<Time>) -> &mut Self {
        match time {
            Some(time) if !self.is_typed => {
                time::push_text(time, &mut self.bytes);
                self.formatted(b",")
            }
            _ => self.integer(time.map(i64::cast_unsigned)),
        }
    }

    #[inline]
    pub fn end(&mut self) {
        if let Some(comma) = self.bytes.last_mut().filter(|_| !self.is_typed) {
            *comma = b'\n';
        }
        self.close(1);
    }

    #[inline]
    fn close(&mut self, count: u64) {
        self.count += count;
        if self.is_typed {
            self.ends.push(self.bytes.len());
        }
    }
}

#[inline(always)]
fn is_plain(text: &[u8]) -> bool {
    !simd::holds(text, |lanes| lanes.outside(b' ', b'~') | lanes.any_of(b"\","))
}

/// The cells of typed rows, row after row.
pub fn typed_cells(bytes: &[u8]) -> impl Iterator<Item = Option<&[u8]>> {
    let mut fields = Fields(bytes);
    std::iter::from_fn(move || match fields.0.strip_prefix(&NULL) {
        Some(rest) => {
            fields.0 = rest;
            Some(None)
        }
        None => (!fields.0.is_empty()).then(|| Some(fields.bytes())),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outside_text_stays_text() {
        for (text, cell) in [
            (&b"/a"[..], "/a,"),
            (b"=1+1", "'=1+1,"),
            (b" @SUM(A1,\"x\")", "\"' @SUM(A1,\"\"x\"\")\","),
            (b"-5.5", "-5.5,"),
            (b"-inf", "'-inf,"),
            (b"a\x1B[2J\xFF", "a\\x1B[2J\\xFF,"),
            (b"two\nlines", "\"two\nlines\","),
        ] {
            assert_eq!(str::from_utf8(Rows::new(Format::Csv).text(text).bytes()), Ok(cell));
        }
    }
}
