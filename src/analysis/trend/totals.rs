//! Adds up the changes that the workers have counted, period by period, and writes each period's rows.
//!
//! A host is counted only where it changes: it leaves the counts of its old answer and enters those of its new one. So
//! the work grows with the number of changes, and not with hosts times periods.

use std::collections::BTreeMap;

use anyhow::Result;
use jiff::civil::Date;

use super::periods::Periods;
use crate::{
    analysis::{
        Analysis, Strata, Tally,
        strata::Membership,
        summaries::{Summary, violation_counts},
        tally::{self, count_profile, push_profile},
    },
    corpus::Outcome,
    evaluate::Evaluation,
    robots::Key,
    sort::{Counter, Fields, Runs, each_total},
    tables::{
        RowBuffers, Word,
        schema::{OutcomeTrendRow, SetTrendRow, SignalTrendRow, TrendRow, ViolationTrendRow},
    },
    violations::{Finding, Violation},
};

/// A report draws no more agents than this, so no more are kept for it.
const MOST_CHARTED: usize = 200;

// The key of a count is a period, then one of these, and then what is counted.
const PROFILE: u8 = 0;
const VIOLATION: u8 = 1;
const SIGNAL: u8 = 2;
const FRESH: u8 = 3;

/// One worker's changes.
pub(super) struct Changes<'a> {
    pub counter: Counter<'a, { tally::COUNTS }>,
    pub key: Vec<u8>,
}

impl Changes<'_> {
    fn key(&mut self, period: usize, kind: u8) -> &mut Vec<u8> {
        self.key.clear();
        self.key.extend((period as u32).to_be_bytes().into_iter().chain([kind]));
        &mut self.key
    }

    fn add(&mut self, hosts: i64, occurrences: i64) {
        self.counter.add(&self.key, |counts| {
            (counts[0], counts[1]) = (counts[0].wrapping_add_signed(hosts), counts[1].wrapping_add_signed(occurrences));
        });
    }

    /// Counts a host in from this period on, or with a `sign` of -1 counts it out.
    pub fn count_host(
        &mut self,
        period: usize,
        evaluation: &Evaluation,
        header: Option<Finding>,
        membership: &Membership,
        sign: i64,
    ) {
        push_profile(evaluation, membership, self.key(period, PROFILE));
        self.counter.add(&self.key, |counts| count_profile(counts, membership.weight_units, sign));
        for (first, count) in header.map(|finding| (finding, 1)).iter().chain(&evaluation.violations) {
            self.key(period, VIOLATION).push(first.violation as u8);
            self.add(sign, sign * *count as i64);
        }
        // The URL of a licence differs from site to site, so it is left out.
        let signals = evaluation.statements.iter().map(|it| {
            [
                it.directive.name().as_bytes(),
                it.key.as_bytes(),
                if it.directive == Key::License { b"" } else { &it.value },
            ]
        });
        for signal in signals.collect::<std::collections::BTreeSet<_>>() {
            self.key(period, SIGNAL).extend(signal.join(&0));
            self.add(sign, 0);
        }
    }

    pub fn count_fresh(&mut self, period: usize, membership: &Membership) {
        for stratum in [0].iter().chain(&membership.strata) {
            self.key(period, FRESH).extend(stratum.to_be_bytes());
            self.add(1, 0);
        }
    }
}

/// What a report shows of one period.
pub struct PeriodCounts {
    pub first_day: Date,
    pub hosts: u64,
    pub fresh: u64,
    /// These are for the first agents, under the first dialect.
    pub agents: Vec<Blocked>,
}

#[derive(Clone, Copy)]
pub struct Blocked {
    pub observed: u64,
    pub by_name: u64,
    pub by_wildcard: u64,
}

