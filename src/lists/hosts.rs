//! The host list: the population of a study, with its ranks, categories and weights.

use std::{
    ffi::OsStr,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};

use anyhow::Result;

use parking_lot::Mutex;

use super::{
    host_column::{self, REVERSED_NAMES},
    labels::{Labels, Spellings},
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
    text::quoted,
};

const MOST_CATEGORIES: usize = 1000;
pub const MOST_STRATA: usize = 10_000;
const MOST_FAULTS: usize = 10_000;

/// The columns that a user names, each by its name or its number.
pub struct HostColumns<'a> {
    pub host: Option<&'a str>,
    pub weight: Option<&'a str>,
    /// The columns whose values make strata.
    pub by: Vec<&'a str>,
}

pub struct HostList {
    pub source: String,
    pub runs: Runs,
    /// The bounds of the `top_` strata, ascending.
    pub tops: Vec<u64>,
    pub categories: Labels,
    /// The values of each column in `HostColumns::by`.
    pub by: Vec<Labels>,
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
    /// The category and then the values of the other columns that make strata, in lower case, with zero bytes between them.
    labels: &'a [u8],
}

impl<'a> HostRow<'a> {
    pub fn of(record: &Record<'a>) -> Self {
        let mut fields = Fields(record.value());
        let rank = Some(u64::from_le_bytes(fields.array())).filter(|&rank| rank != u64::MAX);
        Self { rank, weight: f64::from_le_bytes(fields.array()), labels: fields.0 }
    }

    /// Returns the category for 0, and else a value of the columns in `HostColumns::by`, counted from 1.
    pub fn label(&self, number: usize) -> &'a [u8] {
        self.labels.split(|&byte| byte == 0).nth(number).unwrap_or_default()
    }

    fn push(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.rank.unwrap_or(u64::MAX).to_le_bytes());
        out.extend_from_slice(&self.weight.to_le_bytes());
        out.extend_from_slice(self.labels);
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
                category: shape.column(&["category"]).map(|column| Spellings::new(column, MOST_CATEGORIES)),
                by: columns
                    .by
                    .iter()
                    .map(|name| Ok(Spellings::new(shape.asked_column(name)?, MOST_STRATA)))
                    .collect::<Result<_>>()?,
                weight: columns.weight.map(|name| shape.asked_column(name)).transpose()?.or(shape.column(&["weight"])),
                width: shape.names.len().max(1),
                has_semicolons: shape.has_semicolons(),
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
            let (count, last_rank) = (reader.count.into_inner(), reader.last_rank.into_inner());
            let categories = reader.category.map_or(Some(Labels::default()), Spellings::into_labels);
            let categories = categories
                .ok_or_else(|| usage!("it has more than 1,000 categories: merge some, or rename the column"))?;
            let by = reader.by.into_iter().zip(&columns.by).map(|(spellings, name)| {
                spellings
                    .into_labels()
                    .ok_or_else(|| usage!("--by {name} would make more than 10,000 strata: merge some of its values"))
            });
            let by = by.collect::<Result<_>>()?;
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
                by,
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
    category: Option<Spellings>,
    by: Vec<Spellings>,
    weight: Option<usize>,
    width: usize,
    has_semicolons: bool,
    count: AtomicU64,
    last_rank: AtomicU64,

    faults: Mutex<Vec<(u64, String)>>,
}

impl Reader {
    fn columns_note(&self, shape: &list::Shape) -> Option<String> {
        let category = self.category.as_ref().map(|it| it.column);
        let mut roles =
            vec![("hosts", Some(self.host)), ("ranks", self.rank), ("categories", category), ("weights", self.weight)];
        roles.extend(self.by.iter().map(|it| ("strata", Some(it.column))));
        let describe =
            |(role, column): (&str, Option<usize>)| Some(format!("{role} from {}", shape.quoted_names([column?])));
        let used: Vec<_> = roles.iter().copied().filter(|_| shape.names.len() > 1).filter_map(describe).collect();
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
                return Err(format!("the row has more than {} cells", self.width));
            }
            _ => {}
        }
        let cell = |column: Option<usize>| column.map_or(&b""[..], |column| row.trimmed(column));
        let written = row.trimmed(self.host);
        let unreversed = self.is_reversed.then(|| written.rsplit(|&byte| byte == b'.').collect::<Vec<_>>().join(&b'.'));
        let origin = host_in(unreversed.as_deref().unwrap_or(written))?;
        let rank = match cell(self.rank) {
            b"" => None,
            text => Some(whole_number(text).ok_or_else(|| format!("the rank {} is not a whole number", quoted(text)))?),
        };
        let weight = self.weight.map_or(Ok(1.0), |column| weight_in(row.trimmed(column), self.has_semicolons))?;
        let label = |spellings: &Spellings| spellings.add(row.trimmed(spellings.column));
        let mut labels = self.category.as_ref().map(label).unwrap_or_default();
        self.by.iter().for_each(|spellings| labels.extend(["\0", &label(spellings)]));
        let listed = HostRow { rank, weight, labels: labels.as_bytes() };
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
