//! The first pass over a data set, which reads only the URL and the weight of each row.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{Result, bail};
use parking_lot::Mutex;

use super::files::{Content, DataFile};
use crate::{
    address::{
        Address,
        key::{self, Grouping},
    },
    io::{
        Place, ReadContext, ReadLog,
        rows::{self, Row, Syntax},
    },
    lists::{List, Shape, find_url_column, url_in, weight_in, weight_units},
    runtime::Unit,
    sort::{Fields, Packing, Record, Runs, SortBuffer, Sorter},
    text::grouped,
};

/// The id of a row is the number of its file, and then this many bits for its line.
const LINE_BITS: u32 = 40;
const MOST_FAULTS: usize = 100;

/// The columns that a user names.
pub struct DataColumns<'a> {
    pub url: Option<&'a str>,
    pub weight: Option<&'a str>,
}

/// Some rows, and their weight.
#[derive(Clone, Copy, Default)]
pub struct Rows {
    pub count: u64,
    pub weight_units: u128,
}

impl Rows {
    pub fn add(&mut self, other: Self) {
        self.count += other.count;
        self.weight_units = self.weight_units.saturating_add(other.weight_units);
    }
}

/// What the first pass has learnt about one file.
#[derive(Default)]
pub struct FileSurvey {
    pub rows: Rows,
    pub url_column: String,
    /// The lines that do not parse, each with its number and its fault.
    faults: Vec<(u64, &'static str)>,
    fault_count: u64,
    has_url: bool,
    bad_weight: Option<(u64, String)>,
    pub(super) last_line: u64,
    pub(super) version: String,
    /// This is `None` for Parquet.
    pub(super) syntax: Option<Syntax>,
    pub(super) header_line: u64,
    pub(super) reason_column: String,
}

impl FileSurvey {
    /// Returns a message for each line that does not parse.
    pub fn faults(&self) -> impl Iterator<Item = String> {
        let unlisted = self.fault_count - self.faults.len() as u64;
        let listed = self.faults.iter().map(|(line, fault)| format!("line {line} is removed: {fault}"));
        listed.chain((unlisted > 0).then(|| format!("{} more lines do not parse, and are removed", grouped(unlisted))))
    }

    fn add(&mut self, other: Self) {
        self.rows.add(other.rows);
        self.faults.extend(other.faults);
        self.faults.sort_unstable();
        self.faults.truncate(MOST_FAULTS);
        self.fault_count += other.fault_count;
        self.has_url |= other.has_url;
        self.bad_weight = self.bad_weight.take().into_iter().chain(other.bad_weight).min();
        self.last_line = self.last_line.max(other.last_line);
    }
}

/// One row, as the sorted runs hold it.
#[derive(Clone, Copy)]
pub struct DataRow<'a> {
    pub id: u64,
    /// A row of CSV may span several lines. This is 0 for a row of any format that spans one.
    pub(super) more_lines: u32,
    pub is_unparsable: bool,
    pub weight: f64,
    /// What follows the origin in its URL.
    pub rest: &'a [u8],
}

impl<'a> DataRow<'a> {
    /// The key of the record ends with the id.
    #[inline]
    pub fn of(record: &Record<'a>) -> Self {
        let (mut fields, id) =
            (Fields(record.value()), record.key().last_chunk().map_or(0, |&id| u64::from_be_bytes(id)));
        let (more_lines, [is_unparsable]) = (u32::from_le_bytes(fields.array()), fields.array());
        Self {
            id,
            more_lines,
            is_unparsable: is_unparsable != 0,
            weight: f64::from_le_bytes(fields.array()),
            rest: fields.0,
        }
    }

    #[inline]
    pub fn push_value(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.more_lines.to_le_bytes());
        out.push(self.is_unparsable.into());
        out.extend_from_slice(&self.weight.to_le_bytes());
        out.extend_from_slice(self.rest);
    }

    pub fn with_rest(self, rest: &[u8]) -> DataRow<'_> {
        DataRow { rest, ..self }
    }

    pub fn file(&self) -> usize {
        (self.id >> LINE_BITS) as usize
    }

    pub(super) fn line(&self) -> u64 {
        self.id & ((1 << LINE_BITS) - 1)
    }
}

/// Returns the rows of all files sorted by origin, and for each file its survey or the reason why it cannot be filtered.
pub fn survey(
    files: &[DataFile],
    columns: &DataColumns,
    grouping: Grouping,
    context: &ReadContext,
) -> Result<(Runs, Vec<Result<FileSurvey>>)> {
    let (runtime, next) = (&context.runtime, AtomicUsize::new(0));
    let sorter = Sorter::packing(runtime, Packing::Plain);
    runtime.progress.begin("reading URLs", Unit::Inputs, files.len() as u64);
    let take_turns = |_: rayon::BroadcastContext| {
        let numbers = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
        let due = numbers.take_while(|&number| number < files.len() && runtime.progress.check_cancelled().is_ok());
        let read = |number: usize| {
            let log = ReadLog::new(context);
            let result = FileReader { sorter: &sorter, grouping, first_id: (number as u64) << LINE_BITS }.read(
                &files[number],
                columns,
                &log,
            );
            runtime.progress.advance(Unit::Inputs, 1);
            (number, log.check_sound("it").and(result))
        };
        due.map(read).collect::<Vec<_>>()
    };
    let mut surveys: Vec<_> = runtime.workers.pool.broadcast(take_turns).into_iter().flatten().collect();
    runtime.progress.check_cancelled()?;
    surveys.sort_by_key(|(number, _)| *number);
    Ok((sorter.into_runs()?, surveys.into_iter().map(|(_, survey)| survey).collect()))
}

