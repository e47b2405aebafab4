//! The history of one URL: its captures in order, and which of them counts at each point.

use std::cmp::Ordering;

use super::{CaptureRecord, Clock, Corpus, Response, Sighting};
use crate::{sort::Record, time::Time};

/// One capture in a history.
#[derive(Clone, Copy)]
pub struct StoredCapture<'a> {
    /// The value of the record that holds its response.
    record: &'a [u8],
    pub sighting: Sighting<'a>,
    pub is_complete: bool,
    is_success: bool,
    /// The server answered 304.
    is_not_modified: bool,
    is_from_dump: bool,
    /// The index in the history of the capture that counts, of all up to and including this one.
    pub winner: u32,
}

impl<'a> StoredCapture<'a> {
    #[inline(always)]
    pub fn response(&self) -> Response<'a> {
        CaptureRecord::read(self.record).response
    }
}

/// Whether content alone chose the winner at `index` over another body.
pub fn has_tie(history: &[StoredCapture], index: usize) -> bool {
    let winner = &history[index];
    let rivals = history[..index].iter().rev().take_while(|rival| rival.sighting.rank() == winner.sighting.rank());
    let is_file = |it: &&StoredCapture| it.is_complete && it.is_success && !it.is_not_modified;
    rivals.filter(is_file).take(8).any(|rival| rival.response().hash != winner.response().hash)
}

