//! Answers URLs that a program holds in memory, one at a time or millions at once.

use std::sync::{
    Arc,
    atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed},
};

use anyhow::Result;
use hashbrown::HashMap;
use parking_lot::RwLock;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::{
    Per,
    site::{Candidates, evaluate},
};
use crate::{
    address::{
        Address, URL_LIMIT,
        key::{self, Grouping},
        split_origin,
    },
    corpus::{Lookup, Outcome, SiteRecords},
    evaluate::{Evaluated, Evaluator, Evaluators, Needs, Questions, TriedPaths},
    io::rows::trim,
    runtime::Runtime,
    simd,
    time::{self, Time},
};

/// Fewer URLs than this are answered on the caller's thread, through the cache of origins.
const FEW_URLS: usize = 4096;
/// URLs lie all over memory, so each is fetched into the processor's cache this many steps before it is needed.
const LOOK_AHEAD: usize = 24;

/// What one origin says.
#[derive(Clone)]
pub struct OriginAnswer {
    pub evaluation: Evaluated,
    pub fetched_at: Option<Time>,
    /// This is false where a URL names no origin.
    pub is_valid: bool,
    /// The answer goes stale after this time.
    expires: Option<Time>,
}

/// Answers URL after URL of one origin.
pub trait Judge {
    type Answer: Send;

    /// Tries what follows the origin. Two URLs of one origin for which it returns the same number have the same answer.
    fn try_url(&mut self, rest: &[u8]) -> u64;

    fn answer(&self) -> Self::Answer;
}

/// The distinct answers of a call, and for each URL the index of its own.
pub struct Indexed<A> {
    /// The answers stay where the workers left them, since fresh memory is slow. Each part has the index of its first.
    parts: Vec<(u32, Vec<A>)>,
    pub indices: Vec<u32>,
}

impl<A> Indexed<A> {
    pub fn distinct(&self) -> impl Iterator<Item = &A> {
        self.parts.iter().flat_map(|(_, answers)| answers)
    }

    /// Frees the answers, whose memory a table can then use.
    pub fn into_indices(self) -> Vec<u32> {
        self.indices
    }

    pub fn get(&self, index: u32) -> &A {
        let (first, answers) = &self.parts[self.parts.partition_point(|(first, _)| *first <= index) - 1];
        &answers[(index - first) as usize]
    }
}

/// One set of agents on one corpus, with the origins that were last looked up.
pub struct UrlLookup {
    lookup: Arc<Lookup>,
    runtime: Arc<Runtime>,
    evaluators: Evaluators,
    per: Per,
    /// Origins are judged as `filter` judges them, and not as `scan` does.
    is_for_data: bool,
    /// The key is an origin as a URL spelt it.
    origins: RwLock<HashMap<Box<[u8]>, OriginAnswer>>,
    origin_bytes: AtomicUsize,
}

impl UrlLookup {
    pub fn new(lookup: Arc<Lookup>, runtime: &Arc<Runtime>, questions: Questions, per: Per, is_for_data: bool) -> Self {
        let needs = Needs { signals: is_for_data, skips_host_verdicts: true, ..Needs::default() };
        let evaluators = Evaluators::new(
            questions,
            TriedPaths::default(),
            needs,
            runtime.cache_bytes() / 4 / runtime.workers.count(),
        );
        Self {
            lookup,
            runtime: runtime.clone(),
            evaluators,
            per,
            is_for_data,
            origins: RwLock::default(),
            origin_bytes: 0.into(),
        }
    }

    pub fn questions(&self) -> &Questions {
        &self.evaluators.questions
    }

