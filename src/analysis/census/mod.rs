//! The analysis of `scan`: a verdict for every host and URL, and the statistics over them.

mod counts;
mod files;
mod hosts;
mod names;
mod paths;
mod plan;
mod strata;
mod urls;

use anyhow::Result;
pub use counts::{Cited, Counts};
pub use names::NameCounts;
use paths::{PathCounter, PathTotals};
pub use plan::{PlanTotals, SlowOrigin};
pub use strata::{StratumFigures, Tally};
use urls::UrlBuffers;
pub use urls::UrlVerdict;

use super::{
    Analysis, GeneratorCounts, Strata,
    contents::{ContentCounter, ContentCounts},
    join::{SiteAnalysis, UrlCounts},
    site::Site,
    summaries::violation_counts,
    tally,
};
use crate::{
    evaluate::{Evaluator, Evaluators, Needs, TriedPaths},
    sort::{Counter, Sorter},
    tables::{
        Encoded, RowBuffers, Table, Text,
        schema::{EncodedQuestion, EncodedText, HostAnswerCells, ListedHostCells, ViolationRow},
    },
    violations::Violation,
};

#[derive(Clone, Debug)]
pub struct CensusOptions {
    /// Unless this is empty, `urls` gets only the rows with these verdicts.
    pub only: Vec<UrlVerdict>,
    pub has_url_details: bool,
    /// The seconds between two requests to an origin that states no Crawl-delay.
    pub default_delay: f64,
}

impl Default for CensusOptions {
    fn default() -> Self {
        Self { only: Vec::new(), has_url_details: false, default_delay: 1.0 }
    }
}

/// What a census has found.
pub struct Census {
    pub strata: Strata,
    pub tally: Tally,
    pub counts: Counts,
    pub plan: PlanTotals,
    pub generators: Vec<GeneratorCounts>,
    /// Says which of the counts were made.
    pub needs: Needs,
    /// The names that most files disallow outright, if names were counted.
    pub most_blocked: Option<Vec<(String, NameCounts)>>,
}

/// What all workers of a census share.
struct Shared<'a> {
    analysis: &'a Analysis<'a>,
    options: &'a CensusOptions,
    contents: &'a ContentCounts<'a>,
    strata: &'a Strata,
    evaluators: Evaluators,
    question_cells: Vec<EncodedQuestion>,
    profiles: Sorter,
    paths: Sorter,
    names: Sorter,
    directives: Sorter,
}

struct Worker<'a> {
    shared: &'a Shared<'a>,
    evaluator: Evaluator<'a>,
    counts: Counts,
    profiles: Counter<'a, { tally::COUNTS }>,
    paths: PathCounter<'a>,
    plan: PlanTotals,
    contents: ContentCounter<'a>,
    names: Counter<'a, 5>,
    directives: Counter<'a, 2>,
    /// The rest are buffers. The first two hold the current origin.
    origin: Vec<u8>,
    origin_cell: EncodedText,
    answer_cells: Encoded<HostAnswerCells<'static>>,
    listed_cells: Encoded<ListedHostCells<'static>>,
    url_buffers: UrlBuffers,
    scratch: Vec<u8>,
}

impl SiteAnalysis for Worker<'_> {
    fn answer_urls(&mut self, site: &Site, counts: &mut UrlCounts, rows: &mut RowBuffers) {
        site.urls_by_origin().for_each(|(variant, urls)| self.urls_of_origin(site, variant, urls, counts, rows));
    }

    fn sum_up_site(&mut self, site: &Site, counts: &UrlCounts, rows: &mut RowBuffers) {
        self.plan_site(site, counts, rows);
    }

    fn judge_hosts(&mut self, site: &Site, counts: &UrlCounts, rows: &mut RowBuffers) {
        site.each_subject(&site.histories[0], |subject| self.host(site, subject, counts, rows));
    }
}

/// Fills every open table but `errors`.
pub fn take(analysis: &Analysis, options: &CensusOptions) -> Result<Census> {
    let Analysis { questions, output, .. } = *analysis;
    let (runtime, strata, mut contents) = (&output.runtime, Strata::new(analysis), ContentCounts::new(analysis));
    let needs = Needs {
        findings: output.has_any(&[Table::Hosts, Table::Violations, Table::Findings]),
        signals: output.has(Table::Signals),
        odd_keys: output.has(Table::Directives),
        template: output.has(Table::Hosts) || contents.needs_templates() || strata.needs_generators(),
        skips_host_verdicts: analysis.is_about_urls_only,
    };
    let tried =
        analysis.paths.iter().map(|path| &*path.text).filter(|_| output.has_any(&[Table::Verdicts, Table::Paths]));
    let tried = TriedPaths::new(&tried.collect::<Vec<_>>(), &questions.dialects);
    let [profiles, paths, names, directives] = std::array::from_fn(|_| Sorter::new(runtime));
    let (evaluators, question_cells) = (analysis.evaluators(tried, needs), analysis.question_cells());
    let shared = Shared {
        analysis,
        options,
        contents: &contents,
        strata: &strata,
        evaluators,
        question_cells,
        profiles,
        paths,
        names,
        directives,
    };
    let (mut counts, mut path_totals, mut plan) =
        (Counts::new(questions), PathTotals::new(questions), PlanTotals::new(questions.count()));
    for worker in analysis.join(|| Worker::new(&shared))? {
        counts.add(worker.counts);
        path_totals.add(worker.paths.totals);
        plan.add(worker.plan);
    }
    let Shared { question_cells, profiles, paths, names, directives, .. } = shared;
    output.fill(|rows| {
        write_violations(&counts, rows);
        let tally = Tally::write(profiles, &strata, analysis, rows)?;
        path_totals.write(paths, tally.all.all.hosts(), analysis, &question_cells, rows)?;
        names::write_directives(directives, &counts, runtime, rows)?;
        let most_blocked = output.has(Table::Names).then_some(names::write_names(names, runtime, rows)?);
        let generators = contents.each_template(1, &question_cells, |_, row| rows.push(&row))?;
        contents.each_class(1, |_, row| rows.push(&row));
        contents.write_patterns(rows)?;
        Ok(Census { strata, tally, counts, plan, generators, needs, most_blocked })
    })
}

impl<'a> Worker<'a> {
    fn new(shared: &'a Shared<'a>) -> Self {
        let (Analysis { questions, output, .. }, format) = (shared.analysis, shared.analysis.output.format);
        Self {
            shared,
            evaluator: shared.evaluators.evaluator(),
            counts: Counts::new(questions),
            plan: PlanTotals::new(questions.count()),
            contents: shared.contents.counter(),
            profiles: Counter::new(&shared.profiles, &output.runtime),
            paths: PathCounter::new(Counter::new(&shared.paths, &output.runtime), questions),
            names: Counter::new(&shared.names, &output.runtime),
            directives: Counter::new(&shared.directives, &output.runtime),
            origin: Vec::new(),
            origin_cell: Encoded::empty(format),
            answer_cells: Encoded::empty(format),
            listed_cells: Encoded::empty(format),
            url_buffers: UrlBuffers::new(format, questions.count()),
            scratch: Vec::new(),
        }
    }
}

fn write_violations(counts: &Counts, rows: &mut RowBuffers) {
    for (&violation, cited) in Violation::ALL.iter().zip(&counts.violations) {
        rows.push(&ViolationRow {
            counts: violation_counts(violation, cited.hosts, cited.occurrences, counts.files),
            example_origin: Text(&cited.example.origin),
            example_line: cited.example.line,
            example_text: Text(&cited.example.text),
        });
    }
}
