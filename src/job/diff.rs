//! `diff`: what changed between two corpora.

use std::{ffi::OsString, path::Path, slice};

use anyhow::Result;
use serde_json::json;

use super::{
    Context, Control, Resources, Summary,
    context::Done,
    folder::Contents,
    inquiry::Inquiry,
    options::{Asking, Results, Subjects, check_stdin},
    record,
};
use crate::{
    corpus::{Journal, Sources},
    report::DiffReport,
    survey::{Output, Table, diff},
};

#[derive(Clone, Debug, clap::Args)]
pub struct Diff {
    /// The earlier dump, folder or snapshot
    old: OsString,
    /// The later one
    new: OsString,
    #[command(flatten)]
    results: Results,
    #[command(flatten)]
    asking: Asking,
    #[command(flatten)]
    subjects: Subjects,
    #[command(flatten)]
    resources: Resources,
}

impl Diff {
    pub fn run_under(&self, control: &Control) -> Result<Summary> {
        check_stdin([&self.old, &self.new].into_iter().chain(self.subjects.names()).chain(&self.asking.file))?;
        Context::produce(&self.results.out, Contents::Tables, &self.resources, control, |context, _, folder| {
            self.work(context, folder)
        })
    }

    fn work(&self, context: &Context, folder: &Path) -> Result<Done> {
        let find = |name| Sources::find(slice::from_ref(name), &[], Some(&self.results.out));
        let (old, new) = (find(&self.old)?, find(&self.new)?);
        let inquiry = Inquiry::read(&self.asking, &self.subjects, &self.results, context)?;
        let settle = |sources| inquiry.settle(sources, &Journal::unkept(&context.workspace));
        let corpora = [settle(old)?, settle(new)?];

        let mut output = Output::new(folder, self.results.format, &context.workspace);
        let has_urls = self.subjects.urls.is_some() || !inquiry.paths.is_empty();
        for table in
            [Table::Changes, Table::Transitions, Table::Errors].into_iter().chain(has_urls.then_some(Table::UrlChanges))
        {
            output.open(table, Vec::new())?;
        }
        output.order(Table::UrlChanges, self.results.order);
        let questions = &inquiry.questions;
        let transitions = diff::compare(&inquiry.material(&corpora), questions, &output)?;

        let [old, new] = &corpora;
        let details = json!({
            "command": "diff",
            "inputs": { "old": old.totals.inputs, "new": new.totals.inputs },
            "counts": { "old": record::counts(old), "new": record::counts(new) },
        });
        let report = |method| DiffReport { transitions: &transitions, questions, method, has_urls };
        inquiry.conclude(output, &corpora, &record::sources([&self.old, &self.new]), details, report)
    }
}
