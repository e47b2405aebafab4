//! Typed rows to files: CSV, plain or compressed, and Parquet.
//!
//! `schema` declares each table once. Workers format, encode and write the rows; one thread only puts them in order.

mod arrow;
mod batches;
mod cells;
mod file;
mod output;
pub mod parquet;
mod reference;
mod rows;
pub mod schema;

pub use arrow::{ArrowColumn, DistinctRows};
pub use batches::Batches;
pub(crate) use cells::columns;
pub use cells::{
    Binary, Cells, Column, Encoded, Kind, Label, OwnText, Share, Text, Timestamp, Url, Word, give_meaning,
};
pub use output::{Order, Output, RowBuffers, WrittenTable};
pub use reference::reference_page;
pub use rows::{Rows, typed_cells};
pub use schema::Table;

/// How tables are stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Format {
    /// CSV as in RFC 4180.
    #[default]
    Csv,
    /// CSV in gzip.
    #[strum(serialize = "csv.gz")]
    CsvGz,
    /// CSV in zstd.
    #[strum(serialize = "csv.zst")]
    CsvZst,
    /// Parquet, with a type for each column.
    Parquet,
}

impl Format {
    /// The name used in options, which is also the files' ending.
    pub fn name(self) -> &'static str {
        self.into()
    }
}
