//! The part of a scan's report that is about its listed URLs.

use super::ScanReport;
use crate::{
    analysis::census::SlowOrigin,
    report::{
        chart::{Bar, BarChart, Chart},
        grid::{Grid, with_share},
    },
    text::{counted, grouped},
};

const MOST_BARS: usize = 10;
/// Each unit has its seconds, and is used from two of itself on.
const UNITS: [(&str, f64); 3] = [("hours", 3600.0), ("minutes", 60.0), ("seconds", 1.0)];

fn unit_for(seconds: f64) -> (&'static str, f64) {
    UNITS.into_iter().find(|(_, length)| seconds >= 2.0 * length).unwrap_or(UNITS[2])
}

fn duration(milliseconds: u128) -> String {
    let seconds = milliseconds as f64 / 1000.0;
    let (unit, length) = unit_for(seconds);
    match (10.0 * seconds / length).round() / 10.0 {
        1.0 => "1 second".into(),
        number @ 100.0.. => format!("{} {unit}", grouped(number.round() as u64)),
        number => format!("{number} {unit}"),
    }
}

impl SlowOrigin {
    fn delay(&self) -> String {
        let seconds = (self.milliseconds.0 as f64 / self.allowed as f64).round() / 1000.0;
        format!("{seconds} s{}", if self.has_own_delay { "" } else { " (default)" })
    }
}

impl ScanReport<'_> {
    pub(super) fn listed_urls(&self) -> u64 {
        self.census.counts.urls[0].iter().sum()
    }

    pub(super) fn plan_finding(&self) -> Vec<String> {
        let (plan, all) = (&self.census.plan, self.listed_urls());
        let [allowed, disallowed, unknown, invalid] = self.census.counts.urls[0].map(|count| with_share(count, all));
        let who = if self.questions.agents[0].name == "*" {
            "a crawler that no file names".into()
        } else {
            self.questions.label(0)
        };
        let verdicts = format!(
            "Of {} on {}, {who} may fetch {allowed}. Of the rest, {disallowed} are disallowed, {unknown} unknown and {invalid} invalid.",
            counted(all, "listed URL"),
            counted(plan.origins, "origin")
        );
        let time = plan.slowest.first().map(|slowest| {
            let (longest, total) = (duration(slowest.milliseconds.0.into()), duration(plan.milliseconds[0]));
            format!("That takes {longest} with all origins in parallel, which is the time of {}, and {total} with one origin after another.", slowest.origin)
        });
        [verdicts].into_iter().chain(time).collect()
    }

    pub(super) fn refetch(&self) -> Option<String> {
        let [files, urls] = self.census.plan.refetch;
        let waiting = if urls > 0 { format!(" before {} can be judged", counted(urls, "URL")) } else { String::new() };
        (self.has_refetch && files > 0)
            .then(|| format!("refetch.txt lists {} to fetch{waiting}.", counted(files, "robots.txt file")))
    }

    pub(super) fn urls(&self) -> Grid {
        let row = |(question, counts): (usize, &[u64; 4])| {
            let shares = counts.map(|count| with_share(count, self.listed_urls()));
            [self.questions.label(question)]
                .into_iter()
                .chain(shares)
                .chain([duration(self.census.plan.milliseconds[question])])
                .collect()
        };
        Grid::new(
            &["Agent", "#Allowed", "#Disallowed", "#Unknown", "#Invalid", "#Time in all"],
            self.census.counts.urls.iter().enumerate().map(row),
        )
    }

    pub(super) fn slowest(&self) -> Grid {
        let row = |it: &SlowOrigin| {
            vec![it.origin.clone(), grouped(it.allowed), it.delay(), duration(it.milliseconds.0.into())]
        };
        Grid::new(&["Slowest origins", "#Allowed URLs", "#Delay", "#Time"], self.census.plan.slowest.iter().map(row))
    }

    pub(super) fn slowest_chart(&self) -> askama::Result<Chart> {
        let (slowest, seconds) = (&self.census.plan.slowest, |it: &SlowOrigin| it.milliseconds.0 as f64 / 1000.0);
        let (unit, length) = unit_for(slowest.first().map_or(0.0, seconds));
        let bar = |it: &SlowOrigin| Bar {
            label: it.origin.clone(),
            note: duration(it.milliseconds.0.into()),
            values: vec![seconds(it) / length],
            interval: None,
        };
        let (bars, axis_title) =
            (slowest.iter().take(MOST_BARS).map(bar).collect(), &format!("Time for the allowed URLs, in {unit}"));
        BarChart { series: &[unit], is_stacked: true, axis_title, unit: "", bars }
            .draw("slowest-origins", format!("The origins that take {} longest", self.questions.label(0)))
    }
}
