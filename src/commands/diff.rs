//! `diff`: what changed between two corpora, or in the latest `pack` of a snapshot.

use std::{ffi::OsString, slice};

use anyhow::Result;
use serde_json::json;

use super::{
    AgentOptions, Context, Control, ListOptions, OutputOptions, ReadOptions, Resources, Sources, Summary, TimeOptions,
    conclusion::Conclusion,
    context::Job,
    folder::Contents,
    options::check_stdin,
    query::Query,
    record::{self, Counts, Record},
};
use crate::{
    analysis::{EventKind, diff},
    corpus::{Journal, Timeframe},
    error::usage,
    report::{self, DiffReport},
    snapshot::Snapshot,
    tables::{Cells, Order, Output, Table, schema::ListedEventCells},
};

#[derive(Clone, Debug)]
pub struct Diff {
    pub old: OsString,
    /// Without this, `old` is a snapshot that is compared with itself before its latest `pack`.
    pub new: Option<OsString>,
    pub fail_on: Vec<EventKind>,
    pub reading: ReadOptions,
    pub agents: AgentOptions,
    pub lists: ListOptions,
    pub times: TimeOptions,
    pub output: OutputOptions,
    pub resources: Resources,
}

impl Diff {
    fn names(&self) -> impl Iterator<Item = &OsString> {
        [&self.old].into_iter().chain(&self.new)
    }

    pub fn run_under(&self, control: &Control) -> Result<Summary> {
        check_stdin(self.names().chain(self.lists.names()).chain(&self.agents.file))?;
        Context::produce(&self.output.out, Contents::Tables, &self.reading, &self.resources, control, |job| {
            self.work(job)
        })
    }

    fn work(&self, job: &Job) -> Result<Summary> {
        let find = |name| Sources::find(slice::from_ref(name), &[], Some(job.out), &job.context.io.client);
        let (old, new) = (find(&self.old)?, find(self.new.as_ref().unwrap_or(&self.old))?);
        if self.new.is_none()
            && !(old.dumps.is_empty() && !old.snapshots.is_empty() && old.snapshots.iter().all(Snapshot::has_history))
        {
            return Err(usage!(
                "with one input, diff needs a snapshot of format version 2: give OLD and NEW, or pack a dump into it first"
            ));
        }
        let query = &Query::read(&self.agents, &self.lists, job.context)?;
        let open = |sources, is_before_latest_pack| {
            let timeframe = Timeframe { looks_back: true, is_before_latest_pack, ..self.times.timeframe() };
            query.open(sources, &Journal::temporary(job.context.runtime()), timeframe)
        };
        let corpora = &[open(old, self.new.is_none())?, open(new, false)?];

        let mut output = Output::new(job.folder, &self.output.out, self.output.format, job.context.runtime());
        let has_urls = !self.lists.urls.is_empty() || !query.paths.is_empty();
        for table in
            [Table::Changes, Table::Transitions, Table::Errors].into_iter().chain(has_urls.then_some(Table::UrlChanges))
        {
            output.open(table, Vec::new())?;
        }
        output.open(Table::Events, query.hosts.iter().flat_map(|_| ListedEventCells::all_columns()).collect())?;
        if self.output.order == Order::List {
            output.sort(Table::UrlChanges);
        }
        let found = &diff::compare(&query.analysis(corpora, &output), &self.fail_on)?;

        let [old, new] = corpora.each_ref().map(|linked| &linked.corpus.totals);
        let shared = record::shared_options(&self.agents, &self.lists, self.times, &self.output, query);
        let record = Record {
            command: "diff",
            names: record::sources(self.names()),
            inputs: json!({ "old": old.inputs, "new": new.inputs }),
            options: record::merged([shared, json!({ "fail_on": record::names_of(&self.fail_on) })]),
            counts: Counts {
                details: record::merged([json!({ "old": record::counts(old), "new": record::counts(new) })]),
                ..Counts::default()
            },
            ..Record::default()
        };
        let ties = found.provenance[0].ties.max(found.provenance[1].ties);
        let report = |method| DiffReport { found, questions: &query.questions, method, has_urls };
        let summary = Conclusion { job, query, corpora, options: &self.output, record, ties }.write(output, report)?;
        Ok(Summary { alerts: report::alerts(&found.events, &query.questions), ..summary })
    }
}
