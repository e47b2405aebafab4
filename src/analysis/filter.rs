//! The analysis of `filter`: which rows of a data set are removed, and who caused that.

use anyhow::Result;
use parking_lot::Mutex;
use strum::{EnumCount, VariantArray};

use super::{
    Analysis, Provenance,
    join::{SiteAnalysis, UrlCounts},
    site::{Candidates, Site, evaluate},
    tally::{self, Amount, count_profile},
};
use crate::{
    address::key::NO_HOST,
    dataset::{DataRow, DataSet, FileSurvey, Marks, MarksWriter, Rows},
    evaluate::{Evaluator, KeepOptions, Needs, OptOutMatcher, Reason, TriedPaths},
    lists::{weight_of, weight_units},
    sort::{Counter, Fields, Record, Runs, SortBuffer, Sorter, each_ranked, put_bytes},
    tables::{
        RowBuffers, Share, Text,
        schema::{DataFileRow, ReasonRow, RemovedByAgentRow, RemovedByHostRow, RowCounts},
    },
    text::printable,
};

const HOSTS_SHOWN: usize = 20;

/// A row that its origin gives a reason against. It may still be kept.
struct Objection<'a> {
    row: DataRow<'a>,
    reason: Reason,
    host: &'a [u8],
    /// The questions that gave the reason.
    questions: &'a [[u8; 2]],
}

impl<'a> Objection<'a> {
    fn of(record: &Record<'a>) -> Self {
        let row = DataRow::of(record);
        let mut fields = Fields(row.rest);
        let [reason] = fields.array();
        Self {
            row,
            reason: Reason::VARIANTS[usize::from(reason)],
            host: fields.bytes(),
            questions: fields.0.as_chunks().0,
        }
    }

    fn settled(&self, options: KeepOptions) -> Reason {
        if self.row.is_unparsable { self.reason } else { options.settle(self.reason) }
    }
}

/// The objections to the rows of a data set, in the order of its files.
pub struct Objections<'a> {
    analysis: &'a Analysis<'a>,
    options: KeepOptions,
    runs: Runs,
    provenance: Provenance,
}

struct Worker<'a> {
    options: KeepOptions,
    evaluator: Evaluator<'a>,
    objections: SortBuffer<'a>,
    provenance: Provenance,
}

impl SiteAnalysis for Worker<'_> {
    fn answer_urls(&mut self, site: &Site, _: &mut UrlCounts, _: &mut RowBuffers) {
        let (history, questions) = (&site.histories[0], &self.evaluator.shared.questions);
        for (variant, records) in site.urls_by_origin() {
            let chosen = Candidates::for_urls(history, variant, site.per).choose_lasting(history, &mut self.evaluator);
            chosen.as_ref().inspect(|chosen| self.provenance.count(&chosen.resolution));
            let mut matcher =
                OptOutMatcher::new(evaluate(history, chosen.as_ref(), &mut self.evaluator), questions, self.options);
            let host = if site.prefix == NO_HOST { Default::default() } else { variant.origin(site.prefix).host };
            for row in records.iter().map(DataRow::of) {
                let reason = matcher.try_url(row.rest);
                if reason != Reason::Kept {
                    self.objections.push(
                        |out| out.extend(row.id.to_be_bytes()),
                        |out| {
                            row.with_rest(&[reason as u8]).push_value(out);
                            put_bytes(out, &host);
                            out.extend(matcher.refusing.iter().flat_map(|&question| (question as u16).to_le_bytes()));
                        },
                    );
                }
            }
        }
    }

    fn judge_hosts(&mut self, _: &Site, _: &UrlCounts, _: &mut RowBuffers) {}
}

/// What a filter has done. Rows of damaged files are in none of these counts.
pub struct Filtered {
    pub all: Rows,
    /// These are in the order of `Reason`.
    pub by_reason: [Rows; Reason::COUNT],
    /// The rows that were kept although nothing is known about them.
    pub unknown_kept: Rows,
    /// For each question, the rows that its rules disallow, and those that only a signal to it refuses.
    pub by_question: Vec<[Rows; 2]>,
    /// The hosts that lost most rows, each with the reason.
    pub leading_hosts: Vec<(String, Reason, Rows)>,
    pub provenance: Provenance,
}

impl<'a> Objections<'a> {
    /// The URL list of `analysis` holds the rows of the data set.
    pub fn find(analysis: &'a Analysis<'a>, options: KeepOptions) -> Result<Self> {
        let evaluators = analysis
            .evaluators(TriedPaths::default(), Needs { signals: true, skips_host_verdicts: true, ..Needs::default() });
        let (sorter, mut provenance) = (Sorter::new(&analysis.output.runtime), Provenance::default());
        let new_worker = || Worker {
            options,
            evaluator: evaluators.evaluator(),
            objections: sorter.buffer(),
            provenance: Provenance::default(),
        };
        analysis.join(new_worker)?.into_iter().for_each(|worker| provenance.add(worker.provenance));
        Ok(Self { analysis, options, runs: sorter.into_runs()?, provenance })
    }

