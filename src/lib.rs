//! A batch analyzer for corpora of robots.txt files.
//!
//! - [`RobotsTxt`] parses one file and answers for URLs and for the whole host.
//! - [`Dump`] iterates over the captures in a WARC, an archive, a table or a snapshot.
//! - [`Snapshot`] answers about any URL from a corpus, for a crawler or for a data set.
//! - [`Scan`] runs the main job of the `robocensus` command.
//!
//! With `default-features = false` the crate has only `RobotsTxt`, and builds without clap, TLS or Parquet. The feature
//! `batch` adds `Dump`, `Snapshot` and `Scan`, and the default feature `cli` adds the command.
#![deny(unsafe_code)]
#![warn(missing_docs)]
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports, reason = "the command uses the rest"))]

mod address;
mod agents;
mod api;
mod error;
mod robots;
mod signals;
mod simd;
mod text;
mod violations;

#[cfg(feature = "batch")]
mod analysis;
#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "batch")]
mod commands;
#[cfg(feature = "batch")]
mod corpus;
#[cfg(feature = "batch")]
mod dataset;
#[cfg(feature = "batch")]
mod dump;
#[cfg(feature = "batch")]
mod evaluate;
#[cfg(feature = "batch")]
mod io;
#[cfg(feature = "batch")]
mod lists;
#[cfg(feature = "batch")]
mod report;
#[cfg(feature = "batch")]
mod runtime;
#[cfg(feature = "batch")]
mod snapshot;
#[cfg(feature = "batch")]
mod sort;
#[cfg(feature = "batch")]
mod tables;
#[cfg(feature = "batch")]
mod templates;
#[cfg(feature = "batch")]
mod time;

/// What can go wrong. Its alternate form, `{:#}`, is one line that names the place, the cause and the remedy.
pub use anyhow::Error;
pub use api::{Decision, Finding, RobotsTxt};
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main as run_command_line;
#[cfg(feature = "fuzzing")]
pub use dump::fuzzing::read_dump;
pub use error::UsageError;
pub use robots::{Dialect, Verdict};
#[cfg(feature = "batch")]
pub use {
    analysis::Per,
    api::{Answers, Capture, Damage, Dump, Permission, Retention, Snapshot, SnapshotOptions},
    commands::{Scan, Summary},
    evaluate::{KeepOptions, Reason, Unknown},
    signals::Use,
    tables::{Format, Table},
};

/// What the Python package needs beyond the API. It may change in any release.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod embedding {
    pub use crate::{
        cli::{
            embedded::{EmbeddedJob, JobReport, TableReport},
            values::size as parse_size,
        },
        tables::ArrowColumn,
        time::{parse_duration, parse_end, to_system},
    };
}