    fn look_up(&self, origin: &[u8], evaluator: &mut Evaluator, records: &mut SiteRecords) -> Result<OriginAnswer> {
        let Ok(Address { origin, .. }) = Address::parse(origin) else {
            let evaluation = evaluator.evaluate_outcome(Outcome::NotCaptured);
            return Ok(OriginAnswer { evaluation, fetched_at: None, is_valid: false, expires: None });
        };
        let (grouping, mut prefix) =
            (if self.per == Per::Site { Grouping::Site } else { Grouping::Host }, Vec::with_capacity(64));
        let (variant, timeframe) = (key::push_prefix(&origin, grouping, &mut prefix), &self.lookup.corpus.timeframe);
        // A program may keep a snapshot open for days, and its answers must still age.
        let max_age = timeframe.max_age.filter(|_| timeframe.as_of.is_none());
        self.lookup.with_site(&prefix, grouping, records, |history| {
            history.now = max_age.map_or(history.now, |_| time::now());
            let candidates = Candidates::for_urls(history, variant, self.per);
            let chosen = if self.is_for_data {
                candidates.choose_lasting(history, evaluator)
            } else {
                candidates.choose_current(history, evaluator)
            };
            let resolution = chosen.as_ref().map(|chosen| &chosen.resolution);
            let expires = max_age
                .zip(resolution.and_then(|it| it.hop_times))
                .map(|(age, (oldest, _))| oldest.saturating_add(age));
            let (fetched_at, expires) =
                (resolution.and_then(|it| it.fetched_at), expires.filter(|&time| time >= history.now));
            OriginAnswer {
                evaluation: evaluate(history, chosen.as_ref(), evaluator),
                fetched_at,
                is_valid: true,
                expires,
            }
        })
    }

    /// Returns what the origin of `url` says, if that is known without reading the corpus, and what follows the origin.
    #[inline]
    pub fn remembered<'u>(&self, url: &'u [u8]) -> Option<(OriginAnswer, &'u [u8])> {
        let (origin, rest) = parts(url);
        let origins = self.origins.read();
        origins.get(origin).filter(|it| it.expires.is_none_or(|time| time >= time::now())).map(|it| (it.clone(), rest))
    }

    /// Does the same, and reads the corpus if need be.
    pub fn origin_of<'u>(&self, url: &'u [u8]) -> Result<(OriginAnswer, &'u [u8])> {
        if let Some(found) = self.remembered(url) {
            return Ok(found);
        }
        let (origin, rest) = parts(url);
        let answer = self.look_up(origin, &mut self.evaluators.evaluator(), &mut SiteRecords::default())?;
        let (size, mut origins) = (answer.evaluation.size() + origin.len(), self.origins.write());
        if self.origin_bytes.fetch_add(size, Relaxed) > self.runtime.memory / 4 {
            self.origin_bytes.store(size, Relaxed);
            origins.clear();
        }
        origins.insert(origin.into(), answer.clone());
        Ok((answer, rest))
    }

    /// Answers `count` URLs, which `url` gives by their index.
    pub fn answer_all<'u, J: Judge>(
        &self,
        count: usize,
        url: impl Fn(usize) -> &'u [u8] + Sync,
        new_judge: impl Fn(OriginAnswer) -> J + Sync,
    ) -> Result<Indexed<J::Answer>> {
        anyhow::ensure!(u32::try_from(count).is_ok(), "one call takes at most 4 billion URLs");
        if count < FEW_URLS {
            let mut order: Vec<_> = (0..count).map(|index| Place::of(url(index), index)).collect();
            order.sort_unstable_by_key(Place::key);
            let (mut answers, mut indices) = (Vec::with_capacity(count), vec![0; count]);
            for index in order.into_iter().map(|place| place.index as usize) {
                let (origin, rest) = self.origin_of(url(index))?;
                let mut judge = new_judge(origin);
                judge.try_url(rest);
                indices[index] = answers.len() as u32;
                answers.push(judge.answer());
            }
            return Ok(Indexed { parts: vec![(0, answers)], indices });
        }
        self.runtime.workers.pool.install(|| {
            let place = |index: usize| {
                simd::prefetch_short(url((index + LOOK_AHEAD).min(count - 1)));
                Place::of(url(index), index)
            };
            let mut order: Vec<_> = (0..count).into_par_iter().map(place).collect();
            sort_in_parts(&mut order, self.runtime.workers.count());
            let part_length = count.div_ceil(32 * self.runtime.workers.count());
            let parts = order.par_chunks_mut(part_length).with_max_len(1);
            let parts = parts.map(|places| self.answer_sorted(places, &url, &new_judge)).collect::<Result<Vec<_>>>()?;
            let mut end = 0;
            let with_first = |answers: Vec<_>| {
                end += answers.len() as u32;
                (end - answers.len() as u32, answers)
            };
            let parts: Vec<_> = parts.into_iter().map(with_first).collect();
            let indices: Vec<_> = (0..count).map(|_| AtomicU32::new(0)).collect();
            let firsts: Vec<_> = parts.iter().map(|(first, _)| *first).collect();
            order.par_chunks(part_length).zip(firsts).for_each(|(places, first)| {
                places.iter().for_each(|place| indices[place.index as usize].store(first + place.number, Relaxed));
            });
            Ok(Indexed { parts, indices: indices.into_iter().map(AtomicU32::into_inner).collect() })
        })
    }

    /// Returns the distinct answers, and leaves in each place the index of its own.
    fn answer_sorted<'u, J: Judge>(
        &self,
        places: &mut [Place],
        url: &impl Fn(usize) -> &'u [u8],
        new_judge: &impl Fn(OriginAnswer) -> J,
    ) -> Result<Vec<J::Answer>> {
        let (mut evaluator, mut records) = (self.evaluators.evaluator(), SiteRecords::default());
        let (mut distinct, mut known) = (Vec::new(), HashMap::new());
        let (mut current, mut urls) = (None::<(&[u8], J)>, Vec::new());
        for places in places.chunks_mut(32) {
            // In these tight loops the misses of the cache and of the page table overlap.
            urls.clear();
            urls.extend(places.iter().map(|place| url(place.index as usize)));
            urls.iter().for_each(|url| simd::prefetch_short(url));
            for (place, url) in places.iter_mut().zip(&urls) {
                let (origin, rest) = parts(url);
                drop(current.take_if(|(last, _)| *last != origin));
                let judge = match &mut current {
                    Some((_, judge)) => judge,
                    None => {
                        known.clear();
                        &mut current.insert((origin, new_judge(self.look_up(origin, &mut evaluator, &mut records)?))).1
                    }
                };
                place.number = *known.entry(judge.try_url(rest)).or_insert_with(|| {
                    distinct.push(judge.answer());
                    distinct.len() as u32 - 1
                });
            }
        }
        Ok(distinct)
    }
}

