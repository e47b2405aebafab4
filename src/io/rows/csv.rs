//! CSV as spreadsheets and people write it: any common separator, and perhaps a title above the header.

use memchr::{memchr, memchr_iter, memchr2, memmem};

use super::chunks::{Chunk, Split};

/// How much of a file is looked at to find its header, and how far down that may be.
pub const SAMPLE_BYTES: usize = 64 << 10;
const HEADER_LINES: usize = 100;

#[derive(Clone, Copy, PartialEq)]
pub struct Layout {
    pub separator: u8,
    pub terminator: u8,
    /// Spark writes a quote within a cell as `\"`, where RFC 4180 doubles it.
    has_backslash_escapes: bool,
}

impl Layout {
    /// Every layout that `sample` might have.
    pub fn candidates(sample: &[u8]) -> [Self; 4] {
        let terminator = line_terminator(sample);
        b",\t;|".map(|separator| Self { separator, terminator, has_backslash_escapes: false })
    }

    pub fn with_separator(self, separator: u8) -> Self {
        Self { separator, ..self }
    }

    /// Switches to backslash escapes if `bytes` show more of those than of doubled quotes.
    pub(super) fn notice_escapes(&mut self, bytes: &[u8]) {
        let is_text = |byte: &u8| *byte != self.separator && !b"\"\r\n".contains(byte);
        let count =
            |pair: &[u8]| memmem::find_iter(bytes, pair).filter(|at| bytes.get(at + 2).is_some_and(is_text)).count();
        if !self.has_backslash_escapes
            && let escaped @ 1.. = count(b"\\\"")
        {
            self.has_backslash_escapes = escaped > count(b"\"\"");
        }
    }

    fn reader(self, bytes: &[u8]) -> csv::Reader<&[u8]> {
        let mut builder = csv::ReaderBuilder::new();
        builder
            .has_headers(false)
            .flexible(true)
            .escape(self.has_backslash_escapes.then_some(b'\\'))
            .delimiter(self.separator)
            .terminator(csv::Terminator::Any(self.terminator));
        builder.from_reader(bytes)
    }

    /// The trimmed cells of one line.
    pub fn cells(self, line: &[u8]) -> Vec<String> {
        let record = self.reader(line).byte_records().next().and_then(Result::ok).unwrap_or_default();
        record.iter().map(|cell| String::from_utf8_lossy(unquote(cell)).trim().to_owned()).collect()
    }
}

/// CR if the first line ends in that alone, else LF.
pub fn line_terminator(sample: &[u8]) -> u8 {
    let line_end = &sample[memchr2(b'\r', b'\n', sample).unwrap_or(sample.len())..];
    if line_end.is_empty() || line_end.iter().find(|&&byte| byte != b'\r') == Some(&b'\n') { b'\n' } else { b'\r' }
}

/// A cell without outer white space, and without quotes that white space hid from the CSV reader.
pub fn unquote(cell: &[u8]) -> &[u8] {
    let cell = cell.trim_ascii();
    cell.strip_prefix(b"\"").and_then(|inner| inner.strip_suffix(b"\"")).map_or(cell, <[u8]>::trim_ascii)
}

pub struct Header {
    pub layout: Layout,
    pub names: Vec<String>,
    pub line: u64,
    /// Where the rows begin.
    pub end: usize,
}

impl Header {
    /// The number of columns, without the nameless ones that a spreadsheet leaves at the end.
    pub fn named_width(&self) -> usize {
        self.names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1)
    }
}

/// The first lines of `sample`: the number, the text and the end of each.
pub fn first_lines(sample: &[u8]) -> impl Iterator<Item = (u64, &[u8], usize)> {
    let (terminator, mut end) = (line_terminator(sample), 0);
    let lines = (1..).zip(sample.split_inclusive(move |&byte| byte == terminator)).map(move |(number, line)| {
        end += line.len();
        (number, line, end)
    });
    lines.filter(|(_, line, _)| !line.trim_ascii().is_empty()).take(HEADER_LINES)
}