struct FileReader<'a> {
    sorter: &'a Sorter,
    grouping: Grouping,
    first_id: u64,
}

impl FileReader<'_> {
    fn read<'a>(&self, file: &DataFile, columns: &DataColumns, log: &'a ReadLog<'a>) -> Result<FileSurvey> {
        let (content, version) = file.open(log)?;
        let mut list = match content {
            Content::Parquet(table) => List::Parquet(table, Place::new(log, 0)),
            Content::Text(stream, _) => List::Text(stream.into_text()),
        };
        if matches!(list, List::Text(_)) && list.sample().is_empty() {
            return Ok(FileSurvey { version, syntax: Some(Syntax::Lines(b'\n')), ..FileSurvey::default() });
        }
        let (shape, url) = &find_url_column(&mut list, columns.url)?;
        let weight = columns.weight.map(|name| shape.asked_column(name)).transpose()?;
        let syntax = matches!(list, List::Text(_)).then(|| shape.syntax(list.sample()));
        let mut reason_column = "reason".to_owned();
        while shape.column(&[&reason_column]).is_some() {
            reason_column.insert_str(0, "filter_");
        }
        let url_column = shape.names.get(*url).cloned().unwrap_or_default();
        let total = Mutex::new(FileSurvey {
            version,
            syntax,
            header_line: shape.header_line(),
            url_column,
            reason_column,
            ..FileSurvey::default()
        });
        let terminator = syntax.map_or(b'\n', Syntax::terminator);
        list.each_row_in(shape, &[*url].into_iter().chain(weight.filter(|it| it != url)).collect::<Vec<_>>(), || {
            let (buffer, found) = (self.sorter.buffer(), FileSurvey::default());
            let mut reader =
                RowReader { file: self, shape, url: *url, weight, terminator, buffer, found, total: &total };
            move |row: &Row| reader.take(row)
        });
        let total = total.into_inner();
        if let Some((line, fault)) = total.bad_weight {
            bail!("row {line}: {fault}");
        }
        if total.rows.count > 0
            && !total.has_url
            && !rows::is_same_name(total.url_column.rsplit('.').next().unwrap_or_default(), "url")
        {
            bail!("it has no column of URLs: name one with --url-column");
        }
        Ok(total)
    }
}

/// Takes the rows that one thread reads.
struct RowReader<'a> {
    file: &'a FileReader<'a>,
    shape: &'a Shape,
    url: usize,
    weight: Option<usize>,
    terminator: u8,
    buffer: SortBuffer<'a>,
    found: FileSurvey,
    total: &'a Mutex<FileSurvey>,
}

impl RowReader<'_> {
    #[inline]
    fn take(&mut self, row: &Row) {
        let ((url, fault), found) = (url_in(row, self.shape, self.url), &mut self.found);
        let address = Address::parse(&url).ok().filter(|_| fault.is_none());
        let weight = self.weight.map_or(Ok(1.0), |column| weight_in(row.trimmed(column), self.shape.has_semicolons()));
        let weight = weight
            .map_err(|bad| found.bad_weight = found.bad_weight.take().or(fault.is_none().then_some((row.number, bad))))
            .unwrap_or(0.0);
        let text = match row.content {
            rows::Content::Csv(cells) => cells.text.strip_suffix(&[self.terminator]).unwrap_or(cells.text),
            rows::Content::Faulty(text, _) => text,
            _ => b"",
        };
        let more_lines = memchr::memchr_iter(self.terminator, text).count() as u32;
        found.rows.add(Rows { count: 1, weight_units: weight_units(weight) });
        found.has_url |= address.is_some();
        found.last_line = row.number + u64::from(more_lines);
        found.fault_count += u64::from(fault.is_some());
        found.faults.extend(fault.map(|fault| (row.number, fault)));
        let (id, rest) = (self.file.first_id | row.number, address.as_ref().map_or(&b""[..], |address| &address.rest));
        self.buffer.push(
            |out| key::push_list_row(address.as_ref().map(|address| &address.origin), self.file.grouping, id, out),
            |out| DataRow { id, more_lines, is_unparsable: fault.is_some(), weight, rest }.push_value(out),
        );
    }
}

impl Drop for RowReader<'_> {
    fn drop(&mut self) {
        self.total.lock().add(std::mem::take(&mut self.found));
    }
}
