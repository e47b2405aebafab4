//! Events as `diff` and `trend` show them to people.

use std::cmp::Reverse;

use super::grid::Grid;
use crate::{
    analysis::{EventKind, EventNote, EventSummary},
    evaluate::Questions,
    text::grouped,
    time,
};

/// Returns the questions, those for which most hosts closed by name first.
pub(super) fn ranked(events: &EventSummary) -> Vec<usize> {
    let mut questions: Vec<_> = (0..events.counts.len()).collect();
    questions.sort_by_key(|&question| {
        Reverse((events.closed_by_name[question], events.counts[question].iter().sum::<u64>()))
    });
    questions
}

/// `changed_urls` has a count for each question, if URLs were compared.
pub(super) fn counts(events: &EventSummary, questions: &Questions, changed_urls: Option<&[u64]>) -> Grid {
    let headings = [
        "Agent",
        "#Began to block",
        "#of them by name",
        "#Ceased to block",
        "#Other changes",
        "#Doubtful",
        "#URLs changed",
    ];
    let row = |question: usize| {
        let [closed, opened, others @ ..] = events.counts[question];
        let counts = [closed, events.closed_by_name[question], opened, others.iter().sum(), events.doubtful[question]];
        [questions.label(question)]
            .into_iter()
            .chain(counts.into_iter().chain(changed_urls.map(|urls| urls[question])).map(grouped))
            .collect()
    };
    Grid::new(&headings[..headings.len() - usize::from(changed_urls.is_none())], ranked(events).into_iter().map(row))
}

pub(super) fn newest(events: &EventSummary, questions: &Questions) -> Grid {
    let row = |note: &EventNote| {
        let date = note.time.0.map(|time| time::date_of(time).to_string()).unwrap_or_default();
        vec![date, note.origin.clone(), what_changed(note), agents(note, questions), cause(note)]
    };
    Grid::new(&["#First seen", "Origin", "Change", "For", "Cause"], events.newest.kept.iter().map(row))
}

/// Returns one line for each event that `--fail-on` asks about.
pub fn alerts(events: &EventSummary, questions: &Questions) -> Vec<String> {
    let line = |note: &EventNote| {
        let seen = note.time.0.map(|time| format!(", first seen {}", time::text(time))).unwrap_or_default();
        format!("{}: {} for {}{seen}: {}", <&str>::from(note.kind), note.origin, agents(note, questions), cause(note))
    };
    let unlisted = events.alerts.total - events.alerts.kept.len() as u64;
    let rest = (unlisted > 0).then(|| format!("... and {} more, which are in the table `events`", grouped(unlisted)));
    events.alerts.kept.iter().map(line).chain(rest).collect()
}

fn what_changed(note: &EventNote) -> String {
    let or_none = |text: &str| if text.is_empty() { "none".into() } else { text.chars().take(200).collect::<String>() };
    match note.kind {
        EventKind::Closed => "began to block".into(),
        EventKind::Opened => "ceased to block".into(),
        EventKind::Rules => "changed its rules".into(),
        EventKind::Delay => format!("Crawl-delay from {} to {}", or_none(&note.old), or_none(&note.new)),
        EventKind::Signal => format!("signals from {} to {}", or_none(&note.old), or_none(&note.new)),
    }
}

fn agents(note: &EventNote, questions: &Questions) -> String {
    let labels =
        || note.questions.iter().take(3).map(|&question| questions.label(question)).collect::<Vec<_>>().join(", ");
    match note.questions.len() {
        ..=3 => labels(),
        all if all == questions.count() => "every asked agent".into(),
        many => format!("{} and {} more", labels(), many - 3),
    }
}

fn cause(note: &EventNote) -> String {
    match &note.rule {
        Some((line, rule)) => format!("line {line}, {}", rule.chars().take(200).collect::<String>()),
        None => "a line that applied is gone".into(),
    }
}
