//! The analysis of `scan`: a verdict for every host and URL, and the statistics over them.

mod counts;
mod files;
mod hosts;
mod names;
mod paths;
mod urls;

use anyhow::Result;
pub use counts::{Cited, Counts};
pub use names::NameCounts;
use paths::{PathCounter, PathTotals};
pub use urls::UrlVerdict;

use super::{
    Analysis, Strata, Tally,
    join::{SiteAnalysis, UrlCounts},
    site::Site,
    summaries::{Summary, violation_counts},
    tally,
};
use crate::{
    evaluate::{Evaluator, Evaluators, Needs, TriedPaths},
    sort::{Counter, Sorter, each_total},
    tables::{
        Encoded, RowBuffers, Table, Text,
        schema::{EncodedQuestion, EncodedText, HostAnswerCells, ListedHostCells, ViolationRow},
    },
    violations::Violation,
};

/// What a census has found.
pub struct Census {
    pub strata: Strata,
    pub tally: Tally,
    pub counts: Counts,
    /// Says which of the counts were made.
    pub needs: Needs,
    /// The names that most files disallow outright, if names were counted.
    pub most_blocked: Option<Vec<(String, NameCounts)>>,
}

/// What all workers of a census share.
struct Shared<'a> {
    analysis: &'a Analysis<'a>,
    only: &'a [UrlVerdict],
    strata: &'a Strata,
    evaluators: Evaluators<'a>,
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
    names: Counter<'a, 5>,
    directives: Counter<'a, 2>,
    /// The rest are buffers. The first two hold the current origin.
    origin: Vec<u8>,
    origin_cell: EncodedText,
    answer_cells: Encoded<HostAnswerCells<'static>>,
    listed_cells: Encoded<ListedHostCells<'static>>,
    scratch: Vec<u8>,
}

impl SiteAnalysis for Worker<'_> {
    fn answer_urls(&mut self, site: &Site, counts: &mut UrlCounts, rows: &mut RowBuffers) {
        site.urls_by_origin().for_each(|(variant, urls)| self.urls_of_origin(site, variant, urls, counts, rows));
    }

    fn judge_hosts(&mut self, site: &Site, counts: &UrlCounts, rows: &mut RowBuffers) {
        site.each_subject(&site.histories[0], |subject| self.host(site, subject, counts, rows));
    }
}

/// Fills every open table but `errors`. Unless `only` is empty, `urls` gets only the rows with those verdicts.
pub fn take(analysis: &Analysis, only: &[UrlVerdict]) -> Result<Census> {
    let Analysis { questions, output, .. } = *analysis;
    let (runtime, strata) = (&output.runtime, Strata::new(analysis.hosts, questions));
    let needs = Needs {
        findings: output.has_any(&[Table::Hosts, Table::Violations, Table::Findings]),
        signals: output.has(Table::Signals),
        odd_keys: output.has(Table::Directives),
    };
    let tried =
        analysis.paths.iter().map(|path| &*path.text).filter(|_| output.has_any(&[Table::Verdicts, Table::Paths]));
    let tried = TriedPaths::new(&tried.collect::<Vec<_>>(), &questions.dialects);
    let [profiles, paths, names, directives] = std::array::from_fn(|_| Sorter::new(runtime));
    let (evaluators, question_cells) = (analysis.evaluators(&tried, needs), analysis.question_cells());
    let shared =
        Shared { analysis, only, strata: &strata, evaluators, question_cells, profiles, paths, names, directives };
    let (mut counts, mut path_totals) = (Counts::new(questions), PathTotals::new(questions));
    for worker in analysis.join(|| Worker::new(&shared))? {
        counts.add(worker.counts);
        path_totals.add(worker.paths.totals);
    }

    let mut tally = Tally::new(&strata);
    each_total(&shared.profiles.into_runs()?, runtime, |profile, counts| {
        tally.add_profile(profile, counts, &strata, questions);
        Ok(())
    })?;
    let most_blocked = output.fill(|rows| {
        write_summaries(&tally, &counts, &strata, analysis, rows);
        path_totals.write(shared.paths, tally.hosts(), analysis, &shared.question_cells, rows)?;
        names::write_directives(shared.directives, &counts, runtime, rows)?;
        names::write_names(shared.names, runtime, rows)
    })?;
    Ok(Census { strata, tally, counts, needs, most_blocked: output.has(Table::Names).then_some(most_blocked) })
}

impl<'a> Worker<'a> {
    fn new(shared: &'a Shared<'a>) -> Self {
        let (Analysis { questions, output, .. }, format) = (shared.analysis, shared.analysis.output.format);
        Self {
            shared,
            evaluator: shared.evaluators.evaluator(),
            counts: Counts::new(questions),
            profiles: Counter::new(&shared.profiles, &output.runtime),
            paths: PathCounter::new(Counter::new(&shared.paths, &output.runtime), questions),
            names: Counter::new(&shared.names, &output.runtime),
            directives: Counter::new(&shared.directives, &output.runtime),
            origin: Vec::new(),
            origin_cell: Encoded::empty(format),
            answer_cells: Encoded::empty(format),
            listed_cells: Encoded::empty(format),
            scratch: Vec::new(),
        }
    }
}

fn write_summaries(tally: &Tally, counts: &Counts, strata: &Strata, analysis: &Analysis, rows: &mut RowBuffers) {
    for (&violation, cited) in Violation::ALL.iter().zip(&counts.violations) {
        rows.push(&ViolationRow {
            counts: violation_counts(violation, cited.hosts, cited.occurrences, counts.files),
            example_origin: Text(&cited.example.origin),
            example_line: cited.example.line,
            example_text: Text(&cited.example.text),
        });
    }
    for (name, stratum) in strata.names.iter().zip(&tally.strata) {
        let summary = Summary { name, stratum, strata, questions: analysis.questions };
        summary.outcomes().for_each(|row| rows.push(&row));
        summary.agents().for_each(|row| rows.push(&row));
        summary.operators().for_each(|row| rows.push(&row));
        summary.sets().for_each(|row| rows.push(&row));
    }
}
