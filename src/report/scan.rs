//! The summary and the report of a scan.

use std::{cmp::Reverse, fmt::Write};

use askama::Template;

use super::{
    Method, Report,
    grid::{Grid, with_share},
};
use crate::{
    address::Fault,
    corpus::Outcome,
    lists::Crawler,
    robots::Dialect,
    survey::{
        Questions,
        census::{AgentTally, Census, Cited},
    },
    text::{counted, grouped, percent, printable},
    violations::{Description, Violation},
};

const MOST_BARS: usize = 200;
const AGENTS_BY_STRATUM: usize = 5;

/// The parts of an agent's bar: the class in the page, and the meaning.
const PARTS: [(&str, &str); 6] = [
    ("by-name", "disallowed by name"),
    ("by-wildcard", "disallowed by *"),
    ("partial", "some paths disallowed"),
    ("allowed", "allowed"),
    ("by-outcome", "unreachable or refused"),
    ("unknown", "unknown"),
];

fn parts(agent: &AgentTally<u64>) -> [u64; PARTS.len()] {
    let ([allowed, partial, disallowed, unknown], by_name) = (agent.verdicts, agent.disallowed_by_name);
    [
        by_name,
        agent.disallowed_by_wildcard,
        partial,
        allowed,
        disallowed - by_name - agent.disallowed_by_wildcard,
        unknown,
    ]
}

#[derive(Template)]
#[template(path = "scan.html")]
pub struct ScanReport<'a> {
    pub census: &'a Census,
    pub questions: &'a Questions,
    pub method: Method,
    pub first_invalid: Option<(u64, Fault)>,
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
        let mut text = format!("Judged {} from {}.\n\n", self.population(), self.method.extent);
        for (grid, most) in
            [(self.outcomes(false), 10), (self.verdicts(), 12), (self.urls(), 12), (self.commonest(), 5)]
        {
            if !grid.is_empty() {
                _ = writeln!(text, "{}", grid.plain(most));
            }
        }
        let invalid = self
            .first_invalid
            .map(|(line, fault)| format!("The first invalid URL is in line {line} of the list: {fault}."));
        self.method.notes.iter().chain(&invalid).for_each(|note| _ = writeln!(text, "{note}\n"));
        text
    }
}