/// The first line whose cells pass `is_header`, split by the separator that gives the most cells.
pub fn find_header(sample: &[u8], is_header: impl Fn(&[String]) -> bool) -> Option<Header> {
    let layouts = Layout::candidates(sample);
    first_lines(sample).find_map(|(line, text, end)| {
        let likely = layouts.into_iter().filter(|layout| layout.separator == b',' || text.contains(&layout.separator));
        let headers = likely.rev().map(|layout| Header { layout, names: layout.cells(text), line, end });
        headers.filter(|header| is_header(&header.names)).max_by_key(|header| header.names.len())
    })
}

/// Finds whole rows without reading their cells. A quote that is never closed spoils its own line alone.
pub(super) fn split(bytes: &[u8], layout: Layout, is_last: bool) -> Split {
    const UNCLOSED: &str = "a quote is opened and not closed";
    let (mut row, mut at) = (0, 0);
    while let Some(found) = memchr2(b'"', layout.terminator, &bytes[at..]).map(|found| at + found) {
        at = found + 1;
        if bytes[found] == layout.terminator {
            row = at;
        } else if found == row || bytes[found - 1] == layout.separator {
            let line_end =
                |from: usize| memchr(layout.terminator, &bytes[from..]).map_or(bytes.len(), |end| from + end + 1);
            let ends_cell =
                |at: usize| bytes.get(at).is_none_or(|&next| next == layout.separator || b"\r\n".contains(&next));
            match closing_quote(bytes, at, layout) {
                Some(after) if after == bytes.len() && !is_last => return Split::Rows(row),
                Some(after) if ends_cell(after) || !bytes[at..after].contains(&layout.terminator) => at = after,
                None if !is_last => return Split::Rows(row),
                _ if row > 0 => return Split::Rows(row),
                _ => return Split::Malformed(line_end(found), UNCLOSED),
            }
        }
    }
    Split::Rows(if is_last { bytes.len() } else { row })
}

/// The index after the quote that closes a cell whose text begins at `at`.
fn closing_quote(bytes: &[u8], mut at: usize, layout: Layout) -> Option<usize> {
    let escape = if layout.has_backslash_escapes { b'\\' } else { b'"' };
    loop {
        at += memchr2(b'"', escape, bytes.get(at..)?)? + 1;
        if bytes[at - 1] == b'\\' {
            at += 1;
            continue;
        }
        if bytes.get(at) != Some(&b'"') {
            return Some(at);
        }
        at += 1;
    }
}

pub struct CsvRow<'a> {
    record: &'a csv::ByteRecord,
    /// The row as written, with its line end.
    pub text: &'a [u8],
    pub line: u64,
    /// Where the row starts in its chunk.
    pub start: usize,
}

impl CsvRow<'_> {
    pub fn len(&self) -> usize {
        self.record.len()
    }

    /// The cell, or nothing if the row is shorter.
    pub fn get(&self, index: usize) -> &[u8] {
        let cell = self.record.get(index).unwrap_or_default();
        let holds_line_end = index + 1 == self.len() && self.text.ends_with(b"\r\n");
        cell.strip_suffix(b"\r").filter(|_| holds_line_end).unwrap_or(cell)
    }

    pub fn is_blank_from(&self, index: usize) -> bool {
        self.record.iter().skip(index).all(|cell| cell.trim_ascii().is_empty())
    }

    /// Nothing shows that a file's last cell is whole unless a quote or a line end follows it.
    pub fn may_be_cut(&self, index: usize) -> bool {
        index + 1 == self.len() && !matches!(self.text.last(), Some(b'"' | b'\r' | b'\n'))
    }
}

/// Visits the rows that are not blank.
pub fn each_row(chunk: &Chunk, layout: Layout, mut visit: impl FnMut(&CsvRow)) {
    let (mut reader, mut record) = (layout.reader(&chunk.bytes), csv::ByteRecord::new());
    let (mut line, mut previous, mut from) = (chunk.line, 0, 0);
    // Rows of any width are allowed and the bytes are in memory, so reading cannot fail.
    while reader.read_byte_record(&mut record).unwrap_or(false) {
        let start = from + chunk.bytes[from..].iter().take_while(|&&byte| byte == layout.terminator).count();
        line += memchr_iter(layout.terminator, &chunk.bytes[previous..start]).count() as u64;
        (previous, from) = (start, reader.position().byte() as usize);
        let cells = CsvRow { record: &record, text: &chunk.bytes[start..from], line, start };
        if !cells.is_blank_from(0) {
            visit(&cells);
        }
    }
}
