//! Evaluates each distinct body once, as far as the budget lets it be remembered.
//!
//! The origins of one host mostly share their body, so each worker remembers its last few. A body that keeps turning up,
//! such as the default file of a hosting service, goes into its cache, which it shares with no other core. Any other is evaluated in buffers
//! that are reused: for a small file, that costs less than the fresh memory in which to remember it.

use std::{cell::LazyCell, collections::VecDeque, ops::Deref, sync::Arc};

use hashbrown::HashMap;
use strum::EnumCount;

use super::{Evaluation, Needs, Questions, TriedPaths, evaluation::Scratch};
use crate::{
    corpus::{Body, BodyStore, File, Outcome},
    sort::FrequentHashes,
};

const RECENT: usize = 4;
/// A body is cached when it has been seen this often, or twice if evaluating it is like reading this many bytes.
const OFTEN: u8 = 8;
const MUCH_WORK: usize = 16 << 10;

/// An evaluation, with what tells whether it is that of some body.
#[derive(Default)]
struct Entry {
    evaluation: Evaluation,
    hash: u64,
    body: Vec<u8>,
    /// The address of the store that held the body, and its offset there.
    stored_at: Option<(usize, u64)>,
}

/// A handle on an evaluation that is cheap to clone.
#[derive(Clone)]
pub struct Evaluated(Arc<Entry>);

impl Evaluated {
    /// Returns roughly how much memory it keeps alive.
    pub fn size(&self) -> usize {
        self.0.size()
    }

    /// Whether both are of one body or one outcome.
    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
            || self.outcome == other.outcome && self.0.hash == other.0.hash && self.0.body == other.0.body
    }
}

impl Entry {
    fn size(&self) -> usize {
        self.evaluation.size() + self.body.len()
    }
}

impl Deref for Evaluated {
    type Target = Evaluation;

    fn deref(&self) -> &Evaluation {
        &self.0.evaluation
    }
}

/// What the evaluators of one job share.
pub struct Evaluators {
    pub questions: Questions,
    pub paths: TriedPaths,
    pub needs: Needs,
    /// The bytes that the cache of one evaluator may hold.
    cache_limit: usize,
}

impl Evaluators {
    pub fn new(questions: Questions, paths: TriedPaths, needs: Needs, cache_limit: usize) -> Self {
        Self { questions, paths, needs, cache_limit }
    }

    pub fn evaluator(&self) -> Evaluator<'_> {
        Evaluator {
            shared: self,
            recent: VecDeque::new(),
            seen: None,
            cache: HashMap::new(),
            cached_bytes: 0,
            of_outcomes: Default::default(),
            scratch: Scratch::default(),
        }
    }
}

/// One worker's evaluator.
pub struct Evaluator<'a> {
    pub shared: &'a Evaluators,
    /// The newest is first.
    recent: VecDeque<Arc<Entry>>,
    /// This is made once the evaluator proves to be in use for more than one host.
    seen: Option<FrequentHashes>,
    cache: HashMap<u64, Arc<Entry>>,
    cached_bytes: usize,
    of_outcomes: [Option<Evaluated>; Outcome::COUNT],
    scratch: Scratch,
}

impl Evaluator<'_> {
    /// Evaluates a file whose body is in `bodies`, or the outcome of having none.
    #[inline]
    pub fn evaluate(&mut self, file: &Result<File, Outcome>, bodies: &BodyStore) -> Evaluated {
        match file {
            Ok(File { body, hash, .. }) => {
                let stored_at = if let Body::Stored(it) = body {
                    Some((std::ptr::from_ref(bodies).addr(), it.offset))
                } else {
                    None
                };
                self.evaluate_body(*hash, stored_at, || bodies.bytes(body))
            }
            Err(outcome) => self.evaluate_outcome(*outcome),
        }
    }

    pub fn evaluate_outcome(&mut self, outcome: Outcome) -> Evaluated {
        let evaluate =
            || Entry { evaluation: Evaluation::of_outcome(outcome, &self.shared.questions), ..Entry::default() };
        self.of_outcomes[outcome as usize].get_or_insert_with(|| Evaluated(Arc::new(evaluate()))).clone()
    }

    pub fn evaluate_bytes(&mut self, body: &[u8]) -> Evaluated {
        self.evaluate_body(xxhash_rust::xxh3::xxh3_64(body), None, || body)
    }

    fn evaluate_body<B: Deref<Target = [u8]>>(
        &mut self,
        hash: u64,
        stored_at: Option<(usize, u64)>,
        load: impl FnOnce() -> B,
    ) -> Evaluated {
        let (shared, body) = (self.shared, LazyCell::new(load));
        // A hash finds the candidate, and the bytes decide.
        let is_match = |entry: &&Arc<Entry>| {
            entry.hash == hash && (stored_at.is_some() && entry.stored_at == stored_at || entry.body == **body)
        };
        if let Some(entry) = self.recent.iter().chain(self.cache.get(&hash)).find(is_match) {
            return Evaluated(entry.clone());
        }
        let is_full = self.recent.len() == RECENT;
        let times_seen = if is_full { self.seen.get_or_insert_with(|| FrequentHashes::new(13)).count(hash) } else { 0 };
        let work = body.len() + 16 * shared.questions.count() + shared.paths.count();
        let is_repeated = times_seen >= OFTEN || times_seen > 1 && work >= MUCH_WORK;
        // Reused buffers are as large as the largest file that they have held, so a cached entry gets new ones.
        let spare = (!is_repeated && is_full).then(|| self.recent.pop_back()).flatten();
        let mut entry = spare.filter(|entry| Arc::strong_count(entry) == 1).unwrap_or_default();
        if let Some(new) = Arc::get_mut(&mut entry) {
            (new.hash, new.stored_at) = (hash, stored_at);
            (**body).clone_into(&mut new.body);
            new.evaluation.read(&body, &shared.questions, &shared.paths, shared.needs, &mut self.scratch);
        }
        if is_repeated {
            self.remember(&entry)
        } else {
            self.recent.push_front(entry.clone())
        }
        Evaluated(entry)
    }

    fn remember(&mut self, entry: &Arc<Entry>) {
        self.cached_bytes += entry.size();
        // Forgetting everything is crude, but the bodies that matter are soon back.
        if self.cached_bytes > self.shared.cache_limit {
            self.cache.clear();
            self.cached_bytes = entry.size();
        }
        self.cache.insert(entry.hash, entry.clone());
    }
}
