//! `scan`: dumps to tables and a report.

use std::{ffi::OsString, path::PathBuf};

use anyhow::Result;
use serde_json::json;
use strum::VariantArray;

use super::{
    AgentOptions, Context, Control, InputOptions, ListOptions, OutputOptions, ReadOptions, Resources, Sources, Summary,
    TimeOptions,
    conclusion::Conclusion,
    context::Job,
    folder::Contents,
    options::check_stdin,
    query::Query,
    record::{self, Counts, Record},
};
use crate::{
    analysis::{
        Per,
        census::{self, Census, CensusOptions},
    },
    corpus::{Corpus, Outcome},
    error::usage,
    report::ScanReport,
    robots::Dialect,
    tables::{
        Cells, Column, Format, Kind, Order, Output, Table,
        schema::{ListedHostCells, UrlDetailCells},
    },
    text::counted,
};

/// The main job, as `robocensus scan` runs it: a verdict for every host and URL, and statistics over them.
///
/// ```
/// use robocensus::{Dialect, Scan};
///
/// let folder = tempfile::tempdir()?;
/// let out = folder.path().join("results");
/// let summary = Scan::new(["datasets/sample/dumps"], &out)
///     .agents(["GPTBot", "@search"])
///     .dialects([Dialect::Rfc9309, Dialect::Google])
///     .urls("datasets/sample/urls.csv")
///     .run()?;
/// assert!(summary.hosts() > 0 && summary.damaged_places() == 0);
/// assert!(out.join("verdicts.csv").exists());
/// # Ok::<(), robocensus::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Scan {
    pub(crate) inputs: InputOptions,
    pub(crate) reading: ReadOptions,
    pub(crate) agents: AgentOptions,
    pub(crate) lists: ListOptions,
    pub(crate) times: TimeOptions,
    pub(crate) output: OutputOptions,
    pub(crate) resources: Resources,
    pub(crate) tables: Vec<Table>,
    pub(crate) options: CensusOptions,
}

impl Scan {
    /// The tables that a scan can write.
    pub(crate) const TABLES: [Table; 21] = {
        use Table::*;
        [
            Hosts,
            Verdicts,
            Urls,
            Plan,
            Refetch,
            Violations,
            Findings,
            Outcomes,
            Agents,
            Operators,
            Sets,
            Names,
            Directives,
            Signals,
            Paths,
            HostPaths,
            Sitemaps,
            Templates,
            Distributions,
            Patterns,
            Errors,
        ]
    };

    /// A scan of dumps, folders, snapshots or `http(s)` URLs into the folder `out`.
    pub fn new(inputs: impl IntoIterator<Item = impl Into<OsString>>, out: impl Into<PathBuf>) -> Self {
        Self {
            inputs: InputOptions { inputs: inputs.into_iter().map(Into::into).collect(), ..InputOptions::default() },
            output: OutputOptions { out: out.into(), ..OutputOptions::default() },
            reading: ReadOptions::default(),
            agents: AgentOptions::default(),
            lists: ListOptions::default(),
            times: TimeOptions::default(),
            resources: Resources::default(),
            tables: Vec::new(),
            options: CensusOptions::default(),
        }
    }

    /// Adds crawler names, or sets such as `@ai`. With none, the scan asks about `*`.
    pub fn agents(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.agents.names.extend(names.into_iter().map(Into::into));
        self
    }

    /// Adds dialects. With none, the scan keeps to RFC 9309.
    pub fn dialects(mut self, dialects: impl IntoIterator<Item = Dialect>) -> Self {
        self.agents.dialects.extend(dialects);
        self
    }

    /// Judges the URLs in this list, and tries its paths on every origin.
    pub fn urls(mut self, list: impl Into<OsString>) -> Self {
        self.lists.urls = vec![list.into()];
        self
    }

    /// Studies only the hosts in this list.
    pub fn hosts(mut self, list: impl Into<OsString>) -> Self {
        self.lists.hosts = Some(list.into());
        self
    }

    /// Sets what a row stands for.
    pub fn per(mut self, per: Per) -> Self {
        self.lists.per = per;
        self
    }

    /// Writes only these tables.
    pub fn tables(mut self, tables: impl IntoIterator<Item = Table>) -> Self {
        self.tables.extend(tables);
        self
    }

    /// Sets how tables are stored.
    pub fn format(mut self, format: Format) -> Self {
        self.output.format = format;
        self
    }

    /// Sets the number of worker threads, in place of one for each core.
    pub fn threads(mut self, threads: u16) -> Self {
        self.resources.threads = Some(threads);
        self
    }

    /// Sets the memory budget in bytes, in place of 2 GiB.
    pub fn memory(mut self, bytes: usize) -> Self {
        self.resources.memory = Some(bytes);
        self
    }

    /// Runs the scan. On an error, earlier results in the folder are untouched.
    pub fn run(&self) -> Result<Summary> {
        self.run_under(&Control::default())
    }

    pub(crate) fn run_under(&self, control: &Control) -> Result<Summary> {
        check_stdin(self.inputs.names().chain(self.lists.names()).chain(&self.agents.file))?;
        Context::produce(&self.output.out, Contents::Tables, &self.reading, &self.resources, control, |job| {
            self.work(job)
        })
    }