impl ScanReport<'_> {
    fn population(&self) -> String {
        counted(self.hosts(), self.method.unit)
    }

    fn outcomes(&self, with_meanings: bool) -> Grid {
        let width = 2 + usize::from(with_meanings);
        let found = Outcome::ALL.iter().zip(self.census.tally.strata[0].outcomes).filter(|(_, hosts)| *hosts > 0);
        let row = |(outcome, hosts): (&Outcome, u64)| {
            [outcome.name().into(), with_share(hosts, self.hosts()), outcome.meaning().into()][..width].into()
        };
        Grid::new(&["Outcome", "#Hosts", "Meaning"][..width], found.map(row))
    }

    /// Each question with its number, those that most hosts disallow by name first.
    fn ranked(&self) -> Vec<(usize, (&Crawler, Dialect))> {
        let (all, dialects) = (&self.census.tally.strata[0], self.questions.dialects.len());
        let mut ranked: Vec<_> = self.questions.iter().enumerate().collect();
        ranked
            .sort_by_cached_key(|(question, _)| Reverse(all.agent(question - question % dialects).disallowed_by_name));
        ranked
    }

    fn verdicts(&self) -> Grid {
        let row = |(question, (crawler, dialect))| {
            let counts =
                parts(&self.census.tally.strata[0].agent(question)).map(|hosts| with_share(hosts, self.hosts()));
            [self.questions.label(crawler, dialect)].into_iter().chain(counts).collect()
        };
        let headings = ["Agent", "#Blocked by name", "#Blocked by *", "#Partial", "#Allowed", "#No answer", "#Unknown"];
        Grid::new(&headings, self.ranked().into_iter().filter(|_| self.hosts() > 0).map(row))
    }

    fn bars(&self) -> Vec<Bar> {
        let bar = |(question, (crawler, _)): (usize, (&Crawler, Dialect))| {
            let agent = self.census.tally.strata[0].agent(question);
            let found = PARTS.iter().zip(parts(&agent)).filter(|(_, hosts)| *hosts > 0);
            Bar {
                agent: printable(crawler.name.as_bytes()),
                operator: printable(crawler.operator.as_bytes()),
                by_name: percent(agent.disallowed_by_name, agent.all),
                parts: found
                    .map(|((class, meaning), hosts)| {
                        (*class, format!("{meaning}: {}", with_share(hosts, agent.all)), hosts)
                    })
                    .collect(),
            }
        };
        self.ranked()
            .into_iter()
            .filter(|(_, (_, dialect))| *dialect == self.questions.dialects[0])
            .take(MOST_BARS)
            .map(bar)
            .collect()
    }

    fn by_stratum(&self) -> Grid {
        let (strata, mut agents) = (&self.census.strata, self.ranked());
        agents.retain(|(_, (_, dialect))| *dialect == self.questions.dialects[0]);
        agents.truncate(AGENTS_BY_STRATUM);
        let names: Vec<_> =
            agents.iter().map(|(_, (crawler, _))| format!("#{}", printable(crawler.name.as_bytes()))).collect();
        let headings: Vec<_> =
            ["Stratum", "#Hosts", "#Not seen"].into_iter().chain(names.iter().map(String::as_str)).collect();
        let rows = strata.names.iter().zip(&self.census.tally.strata).filter(|_| strata.names.len() > 1).map(
            |(name, stratum)| {
                let (hosts, first) = (stratum.hosts(), stratum.agent(0));
                let blocked =
                    agents.iter().map(|(question, _)| with_share(stratum.agent(*question).disallowed_by_name, hosts));
                [name.clone(), grouped(hosts), with_share(first.verdicts[3] + first.unreachable, hosts)]
                    .into_iter()
                    .chain(blocked)
                    .collect()
            },
        );
        Grid::new(&headings, rows)
    }

    fn urls(&self) -> Grid {
        let listed = self.questions.iter().zip(&self.census.tally.urls).filter(|(_, counts)| **counts != [0; 4]);
        let row = |((crawler, dialect), counts): (_, &[u64; 4])| {
            [self.questions.label(crawler, dialect)]
                .into_iter()
                .chain(counts.map(|count| with_share(count, counts.iter().sum())))
                .collect()
        };
        Grid::new(&["Listed URLs for", "#Allowed", "#Disallowed", "#Unknown", "#Invalid"], listed.map(row))
    }

    fn most_blocked(&self) -> Grid {
        let row = |(name, [hosts, _, _, disallowed, _]): &(String, [u64; 5])| {
            vec![name.clone(), with_share(*disallowed, self.hosts()), with_share(*hosts, self.hosts())]
        };
        Grid::new(&["Name", "#Disallowed outright", "#Named"], self.census.most_blocked.iter().map(row))
    }

    fn disagreements(&self) -> Grid {
        let mut found: Vec<_> =
            self.questions.iter().zip(&self.census.tally.disagreements).filter(|(_, cited)| cited.hosts > 0).collect();
        found.sort_by_key(|(_, cited)| Reverse(cited.hosts));
        let row = |((crawler, dialect), cited): ((&Crawler, Dialect), &Cited)| {
            vec![
                printable(crawler.name.as_bytes()),
                dialect.to_string(),
                with_share(cited.hosts, self.hosts()),
                printable(&cited.example.origin),
            ]
        };
        Grid::new(&["Agent", "Dialect", "#Hosts that differ", "Example"], found.into_iter().take(20).map(row))
    }

    /// The kinds that were found, the commonest first.
    fn violations(&self) -> Vec<(&'static Description, &Cited)> {
        let all = Violation::ALL.iter().map(|violation| violation.describe()).zip(&self.census.tally.violations);
        let mut found: Vec<_> = all.filter(|(_, cited)| cited.hosts > 0).collect();
        found.sort_by_key(|(_, cited)| Reverse(cited.hosts));
        found
    }

    fn commonest(&self) -> Grid {
        let row = |(kind, cited): (&Description, &Cited)| {
            vec![kind.id.into(), with_share(cited.hosts, self.census.tally.files)]
        };
        Grid::new(
            &["Violation", &format!("#Of {}", counted(self.census.tally.files, "file"))],
            self.violations().into_iter().map(row),
        )
    }
}
