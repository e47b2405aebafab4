//! Walks the history of one host forwards, once, and stops at each change and at the ends of periods.

use super::periods::Periods;
use crate::{
    analysis::site::{Candidates, Chosen},
    corpus::{Resolution, SiteHistory},
    evaluate::Evaluator,
    time::Time,
};

pub(super) enum Stop<'a> {
    /// From the end of this period on, this is the answer that `scan --as-of` would use. With none, the host was not captured.
    Period(usize, Option<Chosen<'a>>),
    /// This is now the host's newest known answer. It may equal the one before.
    Known(Chosen<'a>),
}

/// Where one origin has got to.
struct Cursor<'a> {
    origin: usize,
    /// The rank at which its answer may next change.
    next: Time,
    newest: Option<Resolution<'a>>,
    known: Option<Resolution<'a>>,
}

pub(super) struct Timeline<'t, 'a> {
    history: &'t SiteHistory<'a>,
    candidates: Candidates,
    periods: &'t Periods,
    /// These are sorted by origin.
    cursors: Vec<Cursor<'a>>,
    /// The first period at whose end there may still be a stop.
    period: usize,
}

impl<'t, 'a> Timeline<'t, 'a> {
    pub fn new(history: &'t SiteHistory<'a>, candidates: Candidates, periods: &'t Periods) -> Self {
        let cursor =
            |origin| Cursor { origin, next: history.captures(origin)[0].sighting.rank(), newest: None, known: None };
        Self { history, candidates, periods, cursors: candidates.origins(history).map(cursor).collect(), period: 0 }
    }

    fn cursor(&self, origin: usize) -> Option<&Cursor<'a>> {
        self.cursors.binary_search_by_key(&origin, |cursor| cursor.origin).ok().map(|at| &self.cursors[at])
    }

    pub fn next(&mut self, evaluator: &mut Evaluator) -> Option<Stop<'a>> {
        loop {
            let time = self.cursors.iter().map(|cursor| cursor.next).min().unwrap_or(Time::MAX);
            if self.period < self.periods.count() && self.periods.last_moment(self.period) < time {
                return Some(self.stop_at_period(self.periods.ended_before(time), evaluator));
            }
            if time == Time::MAX {
                return None;
            }
            let mut has_known = false;
            for cursor in self.cursors.iter_mut().filter(|cursor| cursor.next == time) {
                cursor.newest = self.history.resolve(cursor.origin, time);
                cursor.next = cursor.newest.as_ref().map_or(Time::MAX, |resolution| resolution.valid.end);
                if cursor.newest.as_ref().is_some_and(|resolution| !resolution.is_gap()) {
                    cursor.known.clone_from(&cursor.newest);
                    has_known = true;
                }
            }
            if has_known {
                return self
                    .candidates
                    .choose(self.history, evaluator, |origin| self.cursor(origin)?.known.clone())
                    .map(Stop::Known);
            }
        }
    }

    /// No capture falls before the end of the period `next_change`, so until then only age can change the answer.
    fn stop_at_period(&mut self, next_change: usize, evaluator: &mut Evaluator) -> Stop<'a> {
        let (timeframe, period) = (&self.history.corpus.timeframe, self.period);
        let now = self.periods.last_moment(period).min(timeframe.as_of.unwrap_or(Time::MAX));
        let answer = |cursor: &Cursor<'a>| {
            cursor.known.as_ref().filter(|_| timeframe.uses_last_known).or(cursor.newest.as_ref()).cloned()
        };
        let chosen = self
            .candidates
            .choose(self.history, evaluator, |origin| Some(self.history.aged(answer(self.cursor(origin)?)?, now)));
        let goes_stale = |cursor: &Cursor<'a>| {
            Some(timeframe.max_age?.saturating_add(answer(cursor)?.hop_times?.0).saturating_add(1))
        };
        let stale_periods = self.cursors.iter().filter_map(goes_stale).map(|time| self.periods.ended_before(time));
        self.period = stale_periods.filter(|&stale| stale > period).fold(next_change, usize::min);
        Stop::Period(period, chosen)
    }
}
