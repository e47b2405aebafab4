//! The analysis of `diff`: what changed between an old and a new corpus.

use anyhow::Result;

use super::{
    Analysis, EventKind, EventSummary, Per, Provenance, Strata, add_each,
    event_log::{EventLog, Occasion},
    events::Change,
    join::{SiteAnalysis, UrlCounts},
    site::{Candidates, Chosen, Site, evaluate},
    strata::Membership,
};
use crate::{
    address::key::{NO_HOST, Variant},
    corpus::{Outcome, SiteHistory},
    evaluate::{Basis, Evaluated, Evaluator, Needs, TriedPaths, UrlMatcher},
    lists::UrlRow,
    robots::Verdict,
    sort::Record,
    tables::{
        RowBuffers, Table, Text, Url,
        schema::{ChangeRow, EncodedQuestion, TransitionRow, UrlCells, UrlChangeRow},
    },
    time::Time,
};

/// What a side says, as `transitions` counts it. The first three are the verdicts that can change, and the rest are gaps.
const STATES: [&str; 5] = ["allowed", "partial", "disallowed", "unknown", "unreachable"];

fn state(verdict: Verdict, basis: Basis) -> usize {
    if basis == Basis::Outcome(Outcome::Unreachable) { 4 } else { verdict as usize }
}

fn has_gap(old: usize, new: usize) -> bool {
    old.max(new) >= Verdict::Unknown as usize
}

fn is_change(old: usize, new: usize) -> bool {
    old != new && !has_gap(old, new)
}

fn state_pairs() -> impl Iterator<Item = (usize, usize)> {
    (0..STATES.len()).flat_map(|old| (0..STATES.len()).map(move |new| (old, new)))
}

/// What a diff has found.
pub struct Differences {
    /// For each question, old state and new state: the hosts, and those of them with an empty or HTML body on a side.
    transitions: Vec<[[[u64; 2]; STATES.len()]; STATES.len()]>,
    /// For each question, the listed URLs and tried paths whose verdict changed.
    pub changed_urls: Vec<u64>,
    pub events: EventSummary,
    /// That of the old and of the new side.
    pub provenance: [Provenance; 2],
}

impl Differences {
    fn new(questions: usize) -> Self {
        let (transitions, changed_urls) = (vec![Default::default(); questions], vec![0; questions]);
        Self { transitions, changed_urls, events: EventSummary::new(questions), provenance: Default::default() }
    }

    pub fn hosts(&self) -> u64 {
        state_pairs().map(|(old, new)| self.transitions[0][old][new][0]).sum()
    }

    /// Returns the number of hosts that are unknown or unreachable on a side.
    pub fn gaps(&self) -> u64 {
        state_pairs().filter(|&(old, new)| has_gap(old, new)).map(|(old, new)| self.transitions[0][old][new][0]).sum()
    }
}

struct Worker<'a> {
    analysis: &'a Analysis<'a>,
    strata: &'a Strata,
    question_cells: &'a [EncodedQuestion],
    evaluator: Evaluator<'a>,
    events: EventLog<'a>,
    found: Differences,
}

/// One host on both sides.
struct Pair<'s, 'a> {
    candidates: [Candidates; 2],
    /// This names the host if `is_fixed`, and otherwise only where neither side has captured it.
    variant: Variant,
    is_fixed: bool,
    listed: &'s [Record<'a>],
}

/// Fills `changes`, `url_changes`, `transitions` and `events`.
pub fn compare(analysis: &Analysis, fail_on: &[EventKind]) -> Result<Differences> {
    let (strata, question_cells) = (&Strata::new(analysis), &analysis.question_cells());
    let evaluators = analysis.evaluators(TriedPaths::default(), Needs { signals: true, ..Needs::default() });
    let new_worker = || {
        let (events, found) =
            (EventLog::new(analysis, question_cells, fail_on), Differences::new(question_cells.len()));
        Worker { analysis, strata, question_cells, evaluator: evaluators.evaluator(), events, found }
    };
    let mut total = Differences::new(question_cells.len());
    for Worker { found, events, .. } in analysis.join(new_worker)? {
        let transitions = total.transitions.as_flattened_mut().as_flattened_mut().as_flattened_mut();
        add_each(transitions, found.transitions.as_flattened().as_flattened().as_flattened());
        add_each(&mut total.changed_urls, &found.changed_urls);
        total.provenance.iter_mut().zip(found.provenance).for_each(|(total, part)| total.add(part));
        total.events.add(events.summary);
    }
    analysis.output.fill(|rows| {
        for (transitions, question) in total.transitions.iter().zip(question_cells) {
            for (old, new) in state_pairs() {
                let [hosts, doubtful] = transitions[old][new];
                let [changed, doubtful] = if is_change(old, new) { [hosts, doubtful] } else { [0, 0] };
                rows.push(&TransitionRow {
                    question,
                    old: STATES[old].into(),
                    new: STATES[new].into(),
                    hosts,
                    changed,
                    doubtful,
                });
            }
        }
        Ok(())
    })?;
    Ok(total)
}

