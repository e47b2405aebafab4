//! The options that several jobs share. docs/options.md explains them.

use std::{ffi::OsString, path::PathBuf, time::Duration};

use anyhow::Result;

use crate::{
    analysis::{Dimension, Per},
    corpus::Timeframe,
    dump::DumpOptions,
    error::usage,
    evaluate::{Forbidden, Questions},
    io::{NetworkOptions, ReadContext},
    lists,
    robots::Dialect,
    tables::{Format, Order},
    time::{self, Time},
};

pub const LEAST_MEMORY: usize = 1 << 20;

#[derive(Clone, Debug, Default)]
pub struct InputOptions {
    pub inputs: Vec<OsString>,
    pub files_from: Option<OsString>,
    pub base: Option<String>,
}

impl InputOptions {
    pub fn names(&self) -> impl Iterator<Item = &OsString> {
        self.inputs.iter().chain(&self.files_from)
    }
}

#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    pub dump: DumpOptions,
    pub fetched_at: Option<Time>,
}

#[derive(Clone, Debug, Default)]
pub struct AgentOptions {
    pub names: Vec<String>,
    pub file: Option<OsString>,
    pub dialects: Vec<Dialect>,
    pub forbidden: Forbidden,
}

impl AgentOptions {
    pub fn questions(&self, context: &ReadContext) -> Result<Questions> {
        Ok(Questions::new(lists::agents(&self.names, self.file.as_deref(), context)?, &self.dialects, self.forbidden))
    }
}

#[derive(Clone, Debug, Default)]
pub struct ListOptions {
    pub urls: Vec<OsString>,
    pub url_column: Option<String>,
    pub paths: Vec<String>,
    pub hosts: Option<OsString>,
    pub host_column: Option<String>,
    pub weight_column: Option<String>,
    pub per: Per,
    pub by: Vec<Dimension>,
}

impl ListOptions {
    pub fn names(&self) -> impl Iterator<Item = &OsString> {
        self.urls.iter().chain(&self.hosts)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct TimeOptions {
    pub as_of: Option<Time>,
    pub max_age: Option<Time>,
    pub last_known: bool,
}

impl TimeOptions {
    pub fn timeframe(self) -> Timeframe {
        Timeframe {
            as_of: self.as_of,
            max_age: self.max_age,
            now: time::now(),
            uses_last_known: self.last_known,
            looks_back: self.last_known,
            needs_dates: self.as_of.is_some(),
            is_before_latest_pack: false,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct OutputOptions {
    pub out: PathBuf,
    pub format: Format,
    pub order: Order,
}

#[derive(Clone, Debug)]
pub struct Resources {
    pub threads: Option<u16>,
    pub memory: Option<usize>,
    pub temp_dir: Option<PathBuf>,
    pub network: NetworkOptions,
    pub checkpoint_every: Duration,
}

impl Default for Resources {
    fn default() -> Self {
        Self {
            threads: None,
            memory: None,
            temp_dir: None,
            network: NetworkOptions::default(),
            checkpoint_every: Duration::from_secs(30),
        }
    }
}

/// Standard input can be read only once.
pub(super) fn check_stdin<'a>(names: impl Iterator<Item = &'a OsString>) -> Result<()> {
    match names.filter(|name| *name == "-").count() {
        0 | 1 => Ok(()),
        _ => Err(usage!("standard input (-) is named twice: put one of the two in a file")),
    }
}
