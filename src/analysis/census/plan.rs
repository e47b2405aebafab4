//! The tables `plan` and `refetch`: how long a crawl of the listed URLs takes, and which files must be fetched first.

use std::cmp::Reverse;

use super::Worker;
use crate::{
    address::{Scheme, key::Variant},
    analysis::{
        add_each,
        join::UrlCounts,
        site::{Candidates, Site, evaluate},
    },
    corpus::Outcome,
    robots::ROBOTS_PATH,
    tables::{
        OwnText, RowBuffers, Table, Text, Timestamp,
        schema::{PlanRow, RefetchListRow, RefetchRow},
    },
    text::printable,
};

const MOST_SLOW_ORIGINS: usize = 50;

/// One origin of the plan, for the first question. The slowest sorts first.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct SlowOrigin {
    pub milliseconds: Reverse<u64>,
    pub origin: String,
    pub allowed: u64,
    pub has_own_delay: bool,
}

#[derive(Default)]
pub struct PlanTotals {
    pub origins: u64,
    /// For each question, the time of all origins one after another.
    pub milliseconds: Vec<u128>,
    pub slowest: Vec<SlowOrigin>,
    /// The files to fetch, and the listed URLs that wait for them.
    pub refetch: [u64; 2],
}

impl PlanTotals {
    pub(super) fn new(questions: usize) -> Self {
        Self { milliseconds: vec![0; questions], ..Self::default() }
    }

    pub(super) fn add(&mut self, other: Self) {
        self.origins += other.origins;
        add_each(&mut self.milliseconds, &other.milliseconds);
        add_each(&mut self.refetch, &other.refetch);
        other.slowest.into_iter().for_each(|origin| self.note(origin));
    }

    fn is_slow(&self, milliseconds: u64) -> bool {
        milliseconds > 0
            && self.slowest.get(MOST_SLOW_ORIGINS - 1).is_none_or(|last| milliseconds >= last.milliseconds.0)
    }

    fn note(&mut self, origin: SlowOrigin) {
        self.slowest.insert(self.slowest.partition_point(|other| *other < origin), origin);
        self.slowest.truncate(MOST_SLOW_ORIGINS);
    }
}

impl Worker<'_> {
    pub(super) fn plan_site(&mut self, site: &Site, counts: &UrlCounts, rows: &mut RowBuffers) {
        let (history, questions) = (&site.histories[0], self.shared.analysis.questions.count());
        // Each is an origin, its outcome and its number of URLs.
        let mut gaps = Vec::new();
        for (&variant, verdicts) in counts.origins.iter().zip(counts.verdicts.chunks(questions)) {
            let outcome = self.plan_origin(site, variant, verdicts, rows);
            gaps.extend(outcome.is_gap().then(|| (variant, outcome, verdicts[0].iter().sum())));
        }
        if site.listed.is_some_and(|listed| !listed.is_empty()) {
            site.each_subject(history, |subject| {
                let chosen = subject.candidates.choose_current(history, &mut self.evaluator);
                let outcome = evaluate(history, chosen.as_ref(), &mut self.evaluator).outcome;
                let variant =
                    chosen.map(|it| history.variant(it.origin)).or(subject.listed.map(|(variant, _)| variant));
                let fetchable =
                    variant.map(|it| if it.is_bare() { Variant { scheme: Scheme::Https, ..it } } else { it });
                gaps.extend(fetchable.filter(|_| outcome.is_gap()).map(|variant| (variant, outcome, 0)));
            });
        }
        gaps.sort_by_key(|(variant, ..)| *variant);
        gaps.dedup_by_key(|(variant, ..)| *variant);
        for (variant, outcome, urls) in gaps {
            site.origin_text(variant, &mut self.origin);
            self.origin.extend_from_slice(ROBOTS_PATH);
            rows.push(&RefetchRow { url: Text(&self.origin), reason: outcome.name().into(), urls });
            rows.push(&RefetchListRow { url: OwnText(Some(&self.origin)) });
            add_each(&mut self.plan.refetch, &[1, urls]);
        }
    }

    fn plan_origin(&mut self, site: &Site, variant: Variant, verdicts: &[[u64; 3]], rows: &mut RowBuffers) -> Outcome {
        let history = &site.histories[0];
        let chosen = Candidates::for_urls(history, variant, site.per).choose_current(history, &mut self.evaluator);
        let evaluation = evaluate(history, chosen.as_ref(), &mut self.evaluator);
        let fetched_at = Timestamp(chosen.and_then(|it| it.resolution.fetched_at));
        site.origin_text(variant, &mut self.origin);
        let origin = self.origin_cell.set(&Text(&self.origin));
        self.plan.origins += 1;
        for (index, (&[allowed, disallowed, unknown], answer)) in verdicts.iter().zip(&evaluation.answers).enumerate() {
            let crawl_delay = answer.crawl_delay.map(|delay| delay.seconds);
            let exact = allowed as f64 * crawl_delay.unwrap_or(self.shared.options.default_delay);
            let seconds = if exact < 1e9 { (exact * 1e6).round() / 1e6 } else { exact.min(f64::MAX) };
            let milliseconds = (seconds * 1000.0).round() as u64;
            self.plan.milliseconds[index] += u128::from(milliseconds);
            if index == 0 && self.plan.is_slow(milliseconds) {
                self.plan.note(SlowOrigin {
                    milliseconds: Reverse(milliseconds),
                    origin: printable(&self.origin),
                    allowed,
                    has_own_delay: crawl_delay.is_some(),
                });
            }
            rows.add(Table::Plan, |rows| {
                let (question, outcome) = (&self.shared.question_cells[index], evaluation.outcome.name().into());
                let urls = allowed + disallowed + unknown;
                rows.push(&PlanRow {
                    origin,
                    question,
                    outcome,
                    fetched_at,
                    urls,
                    allowed,
                    disallowed,
                    unknown,
                    crawl_delay,
                    seconds: Some(seconds),
                });
            });
        }
        evaluation.outcome
    }
}
