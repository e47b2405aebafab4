//! The summary and the report of a trend.

use std::cmp::Reverse;

use askama::Template;

use super::{
    Method, Report,
    chart::{Chart, LineChart, Series},
    events::{self, newest},
    grid::{Grid, with_share},
    method::dates,
};
use crate::{
    analysis::{
        interval,
        trend::{Blocked, Every, PeriodCounts, Trend, TrendOptions},
    },
    evaluate::Questions,
    text::{counted, grouped, percent, printable},
};

const MOST_LINES: usize = 5;
const PERIODS_IN_SUMMARY: usize = 12;

#[derive(Template)]
#[template(path = "trend.html")]
pub struct TrendReport<'a> {
    pub found: &'a Trend,
    pub options: &'a TrendOptions,
    pub questions: &'a Questions,
    pub method: Method,
}

impl Report for TrendReport<'_> {
    fn hosts(&self) -> u64 {
        self.found.periods.last().map_or(0, |period| period.hosts)
    }

    fn findings(&self) -> String {
        let recent =
            self.by_period(&self.found.periods[self.found.periods.len().saturating_sub(PERIODS_IN_SUMMARY)..], 3);
        let (finding, coverage, changes) = (self.finding(), self.coverage(), self.changes());
        format!(
            "{finding}\n{coverage}\n\n{}\n{}\n{}",
            recent.plain(PERIODS_IN_SUMMARY),
            changes.plain(5),
            self.method.plain_notes()
        )
    }
}

