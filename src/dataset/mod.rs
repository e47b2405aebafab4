//! The files of a data set: where they are, the URLs in their rows, and copies of them without some rows.

mod download;
mod files;
mod marks;
mod mirror;
mod output;
mod parquet;
mod text;
mod urls;

pub use files::{DataFile, DataSet};
pub use marks::{Marks, MarksWriter};
pub use mirror::{Mirror, Mirrored};
pub use urls::{DataColumns, DataRow, FileSurvey, Rows, survey};
