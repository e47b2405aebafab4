//! The URL list: absolute URLs sorted by origin, and paths to try on every origin.

use std::{
    borrow::Cow,
    ffi::{OsStr, OsString},
    path::Path,
};

use anyhow::Result;
use parking_lot::Mutex;
use walkdir::WalkDir;

use super::{
    Paths,
    list::{self, List, Shape},
    url_column,
    url_indexes::{self, Index},
};
use crate::{
    address::{
        Address, Fault, URL_LIMIT,
        key::{self, Grouping},
    },
    error::usage,
    io::{
        Client, ReadContext, is_clutter, is_clutter_folder, is_s3,
        rows::{Content, Row, Values, trim},
    },
    simd,
    sort::{Fields, Packing, Record, Runs, SortBuffer, Sorter, put_bytes},
    text::shown,
};

/// Stands in place of the length of what follows the origin, and says that the stored text is that alone.
const USUAL_ORIGIN: u16 = u16::MAX;

#[derive(Default)]
pub struct UrlList {
    pub runs: Runs,
    /// The names of the other columns, through all files.
    pub columns: Vec<String>,
    /// The number and the fault of the first row that is no URL.
    pub first_invalid: Option<(u64, Fault)>,
}

pub struct UrlOptions<'a> {
    pub column: Option<&'a str>,
    pub grouping: Grouping,
    /// How many times each row will be answered.
    pub questions: usize,
}

impl UrlList {
    /// Reads the files and folders in `names` as one list, and adds the paths in it to `paths`.
    pub fn read(names: &[OsString], options: &UrlOptions, paths: &mut Paths, context: &ReadContext) -> Result<Self> {
        let sorter = Sorter::packing(&context.runtime, Packing::Plain).finer(options.questions);
        let (mut list, mut last_row) = (Self::default(), 0);
        for name in files_in(names, &context.client)? {
            list::open(&name, "URL list", context, |file| {
                let found = Mutex::new(Found::default());
                let file_list = FileList {
                    sorter: &sorter,
                    grouping: options.grouping,
                    paths: paths.into(),
                    last_row,
                    found: &found,
                };
                file_list.read(file, options.column, &mut list.columns)?;
                let Found { has_valid, first_invalid, last_line } = found.into_inner();
                if let Some((line, fault)) = first_invalid.filter(|_| !has_valid) {
                    return Err(usage!("none of its rows is a URL or a path (line {line}: {fault})"));
                }
                list.first_invalid = list.first_invalid.or(first_invalid.map(|(line, fault)| (last_row + line, fault)));
                last_row += last_line;
                paths.check_size()
            })?;
        }
        Ok(Self { runs: sorter.into_runs()?, ..list })
    }
}

/// Returns the files that `names` stand for, in order of name.
fn files_in(names: &[OsString], client: &Client) -> Result<Vec<OsString>> {
    let (folders, named): (Vec<_>, Vec<_>) = names.iter().cloned().partition(|name| Path::new(name).is_dir());
    let mut files = Vec::new();
    for name in named {
        match name.to_str().filter(|name| is_s3(name)).map(|url| client.list(url)).transpose()?.flatten() {
            Some(objects) => files.extend(objects.into_iter().filter(|it| !it.is_clutter()).map(|it| it.url.into())),
            None => files.push(name),
        }
    }
    for folder in folders {
        let is_data = |entry: &walkdir::DirEntry| {
            let is_passed_over = if entry.file_type().is_dir() { is_clutter_folder } else { is_clutter };
            entry.depth() == 0 || !is_passed_over(OsStr::as_encoded_bytes(entry.file_name()))
        };
        let entries = WalkDir::new(&folder)
            .follow_links(true)
            .into_iter()
            .filter_entry(is_data)
            .collect::<Result<Vec<_>, _>>()?;
        let before = files.len();
        files.extend(
            entries.into_iter().filter(|entry| !entry.file_type().is_dir()).map(|entry| entry.into_path().into()),
        );
        if files.len() == before {
            return Err(usage!("the folder {} holds no URL list", shown(folder.as_ref())));
        }
    }
    files.sort();
    files.dedup();
    Ok(files)
}

/// What one file has held so far.
#[derive(Default)]
struct Found {
    has_valid: bool,
    first_invalid: Option<(u64, Fault)>,
    last_line: u64,
}

/// One file of the list, while it is being read.
struct FileList<'a> {
    sorter: &'a Sorter,
    grouping: Grouping,
    paths: Mutex<&'a mut Paths>,
    /// The number of the last row of the earlier files.
    last_row: u64,
    found: &'a Mutex<Found>,
}

impl<'a> FileList<'a> {
    fn read(&self, mut list: List, column: Option<&str>, columns: &mut Vec<String>) -> Result<()> {
        if let Some(index) = &Index::of(list.sample()) {
            list.each_row(&Shape::default(), || {
                let (mut writer, mut values) = (self.writer(), Values::default());
                move |row: &Row| {
                    _ = index.url_in(row.raw(0), &mut values).map(|url| writer.write(row.number, url, None, |_| {}))
                }
            });
            return Ok(());
        }
        if url_indexes::is_xml(list.sample())
            && let List::Text(stream) = list
        {
            let (mut writer, mut numbers) = (self.writer(), 1..);
            return url_indexes::each_in_sitemap(stream, |url| {
                writer.write(numbers.next().unwrap_or(0), url, None, |_| {})
            });
        }
        let (shape, column) = &url_column::find(&mut list, column)?;
        let carried = &carry(shape, *column, columns);
        list.each_row(shape, || {
            let mut writer = self.writer();
            move |row: &Row| {
                let (url, fault) = url_in(row, shape, *column);
                let cells = carried.iter().map(|index| index.map_or(&b""[..], |index| row.raw(index).trim_ascii()));
                writer.write(row.number, &url, fault, |out| cells.for_each(|cell| put_bytes(out, cell)));
            }
        });
        Ok(())
    }

