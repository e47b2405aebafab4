//! A batch analyzer for corpora of robots.txt files.
//!
//! - [`RobotsTxt`] parses one file and answers for URLs and for the whole host.
//! - [`Dump`] iterates over the captures in a WARC, an archive, a table or a snapshot.
//! - [`Scan`] runs the main job of the `robocensus` command.
#![deny(unsafe_code)]
#![warn(missing_docs)]

mod address;
mod api;
mod cli;
mod corpus;
mod dump;
mod error;
mod file_cursor;
mod job;
mod lists;
mod parallel;
mod progress;
mod report;
mod robots;
mod signal;
mod simd;
mod sort;
mod survey;
mod table;
mod text;
mod violations;

/// What can go wrong. Its alternate form, `{:#}`, is one line that names the place, the cause and the remedy.
pub use anyhow::Error;
pub use api::{Capture, Damage, Decision, Dump, Finding, RobotsTxt};
#[doc(hidden)]
pub use cli::main as run_command_line;
#[cfg(feature = "fuzzing")]
pub use dump::fuzzing::read_dump;
pub use error::UsageError;
pub use job::{Scan, Summary};
pub use robots::{Dialect, Verdict};
pub use survey::{Per, Table};
pub use table::Format;
