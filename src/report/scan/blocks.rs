//! The part of a scan's report that says who is blocked.

use std::cmp::Reverse;

use super::ScanReport;
use crate::{
    analysis::{AgentCounts, GeneratorCounts, census::StratumFigures, interval},
    evaluate::Questions,
    report::{
        Report,
        chart::{Bar, BarChart, Chart},
        grid::{Grid, with_share},
    },
    robots::Verdict,
    text::{counted, grouped, percent, printable},
};

const MOST_BARS: usize = 12;

fn closed(agent: AgentCounts) -> [u64; 2] {
    [agent.closed_by_name.hosts(), agent.closed_by_wildcard.hosts()]
}

/// `closed` counts the hosts that block by name, and those that block through `*` alone.
fn bar(label: String, closed: [u64; 2], observed: u64) -> Bar {
    Bar {
        label,
        note: format!("{} of {}", percent(closed[0], observed), grouped(observed)),
        values: closed.map(|hosts| 100.0 * hosts as f64 / observed.max(1) as f64).into(),
        interval: interval(closed[0], observed).map(|bounds| bounds.map(|bound| 100.0 * bound)),
    }
}

fn chart(name: &'static str, title: String, bars: Vec<Bar>) -> askama::Result<Chart> {
    let series = &["Blocked by name, with its 95% interval", "Blocked through *"];
    BarChart { series, is_stacked: true, axis_title: "Share of the hosts with a known answer", unit: "%", bars }
        .draw(name, title)
}

fn name(questions: &Questions, question: usize) -> String {
    printable(questions.agent(question).name.as_bytes())
}

