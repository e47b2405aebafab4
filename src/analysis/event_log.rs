//! Writes the table `events`, and keeps what reports and alerts need of it.

use std::cmp::Reverse;

use strum::EnumCount;

use super::{
    Analysis, add_each,
    events::{Change, Event, EventKind},
    strata::Membership,
};
use crate::{
    evaluate::{Basis, Evaluation},
    robots::Dialect,
    tables::{
        Encoded, Label, RowBuffers, Table, Text, Timestamp,
        schema::{EncodedQuestion, EventCells, EventRow, ListedEventCells},
    },
    text::printable,
    time::Time,
};

const MOST_NEWEST: usize = 30;
const MOST_ALERTS: usize = 1000;

/// One event of one host, for all the questions that share it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct EventNote {
    pub time: Reverse<Option<Time>>,
    /// At equal times, blocks come before lesser changes.
    pub kind: EventKind,
    pub origin: String,
    pub questions: Vec<usize>,
    pub old: String,
    pub new: String,
    pub rule: Option<(u32, String)>,
}

/// The first notes in their order, which puts the newest first.
#[derive(Default)]
pub struct Notes {
    pub kept: Vec<EventNote>,
    pub total: u64,
}

impl Notes {
    fn has_room_for(&self, time: Option<Time>, most: usize) -> bool {
        self.kept.get(most - 1).is_none_or(|last| Reverse(time) <= last.time)
    }

    fn insert(&mut self, note: EventNote, most: usize) {
        self.kept.insert(self.kept.partition_point(|other| *other < note), note);
        self.kept.truncate(most);
    }

    fn add(&mut self, other: Self, most: usize) {
        other.kept.into_iter().for_each(|note| self.insert(note, most));
        self.total += other.total;
    }
}

/// Doubtful events are in nothing here but their own count.
#[derive(Default)]
pub struct EventSummary {
    /// For each question, the number of events of each kind.
    pub counts: Vec<[u64; EventKind::COUNT]>,
    pub closed_by_name: Vec<u64>,
    pub doubtful: Vec<u64>,
    pub newest: Notes,
    /// The events that `--fail-on` asks about.
    pub alerts: Notes,
}

impl EventSummary {
    pub(super) fn new(questions: usize) -> Self {
        let zeros = vec![0; questions];
        Self { counts: vec![[0; _]; questions], closed_by_name: zeros.clone(), doubtful: zeros, ..Self::default() }
    }

    pub(super) fn add(&mut self, other: Self) {
        add_each(self.counts.as_flattened_mut(), other.counts.as_flattened());
        add_each(&mut self.closed_by_name, &other.closed_by_name);
        add_each(&mut self.doubtful, &other.doubtful);
        self.newest.add(other.newest, MOST_NEWEST);
        self.alerts.add(other.alerts, MOST_ALERTS);
    }
}

/// Where and when a change happened.
pub(super) struct Occasion<'a> {
    pub origin: &'a [u8],
    pub membership: &'a Membership,
    pub last_seen_old: Option<Time>,
    pub first_seen_new: Option<Time>,
}

/// One worker's events.
pub(super) struct EventLog<'a> {
    analysis: &'a Analysis<'a>,
    question_cells: &'a [EncodedQuestion],
    fail_on: &'a [EventKind],
    pub summary: EventSummary,
}

/// An event with its cells, and the questions that have it.
struct SharedEvent {
    event: Event,
    basis: Basis,
    cells: Encoded<EventCells<'static>>,
    questions: Vec<usize>,
}

impl<'a> EventLog<'a> {
    pub fn new(analysis: &'a Analysis<'a>, question_cells: &'a [EncodedQuestion], fail_on: &'a [EventKind]) -> Self {
        Self { analysis, question_cells, fail_on, summary: EventSummary::new(question_cells.len()) }
    }