impl Corpus {
    /// Appends the history of one URL, oldest first, given all its records. Captures outside the timeframe are left out.
    #[inline]
    pub fn push_history<'a>(&self, records: &[Record<'a>], out: &mut Vec<StoredCapture<'a>>) {
        let start = out.len();
        self.push_captures(records, out);
        if out[start..].iter().any(|capture| capture.sighting.clock == Clock::Modified) {
            self.place_undated(&mut out[start..]);
        }
        let timeframe = &self.timeframe;
        if timeframe.needs_dates || timeframe.is_before_latest_pack {
            let is_left_out = |StoredCapture { sighting, .. }: &mut StoredCapture| {
                timeframe.needs_dates
                    && sighting.fetched_at().is_none_or(|time| time > timeframe.as_of.unwrap_or(Time::MAX))
                    || timeframe.is_before_latest_pack && sighting.is_latest
            };
            out.extract_if(start.., is_left_out).for_each(drop);
        }
        if out.len() - start > 1 {
            self.put_in_order(start, out);
        }
    }

    #[inline]
    fn push_captures<'a>(&self, records: &[Record<'a>], out: &mut Vec<StoredCapture<'a>>) {
        let mut cancelled = Vec::new();
        if records.len() > 1 {
            let all = records.iter().map(|record| CaptureRecord::read(record.value()));
            cancelled.extend(
                all.filter(|it| it.is_cancellation && self.source(it.sighting.source).is_some()).map(|it| it.exchange),
            );
            cancelled.sort_unstable();
        }
        for value in records.iter().map(Record::value) {
            let record = CaptureRecord::read(value);
            let is_cancelled = || {
                [record.exchange, record.sighting.links().record]
                    .iter()
                    .any(|link| cancelled.binary_search(link).is_ok())
            };
            if record.is_cancellation || !cancelled.is_empty() && is_cancelled() {
                continue;
            }
            for sighting in record.sightings() {
                let Some(source) = self.source(sighting.source) else { continue };
                out.push(StoredCapture {
                    record: value,
                    sighting: Sighting {
                        source: source.input,
                        is_latest: source.is_latest.unwrap_or(sighting.is_latest),
                        ..sighting
                    },
                    is_complete: record.response.is_complete(),
                    is_success: record.response.is_success(),
                    is_not_modified: record.response.status == 304 || sighting.is_renewal,
                    is_from_dump: source.is_dump,
                    winner: 0,
                });
            }
        }
    }

    /// Applies `--fetched-at`, and moves ranks so that a capture that was undated in a dump beats one that is undated in a
    /// snapshot. The new ranks are what a snapshot stores, so the order holds after packing too.
    fn place_undated(&self, captures: &mut [StoredCapture]) {
        let is_undated =
            |it: &StoredCapture, in_dump: bool| it.sighting.clock == Clock::Modified && it.is_from_dump == in_dump;
        let newest_stored =
            |all: &[StoredCapture]| all.iter().filter(|it| is_undated(it, false)).map(|it| it.sighting.time).max();
        if let Some((date, is_for_dumps)) = self.assumed_date {
            // One date for all of a snapshot's captures would lose their order, so only the newest gets it.
            let newest = newest_stored(captures);
            for capture in captures
                .iter_mut()
                .filter(|it| is_undated(it, is_for_dumps) && (is_for_dumps || Some(it.sighting.time) == newest))
            {
                (capture.sighting.clock, capture.sighting.time) = (Clock::Assumed, date);
            }
        }
        let Some(stored) = newest_stored(captures) else { return };
        let is_newcomer =
            |it: &&StoredCapture| it.is_from_dump || self.assumed_date.is_some_and(|(_, is_for_dumps)| !is_for_dumps);
        let oldest = |clock| {
            captures.iter().filter(is_newcomer).filter(|it| it.sighting.clock == clock).map(|it| it.sighting.time).min()
        };
        let lowering = oldest(Clock::Assumed).map_or(0, |date| stored.saturating_sub(date - 1).max(0));
        let raising = captures
            .iter()
            .filter(|it| is_undated(it, true))
            .map(|it| (stored - lowering + 1).saturating_sub(it.sighting.time))
            .max();
        for capture in captures.iter_mut().filter(|it| it.sighting.clock == Clock::Modified) {
            let shift = if capture.is_from_dump { raising.unwrap_or(0).max(0) } else { -lowering };
            capture.sighting.time = capture.sighting.time.saturating_add(shift);
        }
    }

    /// The greater is the newer, then the complete one, then a 2xx, then the greater by content, then the smaller source.
    fn compare(&self, own: &StoredCapture, other: &StoredCapture) -> Ordering {
        let standing = |it: &StoredCapture| {
            (
                it.sighting.fetched_at().is_some(),
                it.is_complete && !it.is_not_modified,
                it.is_success && !it.is_not_modified,
                it.is_not_modified,
            )
        };
        let by_content = || match own.is_not_modified {
            true => Ordering::Equal,
            false => own.response().compare(&other.response(), &self.bodies),
        };
        let by_rank = own.sighting.rank().cmp(&other.sighting.rank());
        by_rank.then_with(|| {
            standing(own)
                .cmp(&standing(other))
                .then_with(by_content)
                .then(other.sighting.source.cmp(&own.sighting.source))
        })
    }

    /// Sorts the captures from `start` on, drops repeats, lets each 304 renew its file, and finds the winners.
    fn put_in_order(&self, start: usize, out: &mut Vec<StoredCapture>) {
        // Of two copies of one capture the first is kept, so a dump that is packed again adds nothing new.
        let among_copies = |it: &StoredCapture| (it.sighting.is_latest, std::cmp::Reverse(it.sighting.links.copied()));
        out[start..].sort_by(|a, b| self.compare(a, b).then_with(|| among_copies(a).cmp(&among_copies(b))));
        let (mut length, mut last_success) = (start, None::<StoredCapture>);
        for index in start..out.len() {
            let mut capture = out[index];
            let last = out[start..length].last();
            let is_repeat = |last: &StoredCapture| {
                self.compare(last, &capture).is_eq()
                    && (capture.is_complete || last.sighting.links == capture.sighting.links)
            };
            if last.is_some_and(is_repeat) {
                continue;
            }
            // A revisit record with no HTTP head is given the status 304, but only its links can say what it stands for.
            let may_renew = || {
                capture.sighting.is_renewal || !capture.response().is_revisit || capture.response().location.is_some()
            };
            match last_success {
                _ if capture.is_success && !capture.is_not_modified => last_success = Some(capture),
                Some(file) if capture.is_not_modified && may_renew() => {
                    capture.is_complete = file.is_complete;
                    if file.is_complete {
                        (capture.record, capture.is_success, capture.sighting.is_renewal) = (file.record, true, true);
                        capture.sighting.links = None;
                    }
                }
                _ => {}
            }
            let earlier_winner =
                last.map(|last| last.winner).filter(|&winner| out[start + winner as usize].is_complete);
            capture.winner = earlier_winner.filter(|_| !capture.is_complete).unwrap_or((length - start) as u32);
            out[length] = capture;
            length += 1;
        }
        out.truncate(length);
    }
}
