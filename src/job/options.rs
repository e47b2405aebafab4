//! The options that several jobs share.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use anyhow::Result;

use super::Context;
use crate::{
    address::has_web_scheme,
    corpus::Sources,
    dump::time::{self, Time},
    error::usage,
    lists,
    robots::Dialect,
    survey::{Forbidden, Order, Per, Questions},
    table::Format,
};

pub const LEAST_MEMORY: usize = 1 << 20;

#[derive(Clone, Debug, Default, clap::Args)]
pub struct Inputs {
    /// A dump, folder, snapshot, http(s) URL, or - for standard input
    #[arg(value_name = "INPUT", required_unless_present = "files_from")]
    pub inputs: Vec<OsString>,
    /// More inputs, one per line
    #[arg(long, value_name = "FILE")]
    pub files_from: Option<OsString>,
    /// Put this before each line of --files-from
    #[arg(long, value_name = "DIR|URL", requires = "files_from")]
    pub base: Option<String>,
}

impl Inputs {
    pub fn find(&self, context: &Context, out: &Path) -> Result<Sources> {
        let lines = self
            .files_from
            .as_ref()
            .map(|file| lists::lines(file, "list of inputs", &context.readers()))
            .transpose()?;
        let prefixed = |line: String| match &self.base {
            Some(base) if !has_web_scheme(line.as_bytes()) => {
                format!("{}/{}", base.trim_end_matches('/'), line.trim_start_matches('/'))
            }
            _ => line,
        };
        let listed: Vec<_> =
            lines.into_iter().flatten().filter(|line| !line.starts_with('#')).map(prefixed).map(Into::into).collect();
        let sources = Sources::find(&self.inputs, &listed, Some(out))?;
        if sources.is_empty() {
            Err(usage!("there is no input: name a dump, or list some in --files-from"))
        } else {
            Ok(sources)
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &OsString> {
        self.inputs.iter().chain(&self.files_from)
    }
}

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Who is asking")]
pub struct Asking {
    /// Crawler names, or @ai, @search, @seo, @all [default: *, which no file names]
    #[arg(long = "agent", value_name = "NAME,...")]
    pub names: Vec<String>,
    /// Names, one per line, or a CSV with name, operator, purpose, fallback
    #[arg(long = "agents", value_name = "FILE")]
    pub file: Option<OsString>,
    /// rfc9309 (the default), google or first-match; several are compared
    #[arg(
        long = "dialect",
        value_name = "NAME,...",
        value_delimiter = ',',
        ignore_case = true,
        hide_possible_values = true
    )]
    pub dialects: Vec<Dialect>,
    /// What a 401 or 403 means
    #[arg(long, value_name = "VERDICT", value_enum, default_value_t, ignore_case = true)]
    pub forbidden: Forbidden,
}

impl Asking {
    pub fn questions(&self, format: Format, context: &Context) -> Result<Questions> {
        let crawlers = lists::crawlers(&self.names, self.file.as_deref(), &context.readers())?;
        Ok(Questions::new(crawlers, &self.dialects, self.forbidden, format))
    }
}

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "About what")]
pub struct Subjects {
    /// URLs to judge, and paths to try on every origin: lines, CSV or Parquet
    #[arg(long, value_name = "FILE")]
    pub urls: Option<OsString>,
    /// The column of --urls that holds them, by name or number
    #[arg(long, value_name = "NAME", requires = "urls")]
    pub url_column: Option<String>,
    /// A path to try on every origin; repeatable
    #[arg(long = "path", value_name = "PATH")]
    pub paths: Vec<String>,
    /// Study only these hosts; optional columns rank, category, weight
    #[arg(long, value_name = "FILE")]
    pub hosts: Option<OsString>,
    /// What a row stands for
    #[arg(long, value_name = "UNIT", value_enum, default_value_t, ignore_case = true)]
    pub per: Per,
}

impl Subjects {
    pub fn names(&self) -> impl Iterator<Item = &OsString> {
        self.urls.iter().chain(&self.hosts)
    }
}

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Output")]
pub struct Results {
    /// The folder for the results: absent, empty or an earlier result
    #[arg(long, short, value_name = "DIR")]
    pub out: PathBuf,
    /// How tables are stored
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub format: Format,
    /// The order of rows about listed URLs
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    pub order: Order,
}

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Running")]
pub struct Resources {
    /// Dates the captures that have no time of their own
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    pub fetched_at: Option<Time>,
    /// Worker threads [default: all cores]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
    /// Past this, sorted runs go to disk [default: 2G]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    pub memory: Option<usize>,
    /// Where the work folder goes [default: beside the output]
    #[arg(long, value_name = "DIR")]
    pub temp_dir: Option<PathBuf>,
    /// Downloads at once
    #[arg(long, value_name = "N", default_value_t = Self::default().connections, value_parser = clap::value_parser!(u16).range(1..=256))]
    pub connections: u16,
    /// Give up on a download after this long without progress
    #[arg(long, value_name = "SECONDS", default_value_t = Self::default().patience, value_parser = parse_seconds)]
    pub patience: f64,
    /// How often finished work is saved for resuming
    #[arg(long, value_name = "SECONDS", default_value_t = Self::default().checkpoint_every, value_parser = parse_seconds)]
    pub checkpoint_every: f64,
}

impl Default for Resources {
    fn default() -> Self {
        Self {
            fetched_at: None,
            threads: None,
            memory: None,
            temp_dir: None,
            connections: 8,
            patience: 1000.0,
            checkpoint_every: 30.0,
        }
    }
}

/// Standard input can be read once.
pub fn check_stdin<'a>(names: impl Iterator<Item = &'a OsString>) -> Result<()> {
    match names.filter(|name| *name == "-").count() {
        0 | 1 => Ok(()),
        _ => Err(usage!("standard input (-) is named twice: put one of the two in a file")),
    }
}

fn parse_time(text: &str) -> Result<Time, String> {
    time::parse(text.as_bytes()).map_err(|fault| format!("this time {fault}"))
}

fn parse_seconds(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|seconds| (0.001..1e9).contains(seconds)).ok_or("give a number of seconds above 0")
}

/// `512M`, `1.5 GB` and `2GiB` are all powers of 1,024.
fn parse_size(text: &str) -> Result<usize, &'static str> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let power = ["", "k", "m", "g", "t"]
        .iter()
        .position(|known| unit.trim_end_matches(['b', 'B', 'i']).eq_ignore_ascii_case(known));
    let size = number.trim().parse::<f64>().ok().zip(power).map(|(number, power)| number * 1024_f64.powi(power as i32));
    size.filter(|size| (LEAST_MEMORY as f64..1e15).contains(size))
        .map(|size| size as usize)
        .ok_or("give a size of at least 1M, such as 512M or 2G")
}