    pub fn write(&mut self, change: &Change, occasion: &Occasion, rows: &mut RowBuffers) {
        let (format, questions) = (self.analysis.output.format, self.analysis.questions);
        let (origin, mut listed) = (Encoded::new(format, &Text(occasion.origin)), Encoded::empty(format));
        if self.analysis.hosts.is_some() {
            listed.set(&ListedEventCells {
                rank: occasion.membership.rank,
                category: Label(occasion.membership.category.as_bytes()),
            });
        }
        // Most questions are answered like an earlier one. Each class has its first question and the indices of its events.
        let (mut events, mut classes) = (Vec::<SharedEvent>::new(), Vec::<(usize, Vec<usize>)>::new());
        for (index, question) in self.question_cells.iter().enumerate() {
            let class = classes.iter().position(|(first, _)| change.is_alike(index, *first)).unwrap_or_else(|| {
                let (basis, dialect) = (change.new.answers[index].basis(), questions.dialect(index));
                let place = |event: Event| {
                    events.iter().position(|it| it.event == event && it.basis == basis).unwrap_or_else(|| {
                        let cells = Encoded::new(
                            format,
                            &cells_of(&event, basis, rule_of(&event, change.new, dialect), occasion),
                        );
                        events.push(SharedEvent { event, basis, cells, questions: Vec::new() });
                        events.len() - 1
                    })
                };
                classes.push((index, change.events(index).into_iter().map(place).collect()));
                classes.len() - 1
            });
            for &at in &classes[class].1 {
                events[at].questions.push(index);
                rows.add(Table::Events, |rows| {
                    rows.push_with(&EventRow { origin: &origin, question, change: &events[at].cells }, &listed)
                });
            }
        }
        events.into_iter().for_each(|event| self.count(event, change.new, occasion));
    }

    fn count(
        &mut self,
        SharedEvent { event, basis, questions, .. }: SharedEvent,
        new: &Evaluation,
        occasion: &Occasion,
    ) {
        let summary = &mut self.summary;
        if event.is_doubtful {
            return questions.into_iter().for_each(|question| summary.doubtful[question] += 1);
        }
        for &question in &questions {
            summary.counts[question][event.kind as usize] += 1;
            summary.closed_by_name[question] += u64::from(event.kind == EventKind::Closed && basis.is_by_name());
        }
        let note = || EventNote {
            time: Reverse(occasion.first_seen_new),
            origin: printable(occasion.origin),
            kind: event.kind,
            questions: questions.clone(),
            old: event.old.clone(),
            new: event.new.clone(),
            rule: event
                .line
                .map(|line| (line, printable(rule_of(&event, new, self.analysis.questions.dialect(questions[0]))))),
        };
        let alerts = self.fail_on.contains(&event.kind).then_some((&mut summary.alerts, MOST_ALERTS));
        for (notes, most) in alerts.into_iter().chain([(&mut summary.newest, MOST_NEWEST)]) {
            notes.total += 1;
            if notes.has_room_for(occasion.first_seen_new, most) {
                notes.insert(note(), most);
            }
        }
    }
}

/// Signals are read under the standard, whichever dialect is asked.
fn rule_of<'e>(event: &Event, new: &'e Evaluation, dialect: Dialect) -> &'e [u8] {
    let dialect = if event.kind == EventKind::Signal { Dialect::Rfc9309 } else { dialect };
    event.line.map_or(b"", |line| new.robots.directive(dialect, line))
}

fn cells_of<'e>(event: &'e Event, basis: Basis, rule: &'e [u8], occasion: &Occasion) -> EventCells<'e> {
    EventCells {
        event: <&str>::from(event.kind).into(),
        old: Label(event.old.as_bytes()),
        new: Label(event.new.as_bytes()),
        basis: basis.name().into(),
        line: event.line,
        rule: Text(rule),
        last_seen_old: Timestamp(occasion.last_seen_old),
        first_seen_new: Timestamp(occasion.first_seen_new),
        doubtful: event.is_doubtful,
    }
}
