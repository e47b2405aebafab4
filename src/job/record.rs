//! `run.json`: what was run, on what, and what it wrote.

use std::{ffi::OsString, fs, path::Path};

use anyhow::{Context as _, Result};
use clap::ValueEnum;
use serde_json::{Value, json};

use super::{
    Context,
    options::{Asking, Results, Subjects},
};
use crate::{
    corpus::Corpus,
    dump::{Damage, Input, time},
    survey::Questions,
    text::{counted, printable, shown},
};

pub const RUN_RECORD: &str = "run.json";
const REPORT: &str = "report.html";

pub fn name_of(value: &impl ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().into()).unwrap_or_default()
}

/// Names as results may show them: a URL loses its secrets.
pub fn sources<'a>(names: impl IntoIterator<Item = &'a OsString>) -> Vec<String> {
    names.into_iter().map(|name| Input::named(name).source).collect()
}

pub fn options(
    asking: &Asking,
    subjects: &Subjects,
    results: &Results,
    questions: &Questions,
    context: &Context,
) -> Value {
    let fetched_at = context.resources.fetched_at.map(time::text);
    json!({
        "agents": questions.crawlers.iter().map(|crawler| &crawler.name).collect::<Vec<_>>(),
        "agents_file": sources(&asking.file).pop(),
        "dialects": questions.dialects.iter().map(name_of).collect::<Vec<_>>(),
        "forbidden": name_of(&asking.forbidden),
        "urls": sources(&subjects.urls).pop(),
        "url_column": subjects.url_column,
        "paths": subjects.paths,
        "hosts": sources(&subjects.hosts).pop(),
        "per": name_of(&subjects.per),
        "format": results.format.name(),
        "order": name_of(&results.order),
        "fetched_at": fetched_at,
        "threads": context.workspace.workers.count(),
        "memory": context.workspace.memory,
    })
}

pub fn counts(corpus: &Corpus) -> Value {
    json!({ "inputs": corpus.totals.inputs.len(), "inputs_resumed": corpus.totals.resumed, "captures": corpus.totals.captures })
}

/// Writes the report, and then the record with `details` in it.
pub fn write(
    folder: &Path,
    mut details: Value,
    tables: &[(String, u64)],
    report: &str,
    context: &Context,
) -> Result<()> {
    let seconds = |(stage, time): (&str, std::time::Duration)| json!({ "stage": stage, "seconds": time.as_millis() as f64 / 1000.0 });
    details["format"] = "robocensus-results".into();
    details["version"] = env!("CARGO_PKG_VERSION").into();
    details["files"] = tables.iter().map(|(name, _)| &**name).chain([REPORT, RUN_RECORD]).collect();
    details["rows"] = tables.iter().cloned().collect();
    details["timings"] = context.workspace.progress.timings().into_iter().map(seconds).collect();
    let save = |name: &str, text: &str| {
        fs::write(folder.join(name), text).with_context(|| format!("cannot write {name} (is the disk full?)"))
    };
    save(REPORT, report)?;
    save(RUN_RECORD, &format!("{details:#}\n"))
}

/// Points to the table of errors, if it has rows.
pub fn damage_warning(damage: &[(String, Damage)], table: &Path) -> Option<String> {
    let (source, Damage { error, .. }) = damage.first()?;
    let (count, source, error) =
        (counted(damage.len() as u64, "damaged place"), printable(source.as_bytes()), printable(error.as_bytes()));
    Some(format!("the input has {count}, listed in {}; the first is in {source}: {error}", shown(table)))
}