impl SiteAnalysis for Worker<'_> {
    fn answer_urls(&mut self, site: &Site, _: &mut UrlCounts, rows: &mut RowBuffers) {
        for (variant, records) in site.urls_by_origin().filter(|_| site.prefix != NO_HOST) {
            let candidates = [0, 1].map(|side| Candidates::for_urls(&site.histories[side], variant, site.per));
            let (mut matchers, mut text) =
                (self.current(site, candidates).map(|(_, evaluation)| UrlMatcher::new(evaluation)), Vec::new());
            site.origin_text(variant, &mut text);
            for listed in records.iter().map(UrlRow::of) {
                self.compare_url(&mut matchers, listed.row, listed.url(&text), listed.rest, rows);
            }
        }
    }

    fn finish_urls(&mut self, site: &Site, rows: &mut RowBuffers) {
        for pair in if self.analysis.paths.is_empty() { Vec::new() } else { pairs(site) } {
            let sides = self.current(site, pair.candidates);
            let origin = pair.origin_text(site, sides.each_ref().map(|(chosen, _)| chosen.as_ref()));
            let mut matchers = sides.map(|(_, evaluation)| UrlMatcher::new(evaluation));
            for path in self.analysis.paths {
                self.compare_url(&mut matchers, path.row, [b"", &[&origin, &*path.text].concat()], &path.text, rows);
            }
        }
    }

    fn judge_hosts(&mut self, site: &Site, _: &UrlCounts, rows: &mut RowBuffers) {
        for pair in pairs(site) {
            self.compare_hosts(site, &pair, rows);
            self.write_events(site, &pair, rows);
        }
    }
}

fn pairs<'s, 'a>(site: &Site<'s, 'a>) -> Vec<Pair<'s, 'a>> {
    let (mut pairs, [old, new]) = (Vec::new(), [0, 1].map(|side| &site.histories[side]));
    if site.per != Per::Origin || site.listed.is_some() {
        site.each_subject(if new.len() > 0 { new } else { old }, |subject| {
            let (variant, listed) = subject.listed.unwrap_or((Variant::BARE, &[]));
            pairs.push(Pair { candidates: [subject.candidates; 2], variant, is_fixed: false, listed });
        });
        return pairs;
    }
    let mut variants: Vec<_> =
        [old, new].into_iter().flat_map(|side| (0..side.len()).map(|origin| side.variant(origin))).collect();
    variants.sort();
    variants.dedup();
    let answering = |variant: Variant, side: &SiteHistory| variant.find(|tried| side.find(tried).map(|_| tried));
    for &variant in &variants {
        let sides = [old, new].map(|side| answering(variant, side));
        // A bare host that the other side knows only under a scheme is compared under that scheme.
        let stands_in = |&other: &Variant| {
            other != variant && [old, new].iter().any(|side| answering(other, side) == Some(variant))
        };
        if !(variant.is_bare() && sides.contains(&None) && variants.iter().any(stands_in)) {
            pairs.push(Pair {
                candidates: sides.map(|it| Candidates::One(it.unwrap_or(variant))),
                variant,
                is_fixed: true,
                listed: &[],
            });
        }
    }
    pairs
}

impl Pair<'_, '_> {
    fn origin_text(&self, site: &Site, chosen: [Option<&Chosen>; 2]) -> Vec<u8> {
        let captured = [1, 0].into_iter().find_map(|side| Some(site.histories[side].variant(chosen[side]?.origin)));
        let mut text = Vec::new();
        site.origin_text(captured.filter(|_| !self.is_fixed).unwrap_or(self.variant), &mut text);
        text
    }
}

