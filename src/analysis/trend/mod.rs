//! The analysis of `trend`: the summaries of a census at the end of each period, and every event in between.

mod periods;
mod timeline;
mod totals;

use anyhow::Result;
pub use periods::Every;
use periods::Periods;
use timeline::{Stop, Timeline};
pub use totals::{Blocked, PeriodCounts};
use totals::{Changes, Counted, Totals};

use super::{
    Analysis, EventKind, EventSummary, Provenance, Strata,
    contents::ContentCounts,
    event_log::{EventLog, Occasion},
    events::Change,
    join::{SiteAnalysis, UrlCounts},
    site::{Chosen, Site, Subject, evaluate},
    strata::Membership,
};
use crate::{
    corpus::StoredCapture,
    evaluate::{Evaluated, Evaluator, Needs, TriedPaths},
    sort::{Counter, Sorter},
    tables::{
        RowBuffers, Table,
        schema::{DistributionTrendRow, PatternTrendRow, TemplateTrendRow},
    },
    time::Time,
};

#[derive(Clone, Debug)]
pub struct TrendOptions {
    pub every: Every,
    pub since: Option<Time>,
    /// Only hosts with a known answer at the end of every period count.
    pub is_panel: bool,
    pub fail_on: Vec<EventKind>,
}

/// What a trend has found.
pub struct Trend {
    pub periods: Vec<PeriodCounts>,
    pub events: EventSummary,
    pub provenance: Provenance,
}

struct Worker<'a> {
    analysis: &'a Analysis<'a>,
    options: &'a TrendOptions,
    strata: &'a Strata,
    periods: &'a Periods,
    evaluator: Evaluator<'a>,
    changes: Changes<'a>,
    events: EventLog<'a>,
    provenance: Provenance,
}

pub fn follow(analysis: &Analysis, options: &TrendOptions) -> Result<Trend> {
    let (corpus, output) = (&analysis.corpora[0].corpus, analysis.output);
    let span = corpus
        .times
        .span
        .map(|(first, last)| (options.since.unwrap_or(first), last.min(corpus.timeframe.as_of.unwrap_or(last))));
    let (periods, strata) = (&Periods::new(options.every, span), &Strata::new(analysis));
    let (changes, question_cells) = (Sorter::new(&output.runtime), analysis.question_cells());
    let contents = ContentCounts::new(analysis);
    let template = contents.needs_templates() || strata.needs_generators();
    let evaluators = analysis.evaluators(
        TriedPaths::default(),
        Needs { findings: output.has(Table::ViolationsTrend), signals: true, template, ..Needs::default() },
    );
    let new_worker = || Worker {
        analysis,
        options,
        strata,
        periods,
        evaluator: evaluators.evaluator(),
        changes: Changes {
            counter: Counter::new(&changes, &output.runtime),
            contents: contents.counter(),
            strata,
            key: Vec::new(),
        },
        events: EventLog::new(analysis, &question_cells, &options.fail_on),
        provenance: Provenance::default(),
    };
    let (mut events, mut provenance) = (EventSummary::new(question_cells.len()), Provenance::default());
    for worker in analysis.join(new_worker)? {
        events.add(worker.events.summary);
        provenance.add(worker.provenance);
    }
    let (changes, days) =
        (changes.into_runs()?, (0..periods.count()).map(|it| periods.first_day(it).to_string()).collect::<Vec<_>>());
    output.fill(|rows| {
        contents.each_class(days.len(), |it, counts| {
            rows.push(&DistributionTrendRow { period: days[it].as_str().into(), counts })
        });
        contents.each_pattern(days.len(), |it, counts| {
            rows.push(&PatternTrendRow { period: days[it].as_str().into(), counts })
        })?;
        contents.each_template(days.len(), &question_cells, |it, counts| {
            rows.push(&TemplateTrendRow { period: days[it].as_str().into(), counts })
        })
    })?;
    Ok(Trend {
        periods: output.fill(|rows| Totals::new(analysis, strata, periods).write(&changes, rows))?,
        events,
        provenance,
    })
}

impl SiteAnalysis for Worker<'_> {
    fn judge_hosts(&mut self, site: &Site, _: &UrlCounts, rows: &mut RowBuffers) {
        site.each_subject(&site.histories[0], |subject| {
            if !self.options.is_panel || self.is_always_known(site, subject) {
                self.follow_host(site, subject, rows);
            }
        });
    }
}

