//! Turns dumps into captures: WARC files, archives of robots.txt files, and tables.
//!
//! Every reader streams, and pushes borrowed captures through a `CaptureWriter` into a `Sink`.

mod archive;
mod capture;
mod columns;
mod format;
#[cfg(feature = "fuzzing")]
pub mod fuzzing;
mod input;
mod name_dates;
mod name_pattern;
mod names;
mod row;
mod table;
mod warc;
mod writer;

pub use capture::{BODY_LIMIT, Capture, FetchTime, Links};
pub use columns::ColumnChoice;
pub use format::lone_file;
pub use input::{InputReport, read};
pub use name_pattern::NamePattern;
pub use writer::{Sink, Sinks};

/// What users say about their dumps, where the dumps do not say it themselves.
#[derive(Clone, Debug, Default)]
pub struct DumpOptions {
    pub columns: Vec<ColumnChoice>,
    pub name_pattern: Option<NamePattern>,
}
