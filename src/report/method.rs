//! How the figures of a report were made.

use askama::Template;

use crate::{
    corpus::Corpus,
    survey::{Forbidden, Material, Per, Questions},
    text::{counted, printable},
};

#[derive(Template)]
#[template(path = "method.html")]
pub struct Method {
    pub(super) inputs: Vec<String>,
    /// What was read, as in "12 captures in 2 inputs".
    pub(super) extent: String,
    /// What a row is: an origin, a host, a site or a listed host.
    pub(super) unit: &'static str,
    pub(super) notes: Vec<String>,
    damage: String,
    host_list: Option<String>,
    dialects: Vec<&'static str>,
    is_forbidden_allowed: bool,
}

impl Method {
    pub fn new(names: &[String], damaged_places: usize, questions: &Questions, material: &Material) -> Self {
        let total = |count: fn(&Corpus) -> u64| material.corpora.iter().map(count).sum::<u64>();
        let (captures, files) =
            (total(|corpus| corpus.totals.captures), total(|corpus| corpus.totals.inputs.len() as u64));
        let mut inputs: Vec<_> = names.iter().take(5).map(|name| printable(name.as_bytes())).collect();
        inputs.extend((names.len() > 5).then(|| format!("{} more", names.len() - 5)));
        let unnameable = printable(questions.unnameable().join(", ").as_bytes());
        let note = format!(
            "The google dialect cuts a name in a file at its first digit, dot or space, so no file names {unnameable}."
        );
        Self {
            inputs,
            extent: format!("{} in {}", counted(captures, "capture"), counted(files, "input")),
            unit: match material.per {
                _ if material.hosts.is_some() => "listed host",
                Per::Origin => "origin",
                Per::Host => "host",
                Per::Site => "site",
            },
            notes: (!unnameable.is_empty()).then_some(note).into_iter().collect(),
            damage: counted(damaged_places as u64, "damaged place"),
            host_list: material.hosts.map(|hosts| printable(hosts.source.as_bytes())),
            dialects: questions.dialects.iter().map(|dialect| dialect.name()).collect(),
            is_forbidden_allowed: questions.forbidden == Forbidden::Allowed,
        }
    }
}
