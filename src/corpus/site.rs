//! The origins that share one prefix, and what each of them answered at any time, through its redirects.

use std::ops::Range;

use super::{Body, Corpus, Outcome, StoredCapture, has_tie, redirects::MOST_HOPS};
use crate::{
    address::{
        Address,
        key::{self, Grouping, Variant},
    },
    sort::Record,
    time::Time,
};

/// A body that a fetch ended at.
#[derive(Clone, Copy)]
pub struct File<'a> {
    pub body: Body<'a>,
    /// The length and the hash of the whole body. Of a page, `body` may hold only a part.
    pub size: u32,
    pub hash: u64,
    pub content_type: &'a [u8],
}

/// Where the fetch of an origin's robots.txt ends, after any redirects.
#[derive(Clone)]
pub struct Resolution<'a> {
    /// The file, or the outcome of having none.
    pub file: Result<File<'a>, Outcome>,
    /// The status of the last response that the corpus holds, which is 0 for a failed fetch.
    pub status: u16,
    /// This is `None` if there was no redirect.
    pub final_address: Option<Box<Address<'a>>>,
    /// The time and the input of the origin's own capture.
    pub fetched_at: Option<Time>,
    pub source: &'a str,
    /// The times of the oldest and of the newest hop. They are `None` if a hop is undated.
    pub hop_times: Option<(Time, Time)>,
    /// The origin resolves like this from the start of this range of ranks until its end, when a hop was next captured.
    pub valid: Range<Time>,
    /// Content alone chose between two bodies on the way.
    pub has_tie: bool,
}

impl Resolution<'_> {
    pub fn is_gap(&self) -> bool {
        self.file.is_err_and(Outcome::is_gap)
    }
}

/// Holds one prefix after another, so that its buffers are reused.
pub struct SiteHistory<'a> {
    pub corpus: &'a Corpus,
    grouping: Grouping,
    /// Ages are measured at this time.
    pub now: Time,
    prefix: &'a [u8],
    /// The histories of all URLs, end to end.
    captures: Vec<StoredCapture<'a>>,
    /// Both lists are sorted, and hold ranges of `captures`.
    origins: Vec<(Variant, Range<usize>)>,
    targets: Vec<(&'a [u8], Range<usize>)>,
}

impl<'a> SiteHistory<'a> {
    pub fn new(corpus: &'a Corpus, grouping: Grouping) -> Self {
        let now = corpus.timeframe.as_of.unwrap_or(corpus.timeframe.now);
        Self { corpus, grouping, now, prefix: b"", captures: Vec::new(), origins: Vec::new(), targets: Vec::new() }
    }

    /// Turns to another prefix, given its records in the corpus's `captures` and `targets`.
    pub fn load(&mut self, prefix: &'a [u8], captures: &[Record<'a>], targets: &[Record<'a>]) {
        self.prefix = prefix;
        self.captures.clear();
        let mut history = |records: &[Record<'a>]| {
            let start = self.captures.len();
            self.corpus.push_history(records, &mut self.captures);
            Some((records[0].key(), start..self.captures.len())).filter(|(_, range)| !range.is_empty())
        };
        self.origins.clear();
        for (key, range) in captures.chunk_by(Record::has_same_key).filter_map(&mut history) {
            self.origins.push((key::after(prefix, key).0, range));
        }
        self.targets.clear();
        for (key, range) in targets.chunk_by(Record::has_same_key).filter_map(history) {
            self.targets.push((&key[prefix.len()..], range));
        }
    }

    /// Returns the number of origins. Other methods take an index below it.
    pub fn len(&self) -> usize {
        self.origins.len()
    }

    pub fn variant(&self, origin: usize) -> Variant {
        self.origins[origin].0
    }

    /// Returns the origin's own captures, oldest first.
    pub fn captures(&self, origin: usize) -> &[StoredCapture<'a>] {
        &self.captures[self.origins[origin].1.clone()]
    }

