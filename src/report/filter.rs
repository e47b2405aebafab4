//! The summary and the report of a filter.

use std::cmp::Reverse;

use askama::Template;
use strum::VariantArray;

use super::{
    Method, Report,
    chart::{Bar, BarChart, Chart},
    grid::{Grid, with_share},
    method::dates,
};
use crate::{
    analysis::{Per, filter::Filtered},
    dataset::Rows,
    evaluate::{KeepOptions, Questions, Reason, Unknown},
    lists::weight_of,
    signals::Use,
    text::{counted, grouped, listed, percent, printable},
};

#[derive(Template)]
#[template(path = "filter.html")]
pub struct FilterReport<'a> {
    pub found: &'a Filtered,
    pub questions: &'a Questions,
    pub method: Method,
    pub options: KeepOptions,
    pub per: Per,
    pub weight_column: Option<&'a str>,
    /// The data files that were filtered, all data files, and the other files.
    pub files: [u64; 3],
}

impl Report for FilterReport<'_> {
    fn hosts(&self) -> u64 {
        0
    }

    fn findings(&self) -> String {
        let tables = format!("{}\n{}", self.reasons().plain(4), self.agents().plain(5));
        format!("{}\n{}\n\n{tables}\n{}", self.finding(), self.coverage(), self.method.plain_notes())
    }
}

impl FilterReport<'_> {
    fn share(&self, reason: Reason) -> String {
        with_share(self.found.by_reason[reason as usize].count, self.found.all.count)
    }

    fn finding(&self) -> String {
        let (rows, files) = (counted(self.found.all.count, "row"), counted(self.files[0], "file"));
        let [kept, disallowed, signal, unknown] =
            [Reason::Kept, Reason::Disallowed, Reason::Signal, Reason::Unknown].map(|it| self.share(it));
        format!(
            "Of {rows} in {files}, {kept} are kept. The rest are removed: {disallowed} that robots.txt disallows, {signal} whose use a signal refuses, and {unknown} that are unknown."
        )
    }

    fn coverage(&self) -> String {
        let [filtered, all, others] = self.files;
        let unknown = with_share(self.found.unknown_kept.count, self.found.all.count);
        let sentences = [
            Some(dates(&self.found.provenance)),
            (self.options.unknown == Unknown::Keep)
                .then(|| format!("Among the kept rows are {unknown} that are unknown.")),
            (all > filtered).then(|| {
                format!("{} could not be filtered, and none of that is in kept/.", counted(all - filtered, "data file"))
            }),
            (others > 0)
                .then(|| format!("The table data_files lists {} that held no data.", counted(others, "other file"))),
        ];
        sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    /// Returns what was applied, in words for the card of a data set.
    fn card(&self) -> String {
        let names = listed(self.questions.agents.iter().map(|agent| printable(agent.name.as_bytes())), "or");
        let is_asked =
            |&it: &Use| (0..self.questions.count()).any(|question| self.options.use_of(self.questions, question) == it);
        let uses = [(Use::Train, "training"), (Use::AiInput, "AI input"), (Use::Search, "search")];
        let uses = listed(uses.into_iter().filter(|(it, _)| is_asked(it)).map(|(_, name)| name.into()), "or");
        let signals = if uses.is_empty() {
            String::new()
        } else {
            format!(", or if a signal in that file refused them its use for {uses}")
        };
        let stand_in = match self.per {
            Per::Origin => "",
            Per::Host => " An origin that was not captured was judged by another origin of its host.",
            Per::Site => {
                " An origin that was not captured was judged by the same site under another scheme or with or without www."
            }
        };
        let unknown = if self.options.unknown == Unknown::Keep { "kept" } else { "removed" };
        format!(
            "This data set was filtered with robocensus {}. A document was removed if the robots.txt of its site disallowed its URL for {names}{signals}. \
             A site that was down or behind a firewall was judged by its last known answer.{stand_in} \
             Documents with no known answer or no valid URL were {unknown}. {} {}",
            env!("CARGO_PKG_VERSION"),
            self.finding(),
            dates(&self.found.provenance)
        )
    }

    /// Returns a grid whose rows end with the count of some rows, and with their weight if they have one.
    fn grid(&self, labels: &[&str], rows: impl Iterator<Item = (Vec<String>, Rows)>) -> Grid {
        let (all, weight) = (self.found.all, self.weight_column.map(|name| format!("#{}", printable(name.as_bytes()))));
        let weighed = |part: Rows| {
            let [part, all] = [part, all].map(|it| weight_of(it.weight_units).round() as u64);
            format!("{} ({})", grouped(part), percent(part, all))
        };
        let row = |(mut cells, part): (Vec<String>, Rows)| {
            cells.push(with_share(part.count, all.count));
            cells.extend(self.weight_column.map(|_| weighed(part)));
            cells
        };
        Grid::new(&labels.iter().copied().chain(["#Rows"]).chain(weight.as_deref()).collect::<Vec<_>>(), rows.map(row))
    }

    fn reasons(&self) -> Grid {
        self.grid(&["Reason"], Reason::VARIANTS.iter().map(|it| vec![it.name().into()]).zip(self.found.by_reason))
    }

    fn chart(&self) -> askama::Result<Chart> {
        let bar = |&reason: &Reason| {
            let share = 100.0 * self.found.by_reason[reason as usize].count as f64 / self.found.all.count.max(1) as f64;
            Bar { label: reason.name().into(), note: self.share(reason), values: vec![share], interval: None }
        };
        let bars = Reason::VARIANTS.iter().map(bar).collect();
        BarChart { series: &["percent"], is_stacked: true, axis_title: "Share of the rows", unit: "%", bars }
            .draw("reasons", "What became of the rows".into())
    }

    fn agents(&self) -> Grid {
        let of_question = |(question, parts): (usize, &[Rows; 2])| {
            [Reason::Disallowed, Reason::Signal]
                .map(|reason| vec![self.questions.label(question), reason.name().into()])
                .into_iter()
                .zip(*parts)
        };
        let mut rows: Vec<_> =
            self.found.by_question.iter().enumerate().flat_map(of_question).filter(|it| it.1.count > 0).collect();
        rows.sort_by_key(|(_, part)| Reverse(part.count));
        self.grid(&["Removed for", "Reason"], rows.into_iter())
    }

    fn leading_hosts(&self) -> Grid {
        let row = |(host, reason, part): &(String, Reason, Rows)| {
            (vec![if host.is_empty() { "(no valid URL)".into() } else { host.clone() }, reason.name().into()], *part)
        };
        self.grid(&["Host", "Reason"], self.found.leading_hosts.iter().map(row))
    }
}
