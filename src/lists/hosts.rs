//! The host list: the population of a study, with its ranks, categories and weights.

use std::{
    cmp::Reverse,
    ffi::OsStr,
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use anyhow::Result;
use hashbrown::HashMap;

use super::{
    list::{self, Row, Shape, has_name},
    numbers::{weight_in, whole_number},
};
use crate::{
    address::{
        Address, Origin, Scheme,
        key::{self, Grouping},
    },
    dump::{Damage, Input, Readers, rows::csv::find_header},
    error::usage,
    parallel::{lock, unlock},
    sort::{Feeder, Fields, Record, Runs, Sorter},
    text::{printable, quoted},
};

const HOST_NAMES: [&str; 11] =
    ["host", "domain", "origin", "hostname", "host_name", "domain_name", "site", "website", "url", "hosts", "domains"];
const MOST_CATEGORIES: usize = 1000;
const MOST_FAULTS: usize = 10_000;

pub struct HostList {
    pub source: String,
    pub runs: Runs,
    pub count: u64,
    /// The bounds of the `top_` strata, ascending.
    pub tops: Vec<u64>,
    /// Each in lower case, which sorts them, and in its commonest spelling.
    pub categories: Vec<(String, String)>,
    pub is_weighted: bool,
    pub damage: Vec<Damage>,
}

/// One row of the list.
#[derive(Clone, Copy)]
pub struct Listed<'a> {
    pub rank: Option<u64>,
    pub weight: f64,
    /// In lower case.
    pub category: &'a [u8],
}

impl<'a> Listed<'a> {
    pub fn of(record: &Record<'a>) -> Self {
        let mut fields = Fields(record.value());
        let rank = Some(u64::from_le_bytes(fields.array())).filter(|&rank| rank != u64::MAX);
        Self { rank, weight: f64::from_le_bytes(fields.array()), category: fields.0 }
    }

    fn push(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.rank.unwrap_or(u64::MAX).to_le_bytes());
        out.extend_from_slice(&self.weight.to_le_bytes());
        out.extend_from_slice(self.category);
    }
}

impl HostList {
    pub fn read(name: &OsStr, readers: &Readers) -> Result<Self> {
        list::open(name, "host list", readers, |mut list| {
            let shape = list.shape(shape_of)?;
            let host = shape.column(&HOST_NAMES).or((shape.names.len() <= 1).then_some(0));
            let reader = Reader {
                host: host.ok_or_else(|| usage!("it has no column `host`, `domain` or `origin`: name one so"))?,
                rank: shape.column(&["rank", "globalrank", "global_rank"]),
                category: shape.column(&["category"]),
                weight: shape.column(&["weight"]),
                width: shape.names.len().max(1),
                ..Reader::default()
            };
            let sorter = Sorter::new(readers.workspace);
            list.each_row(&shape, || {
                let (reader, mut feeder) = (&reader, sorter.feeder());
                move |line, row: &Row| {
                    if let Err(fault) = reader.take(row, &mut feeder) {
                        reader.report(line, fault);
                    }
                }
            })?;
            let is_weighted = reader.weight.is_some();
            let mut faults = unlock(reader.faults);
            keep_first(&mut faults);
            let mut spellings: Vec<_> = unlock(reader.categories).into_iter().collect();
            spellings.sort_by_cached_key(|(name, rows)| (name.to_lowercase(), Reverse(*rows), name.clone()));
            let is_overfull = spellings.len() > MOST_CATEGORIES;
            let mut categories: Vec<_> = spellings.into_iter().map(|(name, _)| (name.to_lowercase(), name)).collect();
            categories.dedup_by(|a, b| a.0 == b.0);
            let (count, last_rank) = (reader.count.into_inner(), reader.last_rank.into_inner());
            if is_overfull {
                return Err(usage!("it has more than 1,000 categories: merge some, or rename the column"));
            }
            if count == 0 {
                let cause =
                    faults.first().map_or("it is empty".into(), |(line, fault)| format!("line {line}: {fault}"));
                return Err(usage!("it holds no host ({cause}): give one per line, or a column `host`"));
            }
            let tops = std::iter::successors(Some(1000_u64), |&top| top.checked_mul(10).filter(|_| top < last_rank));
            let damage =
                faults.into_iter().map(|(line, fault)| Damage { offset: 0, error: format!("line {line}: {fault}") });
            Ok(Self {
                source: Input::named(name).source,
                runs: sorter.into_runs()?,
                count,
                tops: tops.filter(|_| reader.rank.is_some()).collect(),
                categories,
                is_weighted,
                damage: damage.collect(),
            })
        })
    }
}