/// What is remembered of a host on the way through its history.
#[derive(Default)]
struct Memory {
    counted: Option<Counted>,
    /// Its newest known answer, and when that was last seen.
    known: Option<(Evaluated, Option<Time>)>,
    /// Its newest answer that was not doubtful.
    trusted: Option<Evaluated>,
}

impl Worker<'_> {
    fn is_always_known(&mut self, site: &Site, subject: Subject) -> bool {
        let mut timeline = Timeline::new(&site.histories[0], subject.candidates, self.periods);
        let is_gap = |stop: Stop| matches!(stop, Stop::Period(_, chosen) if chosen.as_ref().is_none_or(|it| it.resolution.is_gap()));
        !std::iter::from_fn(|| timeline.next(&mut self.evaluator)).any(is_gap)
    }

    fn follow_host(&mut self, site: &Site, subject: Subject, rows: &mut RowBuffers) {
        let (history, mut memory, mut has_tie) = (&site.histories[0], Memory::default(), false);
        let membership = &Membership::of(site.prefix, subject.listed.map_or(&[], |(_, rows)| rows), self.strata);
        let mut timeline = Timeline::new(history, subject.candidates, self.periods);
        while let Some(stop) = timeline.next(&mut self.evaluator) {
            match stop {
                // Without a host list, a host joins the population with its first capture.
                Stop::Period(_, None) if subject.listed.is_none() => {}
                Stop::Period(period, chosen) => {
                    let evaluation = evaluate(history, chosen.as_ref(), &mut self.evaluator);
                    let file = chosen.as_ref().and_then(|it| it.resolution.file.ok());
                    // A capture always brings a stop at the end of its period.
                    if subject
                        .candidates
                        .origins(history)
                        .any(|origin| self.has_capture_in(period, history.captures(origin)))
                    {
                        self.changes.count_fresh(period, &evaluation, membership);
                    }
                    let header = file.and_then(|file| evaluation.header_finding(file.content_type));
                    let counted = Counted { evaluation, size: file.map(|file| file.size), header };
                    if memory.counted.as_ref() != Some(&counted) {
                        self.changes.count_host(period, &counted, membership, 1);
                        memory
                            .counted
                            .replace(counted)
                            .inspect(|old| self.changes.count_host(period, old, membership, -1));
                    }
                    self.provenance.add(Provenance {
                        span: chosen.and_then(|it| it.resolution.hop_times),
                        ..Provenance::default()
                    });
                }
                Stop::Known(chosen) => {
                    has_tie |= chosen.resolution.has_tie;
                    self.compare_with_last(site, &chosen, membership, &mut memory, rows);
                }
            }
        }
        self.provenance.ties += u64::from(has_tie);
    }

    fn has_capture_in(&self, period: usize, captures: &[StoredCapture]) -> bool {
        let until_its_end =
            &captures[..captures.partition_point(|it| it.sighting.time <= self.periods.last_moment(period))];
        until_its_end.last().is_some_and(|last| last.sighting.time >= self.periods.first_moment(period))
    }

    fn compare_with_last(
        &mut self,
        site: &Site,
        chosen: &Chosen,
        membership: &Membership,
        memory: &mut Memory,
        rows: &mut RowBuffers,
    ) {
        let (history, (oldest, newest)) = (&site.histories[0], chosen.resolution.hop_times.unzip());
        let new = evaluate(history, Some(chosen), &mut self.evaluator);
        let Some((old, last_seen_old)) =
            memory.known.replace((new.clone(), oldest)).filter(|(old, _)| !old.is_same(&new))
        else {
            return;
        };
        if newest >= self.options.since {
            let (mut origin, trusted) = (Vec::new(), memory.trusted.as_deref().filter(|_| old.is_doubtful()));
            site.origin_text(history.variant(chosen.origin), &mut origin);
            let occasion = Occasion { origin: &origin, membership, last_seen_old, first_seen_new: newest };
            self.events.write(
                &Change { old: &old, new: &new, trusted, questions: self.analysis.questions },
                &occasion,
                rows,
            );
        }
        if !old.is_doubtful() {
            memory.trusted = Some(old);
        }
    }
}
