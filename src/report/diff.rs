//! The summary and the report of a diff.

use askama::Template;

use super::{
    Method, Report,
    chart::{Bar, BarChart, Chart},
    events::{self, newest},
    grid::Grid,
    method::dates_of,
};
use crate::{
    analysis::diff::Differences,
    evaluate::Questions,
    text::{counted, grouped},
};

const MOST_BARS: usize = 10;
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
        let (gaps, [old, new]) = (self.found.gaps(), &self.found.provenance);
        format!(
            "Of those, {} {} unknown or unreachable before or after. {} {}",
            grouped(gaps),
            if gaps == 1 { "is" } else { "are" },
            dates_of("old files", old),
            dates_of("new files", new)
        )
    }

    fn changes(&self) -> Grid {
        events::counts(&self.found.events, self.questions, self.has_urls.then_some(&self.found.changed_urls))
    }

    fn chart(&self) -> askama::Result<Chart> {
        let counts = &self.found.events.counts;
        let bar = |question: usize| {
            let [closed, opened, ..] = counts[question];
            Bar {
                label: self.questions.label(question),
                note: format!("{} and {}", grouped(closed), grouped(opened)),
                values: vec![closed as f64, opened as f64],
                interval: None,
            }
        };
        let bars = events::ranked(&self.found.events).into_iter().take(MOST_BARS).map(bar).collect();
        let chart = BarChart {
            series: &["Began to block", "Ceased to block"],
            is_stacked: false,
            axis_title: "Hosts",
            unit: "",
            bars,
        };
        chart.draw("changes", "The agents for which most changed".into())
    }
}
