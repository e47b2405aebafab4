//! The host list: the population of a study, with its ranks, categories and weights.

use std::{
    cmp::Reverse,
    ffi::OsStr,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use anyhow::Result;
use hashbrown::HashMap;

use parking_lot::Mutex;

use super::{
    host_column::{self, REVERSED_NAMES},
    list::{self, has_name},
    numbers::{weight_in, whole_number},
};
use crate::{
    address::{
        Address, Origin, Scheme,
        key::{self, Grouping},
    },
    error::usage,
    io::{
        Damage, Input, ReadContext,
        rows::{Content, Row},
    },
    sort::{Fields, Record, Runs, SortBuffer, Sorter},
    text::{printable, quoted},
};

const MOST_CATEGORIES: usize = 1000;
const MOST_FAULTS: usize = 10_000;

/// The columns that a user names, each by its name or its number.
pub struct HostColumns<'a> {
    pub host: Option<&'a str>,
    pub weight: Option<&'a str>,
}

pub struct HostList {
    pub source: String,
    pub runs: Runs,
    /// The bounds of the `top_` strata, ascending.
    pub tops: Vec<u64>,
    /// Each category in lower case, by which they are sorted, and in its commonest spelling.
    pub categories: Vec<(String, String)>,
    pub is_weighted: bool,
    /// A sentence that says which columns were used, and which were not.
    pub columns_note: Option<String>,
    pub damage: Vec<Damage>,
}

/// One row of the list.
#[derive(Clone, Copy)]
pub struct HostRow<'a> {
    pub rank: Option<u64>,
    pub weight: f64,
    /// In lower case.
    pub category: &'a [u8],
}

impl<'a> HostRow<'a> {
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
    pub fn read(name: &OsStr, columns: &HostColumns, context: &ReadContext) -> Result<Self> {
        list::open(name, "host list", context, |mut list| {
            let (shape, host) = host_column::find(&mut list, columns.host)?;
            let reader = Reader {
                host,
                is_reversed: shape.names.get(host..=host).is_some_and(|name| has_name(name, &REVERSED_NAMES)),
                rank: shape.column(&["rank", "global_rank", "harmonicc_pos"]),
                category: shape.column(&["category"]),
                weight: columns.weight.map(|name| shape.asked_column(name)).transpose()?.or(shape.column(&["weight"])),
                width: shape.names.len().max(1),
                ..Reader::default()
            };
            let sorter = Sorter::new(&context.runtime);
            list.each_row(&shape, || {
                let (reader, mut buffer) = (&reader, sorter.buffer());
                move |row: &Row| {
                    if let Err(fault) = reader.take(row, &mut buffer) {
                        reader.report(row.number, fault);
                    }
                }
            });
            let columns_note = reader.columns_note(&shape);
            let is_weighted = reader.weight.is_some();
            let mut faults = reader.faults.into_inner();
            keep_first(&mut faults);
            let mut spellings: Vec<_> = reader.categories.into_inner().into_iter().collect();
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
                tops: tops.filter(|_| reader.rank.is_some()).collect(),
                categories,
                is_weighted,
                columns_note,
                damage: damage.collect(),
            })
        })
    }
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
    is_reversed: bool,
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
    fn columns_note(&self, shape: &list::Shape) -> Option<String> {
        let roles =
            [("hosts", Some(self.host)), ("ranks", self.rank), ("categories", self.category), ("weights", self.weight)];
        let describe =
            |(role, column): (&str, Option<usize>)| Some(format!("{role} from {}", shape.quoted_names([column?])));
        let used: Vec<_> = roles.into_iter().filter(|_| shape.names.len() > 1).filter_map(describe).collect();
        let is_unused =
            |&at: &usize| !shape.names[at].is_empty() && roles.iter().all(|(_, column)| *column != Some(at));
        let unused = shape.quoted_names((0..shape.names.len()).filter(is_unused));
        let rest = if unused.is_empty() { String::new() } else { format!(" These columns were not used: {unused}.") };
        (!used.is_empty()).then(|| format!("The host list gave {}.{rest}", used.join(", ")))
    }

    fn take(&self, row: &Row, buffer: &mut SortBuffer) -> Result<(), String> {
        match row.content {
            _ if row.trimmed(0).starts_with(b"#") => return Ok(()),
            Content::Faulty(_, fault) => return Err(fault.into()),
            Content::Csv(cells) if !cells.is_blank_from(self.width) => {
                return Err(format!("more than {} cells", self.width));
            }
            _ => {}
        }
        let cell = |column: Option<usize>| column.map_or(&b""[..], |column| row.trimmed(column));
        let written = row.trimmed(self.host);
        let unreversed = self.is_reversed.then(|| written.rsplit(|&byte| byte == b'.').collect::<Vec<_>>().join(&b'.'));
        let (origin, category) = (host_in(unreversed.as_deref().unwrap_or(written))?, printable(cell(self.category)));
        let rank = match cell(self.rank) {
            b"" => None,
            text => Some(whole_number(text).ok_or_else(|| format!("the rank {} is not a whole number", quoted(text)))?),
        };
        let folded = category.to_lowercase();
        let listed = HostRow {
            rank,
            category: folded.as_bytes(),
            weight: self.weight.map_or(Ok(1.0), |column| weight_in(row.trimmed(column)))?,
        };
        if !category.is_empty() {
            let mut categories = self.categories.lock();
            if categories.len() <= MOST_CATEGORIES {
                *categories.entry(category).or_default() += 1;
            }
        }
        self.count.fetch_add(1, Relaxed);
        self.last_rank.fetch_max(rank.unwrap_or(0), Relaxed);
        buffer.push(|out| key::push_origin(&origin, Grouping::Site, out), |out| listed.push(out));
        Ok(())
    }

    fn report(&self, line: u64, fault: String) {
        let mut faults = self.faults.lock();
        faults.push((line, fault));
        if faults.len() > 2 * MOST_FAULTS {
            keep_first(&mut faults);
        }
    }
}
