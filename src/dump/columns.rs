//! Finds the columns of a table of captures, by their names.

use std::str::FromStr;

use strum::{EnumCount, VariantArray};

use super::DumpOptions;
use crate::{io::rows::is_same_name, text::quoted};

pub(super) const MISSING: &str = "a table of captures needs a column `url`, `host`, `domain` or `origin`, and a column \
    `body`, `content`, `robots_txt` or `body_base64`; name others with --column url=NAME and --column body=NAME";
pub(super) const ONLY_URLS: &str = "it has URLs but no bodies. If it is a list of URLs to judge, give it with --urls, \
    which takes one file or one folder and may be repeated. If it is a dump, name its bodies with --column body=NAME";

/// Where several columns have one meaning, the earlier is preferred.
#[derive(Clone, Copy, Debug, PartialEq, EnumCount, VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(super) enum Column {
    Url,
    Host,
    Domain,
    Origin,
    RobotsTxt,
    Body,
    Content,
    BodyBase64,
    Robots,
    RobotsStatus,
    Status,
    StatusCode,
    FetchedAt,
    Timestamp,
    Date,
    Location,
    ContentType,
    Error,
    // The rest are written by httpx.
    FinalUrl,
    Failed,
    ContentLength,
    RawHeader,
}

use Column::*;

pub(super) const ADDRESSES: [Column; 4] = [Url, Host, Domain, Origin];
pub(super) const BODIES: [Column; 5] = [RobotsTxt, Body, Content, BodyBase64, Robots];
pub(super) const STATUSES: [Column; 3] = [RobotsStatus, Status, StatusCode];
pub(super) const TIMES: [Column; 3] = [FetchedAt, Timestamp, Date];

impl Column {
    fn named(name: &str) -> Option<Self> {
        Self::VARIANTS.iter().copied().find(|&column| is_same_name(column.into(), name))
    }

    fn has_meaning_of(self, other: Self) -> bool {
        let meanings = [&ADDRESSES[..], &BODIES, &STATUSES, &TIMES];
        self == other || meanings.iter().any(|columns| columns.contains(&self) && columns.contains(&other))
    }
}

/// One `--column`: a meaning, and the name of the column that has it.
#[derive(Clone, Debug)]
pub struct ColumnChoice {
    column: Column,
    name: String,
}

impl FromStr for ColumnChoice {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.split_once('=').filter(|(_, name)| !name.is_empty());
        let choice =
            parts.and_then(|(meaning, name)| Some(Self { column: Column::named(meaning)?, name: name.into() }));
        choice.ok_or(
            "give MEANING=NAME, where MEANING is url, body, robots_txt, status, location, content_type or fetched_at",
        )
    }
}

impl std::fmt::Display for ColumnChoice {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}={}", <&str>::from(self.column), self.name)
    }
}

/// Returns the keys to look for in a JSON row.
pub(super) fn json_names(options: &DumpOptions) -> Vec<String> {
    let known = Column::VARIANTS.iter().map(|&column| <&str>::from(column));
    let chosen = || options.columns.iter().map(|choice| choice.name.as_str());
    let others = known.filter(|known| !chosen().any(|name| is_same_name(name, known)));
    chosen().chain(others).map(String::from).collect()
}

/// Where the values of a column are.
#[derive(Clone, Default)]
pub(super) enum Source {
    #[default]
    Nowhere,
    Index(usize),
    /// A `key=value` folder gives every row this value.
    Folder(Option<String>),
}

pub(super) struct Columns([Source; Column::COUNT]);

impl Columns {
    fn locate(names: &[String], path: &[u8], options: &DumpOptions) -> Result<Self, String> {
        let path = String::from_utf8_lossy(path);
        let find = |wanted: &str| {
            let exact = names.iter().position(|name| name == wanted);
            let index = exact.or_else(|| names.iter().position(|name| is_same_name(name, wanted)));
            let mut folders = path.rsplit(['/', '\\']).skip(1).filter_map(|folder| folder.split_once('='));
            index
                .map(Source::Index)
                .or_else(|| Some(folder_value(folders.find(|(key, _)| is_same_name(key, wanted))?.1)))
        };
        let mut columns = Self(Default::default());
        for &column in Column::VARIANTS {
            let replaces = |choice: &ColumnChoice| {
                choice.column.has_meaning_of(column) || is_same_name(&choice.name, column.into())
            };
            if !options.columns.iter().any(replaces) {
                columns.0[column as usize] = find(column.into()).unwrap_or_default();
            }
        }
        for ColumnChoice { column, name } in &options.columns {
            let missing = || format!("it has no column {}, which --column names", quoted(name.as_bytes()));
            columns.0[*column as usize] = find(name).ok_or_else(missing)?;
        }
        Ok(columns)
    }

    /// Finds the columns among `names` and the folders of `path`. Fails unless they are enough for a capture.
    pub fn find(names: &[String], path: &[u8], options: &DumpOptions) -> Result<Self, String> {
        let columns = Self::locate(names, path, options)?;
        let mut structs = names.iter().filter_map(|name| Some(name.split_once('.')?.0));
        match (columns.has_any(&ADDRESSES), columns.has_any(&BODIES)) {
            (true, true) => Ok(columns),
            (_, false)
                if let Some(name) = structs.find(|name| Column::named(name).is_some_and(|it| BODIES.contains(&it))) =>
            {
                Err(format!(
                    "the column {} is a struct, not the text of a file: name its field with --column",
                    quoted(name.as_bytes())
                ))
            }
            (true, false) => Err(ONLY_URLS.into()),
            _ => Err(MISSING.into()),
        }
    }

    pub fn has_address(names: &[String], options: &DumpOptions) -> bool {
        let is_chosen = |name: &String| options.columns.iter().any(|choice| is_same_name(&choice.name, name));
        names
            .iter()
            .any(|name| is_chosen(name) || Column::named(name).is_some_and(|column| ADDRESSES.contains(&column)))
    }

    fn has_any(&self, columns: &[Column]) -> bool {
        columns.iter().any(|&column| !matches!(self.source(column), Source::Nowhere))
    }

    #[inline]
    pub fn source(&self, column: Column) -> &Source {
        &self.0[column as usize]
    }

    pub fn indices(&self) -> Vec<usize> {
        self.0.iter().filter_map(|source| if let Source::Index(index) = source { Some(*index) } else { None }).collect()
    }
}

/// Hive and Spark percent-encode the value, and have a word for null.
fn folder_value(text: &str) -> Source {
    let decoded = percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
    Source::Folder(Some(decoded).filter(|value| value != "__HIVE_DEFAULT_PARTITION__"))
}
