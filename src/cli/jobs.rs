//! The arguments of each command that runs a job, and the job that they make.

use std::{ffi::OsString, path::PathBuf};

use clap::Args;
use strum::VariantArray;

use super::{
    flags::{AgentFlags, AlertFlags, InputFlags, ListFlags, OutputFlags, ReadFlags, ResourceFlags, TimeFlags},
    values::{self, one_of},
};
use crate::{
    analysis::{
        Per,
        census::{CensusOptions, UrlVerdict},
        trend::{Every, TrendOptions},
    },
    commands::{Diff, Explain, Filter, Pack, Scan, Trend},
    evaluate::{KeepOptions, Unknown},
    signals::Use,
    tables::Table,
    time::Time,
};

/// The flags of every command that judges a corpus and writes tables.
#[derive(Args)]
struct JudgingFlags {
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    agents: AgentFlags,
    #[command(flatten)]
    lists: ListFlags,
    #[command(flatten)]
    times: TimeFlags,
    #[command(flatten)]
    reading: ReadFlags,
    #[command(flatten)]
    resources: ResourceFlags,
}

/// Builds a job from its own fields and the judging flags.
macro_rules! judging_job {
    ($job:ident { $($field:ident: $value:expr,)* ..$flags:expr }) => {
        $job {
            $($field: $value,)*
            output: $flags.output.into(),
            agents: $flags.agents.into(),
            lists: $flags.lists.into(),
            times: $flags.times.into(),
            reading: $flags.reading.into(),
            resources: $flags.resources.into(),
        }
    };
}

#[derive(Args)]
pub struct ScanArguments {
    #[command(flatten)]
    inputs: InputFlags,
    /// Write only these tables, and do only the work that they need. By default, all that apply are written except
    /// findings, sitemaps, host_paths and patterns
    #[arg(long, value_name = "TABLE,...", value_delimiter = ',', value_parser = one_of(&Scan::TABLES), ignore_case = true)]
    tables: Vec<Table>,
    /// Keep only the rows with these verdicts in the table urls
    #[arg(long, value_name = "VERDICT,...", value_delimiter = ',', value_parser = one_of(UrlVerdict::VARIANTS), ignore_case = true, requires = "urls")]
    only: Vec<UrlVerdict>,
    /// Add the columns origin and crawl_delay to the table urls
    #[arg(long, requires = "urls")]
    url_details: bool,
    /// The seconds that a plan allows between two requests to an origin that states no Crawl-delay
    #[arg(long, value_name = "SECONDS", default_value_t = CensusOptions::default().default_delay, value_parser = values::delay)]
    default_delay: f64,
    #[command(flatten)]
    flags: JudgingFlags,
}

impl From<ScanArguments> for Scan {
    fn from(ScanArguments { inputs, tables, only, url_details, default_delay, flags }: ScanArguments) -> Self {
        let options = CensusOptions { only, has_url_details: url_details, default_delay };
        judging_job!(Scan { inputs: inputs.into(), tables: tables, options: options, ..flags })
    }
}

#[derive(Args)]
pub struct DiffArguments {
    /// The earlier dump, folder or snapshot. Given alone, it must be a snapshot, and diff shows what its latest pack
    /// changed
    old: OsString,
    /// The later dump, folder or snapshot
    new: Option<OsString>,
    #[command(flatten)]
    alerts: AlertFlags,
    #[command(flatten)]
    flags: JudgingFlags,
}

impl From<DiffArguments> for Diff {
    fn from(DiffArguments { old, new, alerts, flags }: DiffArguments) -> Self {
        judging_job!(Diff { old: old, new: new, fail_on: alerts.fail_on, ..flags })
    }
}

#[derive(Args)]
pub struct TrendArguments {
    #[command(flatten)]
    inputs: InputFlags,
    /// The length of a period
    #[arg(long, value_name = "PERIOD", value_parser = one_of(Every::VARIANTS), default_value = "month", ignore_case = true)]
    every: Every,
    /// Start with the period that holds this time, and leave out earlier events
    #[arg(long, value_name = "TIME", value_parser = values::past_time)]
    since: Option<Time>,
    /// Count only the hosts that have a known answer at the end of every period
    #[arg(long)]
    panel: bool,
    #[command(flatten)]
    alerts: AlertFlags,
    /// Write only these tables. By default, all are written except patterns_trend
    #[arg(long, value_name = "TABLE,...", value_delimiter = ',', value_parser = one_of(&Trend::TABLES), ignore_case = true)]
    tables: Vec<Table>,
    #[command(flatten)]
    flags: JudgingFlags,
}

