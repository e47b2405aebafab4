//! `scan`: dumps to tables and a report.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use anyhow::Result;
use clap::ValueEnum;
use serde_json::json;

use super::{
    Context, Control, Resources, Summary,
    context::Done,
    folder::Contents,
    inquiry::Inquiry,
    options::{Asking, Inputs, Results, Subjects, check_stdin},
    record,
};
use crate::{
    corpus::{Corpus, Journal, Outcome},
    error::usage,
    report::ScanReport,
    robots::Dialect,
    survey::{Only, Output, Per, Table, census},
    table::{Column, Format, Kind, columns},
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
#[derive(Clone, Debug, clap::Args)]
#[command(about = None, long_about = None)]
pub struct Scan {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    results: Results,
    /// Write only these [default: all that apply but findings, sitemaps, host_paths]
    #[arg(long, value_name = "TABLE,...", value_delimiter = ',', ignore_case = true)]
    tables: Vec<Table>,
    /// Keep only these rows in urls
    #[arg(long, value_name = "VERDICT,...", value_delimiter = ',', ignore_case = true, requires = "urls")]
    only: Vec<Only>,
    #[command(flatten)]
    asking: Asking,
    #[command(flatten)]
    subjects: Subjects,
    #[command(flatten)]
    resources: Resources,
}

impl Scan {
    /// A scan of dumps, folders, snapshots or `http(s)` URLs into the folder `out`.
    pub fn new(inputs: impl IntoIterator<Item = impl Into<OsString>>, out: impl Into<PathBuf>) -> Self {
        Self {
            inputs: Inputs { inputs: inputs.into_iter().map(Into::into).collect(), ..Inputs::default() },
            results: Results { out: out.into(), ..Results::default() },
            tables: Vec::new(),
            only: Vec::new(),
            asking: Asking::default(),
            subjects: Subjects::default(),
            resources: Resources::default(),
        }
    }

    /// Adds crawler names, or sets such as `@ai`. With none, the scan asks about `*`.
    pub fn agents(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.asking.names.extend(names.into_iter().map(Into::into));
        self
    }

    /// Adds dialects. With none, the scan keeps to RFC 9309.
    pub fn dialects(mut self, dialects: impl IntoIterator<Item = Dialect>) -> Self {
        self.asking.dialects.extend(dialects);
        self
    }

    /// Judges the URLs in this list, and tries its paths on every origin.
    pub fn urls(mut self, list: impl Into<OsString>) -> Self {
        self.subjects.urls = Some(list.into());
        self
    }

    /// Studies only the hosts in this list.
    pub fn hosts(mut self, list: impl Into<OsString>) -> Self {
        self.subjects.hosts = Some(list.into());
        self
    }

    /// Sets what a row stands for.
    pub fn per(mut self, per: Per) -> Self {
        self.subjects.per = per;
        self
    }

    /// Writes only these tables.
    pub fn tables(mut self, tables: impl IntoIterator<Item = Table>) -> Self {
        self.tables.extend(tables);
        self
    }

    /// Sets how tables are stored.
    pub fn format(mut self, format: Format) -> Self {
        self.results.format = format;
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
        check_stdin(self.inputs.names().chain(self.subjects.names()).chain(&self.asking.file))?;
        Context::produce(&self.results.out, Contents::Tables, &self.resources, control, |context, journal, folder| {
            self.work(context, journal, folder)
        })
    }

    fn work(&self, context: &Context, journal: &Journal, folder: &Path) -> Result<Done> {
        let sources = self.inputs.find(context, &self.results.out)?;
        let inquiry = Inquiry::read(&self.asking, &self.subjects, &self.results, context)?;
        let output = self.open_tables(&inquiry, folder, context)?;
        let corpora = [inquiry.settle(sources, journal)?];
        let ([corpus], questions) = (&corpora, &inquiry.questions);
        let census = census::take(&inquiry.material(&corpora), questions, &self.only, &output)?;

        let outcomes = census.tally.strata[0].outcomes;
        let mut details = json!({
            "command": "scan",
            "inputs": corpus.totals.inputs,
            "options": {
                "inputs": record::sources(&self.inputs.inputs),
                "files_from": record::sources(&self.inputs.files_from).pop(),
                "only": self.only.iter().map(record::name_of).collect::<Vec<_>>(),
            },
            "counts": record::counts(corpus),
        });
        details["counts"]["outcomes"] = Outcome::ALL.iter().map(|outcome| outcome.name()).zip(outcomes).collect();
        let report =
            |method| ScanReport { census: &census, questions, method, first_invalid: inquiry.urls.first_invalid };
        let mut done = inquiry.conclude(output, &corpora, &record::sources(self.inputs.names()), details, report)?;

        let is_list_empty = self.subjects.urls.is_some()
            && inquiry.urls.runs.is_empty()
            && inquiry.paths.iter().all(|(line, _)| *line == 0);
        let warnings = [
            is_list_empty.then(|| "the URL list adds no URL and no path".into()),
            (census.tally.hosts() == outcomes[Outcome::NotCaptured as usize]).then(|| why_no_origin(corpus, &inquiry)),
        ];
        done.summary.warnings.splice(..0, warnings.into_iter().flatten());
        Ok(done)
    }

    fn open_tables<'c>(&self, inquiry: &Inquiry, folder: &Path, context: &'c Context) -> Result<Output<'c>> {
        let mut output = Output::new(folder, self.results.format, &context.workspace);
        for &table in Table::value_variants() {
            let lacks = match table {
                Table::Urls if self.subjects.urls.is_none() => Some("--urls"),
                Table::Paths | Table::HostPaths if inquiry.paths.is_empty() => Some("--path, or paths in --urls"),
                _ => None,
            };
            let is_usual = lacks.is_none() && !matches!(table, Table::Findings | Table::Sitemaps | Table::HostPaths);
            if !(self.tables.contains(&table) || self.tables.is_empty() && is_usual) {
                continue;
            }
            if let Some(option) = lacks {
                return Err(usage!("the table {} needs {option}: add that, or leave the table out", table.name()));
            }
            let extra = match table {
                Table::Urls => {
                    inquiry.urls.columns.iter().map(|name| Column { name: name.clone(), kind: Kind::Text }).collect()
                }
                Table::Hosts if inquiry.hosts.is_some() => {
                    columns("listed_host rank:integer category:label weight:real")
                }
                _ => Vec::new(),
            };
            output.open(table, extra)?;
        }
        output.order(Table::Urls, self.results.order);
        Ok(output)
    }
}

fn why_no_origin(corpus: &Corpus, inquiry: &Inquiry) -> String {
    match corpus.totals.captures {
        0 => "no origin was found: the input holds no HTTP response".into(),
        _ if inquiry.hosts.is_some() => "no listed host has a capture of /robots.txt in the input".into(),
        captures => format!(
            "no origin was found: of {}, none has the URL /robots.txt (in a table of site URLs, call the body's column `robots_txt`)",
            counted(captures, "capture")
        ),
    }
}
