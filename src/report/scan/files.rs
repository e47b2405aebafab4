//! The part of a scan's report that is about the files themselves.

use std::cmp::Reverse;

use strum::VariantArray;

use super::ScanReport;
use crate::{
    analysis::census::{Cited, NameCounts},
    corpus::Outcome,
    report::{
        Report,
        grid::{Grid, with_share},
    },
    text::{counted, printable},
    violations::{Description, Violation},
};

impl ScanReport<'_> {
    pub(super) fn outcomes(&self, with_meanings: bool) -> Grid {
        let (width, hosts) = (2 + usize::from(with_meanings), self.all().outcomes.map(|it| it.hosts()));
        let row = |(outcome, hosts): (&Outcome, u64)| {
            [outcome.name().into(), with_share(hosts, self.hosts()), outcome.meaning().into()][..width].into()
        };
        Grid::new(
            &["Outcome", "#Hosts", "Meaning"][..width],
            Outcome::VARIANTS.iter().zip(hosts).filter(|(_, hosts)| *hosts > 0).map(row),
        )
    }

    pub(super) fn most_blocked(&self) -> Grid {
        let row = |(name, counts): &(String, NameCounts)| {
            vec![name.clone(), with_share(counts.disallowed, self.hosts()), with_share(counts.hosts, self.hosts())]
        };
        Grid::new(&["Name", "#Disallowed outright", "#Named"], self.census.most_blocked.iter().flatten().map(row))
    }

    pub(super) fn disagreements(&self) -> Grid {
        let mut found: Vec<_> =
            self.questions.iter().zip(&self.census.counts.disagreements).filter(|(_, cited)| cited.hosts > 0).collect();
        found.sort_by_key(|(_, cited)| Reverse(cited.hosts));
        let rows = found.into_iter().take(20).map(|((agent, dialect), cited)| {
            vec![
                printable(agent.name.as_bytes()),
                dialect.to_string(),
                with_share(cited.hosts, self.hosts()),
                printable(&cited.example.origin),
            ]
        });
        Grid::new(&["Agent", "Dialect", "#Hosts that differ", "Example"], rows)
    }

    /// Returns the kinds that were found, the commonest first.
    pub(super) fn violations(&self) -> Vec<(&'static Description, &Cited)> {
        let all = Violation::ALL.iter().map(|violation| violation.describe()).zip(&self.census.counts.violations);
        let mut found: Vec<_> = all.filter(|(_, cited)| cited.hosts > 0).collect();
        found.sort_by_key(|(_, cited)| Reverse(cited.hosts));
        found
    }

    pub(super) fn commonest(&self) -> Grid {
        let row = |(kind, cited): (&Description, &Cited)| {
            vec![kind.id.into(), with_share(cited.hosts, self.census.counts.files)]
        };
        Grid::new(
            &["Violation", &format!("#Of {}", counted(self.census.counts.files, "file"))],
            self.violations().into_iter().map(row),
        )
    }
}
