//! How the figures of a report were made.

use askama::Template;

use crate::{
    analysis::{Analysis, Per, Provenance},
    corpus::Timeframe,
    evaluate::Forbidden,
    text::{counted, grouped, printable},
    time,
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
    pub(super) damaged_places: u64,
    host_list: Option<String>,
    dialects: Vec<&'static str>,
    pub(super) is_forbidden_allowed: bool,
}

impl Method {
    pub fn new(names: &[String], analysis: &Analysis) -> Self {
        let (totals, questions) = (|| analysis.corpora.iter().map(|linked| &linked.corpus.totals), analysis.questions);
        let (captures, files) = (totals().map(|it| it.captures).sum(), totals().map(|it| it.inputs.len() as u64).sum());
        // `diff SNAPSHOT` reads one input as both its sides.
        let sides = if names.len() < analysis.corpora.len() { 2 } else { 1 };
        let mut inputs: Vec<_> = names.iter().take(5).map(|name| printable(name.as_bytes())).collect();
        inputs.extend((names.len() > 5).then(|| format!("{} more", names.len() - 5)));
        let unnameable = printable(questions.unnameable().join(", ").as_bytes());
        let google_note = format!(
            "The google dialect cuts a name in a file at its first digit, dot or space, so no file names {unnameable}."
        );
        let other_notes = [
            (!unnameable.is_empty()).then_some(google_note),
            analysis.hosts.and_then(|hosts| hosts.columns_note.clone()),
        ];
        Self {
            inputs,
            extent: format!(
                "{} in {}",
                counted(u64::div_ceil(captures, sides), "capture"),
                counted(u64::div_ceil(files, sides), "input")
            ),
            unit: match analysis.per {
                _ if analysis.hosts.is_some() => "listed host",
                Per::Origin => "origin",
                Per::Host => "host",
                Per::Site => "site",
            },
            notes: timeframe_notes(&analysis.corpora[0].corpus.timeframe)
                .into_iter()
                .chain(other_notes)
                .flatten()
                .collect(),
            damaged_places: 0,
            host_list: analysis.hosts.map(|hosts| printable(hosts.source.as_bytes())),
            dialects: questions.dialects.iter().map(|dialect| dialect.name()).collect(),
            is_forbidden_allowed: questions.forbidden == Forbidden::Allowed,
        }
    }

    pub fn with_damage(self, damaged_places: u64) -> Self {
        Self { damaged_places, ..self }
    }

    /// Returns the notes for a terminal, each as a paragraph.
    pub(super) fn plain_notes(&self) -> String {
        self.notes.iter().map(|note| format!("{note}\n\n")).collect()
    }
}

fn timeframe_notes(timeframe: &Timeframe) -> [Option<String>; 3] {
    [
        timeframe
            .as_of
            .map(|time| format!("Only captures up to {} count.", time::text(time - time.rem_euclid(time::SECOND)))),
        timeframe
            .uses_last_known
            .then(|| "An origin that ends in an outage or another gap is judged by its last known answer.".into()),
        timeframe.max_age.map(|age| {
            format!("An answer that is older than {} is stale, and counts as unknown.", time::duration_text(age))
        }),
    ]
}

/// Returns a sentence that gives the dates of the captures that counted.
pub(super) fn dates(provenance: &Provenance) -> String {
    dates_of("robots.txt files", provenance)
}

/// Does the same, and calls the captures `files`.
pub(super) fn dates_of(files: &str, Provenance { span, undated, .. }: &Provenance) -> String {
    let rest = if *undated > 0 { format!(", apart from {} with no date", grouped(*undated)) } else { String::new() };
    match span.map(|(first, last)| (time::date_of(first), time::date_of(last))) {
        None if *undated == 0 => format!("No {files} were used."),
        None => format!("The {files} have no dates."),
        Some((first, last)) if first == last => format!("The {files} were fetched on {first}{rest}."),
        Some((first, last)) => format!("The {files} were fetched from {first} to {last}{rest}."),
    }
}
