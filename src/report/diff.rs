//! The summary and the report of a diff.

use std::cmp::Reverse;

use askama::Template;

use super::{Method, Report, grid::Grid};
use crate::{
    robots::Verdict,
    survey::{
        Questions,
        diff::{Transitions, is_change},
    },
    text::{counted, grouped, printable},
};

const DISALLOWED: usize = Verdict::Disallowed as usize;

#[derive(Template)]
#[template(path = "diff.html")]
pub struct DiffReport<'a> {
    pub transitions: &'a [Transitions],
    pub questions: &'a Questions,
    pub method: Method,
    pub has_urls: bool,
}

impl Report for DiffReport<'_> {
    fn hosts(&self) -> u64 {
        self.count(|_, _| true)
    }

    fn findings(&self) -> String {
        format!(
            "Compared {}, of which {} unknown or unreachable on a side.\n\n{}\n\
             Doubtful changes are to or from an empty or HTML body, and are in no other column.\n{}\n",
            self.population(),
            self.gaps(),
            self.changes().plain(12),
            self.method.notes.iter().map(|note| format!("{note}\n")).collect::<String>()
        )
    }
}

impl DiffReport<'_> {
    fn count(&self, is_counted: impl Fn(usize, usize) -> bool) -> u64 {
        self.transitions[0].count(is_counted).iter().sum()
    }

    fn population(&self) -> String {
        counted(self.hosts(), self.method.unit)
    }

    fn gaps(&self) -> String {
        match self.count(|old, new| old.max(new) > DISALLOWED) {
            1 => "1 is".into(),
            gaps => format!("{} are", grouped(gaps)),
        }
    }

    /// Each question's label and transitions, those most newly blocked by name first.
    fn ranked(&self) -> Vec<(String, &Transitions)> {
        let labels = self.questions.iter().map(|(crawler, dialect)| self.questions.label(crawler, dialect));
        let mut ranked: Vec<_> = labels.zip(self.transitions).collect();
        ranked.sort_by_key(|(_, transitions)| Reverse(transitions.newly_named));
        ranked
    }

    fn changes(&self) -> Grid {
        let headings = [
            "Agent",
            "#Began to block",
            "#of them by name",
            "#Ceased to block",
            "#Other changes",
            "#Doubtful",
            "#URLs changed",
        ];
        let width = headings.len() - usize::from(!self.has_urls);
        let row = |(label, transitions): (String, &Transitions)| {
            let [all, doubtful] = transitions.count(is_change);
            let [began, _] = transitions.count(|old, new| is_change(old, new) && new == DISALLOWED);
            let [ceased, _] = transitions.count(|old, new| is_change(old, new) && old == DISALLOWED);
            let counts = [began, transitions.newly_named, ceased, all - began - ceased, doubtful, transitions.urls];
            [label].into_iter().chain(counts.map(grouped)).take(width).collect()
        };
        Grid::new(&headings[..width], self.ranked().into_iter().map(row))
    }

    fn examples(&self) -> Grid {
        let row = |(label, transitions): (String, &Transitions)| {
            let origins: Vec<_> = transitions.examples.iter().map(|(_, origin)| printable(origin)).collect();
            vec![label, grouped(transitions.newly_named), origins.join(", ")]
        };
        Grid::new(
            &["Agent", "#Hosts", "The first of them"],
            self.ranked().into_iter().filter(|(_, it)| it.newly_named > 0).take(20).map(row),
        )
    }
}
