//! `trend`: how the answers of a corpus changed, period by period and event by event.

use anyhow::Result;
use serde_json::json;

use super::{
    AgentOptions, Context, Control, InputOptions, ListOptions, OutputOptions, ReadOptions, Resources, Summary,
    TimeOptions,
    conclusion::Conclusion,
    context::Job,
    folder::Contents,
    options::check_stdin,
    query::Query,
    record::{self, Counts, Record},
};
use crate::{
    analysis::trend::{self, TrendOptions},
    corpus::Timeframe,
    error::usage,
    report::{self, TrendReport},
    tables::{Cells, Output, Table, schema::ListedEventCells},
    time,
};

#[derive(Clone, Debug)]
pub struct Trend {
    pub inputs: InputOptions,
    pub options: TrendOptions,
    pub reading: ReadOptions,
    pub agents: AgentOptions,
    pub lists: ListOptions,
    pub times: TimeOptions,
    pub output: OutputOptions,
    pub resources: Resources,
    pub tables: Vec<Table>,
}

impl Trend {
    /// The tables that a trend can write.
    pub const TABLES: [Table; 10] = [
        Table::Trend,
        Table::SetsTrend,
        Table::OutcomesTrend,
        Table::ViolationsTrend,
        Table::SignalsTrend,
        Table::TemplatesTrend,
        Table::DistributionsTrend,
        Table::PatternsTrend,
        Table::Events,
        Table::Errors,
    ];

    pub fn run_under(&self, control: &Control) -> Result<Summary> {
        check_stdin(self.inputs.names().chain(self.lists.names()).chain(&self.agents.file))?;
        if self.options.since.zip(self.times.as_of).is_some_and(|(since, as_of)| since > as_of) {
            return Err(usage!("--since is later than --as-of, so there is no period between them"));
        }
        Context::produce(&self.output.out, Contents::Tables, &self.reading, &self.resources, control, |job| {
            self.work(job)
        })
    }

    fn work(&self, job: &Job) -> Result<Summary> {
        let sources = self.inputs.find(job.context, job.out)?;
        let query = &Query::read(&self.agents, &self.lists, job.context)?;
        let mut output = Output::new(job.folder, &self.output.out, self.output.format, job.context.runtime());
        for table in Self::TABLES
            .into_iter()
            .filter(|table| self.tables.is_empty() && *table != Table::PatternsTrend || self.tables.contains(table))
        {
            let is_listed = table == Table::Events && query.hosts.is_some();
            output.open(table, if is_listed { ListedEventCells::all_columns() } else { Vec::new() })?;
        }
        let corpora = &[query.open(
            sources,
            job.journal,
            Timeframe { looks_back: true, needs_dates: true, ..self.times.timeframe() },
        )?];
        let found = &trend::follow(&query.analysis(corpora, &output), &self.options)?;

        let (totals, options) = (&corpora[0].corpus.totals, &self.options);
        let own_options = json!({
            "inputs": record::sources(&self.inputs.inputs),
            "files_from": record::sources(&self.inputs.files_from).pop(),
            "every": <&str>::from(options.every),
            "since": options.since.map(time::text),
            "panel": options.is_panel,
            "fail_on": record::names_of(&options.fail_on),
        });
        let record = Record {
            command: "trend",
            names: record::sources(self.inputs.names()),
            inputs: json!(totals.inputs),
            options: record::merged([
                own_options,
                record::shared_options(&self.agents, &self.lists, self.times, &self.output, query),
            ]),
            counts: Counts {
                details: record::merged([record::counts(totals), json!({ "periods": found.periods.len() })]),
                ..Counts::default()
            },
            ..Record::default()
        };
        let report = |method| TrendReport { found, options, questions: &query.questions, method };
        let mut summary =
            Conclusion { job, query, corpora, options: &self.output, record, ties: found.provenance.ties }
                .write(output, report)?;
        summary.warnings.extend(
            found
                .periods
                .is_empty()
                .then(|| "no capture lies between --since and --as-of, so there is no period".into()),
        );
        let has_urls = !self.lists.urls.is_empty() || !query.paths.is_empty();
        summary.warnings.extend(
            has_urls.then(|| {
                "a trend is about whole hosts, so --urls and --path change nothing; diff compares URLs".into()
            }),
        );
        Ok(Summary { alerts: report::alerts(&found.events, &query.questions), ..summary })
    }
}
