//! The survey of `scan`: a verdict for every host and URL, and the statistics over them.

mod counter;
mod origin;
mod paths;
mod signals;
mod strata;
mod summaries;
mod tally;
mod urls;

use anyhow::Result;
pub use strata::Strata;
pub use tally::{AgentTally, Cited, Tally};

use super::{
    Judge, Material, Only, Output, Questions,
    drive::{Surveyor, UrlCounts, drive},
    output::Sheets,
    site::Site,
};
use crate::{sort::Sorter, table::Rows, violations::Checker};
use counter::Counter;
use paths::{PathTally, TriedPaths};

/// What a census has found.
pub struct Census {
    pub strata: Strata,
    pub tally: Tally,
    /// The names that most files disallow outright, each with its hosts and how many give it each verdict.
    pub most_blocked: Vec<(String, [u64; 5])>,
}

/// What all workers of a census share.
struct Plan<'a> {
    questions: &'a Questions,
    only: &'a [Only],
    paths: TriedPaths<'a>,
    strata: &'a Strata,
    names: Sorter,
    directives: Sorter,
}

struct Worker<'a> {
    plan: &'a Plan<'a>,
    judge: Judge<'a>,
    checker: Checker,
    tally: Tally,
    paths: PathTally,
    names: Counter<'a>,
    directives: Counter<'a>,
    /// The text of the current origin, and cells that several rows begin or end with.
    origin: Vec<u8>,
    cells: [Rows; 2],
    scratch: Vec<u8>,
    member_of: Vec<usize>,
}

impl Surveyor for Worker<'_> {
    fn answer_urls(&mut self, site: &Site, counts: &mut UrlCounts, sheets: &mut Sheets) {
        self.urls(site, counts, sheets);
    }

    fn judge_hosts(&mut self, site: &Site, counts: &UrlCounts, sheets: &mut Sheets) {
        for unit in site.units(0, &mut self.judge) {
            self.unit(site, &unit, counts, sheets);
        }
    }
}

/// Fills every open table but `errors`. `only` filters `urls`, unless it is empty.
pub fn take(material: &Material, questions: &Questions, only: &[Only], output: &Output) -> Result<Census> {
    let (workspace, strata) = (output.workspace, Strata::new(material.hosts, questions));
    let spellings = paths::spell(material.paths, questions);
    let (paths, names, directives) =
        (TriedPaths::new(material.paths, &spellings, output.format), Sorter::new(workspace), Sorter::new(workspace));
    let plan = Plan { questions, only, paths, strata: &strata, names, directives };
    let hire = || Worker {
        plan: &plan,
        judge: Judge::new(questions),
        checker: Checker::default(),
        tally: Tally::new(questions, &strata),
        paths: PathTally::new(questions),
        names: Counter::new(&plan.names, workspace),
        directives: Counter::new(&plan.directives, workspace),
        origin: Vec::new(),
        cells: std::array::from_fn(|_| Rows::new(output.format)),
        scratch: Vec::new(),
        member_of: Vec::new(),
    };
    let (mut tally, mut paths) = (Tally::new(questions, &strata), PathTally::new(questions));
    for worker in drive(material, questions.count(), output, hire)? {
        tally.add(worker.tally);
        paths.add(&worker.paths);
    }
    let mut most_blocked = Vec::new();
    output.fill(|sheets| {
        summaries::write(&tally, &strata, questions, sheets);
        paths.write(&plan.paths, tally.hosts(), questions, sheets);
        most_blocked = summaries::write_names(plan.names, workspace, sheets)?;
        summaries::write_directives(plan.directives, &tally, workspace, sheets)
    })?;
    Ok(Census { strata, tally, most_blocked })
}
