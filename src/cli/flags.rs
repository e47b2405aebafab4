//! The flags that several commands share, and the plain options that they become.

use std::{ffi::OsString, path::PathBuf, time::Duration};

use clap::{Args, value_parser};
use strum::VariantArray;

use super::values::{self, one_of};
use crate::{
    analysis::{Dimension, EventKind, Per},
    commands::{AgentOptions, InputOptions, ListOptions, OutputOptions, ReadOptions, Resources, TimeOptions},
    dump::{ColumnChoice, DumpOptions, NamePattern},
    evaluate::Forbidden,
    io::NetworkOptions,
    robots::Dialect,
    tables::{Format, Order},
    time::{self, Time},
};

#[derive(Args)]
pub struct InputFlags {
    /// A dump, a folder of dumps, a snapshot, an http(s) or s3 URL, or - for standard input
    #[arg(value_name = "INPUT")]
    inputs: Vec<OsString>,
    /// A file that lists more inputs, one on each line
    #[arg(long, value_name = "FILE")]
    files_from: Option<OsString>,
    /// Put this before each line of --files-from
    #[arg(long, value_name = "DIR|URL", requires = "files_from")]
    base: Option<String>,
}

impl From<InputFlags> for InputOptions {
    fn from(InputFlags { inputs, files_from, base }: InputFlags) -> Self {
        Self { inputs, files_from, base }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Reading dumps")]
pub struct ReadFlags {
    /// Say which column of a table holds what, as in body=payload. It may be repeated
    #[arg(long = "column", value_name = "MEANING=NAME")]
    columns: Vec<ColumnChoice>,
    /// Say how files are named for their hosts, as in '{date}/{host}.txt'
    #[arg(long, value_name = "PATTERN")]
    name_pattern: Option<NamePattern>,
    /// Give this time to the captures in dumps that have none of their own. With no dump among the inputs, it dates
    /// those of the snapshots
    #[arg(long, value_name = "TIME", value_parser = values::past_time)]
    fetched_at: Option<Time>,
}

impl From<ReadFlags> for ReadOptions {
    fn from(ReadFlags { columns, name_pattern, fetched_at }: ReadFlags) -> Self {
        Self { dump: DumpOptions { columns, name_pattern }, fetched_at }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Who is asking")]
pub struct AgentFlags {
    /// The crawlers to ask about, by name or as a set such as @ai, @training, @search or @all. The default, *, stands
    /// for a crawler that no file names
    #[arg(long = "agent", value_name = "NAME,...")]
    names: Vec<String>,
    /// A file of names, one per line, or a CSV like the one that `list agents` prints
    #[arg(long = "agents", value_name = "FILE")]
    file: Option<OsString>,
    /// How files are read: rfc9309 (the default), google or first-match. If you give several, they are compared
    #[arg(long = "dialect", value_name = "NAME,...", value_delimiter = ',', value_parser = one_of(Dialect::VARIANTS))]
    #[arg(ignore_case = true, hide_possible_values = true)]
    dialects: Vec<Dialect>,
    /// What a 401 or 403 answer means for every path of its origin. The standard allows them
    #[arg(long, value_name = "VERDICT", value_parser = one_of(Forbidden::VARIANTS), default_value = "allowed", ignore_case = true)]
    forbidden: Forbidden,
}

impl From<AgentFlags> for AgentOptions {
    fn from(AgentFlags { names, file, dialects, forbidden }: AgentFlags) -> Self {
        Self { names, file, dialects, forbidden }
    }
}

#[derive(Args)]
#[command(next_help_heading = "About what")]
pub struct ListFlags {
    /// A list, or a folder of lists. Each URL in it is judged by its own origin's file, and each path such as /x is
    /// tried on every origin. It may be repeated
    #[arg(long, value_name = "FILE")]
    urls: Vec<OsString>,
    /// The name or number of the column of --urls that holds the URLs. A dot reaches into objects, as in metadata.url
    #[arg(long, value_name = "NAME", requires = "urls")]
    url_column: Option<String>,
    /// A path to try on every origin. It may be repeated
    #[arg(long = "path", value_name = "PATH")]
    paths: Vec<String>,
    /// Study only the hosts in this list, with one row for each. The list may have the columns rank, category and
    /// weight
    #[arg(long, value_name = "FILE")]
    hosts: Option<OsString>,
    /// The name or number of the column of --hosts that holds the hosts
    #[arg(long, value_name = "NAME", requires = "hosts")]
    host_column: Option<String>,
    /// The column of --hosts that holds the weights
    #[arg(long, value_name = "NAME", requires = "hosts")]
    weight_column: Option<String>,
    /// Write a row for each origin, for each host, or for each site, which is a host with or without www
    #[arg(long, value_name = "UNIT", value_parser = one_of(Per::VARIANTS), default_value = "origin", ignore_case = true)]
    per: Per,
    /// Repeat the summaries for each value of tld, generator, or a column of --hosts
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    by: Vec<String>,
}

impl From<ListFlags> for ListOptions {
    fn from(ListFlags { urls, url_column, paths, hosts, host_column, weight_column, per, by }: ListFlags) -> Self {
        let by = by.iter().map(|name| Dimension::named(name.trim())).collect();
        Self { urls, url_column, paths, hosts, host_column, weight_column, per, by }
    }
}

#[derive(Args)]
#[command(next_help_heading = "As of when")]
pub struct TimeFlags {
    /// Use only the captures up to this time; a date means its end, in UTC
    #[arg(long, value_name = "TIME", value_parser = values::end_time)]
    as_of: Option<Time>,
    /// Count an answer that is older than this, such as 24h or 7d, as unknown
    #[arg(long, value_name = "AGE", value_parser = time::parse_duration)]
    max_age: Option<Time>,
    /// Judge an origin that ends in an outage or another gap by its last known answer
    #[arg(long)]
    last_known: bool,
}

impl From<TimeFlags> for TimeOptions {
    fn from(TimeFlags { as_of, max_age, last_known }: TimeFlags) -> Self {
        Self { as_of, max_age, last_known }
    }
}

#[derive(Args)]
pub struct AlertFlags {
    /// Print these events even with --quiet, and end with status 4 if there are any
    #[arg(long, value_name = "EVENT,...", value_delimiter = ',', value_parser = one_of(EventKind::VARIANTS), ignore_case = true)]
    pub fail_on: Vec<EventKind>,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct OutputFlags {
    /// The folder for the results, which must be absent, empty or an earlier result
    #[arg(long, short, value_name = "DIR")]
    out: PathBuf,
    /// The format of the tables
    #[arg(long, value_parser = one_of(Format::VARIANTS), default_value = "csv", ignore_case = true)]
    format: Format,
    /// Order the rows about listed URLs by host, or as in the list
    #[arg(long, value_parser = one_of(Order::VARIANTS), default_value = "host", ignore_case = true)]
    order: Order,
}

impl From<OutputFlags> for OutputOptions {
    fn from(OutputFlags { out, format, order }: OutputFlags) -> Self {
        Self { out, format, order }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Running")]
pub struct ResourceFlags {
    /// The number of worker threads. The default is one for each core
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Past this much memory, work goes to disk. The default is 2G
    #[arg(long, value_name = "SIZE", value_parser = values::size)]
    memory: Option<usize>,
    /// Where the work folder goes. By default it is beside --out
    #[arg(long, value_name = "DIR")]
    temp_dir: Option<PathBuf>,
    /// How many downloads run at once
    #[arg(long, value_name = "N", default_value_t = NetworkOptions::default().connections, value_parser = value_parser!(u16).range(1..=256))]
    connections: u16,
    /// Give up on a download after this long without progress
    #[arg(long, value_name = "SECONDS", default_value = NetworkOptions::default().patience.as_secs().to_string(), value_parser = values::seconds)]
    patience: Duration,
    /// The User-Agent header of downloads
    #[arg(long, value_name = "TEXT", default_value = NetworkOptions::default().user_agent, value_parser = values::header)]
    user_agent: String,
    /// Read public buckets of S3 without credentials
    #[arg(long)]
    no_sign_request: bool,
    /// How often finished work is saved for resuming
    #[arg(long, value_name = "SECONDS", default_value = Resources::default().checkpoint_every.as_secs().to_string(), value_parser = values::seconds)]
    checkpoint_every: Duration,
}

impl From<ResourceFlags> for Resources {
    fn from(
        ResourceFlags {
            threads,
            memory,
            temp_dir,
            connections,
            patience,
            user_agent,
            no_sign_request,
            checkpoint_every,
        }: ResourceFlags,
    ) -> Self {
        let network = NetworkOptions { connections, patience, user_agent, is_unsigned: no_sign_request };
        Self { threads, memory, temp_dir, network, checkpoint_every }
    }
}
