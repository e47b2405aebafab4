//! The summary and the report of a scan.

use std::{cmp::Reverse, fmt::Write};

use askama::Template;
use strum::VariantArray;

use super::{
    Method, Report,
    grid::{Grid, with_share},
    method::dates,
};
use crate::{
    address::Fault,
    analysis::{
        AgentCounts,
        census::{Census, Cited, NameCounts},
    },
    corpus::Outcome,
    evaluate::Questions,
    text::{counted, grouped, percent, printable},
    violations::{Description, Violation},
};

const MOST_BARS: usize = 200;
const AGENTS_BY_STRATUM: usize = 5;

/// The parts of an agent's bar, each with its class in the page and its name.
const PARTS: [(&str, &str); 6] = [
    ("by-name", "Blocked by name"),
    ("by-wildcard", "Blocked by *"),
    ("partial", "Partial"),
    ("allowed", "Allowed"),
    ("by-outcome", "No answer"),
    ("unknown", "Unknown"),
];

fn parts(agent: &AgentCounts) -> [u64; PARTS.len()] {
    let [allowed, partial, disallowed, unknown] = agent.verdicts;
    let (closed, by_rules) =
        (agent.closed_by_name + agent.closed_by_wildcard, agent.disallowed_by_name + agent.disallowed_by_wildcard);
    [
        agent.closed_by_name,
        agent.closed_by_wildcard,
        partial + by_rules - closed,
        allowed,
        disallowed - by_rules,
        unknown,
    ]
    .map(|it| it.hosts())
}

#[derive(Template)]
#[template(path = "scan.html")]
pub struct ScanReport<'a> {
    pub census: &'a Census,
    pub questions: &'a Questions,
    pub method: Method,
    pub first_invalid: Option<(u64, Fault)>,
    /// The job judged only listed URLs, and no host.
    pub is_about_urls_only: bool,
}

struct Bar {
    agent: String,
    operator: String,
    by_name: String,
    /// The class, the label and the hosts of each part that has any.
    parts: Vec<(&'static str, String, u64)>,
}

impl Report for ScanReport<'_> {
    fn hosts(&self) -> u64 {
        self.census.tally.hosts()
    }

    fn findings(&self) -> String {
        let mut text = format!("Judged {} from {}. {}\n\n", self.population(), self.method.extent, self.dates());
        for (grid, most) in
            [(self.outcomes(false), 11), (self.verdicts(), 12), (self.urls(), 12), (self.commonest(), 5)]
        {
            if !grid.is_empty() {
                _ = writeln!(text, "{}", grid.plain(most));
            }
        }
        let invalid = self
            .first_invalid
            .map(|(line, fault)| format!("The first invalid URL is in line {line} of the list: {fault}.\n\n"));
        text + &self.method.plain_notes() + &invalid.unwrap_or_default()
    }
}

