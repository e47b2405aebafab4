//! `run.json`: what was run, on what, and what it wrote.

use std::ffi::OsString;

use anyhow::Result;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::{AgentOptions, ListOptions, OutputOptions, TimeOptions, conclusion::REPORT, query::Query};
use crate::{
    corpus::{SourceDamage, Totals},
    io::Input,
    runtime::Runtime,
    tables::WrittenTable,
    time,
};

pub const RUN_RECORD: &str = "run.json";

#[derive(Default, Serialize)]
pub struct Record {
    pub command: &'static str,
    /// The inputs as they were named, for the report.
    #[serde(skip)]
    pub names: Vec<String>,
    /// The dumps behind those names.
    pub inputs: Value,
    pub options: Map<String, Value>,
    pub counts: Counts,
    /// The files that were written besides the tables and the report.
    #[serde(skip)]
    pub files: Vec<String>,
    /// The damage outside the corpus and the host list.
    #[serde(skip)]
    pub damage: Vec<SourceDamage>,
}

#[derive(Default, Serialize)]
pub struct Counts {
    /// These differ from command to command.
    #[serde(flatten)]
    pub details: Map<String, Value>,
    pub hosts: u64,
    pub errors: usize,
}

/// Returns the members of all `objects`.
pub fn merged(objects: impl IntoIterator<Item = Value>) -> Map<String, Value> {
    objects
        .into_iter()
        .filter_map(|value| if let Value::Object(members) = value { Some(members) } else { None })
        .flatten()
        .collect()
}

/// Returns names as results may show them, without the secrets in URLs.
pub fn sources<'a>(names: impl IntoIterator<Item = &'a OsString>) -> Vec<String> {
    names.into_iter().map(|name| Input::named(name).source).collect()
}

pub fn names_of<T: Copy + Into<&'static str>>(values: &[T]) -> Vec<&'static str> {
    values.iter().map(|&value| value.into()).collect()
}

/// Returns the options that all judging commands have.
pub fn shared_options(
    agents: &AgentOptions,
    lists: &ListOptions,
    times: TimeOptions,
    output: &OutputOptions,
    query: &Query,
) -> Value {
    let (reading, runtime, urls) = (query.context.reading, query.context.runtime(), sources(&lists.urls));
    json!({
        "agents": query.questions.agents.iter().map(|agent| &agent.name).collect::<Vec<_>>(),
        "agents_file": sources(&agents.file).pop(),
        "dialects": names_of(&query.questions.dialects),
        "forbidden": <&str>::from(agents.forbidden),
        "urls": if urls.len() > 1 { json!(urls) } else { json!(urls.first()) },
        "url_column": lists.url_column,
        "paths": lists.paths,
        "hosts": sources(&lists.hosts).pop(),
        "host_column": lists.host_column,
        "weight_column": lists.weight_column,
        "per": <&str>::from(lists.per),
        "by": lists.by.iter().map(|it| it.name()).collect::<Vec<_>>(),
    "as_of": times.as_of.map(time::text),
        "max_age": times.max_age.map(time::duration_text),
        "last_known": times.last_known,
        "format": output.format.name(),
        "order": <&str>::from(output.order),
        "fetched_at": reading.fetched_at.map(time::text),
        "columns": reading.dump.columns.iter().map(ToString::to_string).collect::<Vec<_>>(),
        "name_pattern": reading.dump.name_pattern.as_ref().map(ToString::to_string),
        "threads": runtime.workers.count(),
        "memory": runtime.memory,
    })
}

pub fn counts(totals: &Totals) -> Value {
    json!({ "inputs": totals.inputs.len(), "inputs_resumed": totals.resumed, "captures": totals.captures })
}

impl Record {
    pub fn to_text(&self, tables: &[WrittenTable], runtime: &Runtime) -> Result<String> {
        let timings = runtime
            .progress
            .timings()
            .into_iter()
            .map(|(stage, time)| json!({ "stage": stage, "seconds": time.as_millis() as f64 / 1000.0 }));
        let label = json!({ "format": "robocensus-results", "version": env!("CARGO_PKG_VERSION") });
        let written = json!({
            "files": tables.iter().map(|table| &*table.file_name).chain([REPORT, RUN_RECORD]).chain(self.files.iter().map(String::as_str)).collect::<Vec<_>>(),
            "rows": tables.iter().map(|table| (table.file_name.clone(), table.rows.into())).collect::<Map<_, _>>(),
            "timings": timings.collect::<Vec<_>>(),
        });
        Ok(serde_json::to_string_pretty(&merged([label, serde_json::to_value(self)?, written]))? + "\n")
    }
}