    pub fn marks(&self, surveys: &[Result<FileSurvey>]) -> Result<Marks> {
        let runtime = &self.analysis.output.runtime;
        let mut marks = MarksWriter::new(surveys, runtime)?;
        self.runs.each(runtime, |records| {
            let objections = records.iter().map(Objection::of).filter(|it| surveys[it.row.file()].is_ok());
            objections
                .filter(|it| it.settled(self.options) != Reason::Kept)
                .try_for_each(|it| marks.push(&it.row, it.reason))
        })?;
        marks.finish()
    }

    /// Counts the rows of the files that proved sound, and fills the tables.
    pub fn sum_up(&self, data: &DataSet, surveys: &[Result<FileSurvey>]) -> Result<Filtered> {
        let (output, hosts) = (self.analysis.output, Sorter::new(&self.analysis.output.runtime));
        let by_question = vec![Default::default(); self.analysis.questions.count()];
        let total = Filtered {
            all: Rows::default(),
            by_reason: Default::default(),
            unknown_kept: Rows::default(),
            by_question,
            leading_hosts: Vec::new(),
            provenance: self.provenance,
        };
        let shared = Mutex::new((total, vec![0; surveys.len()]));
        self.runs.each_block(&output.runtime, |records| {
            let objections =
                || records.iter().map(|record| Objection::of(&record)).filter(|it| surveys[it.row.file()].is_ok());
            let (mut by_host, mut key) = (Counter::<{ tally::COUNTS }>::new(&hosts, &output.runtime), Vec::new());
            for objection in objections().filter(|it| it.settled(self.options) != Reason::Kept) {
                objection.host.clone_into(&mut key);
                key.push(objection.reason as u8);
                by_host.add(&key, |counts| count_profile(counts, weight_units(objection.row.weight), 1));
            }
            let (total, removed) = &mut *shared.lock();
            objections().for_each(|it| total.count(&it, it.settled(self.options), &mut removed[it.row.file()]));
        })?;
        let (mut total, removed) = shared.into_inner();
        surveys.iter().flatten().for_each(|survey| total.all.add(survey.rows));
        let without = |rest: Rows, part: &Rows| Rows {
            count: rest.count - part.count,
            weight_units: rest.weight_units - part.weight_units,
        };
        total.by_reason[Reason::Kept as usize] = total.by_reason.iter().fold(total.all, without);
        output.fill(|rows| {
            write_files(data, surveys, &removed, rows);
            total.write(self.analysis, hosts, rows)
        })?;
        Ok(total)
    }
}

impl Filtered {
    fn count(&mut self, objection: &Objection, reason: Reason, removed_from_file: &mut u64) {
        let one = Rows { count: 1, weight_units: weight_units(objection.row.weight) };
        if reason == Reason::Kept {
            return self.unknown_kept.add(one);
        }
        *removed_from_file += 1;
        self.by_reason[reason as usize].add(one);
        for &question in objection.questions {
            self.by_question[usize::from(u16::from_le_bytes(question))][usize::from(reason == Reason::Signal)].add(one);
        }
    }

    fn write(&mut self, analysis: &Analysis, hosts: Sorter, rows: &mut RowBuffers) -> Result<()> {
        let all = self.all;
        let counts = |part: Rows| RowCounts {
            rows: part.count,
            share: Share::of(part.count, all.count),
            weight: Some(weight_of(part.weight_units)),
            weighted_share: Share(part.weight_units as f64, all.weight_units as f64),
        };
        for (reason, &part) in Reason::VARIANTS.iter().zip(&self.by_reason) {
            rows.push(&ReasonRow { reason: reason.name().into(), counts: counts(part) });
        }
        for (question, parts) in analysis.question_cells().iter().zip(&self.by_question) {
            for (reason, &part) in [Reason::Disallowed, Reason::Signal].iter().zip(parts) {
                rows.push(&RemovedByAgentRow { question, reason: reason.name().into(), counts: counts(part) });
            }
        }
        each_ranked(hosts, &analysis.output.runtime, |key, sums| {
            let ((host, reason), amount) = (key.split_at(key.len() - 1), Amount::of_counts(sums));
            let (reason, part) = (
                Reason::VARIANTS[usize::from(reason[0])],
                Rows { count: amount.hosts(), weight_units: amount.weight_units() },
            );
            rows.push(&RemovedByHostRow { host: Text(host), reason: reason.name().into(), counts: counts(part) });
            if self.leading_hosts.len() < HOSTS_SHOWN {
                self.leading_hosts.push((printable(host), reason, part));
            }
        })
    }
}

fn write_files(data: &DataSet, surveys: &[Result<FileSurvey>], removed: &[u64], rows: &mut RowBuffers) {
    let sound = data.files.iter().zip(surveys).zip(removed).map(|((file, survey), &removed)| {
        (&file.name, if survey.is_ok() { "filtered" } else { "damaged" }, survey.as_ref().ok().zip(Some(removed)))
    });
    for (name, status, counts) in sound.chain(data.passed_over.iter().map(|name| (name, "passed_over", None))) {
        rows.push(&DataFileRow {
            file: Text(name.as_os_str().as_encoded_bytes()),
            status: status.into(),
            url_column: Text(counts.map_or(b"", |(survey, _)| survey.url_column.as_bytes())),
            rows: counts.map(|(survey, _)| survey.rows.count),
            kept: counts.map(|(survey, removed)| survey.rows.count - removed),
            removed: counts.map(|(_, removed)| removed),
        });
    }
}