/// The counts as of the end of a period.
pub(super) struct Totals<'a> {
    analysis: &'a Analysis<'a>,
    strata: &'a Strata,
    periods: &'a Periods,
    tally: Tally,
    violations: Vec<[u64; 2]>,
    signals: BTreeMap<Vec<u8>, u64>,
    fresh: Vec<u64>,
    written: Vec<PeriodCounts>,
}

impl<'a> Totals<'a> {
    pub fn new(analysis: &'a Analysis<'a>, strata: &'a Strata, periods: &'a Periods) -> Self {
        let (tally, violations, fresh) =
            (Tally::new(strata), vec![[0; 2]; Violation::ALL.len()], vec![0; strata.names.len()]);
        Self { analysis, strata, periods, tally, violations, signals: BTreeMap::new(), fresh, written: Vec::new() }
    }

    pub fn write(mut self, changes: &Runs, rows: &mut RowBuffers) -> Result<Vec<PeriodCounts>> {
        each_total(changes, &self.analysis.output.runtime, |key, counts| {
            let mut key = Fields(key);
            self.write_until(u32::from_be_bytes(key.array()) as usize, rows);
            let add = |total: &mut u64, part: u64| *total = total.wrapping_add(part);
            match key.array() {
                [PROFILE] => self.tally.add_profile(key.0, counts, self.strata, self.analysis.questions),
                [VIOLATION] => self.violations[usize::from(key.0[0])]
                    .iter_mut()
                    .zip(counts)
                    .for_each(|(total, part)| add(total, part)),
                [SIGNAL] => add(self.signals.entry(key.0.into()).or_default(), counts[0]),
                _ => self.fresh[usize::from(u16::from_be_bytes(key.array()))] = counts[0],
            }
            Ok(())
        })?;
        self.write_until(self.periods.count(), rows);
        Ok(self.written)
    }

    fn write_until(&mut self, end: usize, rows: &mut RowBuffers) {
        while self.written.len() < end {
            let (first_day, all, questions) =
                (self.periods.first_day(self.written.len()), &self.tally.strata[0], self.analysis.questions);
            self.write_period(first_day.to_string().as_str().into(), rows);
            let blocked = |question| {
                let counts = all.agent(question);
                Blocked {
                    observed: all.observed(question),
                    by_name: counts.closed_by_name.hosts(),
                    by_wildcard: counts.closed_by_wildcard.hosts(),
                }
            };
            let agents =
                (0..questions.count()).step_by(questions.dialects.len()).take(MOST_CHARTED).map(blocked).collect();
            self.written.push(PeriodCounts { first_day, hosts: all.all.hosts(), fresh: self.fresh[0], agents });
            self.fresh.fill(0);
        }
    }

    fn write_period(&self, period: Word, rows: &mut RowBuffers) {
        for ((name, stratum), &fresh) in self.strata.names.iter().zip(&self.tally.strata).zip(&self.fresh) {
            let summary = Summary { name, stratum, strata: self.strata, questions: self.analysis.questions };
            summary.agents().for_each(|counts| rows.push(&TrendRow { period, counts, fresh }));
            summary.sets().for_each(|counts| rows.push(&SetTrendRow { period, counts }));
            summary.outcomes().for_each(|counts| rows.push(&OutcomeTrendRow { period, counts }));
        }
        let files = [Outcome::Rules, Outcome::NoRules, Outcome::Html]
            .map(|outcome| self.tally.strata[0].outcomes[outcome as usize].hosts());
        for (&violation, &[hosts, occurrences]) in Violation::ALL.iter().zip(&self.violations) {
            rows.push(&ViolationTrendRow {
                period,
                counts: violation_counts(violation, hosts, occurrences, files.iter().sum()),
            });
        }
        for (signal, &hosts) in &self.signals {
            let mut parts = signal.split(|&byte| byte == 0).map(Word);
            let [directive, key, value] = std::array::from_fn(|_| parts.next().unwrap_or(Word(b"")));
            rows.push(&SignalTrendRow { period, directive, key, value, hosts });
        }
    }
}