impl ScanReport<'_> {
    /// Returns the question whose agent most hosts block by name.
    fn leader(&self) -> usize {
        self.census.tally.ranked[0]
    }

    /// Returns the hosts that block any asked agent by name, those that do so only through `*`, and those observed.
    fn any_agent(&self) -> ([u64; 2], u64) {
        let set = self.all().set(self.census.strata.operators.len() * self.questions.dialects.len());
        (
            [set.closed_any_by_name, set.closed_any - set.closed_any_by_name].map(|it| it.hosts()),
            self.all().observed_by_all(set),
        )
    }

    pub(super) fn population(&self) -> String {
        let unknown = self.all().agent(self.leader()).verdicts[Verdict::Unknown as usize].hosts();
        let [unknown, unreachable] =
            [unknown, self.all().unreachable().hosts()].map(|hosts| with_share(hosts, self.hosts()));
        format!(
            "Of all {}, {unknown} are unknown and {unreachable} unreachable.",
            counted(self.hosts(), self.method.unit)
        )
    }

    pub(super) fn blocks_finding(&self) -> Vec<String> {
        let (leader, agents) = (self.leader(), self.questions.agents.len());
        let ([by_name, by_wildcard], observed, agent) =
            (closed(self.all().agent(leader)), self.all().observed(leader), name(self.questions, leader));
        let of_observed = format!("Of the {} with a known answer", counted(observed, self.method.unit));
        let [named, others] = [by_name, by_wildcard].map(|hosts| with_share(hosts, observed));
        let lead = match agents {
            _ if observed == 0 => format!("No {} has a known answer.", self.method.unit),
            1 if agent == "*" => format!("{of_observed}, {others} block every crawler that they do not name."),
            1 => format!("{of_observed}, {named} block {agent} by name, and another {others} block it through *."),
            _ if by_name == 0 => format!(
                "{of_observed}, none blocks any of the {agents} asked agents by name, and {others} block {agent} through *."
            ),
            _ => {
                let any = with_share(self.any_agent().0[0], observed);
                format!(
                    "{of_observed}, {any} block at least one of the {agents} asked agents by name. {agent} is blocked most often: {named} block it by name, and another {others} through *."
                )
            }
        };
        let generators = self.census.generators.iter().filter(|it| !it.name.is_empty());
        let largest = generators
            .map(|it| (it.closed_by_name[leader], it.name))
            .max()
            .filter(|&(hosts, _)| hosts > 1 && 4 * hosts >= by_name);
        let generated = largest.map(|(hosts, generator)| {
            format!(
                "{} of those {} blocks by name are in files with the marks of {generator}.",
                grouped(hosts),
                grouped(by_name)
            )
        });
        [lead].into_iter().chain(generated).collect()
    }

    /// Shows the agents that most hosts block by name. The rest differ little from a crawler that no file names.
    pub(super) fn agents_chart(&self) -> askama::Result<Chart> {
        let (any, observed) = self.any_agent();
        let together = (self.questions.agents.len() > 1)
            .then(|| bar(format!("Any of the {} agents", self.questions.agents.len()), any, observed));
        let counts = self.census.tally.ranked.iter().map(|&question| (question, closed(self.all().agent(question))));
        let differing = counts.take(MOST_BARS).filter(|&(question, closed)| closed[0] > 0 || question == self.leader());
        let bars = differing
            .map(|(question, closed)| bar(name(self.questions, question), closed, self.all().observed(question)));
        chart("blocked-agents", "The agents that most hosts block".into(), together.into_iter().chain(bars).collect())
    }

    pub(super) fn verdicts(&self) -> Grid {
        let has_forbidden = !self.method.is_forbidden_allowed;
        let row = |question| {
            let agent = self.all().agent(question);
            let ([allowed, partial, disallowed, unknown], unreachable) = (agent.verdicts, self.all().unreachable());
            let (closed, by_rules) = (
                agent.closed_by_name + agent.closed_by_wildcard,
                agent.disallowed_by_name + agent.disallowed_by_wildcard,
            );
            let parts = [
                agent.closed_by_name,
                agent.closed_by_wildcard,
                partial + by_rules - closed,
                allowed,
                unreachable,
                unknown,
            ];
            let parts = parts.into_iter().chain(has_forbidden.then_some(disallowed - by_rules - unreachable));
            [self.questions.label(question)].into_iter().chain(parts.map(|it| grouped(it.hosts()))).collect()
        };
        let headings = [
            "Agent",
            "#Blocked by name",
            "#Blocked through *",
            "#Partial",
            "#Allowed",
            "#Unreachable",
            "#Unknown",
            "#Forbidden",
        ];
        let questions = self.census.tally.ranked.iter().flat_map(|&first| first..first + self.questions.dialects.len());
        Grid::new(&headings[..7 + usize::from(has_forbidden)], questions.filter(|_| self.has_hosts()).map(row))
    }

    pub(super) fn strata_chart(&self) -> askama::Result<Chart> {
        let mut largest: Vec<_> =
            self.census.tally.others.iter().enumerate().filter(|(_, it)| it.observed > 0).collect();
        largest.sort_by_key(|(_, it)| Reverse(it.observed));
        largest.truncate(MOST_BARS);
        largest.sort_by_key(|(place, _)| *place);
        let bars = largest.into_iter().map(|(_, it)| bar(it.name.clone(), it.closed[0], it.observed)).collect();
        chart(
            "blocked-by-stratum",
            format!("The hosts that block {}, in the largest strata", name(self.questions, self.leader())),
            bars,
        )
    }

    pub(super) fn by_stratum(&self) -> Grid {
        let tally = &self.census.tally;
        let leaders = tally.ranked.iter().take(tally.others.first().map_or(0, |it| it.closed.len()));
        let names: Vec<_> = leaders.map(|&it| format!("#Block {} by name", name(self.questions, it))).collect();
        let headings: Vec<_> =
            ["Stratum", "#Hosts", "#With a known answer"].into_iter().chain(names.iter().map(String::as_str)).collect();
        let row = |it: &StratumFigures| {
            let blocked = it.closed.iter().map(|closed| with_share(closed[0], it.observed));
            [it.name.clone(), grouped(it.hosts), grouped(it.observed)].into_iter().chain(blocked).collect()
        };
        Grid::new(&headings, tally.others.iter().map(row))
    }

    pub(super) fn generators(&self) -> Grid {
        let (mut generators, leader): (Vec<_>, _) = (self.census.generators.iter().collect(), self.leader());
        generators.sort_by_key(|it| (it.name.is_empty(), Reverse(it.hosts), it.name));
        let row = |it: &GeneratorCounts| {
            let name = if it.name.is_empty() { "none" } else { it.name };
            vec![name.into(), grouped(it.hosts), with_share(it.closed_by_name[leader], it.hosts)]
        };
        Grid::new(
            &["Generator", "#Files", &format!("#Block {} by name", name(self.questions, leader))],
            generators.into_iter().map(row),
        )
    }
}
