//! The URL list: absolute URLs sorted by origin, and paths to try on every origin.

use std::{borrow::Cow, ffi::OsStr, sync::Mutex};

use anyhow::Result;
use hashbrown::HashMap;

use super::{
    list::{self, Row, Shape},
    url_column,
};
use crate::{
    address::{
        Address, Fault, URL_LIMIT,
        key::{self, Grouping},
    },
    dump::Readers,
    error::usage,
    parallel::lock,
    simd,
    sort::{Feeder, Fields, Packing, Record, Runs, Sorter, put_bytes},
    text::{grouped, quoted},
};

/// In place of the length of what follows the origin: the text is that alone.
const USUAL_ORIGIN: u16 = u16::MAX;
const MOST_PATHS: usize = 100_000;
const MOST_PATH_BYTES: usize = 16 << 20;

/// Distinct paths, each with where it was first given: a line of the list, or line 0 and a place among the options.
#[derive(Default)]
pub struct Paths {
    places: HashMap<Vec<u8>, (u64, usize)>,
    bytes: usize,
}

impl Paths {
    pub fn given(paths: &[String]) -> Result<Self> {
        let mut given = Self::default();
        for (place, path) in (0..).zip(paths) {
            if !path.starts_with('/') {
                return Err(usage!(
                    "--path {} does not start with `/`; whole URLs go in a file for --urls",
                    quoted(path.as_bytes())
                ));
            }
            given.add(path.as_bytes(), (0, place));
        }
        Ok(given)
    }

    fn is_overfull(&self) -> bool {
        self.places.len() > MOST_PATHS || self.bytes > MOST_PATH_BYTES
    }

    fn add(&mut self, path: &[u8], place: (u64, usize)) {
        if let Some(first) = self.places.get_mut(path) {
            *first = place.min(*first);
        } else if !self.is_overfull() {
            self.bytes += path.len();
            self.places.insert(path.into(), place);
        }
    }

    /// Each path after its line.
    pub fn in_order(self) -> Vec<(u64, Vec<u8>)> {
        let mut paths: Vec<_> = self.places.into_iter().collect();
        paths.sort_by_key(|(_, place)| *place);
        paths.into_iter().map(|(path, (line, _))| (line, path)).collect()
    }
}

#[derive(Default)]
pub struct UrlList {
    pub runs: Runs,
    /// The names of the other columns.
    pub columns: Vec<String>,
    /// The line and the fault of the first row that is no URL.
    pub first_invalid: Option<(u64, Fault)>,
}

impl UrlList {
    /// Reads the list, and adds the paths in it to `paths`. A row will be answered `fan_out` times.
    pub fn read(
        name: &OsStr,
        column: Option<&str>,
        grouping: Grouping,
        fan_out: usize,
        paths: &mut Paths,
        readers: &Readers,
    ) -> Result<Self> {
        list::open(name, "URL list", readers, |mut list| {
            let (shape, column) = url_column::find(&mut list, column)?;
            let is_carried = |&index: &usize| index != column && !shape.names[index].is_empty();
            let carried: Vec<_> = (0..shape.names.len()).filter(is_carried).collect();
            let sorter = Sorter::packing(readers.workspace, Packing::Plain).finer(fan_out);
            let reader = Reader {
                shape: &shape,
                column,
                carried,
                grouping,
                paths: paths.into(),
                first_invalid: Mutex::default(),
            };
            list.each_row(&shape, || {
                let (reader, mut feeder) = (&reader, sorter.feeder());
                move |line, row: &Row| reader.take(line, row, &mut feeder)
            })?;
            if lock(&reader.paths).is_overfull() {
                let most = grouped(MOST_PATHS as u64);
                return Err(usage!(
                    "it has over {most} paths or 16 MiB of them, each to be tried on every host: give whole URLs"
                ));
            }
            let columns = reader.carried.iter().map(|&index| shape.names[index].clone()).collect();
            let first_invalid = *lock(&reader.first_invalid);
            Ok(Self { runs: sorter.into_runs()?, columns, first_invalid })
        })
    }
}

