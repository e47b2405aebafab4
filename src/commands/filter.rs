//! `filter`: a copy of a data set without the documents whose sites have opted out.

use std::ffi::OsString;

use anyhow::{Result, anyhow};
use serde_json::json;
use strum::VariantArray;

use super::{
    AgentOptions, Context, Control, InputOptions, ListOptions, OutputOptions, ReadOptions, Resources, Summary,
    TimeOptions,
    conclusion::Conclusion,
    context::{Job, work_folder},
    folder::Contents,
    options::check_stdin,
    query::Query,
    record::{self, Counts, Record},
};
use crate::{
    analysis::{
        Per,
        filter::{Filtered, Objections},
    },
    corpus::{SourceDamage, Timeframe},
    dataset::{self, DataColumns, DataSet, FileSurvey, Mirror, Mirrored},
    error::usage,
    evaluate::{KeepOptions, Reason},
    io::Damage,
    report::FilterReport,
    tables::{Output, Table},
    time,
};

#[derive(Clone, Debug)]
pub struct Filter {
    pub inputs: InputOptions,
    pub data: Vec<OsString>,
    pub url_column: Option<String>,
    pub weight_column: Option<String>,
    pub options: KeepOptions,
    pub writes_removed: bool,
    /// The index of this shard of the data files, and the number of shards.
    pub shard: Option<(usize, usize)>,
    pub per: Per,
    pub reading: ReadOptions,
    pub agents: AgentOptions,
    pub times: TimeOptions,
    pub output: OutputOptions,
    pub resources: Resources,
}

impl Filter {
    pub fn run_under(&self, control: &Control) -> Result<Summary> {
        check_stdin(self.inputs.names().chain(&self.agents.file))?;
        if self.agents.names.is_empty() && self.agents.file.is_none() {
            return Err(usage!("say whose opt-outs to honour, as in --agent @training"));
        }
        Context::produce(&self.output.out, Contents::Tables, &self.reading, &self.resources, control, |job| {
            self.work(job, control)
        })
    }

    fn work(&self, job: &Job, control: &Control) -> Result<Summary> {
        let (sources, context) = (self.inputs.find(job.context, job.out)?, job.context);
        let mut data = DataSet::find(&self.data, job.out, &context.io.client)?;
        data.keep_shard(self.shard.unwrap_or((0, 1)));
        let lists = ListOptions {
            per: self.per,
            url_column: self.url_column.clone(),
            weight_column: self.weight_column.clone(),
            ..ListOptions::default()
        };
        let mut query = Query::read(&self.agents, &lists, context)?;
        if data.is_remote() {
            control.note_saved_work(Some(&context.runtime().folder));
            data.download(&context.io)?;
        }
        let columns = DataColumns { url: self.url_column.as_deref(), weight: self.weight_column.as_deref() };
        let (rows, mut surveys) = dataset::survey(&data.files, &columns, query.grouping, &context.io)?;
        check_any_is_sound(&data, &surveys)?;
        (query.urls.runs, query.is_about_urls_only) = (rows, true);
        let mut output = Output::new(job.folder, &self.output.out, self.output.format, context.runtime());
        for table in [Table::Reasons, Table::RemovedByAgent, Table::RemovedByHost, Table::DataFiles, Table::Errors] {
            output.open(table, Vec::new())?;
        }
        let corpora = &[query.open(sources, job.journal, Timeframe { looks_back: true, ..self.times.timeframe() })?];
        let analysis = query.analysis(corpora, &output);
        let objections = Objections::find(&analysis, self.options)?;
        corpora[0].corpus.check()?;
        let (marks, work_folder) = (objections.marks(&surveys)?, &work_folder(job.out, None)?);
        control.note_saved_work(Some(work_folder));
        let mirror = Mirror {
            files: &data.files,
            marks,
            writes_removed: self.writes_removed,
            work_folder,
            context: &context.io,
        };
        let mirrored = mirror.write(&mut surveys, job.folder)?;
        DataSet::remove_downloads(context.runtime());
        control.note_saved_work(None);
        check_any_is_sound(&data, &surveys)?;
        let found = &objections.sum_up(&data, &surveys)?;
        let mut record = self.record(&query, &lists, found, &data, mirrored);
        record.inputs = json!(corpora[0].corpus.totals.inputs);
        record.damage = damage_in(&data, &surveys).collect();
        let report = |method| FilterReport {
            found,
            questions: &query.questions,
            method,
            options: self.options,
            per: self.per,
            weight_column: self.weight_column.as_deref(),
            files: [surveys.iter().flatten().count(), surveys.len(), data.passed_over.len()].map(|count| count as u64),
        };
        Conclusion { job, query: &query, corpora, options: &self.output, record, ties: found.provenance.ties }
            .write(output, report)
    }

    fn record(
        &self,
        query: &Query,
        lists: &ListOptions,
        found: &Filtered,
        data: &DataSet,
        mirrored: Mirrored,
    ) -> Record {
        let questions = &query.questions;
        let use_of = |it| (questions.agent(it).name.clone(), <&str>::from(self.options.use_of(questions, it)));
        let own_options = json!({
            "inputs": record::sources(&self.inputs.inputs),
            "files_from": record::sources(&self.inputs.files_from).pop(),
            "data": record::sources(&self.data),
            "use": (0..questions.count()).map(use_of).collect::<serde_json::Value>(),
            "unknown": <&str>::from(self.options.unknown),
            "removed": self.writes_removed,
            "shard": self.shard.map(|(index, count)| format!("{index}/{count}")),
            "last_known": true,
        });
        let reasons = Reason::VARIANTS.iter().zip(found.by_reason).map(|(reason, rows)| (reason.name(), rows.count));
        let details = json!({
            "data_files": data.files.len(),
            "data_files_resumed": mirrored.resumed,
            "passed_over": data.passed_over.iter().map(|name| name.to_string_lossy()).collect::<Vec<_>>(),
            "rows": found.all.count,
            "reasons": reasons.collect::<serde_json::Value>(),
            "unknown_kept": found.unknown_kept.count,
            "captured": found.provenance.span.map(|(first, last)| [first, last].map(time::text)),
        });
        Record {
            command: "filter",
            names: record::sources(self.inputs.names()),
            options: record::merged([
                record::shared_options(&self.agents, lists, self.times, &self.output, query),
                own_options,
            ]),
            counts: Counts { details: record::merged([details]), ..Counts::default() },
            files: mirrored.names,
            ..Record::default()
        }
    }
}

fn damage_in(data: &DataSet, surveys: &[Result<FileSurvey>]) -> impl Iterator<Item = SourceDamage> {
    data.files.iter().zip(surveys).flat_map(|(file, survey)| {
        let errors = match survey {
            Ok(survey) => survey.faults().collect(),
            Err(error) => vec![format!("this data file is not filtered, and is left out of kept/: {error:#}")],
        };
        errors
            .into_iter()
            .map(|error| SourceDamage { source: file.input.source.clone(), damage: Damage { offset: 0, error } })
    })
}

fn check_any_is_sound(data: &DataSet, surveys: &[Result<FileSurvey>]) -> Result<()> {
    match surveys.first() {
        Some(Err(error)) if surveys.iter().all(Result::is_err) => {
            Err(anyhow!("no data file could be filtered: {}: {error:#}", data.files[0].input.source))
        }
        _ => Ok(()),
    }
}