    /// Returns the origin's own capture that counts at the rank `at`.
    pub fn winner(&self, origin: usize, at: Time) -> Option<&StoredCapture<'a>> {
        winner_at(self.captures(origin), at, &mut 0).map(|(capture, _)| capture)
    }

    pub fn find(&self, variant: Variant) -> Option<usize> {
        self.origins.binary_search_by_key(&variant, |(variant, _)| *variant).ok()
    }

    /// Returns the history of `target`, or with `is_bare` that of its bare host.
    fn history_of(&self, target: &Address, is_bare: bool) -> Option<&[StoredCapture<'a>]> {
        let choose = |variant: Variant| if is_bare { variant.bare_host() } else { Some(variant) };
        let mut key = Vec::with_capacity(64);
        let variant = choose(key::push_prefix(&target.origin, self.grouping, &mut key))?;
        if key == self.prefix && target.is_robots() {
            return self.find(variant).map(|origin| self.captures(origin));
        }
        key.clear();
        choose(key::push_capture_prefix(target, &mut key))?.push(&mut key);
        let at = self.targets.binary_search_by_key(&&key[..], |(key, _)| key).ok()?;
        Some(&self.captures[self.targets[at].1.clone()])
    }

    /// Returns what the origin answered at the rank `at`, unless it had not been captured by then.
    #[inline]
    pub fn resolve(&self, origin: usize, at: Time) -> Option<Resolution<'a>> {
        self.trace(origin, at, |_, _| {})
    }

    /// Does the same, and shows `visit` each target on the way, with its capture if the corpus has one.
    #[inline]
    pub fn trace(
        &self,
        origin: usize,
        at: Time,
        mut visit: impl FnMut(&Address, Option<&StoredCapture<'a>>),
    ) -> Option<Resolution<'a>> {
        let mut until = Time::MAX;
        let (mut capture, has_tie) = winner_at(self.captures(origin), at, &mut until)?;
        let fetched_at = capture.sighting.fetched_at();
        let mut resolution = Resolution {
            file: Err(Outcome::RedirectUnresolved),
            status: 0,
            final_address: None,
            fetched_at,
            source: &self.corpus.totals.inputs[capture.sighting.source as usize],
            hop_times: fetched_at.map(|time| (time, time)),
            valid: capture.sighting.rank()..until,
            has_tie,
        };
        for hops in 0.. {
            let response = capture.response();
            resolution.status = response.status;
            resolution.file = match (response.body, response.location) {
                _ if !capture.is_complete => Err(Outcome::Incomplete),
                (Some(body), _) => {
                    Ok(File { body, size: response.size, hash: response.hash, content_type: response.content_type })
                }
                _ if !response.is_redirect() => Err(Outcome::of_failure(&response)),
                _ if hops == MOST_HOPS => Err(Outcome::RedirectLimit),
                (_, None) => Err(Outcome::RedirectUnresolved),
                (_, Some(location)) => match self.follow(origin, location, at, &mut resolution, &mut visit) {
                    Ok(next) => {
                        capture = next;
                        continue;
                    }
                    Err(outcome) => Err(outcome),
                },
            };
            break;
        }
        Some(resolution)
    }

    /// Takes one hop, and adds it to `resolution`.
    fn follow(
        &self,
        origin: usize,
        location: &'a [u8],
        at: Time,
        resolution: &mut Resolution<'a>,
        visit: &mut impl FnMut(&Address, Option<&StoredCapture<'a>>),
    ) -> Result<&StoredCapture<'a>, Outcome> {
        let start = || Address::robots_of(self.variant(origin).origin(self.prefix));
        let target =
            resolution.final_address.as_ref().map_or_else(|| start().join(location), |from| from.join(location));
        let target = &**resolution.final_address.insert(target.ok_or(Outcome::RedirectLimit)?.into());
        // A bare host that redirects to itself is a change of scheme whose result we lack, and no loop.
        let leads_elsewhere = |(bare, _): &(&StoredCapture, bool)| {
            let next = bare.response().location.and_then(|location| target.join(location));
            next.is_none_or(|next| next.origin.host != target.origin.host || next.is_robots() != target.is_robots())
        };
        let mut look_up = |is_bare| winner_at(self.history_of(target, is_bare)?, at, &mut resolution.valid.end);
        let found = look_up(false).or_else(|| {
            let bare = look_up(true)?;
            resolution.valid.start = resolution.valid.start.max(bare.0.sighting.rank());
            Some(bare).filter(leads_elsewhere)
        });
        visit(target, found.map(|(capture, _)| capture));
        let (capture, has_tie) = found.ok_or(Outcome::RedirectUnresolved)?;
        let times = resolution.hop_times.zip(capture.sighting.fetched_at());
        resolution.hop_times = times.map(|((oldest, newest), time)| (oldest.min(time), newest.max(time)));
        resolution.valid.start = resolution.valid.start.max(capture.sighting.rank());
        resolution.has_tie |= has_tie;
        Ok(capture)
    }

    /// Returns the origin's newest known answer up to the rank `at`.
    pub fn last_known(&self, origin: usize, at: Time) -> Option<Resolution<'a>> {
        self.backwards(origin, at).find(|resolution| !resolution.is_gap())
    }

    /// Returns each answer of the origin up to the rank `at`, newest first.
    pub fn backwards(&self, origin: usize, at: Time) -> impl Iterator<Item = Resolution<'a>> {
        let mut next = Some(at);
        std::iter::from_fn(move || {
            self.resolve(origin, next?).inspect(|resolution| next = resolution.valid.start.checked_sub(1))
        })
    }

    /// Returns each answer of the origin, oldest first.
    pub fn forwards(&self, origin: usize) -> impl Iterator<Item = Resolution<'a>> {
        let first = self.resolve(origin, self.captures(origin)[0].sighting.rank());
        std::iter::successors(first, move |last| {
            (last.valid.end < Time::MAX).then(|| self.resolve(origin, last.valid.end))?
        })
    }

    /// Returns the answer that the job's timeframe asks for.
    #[inline]
    pub fn current(&self, origin: usize) -> Option<Resolution<'a>> {
        let mut resolution = self.resolve(origin, Time::MAX)?;
        if self.corpus.timeframe.uses_last_known && resolution.is_gap() {
            self.bridge_gap(origin, &mut resolution);
        }
        Some(self.aged(resolution, self.now))
    }

    /// This stands apart because, once inlined, the choice between two resolutions is compiled bit by bit.
    #[cold]
    #[inline(never)]
    fn bridge_gap(&self, origin: usize, resolution: &mut Resolution<'a>) {
        if let Some(known) = self.last_known(origin, Time::MAX) {
            *resolution = known;
        }
    }

    /// Makes the answer stale if it is too old at the time `now`.
    #[inline]
    pub fn aged(&self, mut resolution: Resolution<'a>, now: Time) -> Resolution<'a> {
        let is_too_old = |age: Time| resolution.hop_times.is_none_or(|(oldest, _)| now.saturating_sub(oldest) > age);
        if self.corpus.timeframe.max_age.is_some_and(is_too_old) {
            resolution.file = Err(Outcome::Stale);
        }
        resolution
    }
}

/// Returns the capture that counts at the rank `at`, and whether it won a tie. Lowers `until` to the rank of the next capture.
#[inline]
fn winner_at<'h, 'a>(
    history: &'h [StoredCapture<'a>],
    at: Time,
    until: &mut Time,
) -> Option<(&'h StoredCapture<'a>, bool)> {
    let count = history.partition_point(|capture| capture.sighting.rank() <= at);
    history.get(count).inspect(|next| *until = next.sighting.rank().min(*until));
    let winner = history[..count].last()?.winner as usize;
    Some((&history[winner], winner > 0 && has_tie(history, winner)))
}