    fn writer(&self) -> UrlWriter<'_, 'a> {
        UrlWriter { file: self, buffer: self.sorter.buffer(), found: Found::default() }
    }
}

/// Adds the other columns of a file to `columns`, and returns where the file has each of those.
fn carry(shape: &Shape, url_column: usize, columns: &mut Vec<String>) -> Vec<Option<usize>> {
    let mut carried = vec![None; columns.len()];
    for (index, name) in shape.names.iter().enumerate().filter(|&(index, name)| index != url_column && !name.is_empty())
    {
        match (0..carried.len()).find(|&at| carried[at].is_none() && columns[at] == *name) {
            Some(at) => carried[at] = Some(index),
            None => {
                columns.push(name.clone());
                carried.push(Some(index));
            }
        }
    }
    carried
}

/// Returns the text of the URL, or the text of the row with the reason why it has no URL.
#[inline]
pub fn url_in<'r>(row: &Row<'r>, shape: &Shape, column: usize) -> (Cow<'r, [u8]>, Option<Fault>) {
    match row.content {
        Content::Faulty(text, fault) => (text[..text.len().min(URL_LIMIT)].into(), Some(fault)),
        Content::Csv(cells) if !cells.is_blank_from(shape.names.len()) => {
            if column + 1 < shape.names.len() {
                return (trim(cells.text).into(), Some("the row has more cells than the header: quote its URL"));
            }
            // Nothing can follow the last column, so these separators are the URL's own.
            let parts: Vec<_> = (column..cells.len()).map(|index| cells.get(index)).collect();
            (trim(&parts.join(shape.layout().map(|layout| layout.separator).as_slice())).to_vec().into(), None)
        }
        _ => (row.trimmed(column).into(), None),
    }
}

/// Takes the rows that one thread reads.
struct UrlWriter<'w, 'a> {
    file: &'w FileList<'a>,
    buffer: SortBuffer<'w>,
    found: Found,
}

impl UrlWriter<'_, '_> {
    #[inline]
    fn write(&mut self, line: u64, url: &[u8], fault: Option<Fault>, other_cells: impl FnOnce(&mut Vec<u8>)) {
        let is_binary = || simd::holds(url, |lanes| lanes.outside(0, 0x7F)) && str::from_utf8(url).is_err();
        let (fault, row) = (fault.or_else(|| is_binary().then_some("it is not UTF-8")), self.file.last_row + line);
        self.found.last_line = line;
        if fault.is_none() && url.starts_with(b"/") && !url.starts_with(b"//") && url.len() <= URL_LIMIT {
            self.found.has_valid = true;
            return self.file.paths.lock().add(url, (row, 0));
        }
        let address = fault.map_or_else(|| Address::parse(url), Err);
        let address =
            address.as_ref().inspect_err(|&&fault| _ = self.found.first_invalid.get_or_insert((line, fault))).ok();
        self.found.has_valid |= address.is_some();
        self.buffer.push(
            |out| key::push_list_row(address.map(|address| &address.origin), self.file.grouping, row, out),
            |out| {
                // Most URLs spell their origin as the key does, and a long list is the bulk of a job's memory.
                let rest = address.map_or(0, |address| address.rest.len());
                let is_usual = address.is_some_and(|address| address.origin.is_spelt_as(&url[..url.len() - rest]));
                out.extend_from_slice(&(if is_usual { USUAL_ORIGIN } else { rest as u16 }).to_le_bytes());
                put_bytes(out, if is_usual { &url[url.len() - rest..] } else { url });
                other_cells(out);
            },
        );
    }
}

impl Drop for UrlWriter<'_, '_> {
    fn drop(&mut self) {
        let mut all = self.file.found.lock();
        all.has_valid |= self.found.has_valid;
        all.first_invalid = all.first_invalid.into_iter().chain(self.found.first_invalid).min();
        all.last_line = all.last_line.max(self.found.last_line);
    }
}

/// A row of the list, as its runs hold it.
pub struct UrlRow<'a> {
    pub row: u64,
    /// The URL, where the list spells its origin in an unusual way.
    written: Option<&'a [u8]>,
    /// What follows the origin.
    pub rest: &'a [u8],
    others: &'a [u8],
}

impl<'a> UrlRow<'a> {
    #[inline]
    pub fn of(record: &Record<'a>) -> Self {
        let mut fields = Fields(record.value());
        let (rest, text) = (u16::from_le_bytes(fields.array()), fields.bytes());
        let row = record.key().last_chunk().map_or(0, |&row| u64::from_be_bytes(row));
        let written = (rest != USUAL_ORIGIN).then_some(text);
        Self { row, written, rest: written.map_or(text, |url| &url[url.len() - usize::from(rest)..]), others: fields.0 }
    }

    /// Returns the URL as the list gave it, given the text of the row's origin.
    #[inline]
    pub fn url(&self, origin: &'a [u8]) -> [&'a [u8]; 2] {
        self.written.map_or([origin, self.rest], |url| [b"", url])
    }

    /// Returns the cells of the other columns, and then empty cells without end.
    pub fn other_cells(&self) -> impl Iterator<Item = &'a [u8]> {
        let mut fields = Fields(self.others);
        std::iter::repeat_with(move || if fields.0.is_empty() { b"" } else { fields.bytes() })
    }
}