impl From<TrendArguments> for Trend {
    fn from(TrendArguments { inputs, every, since, panel, alerts, tables, flags }: TrendArguments) -> Self {
        let options = TrendOptions { every, since, is_panel: panel, fail_on: alerts.fail_on };
        judging_job!(Trend { inputs: inputs.into(), options: options, tables: tables, ..flags })
    }
}

#[derive(Args)]
pub struct FilterArguments {
    #[command(flatten)]
    inputs: InputFlags,
    /// The files or folders to filter: Parquet, JSON Lines, CSV or plain lines
    #[arg(long, value_name = "PATH", num_args = 1.., required = true)]
    data: Vec<OsString>,
    /// The name or number of the column of --data that holds the URLs. A dot reaches into objects, as in metadata.url
    #[arg(long, value_name = "NAME")]
    url_column: Option<String>,
    /// A column of --data, such as token_count, that the results add up beside their counts of rows
    #[arg(long, value_name = "NAME")]
    weight_column: Option<String>,
    /// The use of the data that a signal may refuse. By default it follows each agent's purpose
    #[arg(long = "use", value_name = "USE", value_parser = one_of(Use::VARIANTS), ignore_case = true)]
    intended_use: Option<Use>,
    /// What becomes of a row whose site has no known answer, or whose URL is invalid
    #[arg(long, value_name = "ACTION", value_parser = one_of(Unknown::VARIANTS), default_value = "remove", ignore_case = true)]
    unknown: Unknown,
    /// For an origin that was not captured, accept only its own answer, that of another origin of its host, or also
    /// that of its twin with or without www
    #[arg(long, value_name = "UNIT", value_parser = one_of(Per::VARIANTS), default_value = "site", ignore_case = true)]
    per: Per,
    /// Also write the removed rows, each with its reason
    #[arg(long)]
    removed: bool,
    /// Filter every Nth data file, from number I, counting from 0
    #[arg(long, value_name = "I/N", value_parser = values::shard)]
    shard: Option<(usize, usize)>,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    agents: AgentFlags,
    #[command(flatten)]
    times: TimeFlags,
    #[command(flatten)]
    reading: ReadFlags,
    #[command(flatten)]
    resources: ResourceFlags,
}

impl From<FilterArguments> for Filter {
    fn from(arguments: FilterArguments) -> Self {
        let FilterArguments {
            inputs, data, url_column, weight_column, intended_use, unknown, per, removed, shard, ..
        } = arguments;
        Self {
            inputs: inputs.into(),
            data,
            url_column,
            weight_column,
            options: KeepOptions { intended_use, unknown },
            writes_removed: removed,
            shard,
            per,
            reading: arguments.reading.into(),
            agents: arguments.agents.into(),
            times: arguments.times.into(),
            output: arguments.output.into(),
            resources: arguments.resources.into(),
        }
    }
}

#[derive(Args)]
pub struct PackArguments {
    #[command(flatten)]
    inputs: InputFlags,
    /// The folder for the snapshot. To add to a snapshot, name it here and as an input
    #[arg(long, short, value_name = "DIR")]
    out: PathBuf,
    /// Drop the captures that no question about this time or a later one needs
    #[arg(long, value_name = "TIME", value_parser = values::time)]
    keep_since: Option<Time>,
    /// Erase a snapshot that was packed in place, without reading it
    #[arg(long)]
    replace: bool,
    /// Read every Nth input of the sorted list, from number I, counting from 0
    #[arg(long, value_name = "I/N", value_parser = values::shard)]
    shard: Option<(usize, usize)>,
    #[command(flatten)]
    reading: ReadFlags,
    #[command(flatten)]
    resources: ResourceFlags,
}

impl From<PackArguments> for Pack {
    fn from(PackArguments { inputs, out, keep_since, replace, shard, reading, resources }: PackArguments) -> Self {
        Self {
            inputs: inputs.into(),
            out,
            shard,
            keep_since,
            replace,
            reading: reading.into(),
            resources: resources.into(),
        }
    }
}

#[derive(Args)]
pub struct ExplainArguments {
    /// A robots.txt, or a dump, folder or snapshot
    input: OsString,
    /// URLs or paths to judge. In a dump, a URL or a bare host picks the file
    #[arg(value_name = "URL|PATH|HOST")]
    targets: Vec<String>,
    /// Print JSON in place of text
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    agents: AgentFlags,
    #[command(flatten)]
    times: TimeFlags,
    #[command(flatten)]
    reading: ReadFlags,
    #[command(flatten)]
    resources: ResourceFlags,
}

impl From<ExplainArguments> for Explain {
    fn from(ExplainArguments { input, targets, json, agents, times, reading, resources }: ExplainArguments) -> Self {
        Self {
            input,
            targets,
            json,
            reading: reading.into(),
            agents: agents.into(),
            times: times.into(),
            resources: resources.into(),
        }
    }
}