struct Reader<'a> {
    shape: &'a Shape,
    column: usize,
    carried: Vec<usize>,
    grouping: Grouping,
    paths: Mutex<&'a mut Paths>,
    first_invalid: Mutex<Option<(u64, Fault)>>,
}

impl Reader<'_> {
    /// The URL's text, or the row's with the reason why it has no URL.
    #[inline]
    fn url_in<'r>(&self, row: &'r Row) -> (Cow<'r, [u8]>, Option<Fault>) {
        let width = self.shape.names.len();
        match row {
            Row::Faulty(text, fault) => ((*text).into(), Some(*fault)),
            Row::Csv(cells) if !cells.is_blank_from(width) => {
                if self.column + 1 < width {
                    return (
                        list::trim(cells.text).into(),
                        Some("the row has more cells than the header: quote its URL"),
                    );
                }
                // Nothing can follow the last column, so these separators are the URL's own.
                let parts: Vec<_> = (self.column..row.len()).map(|index| row.raw(index)).collect();
                (list::trim(&parts.join(self.shape.separator().as_slice())).to_vec().into(), None)
            }
            _ => (row.get(self.column).into(), None),
        }
    }

    #[inline]
    fn take(&self, line: u64, row: &Row, feeder: &mut Feeder) {
        let (url, fault) = self.url_in(row);
        let fault = fault.or_else(|| {
            (simd::holds(&url, |lanes| lanes.outside(0, 0x7F)) && str::from_utf8(&url).is_err())
                .then_some("it is not UTF-8")
        });
        if fault.is_none() && url.starts_with(b"/") && !url.starts_with(b"//") && url.len() <= URL_LIMIT {
            return lock(&self.paths).add(&url, (line, 0));
        }
        let address = fault.map_or_else(|| Address::parse(&url), Err).inspect_err(|&fault| {
            let mut first = lock(&self.first_invalid);
            *first = Some(first.unwrap_or((line, fault)).min((line, fault)));
        });
        let address = address.as_ref().ok();
        feeder.push(
            |out| key::push_list_row(address.map(|address| &address.origin), self.grouping, line, out),
            |out| {
                // Most URLs spell their origin as the key does, and a long list is the bulk of a job's memory.
                let rest = address.map_or(0, |address| address.rest.len());
                let is_usual = address.is_some_and(|address| address.origin.is_spelt_as(&url[..url.len() - rest]));
                out.extend_from_slice(&(if is_usual { USUAL_ORIGIN } else { rest as u16 }).to_le_bytes());
                let text = if is_usual { &url[url.len() - rest..] } else { &url };
                put_bytes(out, text);
                self.carried.iter().for_each(|&index| put_bytes(out, row.raw(index).trim_ascii()));
            },
        );
    }
}

/// A row of the list, as its runs hold it.
pub struct UrlRow<'a> {
    pub line: u64,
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
        let line = record.key().last_chunk().map_or(0, |&line| u64::from_be_bytes(line));
        let written = (rest != USUAL_ORIGIN).then_some(text);
        Self {
            line,
            written,
            rest: written.map_or(text, |url| &url[url.len() - usize::from(rest)..]),
            others: fields.0,
        }
    }

    /// The URL as the list gave it. `text` starts with the `origin_length` bytes of the row's origin, and keeps them.
    #[inline]
    pub fn url<'t>(&self, text: &'t mut Vec<u8>, origin_length: usize) -> &'t [u8]
    where
        'a: 't,
    {
        self.written.unwrap_or_else(|| {
            text.truncate(origin_length);
            text.extend_from_slice(self.rest);
            text
        })
    }

    pub fn other_cells(&self) -> impl Iterator<Item = &'a [u8]> {
        let mut fields = Fields(self.others);
        std::iter::from_fn(move || (!fields.0.is_empty()).then(|| fields.bytes()))
    }
}
