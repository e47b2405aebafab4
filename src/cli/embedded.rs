//! Runs a command line inside another program, such as Python, so that options are checked in one place only.

use std::ffi::OsString;

use anyhow::Result;
use clap::Parser;

use super::{
    args::{Arguments, Command},
    display,
};
use crate::{
    commands::{Control, Summary},
    error::usage,
    io::text_without_secrets,
};

/// One job, which other threads may watch and cancel.
#[derive(Default)]
pub struct EmbeddedJob(Control);

/// What a job has written and has to say.
pub struct JobReport {
    /// The summary for people.
    pub text: String,
    /// What a terminal would show as warnings.
    pub warnings: Vec<String>,
    /// The events that `--fail-on` asks about.
    pub alerts: Vec<String>,
    /// The number of rows in `errors`.
    pub damaged_places: u64,
    /// The tables that were written.
    pub tables: Vec<TableReport>,
}

/// The name of a table, the name of its file, and the name and kind of each of its columns.
pub type TableReport = (&'static str, String, Vec<(String, &'static str)>);

impl EmbeddedJob {
    /// `arguments` start with the name of the command.
    pub fn run(&self, arguments: Vec<OsString>) -> Result<JobReport> {
        let parsed =
            Arguments::try_parse_from(["robocensus".into()].into_iter().chain(arguments)).map_err(|error| {
                // The rest of the message is about the command line.
                let text = text_without_secrets(&error.to_string());
                let causes =
                    text.split("\n\n").take_while(|part| !part.starts_with("Usage:") && !part.starts_with("For more"));
                usage!("{}", causes.flat_map(str::split_whitespace).skip(1).collect::<Vec<_>>().join(" "))
            })?;
        let Command::Job(job) = parsed.command else { return Err(usage!("this command is no job")) };
        let Summary { text, warnings, alerts, damaged_places, tables, .. } = job.run_under(&self.0)?;
        let tables = tables.into_iter().filter(|it| !it.columns.is_empty()).map(|it| {
            (
                it.table.name(),
                it.file_name,
                it.columns.into_iter().map(|column| (column.name, column.kind.into())).collect(),
            )
        });
        Ok(JobReport { text, warnings, alerts, damaged_places, tables: tables.collect() })
    }

    /// Makes `run` save its finished work and fail soon.
    pub fn cancel(&self) {
        self.0.progress.cancel();
    }

    /// Returns one line that says how far the job is.
    pub fn progress(&self) -> Option<String> {
        self.0.progress.current().map(|(stage, done)| format!("{}: {}", stage.name, display::status(&stage, done)))
    }

    /// Returns what the user should hear and has not yet been told.
    pub fn take_notices(&self) -> Vec<String> {
        self.0.progress.take_notices()
    }
}