    fn work(&self, job: &Job) -> Result<Summary> {
        // With lists alone, the plan is to fetch every robots.txt.
        let has_lists_alone = self.inputs.names().next().is_none() && self.lists.names().next().is_some();
        let sources = if has_lists_alone { Sources::default() } else { self.inputs.find(job.context, job.out)? };
        let mut query = Query::read(&self.agents, &self.lists, job.context)?;
        let is_about_urls = |table: &Table| {
            matches!(table, Table::Urls | Table::Plan) || *table == Table::Refetch && query.hosts.is_none()
        };
        query.is_about_urls_only = self.tables.iter().any(is_about_urls)
            && self.tables.iter().all(|it| is_about_urls(it) || *it == Table::Errors);
        let output = self.open_tables(&query, job)?;
        let corpora = &[query.open(sources, job.journal, self.times.timeframe())?];
        let census = &census::take(&query.analysis(corpora, &output), &self.options)?;

        let (corpus, Query { questions, urls, is_about_urls_only, .. }) = (&corpora[0].corpus, &query);
        let (record, ties) = (self.record(&query, corpus, census), census.counts.provenance.ties);
        let has_refetch = output.has(Table::Refetch);
        let report = |method| ScanReport {
            census,
            questions,
            method,
            first_invalid: urls.first_invalid,
            default_delay: self.options.default_delay,
            has_refetch,
            is_about_urls_only: *is_about_urls_only,
        };
        let mut summary =
            Conclusion { job, query: &query, corpora, options: &self.output, record, ties }.write(output, report)?;

        let is_list_empty =
            !self.lists.urls.is_empty() && urls.runs.is_empty() && query.paths.iter().all(|path| path.row == 0);
        let has_no_origin = !is_about_urls_only
            && !has_lists_alone
            && census.tally.all.all.hosts() == census.tally.all.outcomes[Outcome::NotCaptured as usize].hosts();
        let warnings = [
            is_list_empty.then(|| "the URL list adds no URL and no path".into()),
            has_no_origin.then(|| why_no_origin(corpus, &query)),
        ];
        summary.warnings.splice(..0, warnings.into_iter().flatten());
        Ok(summary)
    }

    fn record(&self, query: &Query, corpus: &Corpus, census: &Census) -> Record {
        let own_options = json!({
            "inputs": record::sources(&self.inputs.inputs),
            "files_from": record::sources(&self.inputs.files_from).pop(),
            "only": record::names_of(&self.options.only),
            "url_details": self.options.has_url_details,
            "default_delay": self.options.default_delay,
        });
        let outcomes =
            Outcome::VARIANTS.iter().zip(census.tally.all.outcomes).map(|(outcome, it)| (outcome.name(), it.hosts()));
        let details = record::merged([
            record::counts(&corpus.totals),
            json!({ "outcomes": outcomes.collect::<serde_json::Value>() }),
        ]);
        Record {
            command: "scan",
            names: record::sources(self.inputs.names()),
            inputs: json!(corpus.totals.inputs),
            options: record::merged([
                own_options,
                record::shared_options(&self.agents, &self.lists, self.times, &self.output, query),
            ]),
            counts: Counts { details, ..Counts::default() },
            ..Record::default()
        }
    }

    fn open_tables(&self, query: &Query, job: &Job) -> Result<Output> {
        let mut output = Output::new(job.folder, &self.output.out, self.output.format, job.context.runtime());
        if let Some(other) = self.tables.iter().find(|table| !Self::TABLES.contains(table)) {
            return Err(usage!("a scan has no table {}", other.name()));
        }
        for table in Self::TABLES {
            let lacks = match table {
                Table::Urls | Table::Plan if self.lists.urls.is_empty() => Some("--urls"),
                Table::Refetch if self.lists.names().next().is_none() => Some("--urls or --hosts"),
                Table::Paths | Table::HostPaths if query.paths.is_empty() => Some("--path, or paths in --urls"),
                _ => None,
            };
            let is_usual = lacks.is_none()
                && !matches!(table, Table::Findings | Table::Sitemaps | Table::HostPaths | Table::Patterns);
            if !(self.tables.contains(&table) || self.tables.is_empty() && is_usual) {
                continue;
            }
            if let Some(option) = lacks {
                return Err(usage!("the table {} needs {option}: add that, or leave the table out", table.name()));
            }
            let extra = match table {
                Table::Urls => {
                    let details = UrlDetailCells::all_columns().into_iter().filter(|_| self.options.has_url_details);
                    details
                        .chain(query.urls.columns.iter().map(|name| Column {
                            name: name.clone(),
                            kind: Kind::Text,
                            meaning: "",
                        }))
                        .collect()
                }
                Table::Hosts if query.hosts.is_some() => ListedHostCells::all_columns(),
                _ => Vec::new(),
            };
            output.open(table, extra)?;
        }
        if output.has(Table::Refetch) {
            output.open(Table::RefetchList, Vec::new())?;
        }
        if self.output.order == Order::List {
            output.sort(Table::Urls);
        }
        Ok(output)
    }
}

fn why_no_origin(corpus: &Corpus, query: &Query) -> String {
    match corpus.totals.captures {
        0 => "no origin was found: the input holds no HTTP response".into(),
        _ if corpus.timeframe.as_of.zip(corpus.times.span).is_some_and(|(end, (first, _))| end < first) => {
            "no origin was found: every capture is later than --as-of".into()
        }
        _ if query.hosts.is_some() => "no listed host has a capture of /robots.txt in the input".into(),
        captures => format!(
            "no origin was found: of {}, none has the URL /robots.txt (in a table of site URLs, name the body's column with --column robots_txt=NAME)",
            counted(captures, "capture")
        ),
    }
}