impl Worker<'_> {
    fn current<'a>(
        &mut self,
        site: &Site<'_, 'a>,
        candidates: [Candidates; 2],
    ) -> [(Option<Chosen<'a>>, Evaluated); 2] {
        [0, 1].map(|side| {
            let chosen = candidates[side].choose_current(&site.histories[side], &mut self.evaluator);
            let evaluation = evaluate(&site.histories[side], chosen.as_ref(), &mut self.evaluator);
            (chosen, evaluation)
        })
    }

    fn compare_hosts(&mut self, site: &Site, pair: &Pair, rows: &mut RowBuffers) {
        let [(old_chosen, old), (new_chosen, new)] = self.current(site, pair.candidates);
        let chosen = [old_chosen.as_ref(), new_chosen.as_ref()];
        for (provenance, chosen) in self.found.provenance.iter_mut().zip(chosen) {
            chosen.inspect(|chosen| provenance.count(&chosen.resolution));
        }
        let (origin, is_doubtful) = (pair.origin_text(site, chosen), old.is_empty_or_html() || new.is_empty_or_html());
        let [old_bytes, new_bytes] = chosen.map(|chosen| Some(chosen?.resolution.file.ok()?.size));
        for (index, (before, after)) in old.answers.iter().zip(&new.answers).enumerate() {
            let [from, to] = [before, after].map(|answer| state(answer.verdict, answer.url_basis));
            add_each(&mut self.found.transitions[index][from][to], &[1, is_doubtful.into()]);
            if is_change(from, to) {
                rows.push(&ChangeRow {
                    origin: Text(&origin),
                    question: &self.question_cells[index],
                    old: STATES[from].into(),
                    new: STATES[to].into(),
                    old_basis: before.url_basis.name().into(),
                    new_basis: after.url_basis.name().into(),
                    old_outcome: old.outcome.name().into(),
                    new_outcome: new.outcome.name().into(),
                    old_bytes,
                    new_bytes,
                });
            }
        }
    }

    /// Events compare the last known answers of both sides, so that an outage hides nothing.
    fn write_events(&mut self, site: &Site, pair: &Pair, rows: &mut RowBuffers) {
        let (histories, evaluator) = (site.histories, &mut self.evaluator);
        let known = [0, 1].map(|side| {
            pair.candidates[side]
                .choose(&histories[side], evaluator, |origin| histories[side].last_known(origin, Time::MAX))
        });
        let [Some(old_chosen), Some(new_chosen)] = &known else { return };
        let [old, new] = [0, 1].map(|side| evaluate(&histories[side], known[side].as_ref(), evaluator));
        if old.is_same(&new) {
            return;
        }
        let earlier = histories[0]
            .backwards(old_chosen.origin, Time::MAX)
            .take_while(|_| old.is_doubtful())
            .filter(|it| !it.is_gap());
        let trusted =
            earlier.map(|it| evaluator.evaluate(&it.file, &histories[0].corpus.bodies)).find(|it| !it.is_doubtful());
        let occasion = Occasion {
            origin: &pair.origin_text(site, [Some(old_chosen), Some(new_chosen)]),
            membership: &Membership::of(site.prefix, pair.listed, self.strata),
            last_seen_old: old_chosen.resolution.hop_times.map(|(oldest, _)| oldest),
            first_seen_new: new_chosen.resolution.hop_times.map(|(_, newest)| newest),
        };
        self.events.write(
            &Change { old: &old, new: &new, trusted: trusted.as_deref(), questions: self.analysis.questions },
            &occasion,
            rows,
        );
    }

    fn compare_url(
        &mut self,
        matchers: &mut [UrlMatcher; 2],
        row: u64,
        [start, end]: [&[u8]; 2],
        rest: &[u8],
        rows: &mut RowBuffers,
    ) {
        matchers.iter_mut().for_each(|matcher| matcher.try_url(rest, &self.analysis.questions.dialects));
        rows.add_keyed(
            Table::UrlChanges,
            |key| key.extend(row.to_be_bytes().iter().chain(start).chain(end)),
            |rows| {
                for (index, question) in self.question_cells.iter().enumerate() {
                    let [from, to] =
                        matchers.each_ref().map(|matcher| matcher.answer(index)).map(|it| state(it.verdict, it.basis));
                    if is_change(from, to) {
                        self.found.changed_urls[index] += 1;
                        let url = UrlCells { row: (row > 0).then_some(row), url: Url(start, end) };
                        rows.push(&UrlChangeRow { url, question, old: STATES[from].into(), new: STATES[to].into() });
                    }
                }
            },
        );
    }
}
