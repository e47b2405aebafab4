//! The summary and the report of a scan. They lead with the plan if URLs were listed, and else with who is blocked.

mod blocks;
mod files;
mod plan;

use askama::Template;

use super::{Method, Report, grid::with_share, method::dates};
use crate::{
    address::Fault,
    analysis::{Stratum, census::Census},
    evaluate::Questions,
    text::{counted, printable},
};

#[derive(Template)]
#[template(path = "scan.html")]
pub struct ScanReport<'a> {
    pub census: &'a Census,
    pub questions: &'a Questions,
    pub method: Method,
    pub first_invalid: Option<(u64, Fault)>,
    pub default_delay: f64,
    pub has_refetch: bool,
    /// The job judged only listed URLs, and no host.
    pub is_about_urls_only: bool,
}

impl Report for ScanReport<'_> {
    fn hosts(&self) -> u64 {
        self.all().all.hosts()
    }

    fn findings(&self) -> String {
        let grids = match self.is_plan() {
            true => vec![(self.urls(), 8), (self.slowest(), 5)],
            false => vec![(self.verdicts(), 8), (self.outcomes(false), 11), (self.commonest(), 3)],
        };
        let tables =
            grids.iter().filter(|(grid, _)| !grid.is_empty()).map(|(grid, most)| format!("{}\n", grid.plain(*most)));
        let invalid = self
            .first_invalid
            .map(|(line, fault)| format!("The first invalid URL is in line {line} of the list: {fault}.\n\n"));
        let lead = format!("{}\n{}\n\n", self.finding().join("\n"), self.coverage());
        [lead].into_iter().chain(tables).chain([self.method.plain_notes()]).chain(invalid).collect()
    }
}

impl ScanReport<'_> {
    fn all(&self) -> &Stratum {
        &self.census.tally.all
    }

    fn is_plan(&self) -> bool {
        self.is_about_urls_only || self.listed_urls() > 0
    }

    fn has_hosts(&self) -> bool {
        self.hosts() > 0 && !self.method.inputs.is_empty()
    }

    fn title(&self) -> String {
        match self.is_plan() {
            true => format!("Crawl plan for {}", counted(self.listed_urls(), "URL")),
            false => format!("robots.txt census of {}", counted(self.hosts(), self.method.unit)),
        }
    }

    fn finding(&self) -> Vec<String> {
        if self.is_plan() { self.plan_finding() } else { self.blocks_finding() }
    }

    /// Says how much is unknown, and when the rest was captured.
    fn coverage(&self) -> String {
        let gaps = if self.is_plan() { None } else { Some(self.population()) };
        gaps.into_iter()
            .chain(self.refetch())
            .chain([dates(&self.census.counts.provenance)])
            .collect::<Vec<_>>()
            .join(" ")
    }
}