impl ScanReport<'_> {
    fn population(&self) -> String {
        match self.is_about_urls_only {
            true => counted(self.census.counts.urls[0].iter().sum(), "listed URL"),
            false => counted(self.hosts(), self.method.unit),
        }
    }

    fn dates(&self) -> String {
        dates(&self.census.counts.provenance)
    }

    fn agent(&self, question: usize) -> AgentCounts {
        self.census.tally.strata[0].agent(question)
    }

    fn outcomes(&self, with_meanings: bool) -> Grid {
        let (width, hosts) =
            (2 + usize::from(with_meanings), self.census.tally.strata[0].outcomes.map(|it| it.hosts()));
        let row = |(outcome, hosts): (&Outcome, u64)| {
            [outcome.name().into(), with_share(hosts, self.hosts()), outcome.meaning().into()][..width].into()
        };
        Grid::new(
            &["Outcome", "#Hosts", "Meaning"][..width],
            Outcome::VARIANTS.iter().zip(hosts).filter(|(_, hosts)| *hosts > 0).map(row),
        )
    }

    /// Returns the questions, those whose agent most hosts block by name first.
    fn ranked(&self) -> Vec<usize> {
        let mut ranked: Vec<_> = (0..self.questions.count()).collect();
        ranked.sort_by_cached_key(|question| {
            Reverse(self.agent(question - question % self.questions.dialects.len()).closed_by_name.hosts())
        });
        ranked
    }

    fn ranked_under_first_dialect(&self) -> impl Iterator<Item = usize> {
        self.ranked().into_iter().filter(|question| question % self.questions.dialects.len() == 0)
    }

    fn verdicts(&self) -> Grid {
        let row = |question| {
            let counts = parts(&self.agent(question)).map(|hosts| with_share(hosts, self.hosts()));
            [self.questions.label(question)].into_iter().chain(counts).collect()
        };
        let names = PARTS.map(|(_, name)| format!("#{name}"));
        let headings: Vec<_> = ["Agent"].into_iter().chain(names.iter().map(String::as_str)).collect();
        Grid::new(&headings, self.ranked().into_iter().filter(|_| self.hosts() > 0).map(row))
    }

    fn bars(&self) -> Vec<Bar> {
        let bar = |question| {
            let (agent, parts) = (self.questions.agent(question), parts(&self.agent(question)));
            let found = PARTS.iter().zip(parts).filter(|(_, hosts)| *hosts > 0);
            Bar {
                agent: printable(agent.name.as_bytes()),
                operator: printable(agent.operator.as_bytes()),
                by_name: percent(parts[0], self.hosts()),
                parts: found
                    .map(|((class, name), hosts)| {
                        (*class, format!("{name}: {}", with_share(hosts, self.hosts())), hosts)
                    })
                    .collect(),
            }
        };
        self.ranked_under_first_dialect().take(MOST_BARS).map(bar).collect()
    }

    fn by_stratum(&self) -> Grid {
        let (strata, questions) =
            (&self.census.strata, self.ranked_under_first_dialect().take(AGENTS_BY_STRATUM).collect::<Vec<_>>());
        let names: Vec<_> =
            questions.iter().map(|&it| format!("#{}", printable(self.questions.agent(it).name.as_bytes()))).collect();
        let headings: Vec<_> =
            ["Stratum", "#Hosts", "#Not seen"].into_iter().chain(names.iter().map(String::as_str)).collect();
        let rows = strata.names.iter().zip(&self.census.tally.strata).filter(|_| strata.names.len() > 1).map(
            |(name, stratum)| {
                let hosts = stratum.all.hosts();
                let blocked =
                    questions.iter().map(|&question| with_share(stratum.agent(question).closed_by_name.hosts(), hosts));
                [name.clone(), grouped(hosts), with_share(hosts - stratum.observed(0), hosts)]
                    .into_iter()
                    .chain(blocked)
                    .collect()
            },
        );
        Grid::new(&headings, rows)
    }

    fn urls(&self) -> Grid {
        let listed = self.census.counts.urls.iter().enumerate().filter(|(_, counts)| **counts != [0; 4]);
        let row = |(question, counts): (_, &[u64; 4])| {
            [self.questions.label(question)]
                .into_iter()
                .chain(counts.map(|count| with_share(count, counts.iter().sum())))
                .collect()
        };
        Grid::new(&["Listed URLs for", "#Allowed", "#Disallowed", "#Unknown", "#Invalid"], listed.map(row))
    }

    fn most_blocked(&self) -> Grid {
        let row = |(name, counts): &(String, NameCounts)| {
            vec![name.clone(), with_share(counts.disallowed, self.hosts()), with_share(counts.hosts, self.hosts())]
        };
        Grid::new(&["Name", "#Disallowed outright", "#Named"], self.census.most_blocked.iter().flatten().map(row))
    }

    fn disagreements(&self) -> Grid {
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
    fn violations(&self) -> Vec<(&'static Description, &Cited)> {
        let all = Violation::ALL.iter().map(|violation| violation.describe()).zip(&self.census.counts.violations);
        let mut found: Vec<_> = all.filter(|(_, cited)| cited.hosts > 0).collect();
        found.sort_by_key(|(_, cited)| Reverse(cited.hosts));
        found
    }

    fn commonest(&self) -> Grid {
        let row = |(kind, cited): (&Description, &Cited)| {
            vec![kind.id.into(), with_share(cited.hosts, self.census.counts.files)]
        };
        Grid::new(
            &["Violation", &format!("#Of {}", counted(self.census.counts.files, "file"))],
            self.violations().into_iter().map(row),
        )
    }
}