impl TrendReport<'_> {
    fn period_name(&self) -> &'static str {
        self.options.every.into()
    }

    /// Names a period so that the name can follow "in".
    fn period(&self, PeriodCounts { first_day: day, .. }: &PeriodCounts) -> String {
        match self.options.every {
            Every::Day | Every::Week => format!("the {} of {day}", self.period_name()),
            Every::Month => day.strftime("%B %Y").to_string(),
            Every::Quarter => {
                format!(
                    "the {} quarter of {}",
                    ["first", "second", "third", "fourth"][day.month() as usize / 3],
                    day.year()
                )
            }
            Every::Year => day.year().to_string(),
        }
    }

    fn name(&self, agent: usize) -> String {
        printable(self.questions.agents[agent].name.as_bytes())
    }

    /// Returns the agents that most hosts block by name in the last period.
    fn leading(&self, most: usize) -> Vec<usize> {
        let last = self.found.periods.last().map_or(&[][..], |period| &period.agents);
        let mut agents: Vec<_> = (0..last.len()).collect();
        agents.sort_by_key(|&agent| Reverse(last[agent].by_name));
        agents.truncate(most);
        agents
    }

    fn finding(&self) -> String {
        let agent = self.leading(1).pop().unwrap_or(0);
        let mut seen = self.found.periods.iter().filter(|period| period.agents[agent].observed > 0);
        let (first, last) = (seen.next(), seen.next_back());
        let Some(end) = last.or(first) else { return "No host has a known answer in any period.".into() };
        let Blocked { observed, by_name, by_wildcard } = end.agents[agent];
        let earlier = first.filter(|_| last.is_some()).map(|first| {
            let Blocked { observed, by_name, by_wildcard } = first.agents[agent];
            format!(
                " In {} it was {} of {}, with {} by name.",
                self.period(first),
                percent(by_name + by_wildcard, observed),
                grouped(observed),
                grouped(by_name)
            )
        });
        format!(
            "In {}, {} of the {} with a known answer blocked {}: {} by name and {} through *.{}",
            self.period(end),
            percent(by_name + by_wildcard, observed),
            counted(observed, self.method.unit),
            self.name(agent),
            grouped(by_name),
            grouped(by_wildcard),
            earlier.unwrap_or_default()
        )
    }

    fn coverage(&self) -> String {
        let panel = if self.options.is_panel { " Only hosts with a known answer in every period count." } else { "" };
        let periods = counted(self.found.periods.len() as u64, self.period_name());
        let gaps = self.found.periods.last().map(|last| {
            format!(
                " At the end, {} hosts are unknown or unreachable.",
                with_share(last.hosts - last.agents[0].observed, last.hosts)
            )
        });
        format!(
            "This covers {periods}, from {}. {}{}{panel}",
            self.method.extent,
            dates(&self.found.provenance),
            gaps.unwrap_or_default()
        )
    }

    fn lines<'c>(&self, axis_title: &'c str, unit: &'c str, plot_height: usize, series: Vec<Series>) -> LineChart<'c> {
        let labels = self.found.periods.iter().map(|period| period.first_day.to_string()).collect();
        LineChart { labels, series, axis_titles: ["First day of the period", axis_title], unit, plot_height }
    }

    /// Blocks through `*` are much the same for all agents, and can hide the rise of blocks by name.
    fn named_chart(&self) -> askama::Result<Option<Chart>> {
        let is_named = self.found.periods.iter().flat_map(|period| &period.agents).any(|it| it.by_name > 0);
        is_named.then(|| self.share_chart("blocked-by-name-over-time", "by name", |it| it.by_name)).transpose()
    }

    fn blocked_chart(&self) -> askama::Result<Chart> {
        self.share_chart("blocked-over-time", "by name or through *", |it| it.by_name + it.by_wildcard)
    }

    fn share_chart(&self, name: &'static str, how: &str, hosts: fn(Blocked) -> u64) -> askama::Result<Chart> {
        let series = |agent: usize| {
            let blocked =
                self.found.periods.iter().map(|period| period.agents[agent]).map(|it| (hosts(it), it.observed));
            Series {
                name: self.name(agent),
                values: blocked
                    .clone()
                    .map(|(part, whole)| (whole > 0).then(|| 100.0 * part as f64 / whole as f64))
                    .collect(),
                intervals: blocked
                    .map(|(part, whole)| Some(interval(part, whole)?.map(|bound| 100.0 * bound)))
                    .collect(),
            }
        };
        let title = format!("Hosts that block the agent {how}, at the end of each {}", self.period_name());
        self.lines(
            "Share of those with a known answer",
            "%",
            240,
            self.leading(MOST_LINES).into_iter().map(series).collect(),
        )
        .draw(name, title)
    }

    fn coverage_chart(&self) -> askama::Result<Chart> {
        let series = |name: &str, hosts: fn(&PeriodCounts) -> u64| Series {
            name: name.into(),
            values: self.found.periods.iter().map(|it| Some(hosts(it) as f64)).collect(),
            intervals: Vec::new(),
        };
        let series = vec![
            series("All hosts", |it| it.hosts),
            series("With a known answer", |it| it.agents[0].observed),
            series("Fresh: captured within the period", |it| it.fresh),
        ];
        self.lines("Hosts", "", 130, series).draw("coverage", "The hosts in the sample".into())
    }

    fn by_period(&self, periods: &[PeriodCounts], most_agents: usize) -> Grid {
        let agents = self.leading(most_agents);
        let names: Vec<_> = agents.iter().map(|&agent| format!("#Block {}", self.name(agent))).collect();
        let headings: Vec<_> = ["#Period", "#Hosts", "#Fresh", "#With a known answer"]
            .into_iter()
            .chain(names.iter().map(String::as_str))
            .collect();
        let row = |period: &PeriodCounts| {
            let blocked = agents
                .iter()
                .map(|&agent| period.agents[agent])
                .map(|it| with_share(it.by_name + it.by_wildcard, it.observed));
            [period.first_day.to_string()]
                .into_iter()
                .chain([period.hosts, period.fresh, period.agents[0].observed].map(grouped))
                .chain(blocked)
                .collect()
        };
        Grid::new(&headings, periods.iter().map(row))
    }

    fn all_periods(&self) -> Grid {
        self.by_period(&self.found.periods, MOST_LINES)
    }

    fn changes(&self) -> Grid {
        events::counts(&self.found.events, self.questions, None)
    }
}
