//! The summary and the report of a diff.

use askama::Template;

use super::{
    Method, Report,
    events::{self, newest},
    grid::Grid,
    method::dates,
};
use crate::{
    analysis::diff::Differences,
    evaluate::Questions,
    text::{counted, grouped},
};

const MOST_BARS: usize = 15;
const DOUBTFUL: &str = "A doubtful change leads to an empty or HTML body, a 401 or a 403, or only undoes such a change. \
    That is often a firewall, so it is in no other column.";

#[derive(Template)]
#[template(path = "diff.html")]
pub struct DiffReport<'a> {
    pub found: &'a Differences,
    pub questions: &'a Questions,
    pub method: Method,
    pub has_urls: bool,
}

/// The hosts that ceased and that began to block one agent, each with the length of its bar in percent.
struct Balance {
    agent: String,
    opened: (String, u64),
    closed: (String, u64),
}

impl Report for DiffReport<'_> {
    fn hosts(&self) -> u64 {
        self.found.hosts()
    }

    fn findings(&self) -> String {
        format!(
            "{}\n{}\n\n{}\n{DOUBTFUL}\n\n{}",
            self.finding(),
            self.coverage(),
            self.changes().plain(12),
            self.method.plain_notes()
        )
    }
}

impl DiffReport<'_> {
    fn population(&self) -> String {
        counted(self.hosts(), self.method.unit)
    }

    fn finding(&self) -> String {
        let (events, first) = (&self.found.events, events::ranked(&self.found.events)[0]);
        let ([closed, opened, ..], by_name) =
            (events.counts[first].map(grouped), grouped(events.closed_by_name[first]));
        format!(
            "Of {}, {closed} began to block {} ({by_name} by name), and {opened} ceased to.",
            self.population(),
            self.questions.label(first)
        )
    }

    fn coverage(&self) -> String {
        let (gaps, [old, new]) = (self.found.gaps(), self.found.provenance.each_ref().map(dates));
        format!(
            "{} {} unknown or unreachable on a side.\nBefore: {old}\nAfter: {new}",
            grouped(gaps),
            if gaps == 1 { "is" } else { "are" }
        )
    }

    fn changes(&self) -> Grid {
        events::counts(&self.found.events, self.questions, self.has_urls.then_some(&self.found.changed_urls))
    }

    fn balances(&self) -> Vec<Balance> {
        let counts = &self.found.events.counts;
        let shown: Vec<_> = events::ranked(&self.found.events)
            .into_iter()
            .filter(|&it| counts[it][..2] != [0, 0])
            .take(MOST_BARS)
            .collect();
        let longest = shown.iter().flat_map(|&question| &counts[question][..2]).copied().max().unwrap_or(1);
        let balance = |&question: &usize| {
            let [closed, opened, ..] = counts[question].map(|count| (grouped(count), 70 * count / longest));
            Balance { agent: self.questions.label(question), opened, closed }
        };
        shown.iter().map(balance).collect()
    }
}