fn shape_of(sample: &[u8]) -> Result<Shape> {
    let is_host = |cell: &String| host_in(cell.as_bytes()).is_ok() && cell.contains(char::is_alphabetic);
    let first_row = find_header(sample, |cells| cells.iter().any(is_host));
    let header = find_header(sample, |cells| has_name(cells, &HOST_NAMES) && !cells.iter().any(is_host));
    // A title may be a file's name, which looks like a host.
    if let Some(header) = header.filter(|header| first_row.as_ref().is_none_or(|row| header.line <= row.line + 3)) {
        return Ok(Shape::under(header));
    }
    let Some(row) = first_row.filter(|row| row.names.len() > 1) else { return Ok(Shape::default()) };
    let names = match &row.names[..row.named_width()] {
        [_] => &["host"][..],
        [rank, _] if whole_number(rank.as_bytes()).is_some() => &["rank", "host"],
        _ => {
            return Err(usage!(
                "it has several columns and no header: add one, with `host` and any of `rank`, `category`, `weight`"
            ));
        }
    };
    Ok(Shape::headerless(row.layout, names.iter().map(|&name| name.into()).collect()))
}

fn host_in(text: &[u8]) -> Result<Origin<'_>, String> {
    let address = Address::parse_typed(text).map_err(|fault| format!("{} is not a host: {fault}", quoted(text)))?;
    Ok(Origin { scheme: Scheme::Any, port: 0, ..address.origin })
}

fn keep_first(faults: &mut Vec<(u64, String)>) {
    faults.sort();
    faults.truncate(MOST_FAULTS);
}

#[derive(Default)]
struct Reader {
    host: usize,
    rank: Option<usize>,
    category: Option<usize>,
    weight: Option<usize>,
    width: usize,
    count: AtomicU64,
    last_rank: AtomicU64,
    categories: Mutex<HashMap<String, u64>>,
    faults: Mutex<Vec<(u64, String)>>,
}

impl Reader {
    fn take(&self, row: &Row, feeder: &mut Feeder) -> Result<(), String> {
        match row {
            _ if row.get(0).starts_with(b"#") => return Ok(()),
            Row::Faulty(_, fault) => return Err((*fault).into()),
            Row::Csv(cells) if !cells.is_blank_from(self.width) => {
                return Err(format!("more than {} cells", self.width));
            }
            _ => {}
        }
        let cell = |column: Option<usize>| column.map_or(&b""[..], |column| row.get(column));
        let (origin, category) = (host_in(row.get(self.host))?, printable(cell(self.category)));
        let rank = match cell(self.rank) {
            b"" => None,
            text => Some(whole_number(text).ok_or_else(|| format!("the rank {} is not a whole number", quoted(text)))?),
        };
        let folded = category.to_lowercase();
        let listed = Listed {
            rank,
            category: folded.as_bytes(),
            weight: self.weight.map_or(Ok(1.0), |column| weight_in(row.get(column)))?,
        };
        if !category.is_empty() {
            let mut categories = lock(&self.categories);
            if categories.len() <= MOST_CATEGORIES {
                *categories.entry(category).or_default() += 1;
            }
        }
        self.count.fetch_add(1, Relaxed);
        self.last_rank.fetch_max(rank.unwrap_or(0), Relaxed);
        feeder.push(|out| key::push_origin(&origin, Grouping::Site, out), |out| listed.push(out));
        Ok(())
    }

    fn report(&self, line: u64, fault: String) {
        let mut faults = lock(&self.faults);
        faults.push((line, fault));
        if faults.len() > 2 * MOST_FAULTS {
            keep_first(&mut faults);
        }
    }
}
