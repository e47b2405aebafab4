//! Dumps with one capture in each row: JSON, CSV and Parquet.

use memchr::memmem;

use super::{
    DumpOptions,
    columns::{Columns, json_names},
    row::CaptureRow,
    writer::Writers,
};
use crate::address::Address;
use crate::io::{
    FileCursor, Place, Stream,
    rows::{
        Content, ParquetTable, Row, RowReader, Syntax, TextTable,
        csv::{self, SAMPLE_BYTES},
        json,
    },
};

pub(super) struct TextLayout {
    syntax: Syntax,
    names: Vec<String>,
    /// The lines and the bytes before the first row.
    skip: (u64, usize),
    /// The first row or the header has the columns of a capture.
    pub is_certain: bool,
}

impl TextLayout {
    pub fn of_json(syntax: Syntax, is_certain: bool, options: &DumpOptions) -> Self {
        Self { syntax, names: json_names(options), skip: (0, 0), is_certain }
    }
}

/// Returns the keys of the first JSON objects in `sample`.
fn first_keys(sample: &[u8]) -> Vec<String> {
    let first = &sample[memchr::memchr(b'{', sample).unwrap_or(0)..];
    let mut keys = json::keys_in(first);
    keys.extend(csv::first_lines(first).skip(1).flat_map(|(_, line, _)| json::keys_in(line)));
    keys
}

/// Returns how `sample` holds its rows, if it is JSON, or CSV with the columns of a capture.
pub(super) fn layout_of(sample: &[u8], path: &[u8], options: &DumpOptions) -> Option<TextLayout> {
    let are_enough = |names: &[String]| Columns::find(names, path, options).is_ok();
    let Some(syntax) = json::syntax_of(sample) else {
        let header = csv::find_header(&sample[..sample.len().min(SAMPLE_BYTES)], are_enough)?;
        let skip = (header.line, header.end);
        return Some(TextLayout { syntax: Syntax::Csv(header.layout), names: header.names, skip, is_certain: true });
    };
    let keys = first_keys(sample);
    let is_keyed_by_host = sample.trim_ascii_start().starts_with(b"{")
        && sample.split(|&byte| byte == b'"').nth(1).is_some_and(|key| key.contains(&b'.'))
        && !Columns::has_address(&keys, options);
    Some(if is_keyed_by_host {
        let names = vec!["host".into(), "robots_txt".into()];
        TextLayout { syntax: Syntax::JsonMembers, names, skip: (0, 0), is_certain: false }
    } else {
        TextLayout::of_json(syntax, are_enough(&keys), options)
    })
}

/// Whether `content` plainly is a table of captures. A CSV header must lie in its first `reach` bytes.
pub(super) fn holds_captures(content: &[u8], reach: usize, options: &DumpOptions) -> bool {
    let Some(start) = json::syntax_of(content).and(memchr::memchr(b'{', content)) else {
        return layout_of(&content[..reach], b"", options).is_some();
    };
    // A server's error message may have the keys `url` and `body` too, but its URL is then seldom a whole one.
    let names_a_host = |text: &[u8]| Address::parse_typed(text).is_ok_and(|it| it.is_robots() || it.is_site());
    layout_of(content, b"", options).is_some_and(|layout| layout.is_certain)
        && content[start..].split(|&byte| byte == b'"').take(1000).any(|text| names_a_host(&unescape_slashes(text)))
}

/// PHP writes each slash in JSON as `\/`.
fn unescape_slashes(text: &[u8]) -> Vec<u8> {
    text.iter().copied().filter(|&byte| byte != b'\\').collect()
}

pub(super) fn read_text(mut stream: Stream, layout: TextLayout, path: &[u8], writers: Writers) {
    let (TextLayout { syntax, names, skip, .. }, place) = (layout, stream.place.clone());
    let options = writers.destination.options;
    if matches!(syntax, Syntax::JsonLines(_) | Syntax::JsonObjects) && !options.columns.is_empty() {
        // JSON has no header, so a misspelt --column would otherwise pass for a key that every row leaves out.
        if let Err(error) = Columns::find(&first_keys(stream.want(16 * SAMPLE_BYTES)), path, options) {
            return place.report(0, error);
        }
    }
    stream.consume(skip.1);
    read_rows(RowReader::Text(TextTable { stream, syntax, first_line: skip.0 + 1, names }), path, &place, writers);
}

pub(super) fn read_parquet(file: FileCursor, path: &[u8], place: &Place, writers: Writers) {
    match ParquetTable::open(file) {
        Ok(table) => read_rows(RowReader::Parquet(table, place.clone()), path, place, writers),
        Err(error) => place.report(0, format!("cannot read this Parquet file, which may be cut short: {error}")),
    }
}

fn read_rows(reader: RowReader, path: &[u8], place: &Place, writers: Writers) {
    let names = reader.names().to_vec();
    let columns = match Columns::find(&names, path, writers.destination.options) {
        Ok(columns) => columns,
        Err(error) => return place.report(0, error),
    };
    let named_width = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
    reader.each_row(&columns.indices(), || {
        let (columns, names, mut writer) = (&columns, &names, writers.writer());
        move |row: &Row| match row.content {
            Content::Faulty(_, fault) => Err(fault.into()),
            Content::Csv(cells) if cells.len() < named_width || !cells.is_blank_from(names.len()) => {
                Err(format!("the row has {} cells, where the header has {}", cells.len(), names.len()))
            }
            _ => CaptureRow { row, columns, names }.write(place, &mut writer),
        }
    });
}

/// Says what is wrong with text that no reader takes.
pub(super) fn why_unreadable(sample: &[u8], path: &[u8], options: &DumpOptions) -> String {
    let header = csv::find_header(sample, |names| Columns::has_address(names, options));
    let first_line = csv::first_lines(sample).next().map(|(_, line, _)| line.trim_ascii());
    if let Some(Err(error)) = header.map(|header| Columns::find(&header.names, path, options)) {
        error
    } else if first_line.is_none() {
        "the file is empty".into()
    } else if first_line.is_some_and(crate::address::has_web_scheme) {
        super::columns::ONLY_URLS.into()
    } else if memmem::find(&sample.to_ascii_lowercase(), b"user-agent").is_some() && !sample.contains(&b',') {
        "this looks like one robots.txt: name it for its host, as in example.com.txt, or look at it with `robocensus explain`".into()
    } else {
        format!("this is not WARC, tar, zip, JSON or Parquet, and if it is CSV, {}", super::columns::MISSING)
    }
}
