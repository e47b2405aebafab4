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
        Analysis, Strata, Stratum,
        contents::ContentCounter,
        strata::Membership,
        summaries::{Summary, violation_counts},
        tally::{self, count_profile, push_profile},
    },
    corpus::Outcome,
    error::usage,
    evaluate::{Evaluated, Evaluation},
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

/// The answer under which a host is counted.
pub(super) struct Counted {
    pub evaluation: Evaluated,
    /// The size of its file, if it has one.
    pub size: Option<u32>,
    /// The finding about its Content-Type.
    pub header: Option<Finding>,
}

impl PartialEq for Counted {
    fn eq(&self, other: &Self) -> bool {
        self.evaluation.is_same(&other.evaluation) && (self.size, self.header) == (other.size, other.header)
    }
}

/// One worker's changes.
pub(super) struct Changes<'a> {
    pub counter: Counter<'a, { tally::COUNTS }>,
    pub contents: ContentCounter<'a>,
    pub strata: &'a Strata,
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
        Counted { evaluation, size, header }: &Counted,
        membership: &Membership,
        sign: i64,
    ) {
        self.key(period, PROFILE);
        self.strata.each_of(membership, evaluation, &mut self.key, |key| {
            push_profile(evaluation, key);
            self.counter.add(key, |counts| count_profile(counts, membership.weight_units, sign));
        });
        size.inspect(|&size| self.contents.count(period, evaluation, size, sign));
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

    pub fn count_fresh(&mut self, period: usize, evaluation: &Evaluation, membership: &Membership) {
        self.key(period, FRESH);
        self.strata
            .each_of(membership, evaluation, &mut self.key, |key| self.counter.add(key, |counts| counts[0] += 1));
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
    /// The counts of each stratum by its key, and its hosts that are fresh.
    tally: BTreeMap<Vec<u8>, (Stratum, u64)>,
    violations: Vec<[u64; 2]>,
    signals: BTreeMap<Vec<u8>, u64>,

    written: Vec<PeriodCounts>,
}

impl<'a> Totals<'a> {
    pub fn new(analysis: &'a Analysis<'a>, strata: &'a Strata, periods: &'a Periods) -> Self {
        let tally = strata.fixed_keys().map(|key| (key.into(), Default::default())).collect();
        let violations = vec![[0; 2]; Violation::ALL.len()];
        Self { analysis, strata, periods, tally, violations, signals: BTreeMap::new(), written: Vec::new() }
    }

    pub fn write(mut self, changes: &Runs, rows: &mut RowBuffers) -> Result<Vec<PeriodCounts>> {
        each_total(changes, &self.analysis.output.runtime, |key, counts| {
            let mut key = Fields(key);
            self.write_until(u32::from_be_bytes(key.array()) as usize, rows);
            let add = |total: &mut u64, part: u64| *total = total.wrapping_add(part);
            match key.array() {
                [PROFILE] => {
                    let ((key, profile), strata, questions) =
                        (Strata::split_key(key.0), self.strata, self.analysis.questions);
                    self.stratum(key)?.0.add_profile(profile, counts, strata, questions);
                }
                [VIOLATION] => self.violations[usize::from(key.0[0])]
                    .iter_mut()
                    .zip(counts)
                    .for_each(|(total, part)| add(total, part)),
                [SIGNAL] => add(self.signals.entry(key.0.into()).or_default(), counts[0]),
                _ => self.stratum(key.0)?.1 = counts[0],
            }
            Ok(())
        })?;
        self.write_until(self.periods.count(), rows);
        Ok(self.written)
    }

    /// A trend holds all strata at once, since each period starts from the one before.
    fn stratum(&mut self, key: &[u8]) -> Result<&mut (Stratum, u64)> {
        let (count, size) = (self.tally.len(), Stratum::size(self.strata, self.analysis.questions));
        self.strata.check_count(count)?;
        if count > 10 && count * size > self.analysis.output.runtime.memory / 2 {
            return Err(usage!("a trend of more than {} strata with these agents needs more --memory", count - 1));
        }
        Ok(self.tally.entry(key.into()).or_default())
    }

    fn all(&self) -> &(Stratum, u64) {
        &self.tally[&[0, 0, 0][..]]
    }

    fn write_until(&mut self, end: usize, rows: &mut RowBuffers) {
        while self.written.len() < end {
            let (first_day, &(ref all, fresh), questions) =
                (self.periods.first_day(self.written.len()), self.all(), self.analysis.questions);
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
            self.written.push(PeriodCounts { first_day, hosts: all.all.hosts(), fresh, agents });
            self.tally.values_mut().for_each(|(_, fresh)| *fresh = 0);
        }
    }

    fn write_period(&self, period: Word, rows: &mut RowBuffers) {
        for (key, &(ref stratum, fresh)) in
            self.tally.iter().filter(|(key, it)| it.0.all.hosts() > 0 || self.strata.is_fixed(key))
        {
            let name = &self.strata.name(key);
            let summary = Summary { name, stratum, strata: self.strata, questions: self.analysis.questions };
            summary.agents().for_each(|counts| rows.push(&TrendRow { period, counts, fresh }));
            summary.sets().for_each(|counts| rows.push(&SetTrendRow { period, counts }));
            summary.outcomes().for_each(|counts| rows.push(&OutcomeTrendRow { period, counts }));
        }
        let files = [Outcome::Rules, Outcome::NoRules, Outcome::Html]
            .map(|outcome| self.all().0.outcomes[outcome as usize].hosts());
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