/// Sorts on several workers with the standard library's sort, which is much faster here than the one in rayon.
fn sort_in_parts(places: &mut [Place], parts: usize) {
    if parts < 2 || places.len() < FEW_URLS {
        return places.sort_unstable_by_key(Place::key);
    }
    let (low, _, high) = places.select_nth_unstable_by_key(places.len() / parts * (parts / 2), Place::key);
    rayon::join(|| sort_in_parts(low, parts / 2), || sort_in_parts(high, parts.div_ceil(2)));
}

/// Returns the text of the origin, which is empty if there is none, and what follows it.
#[inline]
fn parts(url: &[u8]) -> (&[u8], &[u8]) {
    split_origin(trim(url)).filter(|_| url.len() <= URL_LIMIT).unwrap_or_default()
}

/// Brings the URLs of one origin together, and brings origins nearly into the order of the corpus.
struct Place {
    /// The first eight bytes of the host.
    site: u64,
    /// This is a hash of the origin, until the index of the answer takes its room.
    number: u32,
    index: u32,
}

impl Place {
    #[inline]
    fn key(&self) -> u128 {
        u128::from(self.site) << 64 | u128::from(self.number)
    }

    #[inline]
    fn of(url: &[u8], index: usize) -> Self {
        let origin = parts(url).0;
        let host = origin.get("http://".len()..).map_or(origin, |host| host.strip_prefix(b"/").unwrap_or(host));
        Self {
            site: simd::head(host.strip_prefix(b"www.").unwrap_or(host)),
            number: xxh3_64(origin) as u32,
            index: index as u32,
        }
    }
}
