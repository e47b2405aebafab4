//! Gives the history of one site at a time, in any order. A job over the whole corpus uses a `LinkedCorpus` instead.

use anyhow::{Result, anyhow};
use hashbrown::HashSet;

use super::{CaptureRecord, Corpus, SiteHistory, SourceDamage, redirects::MOST_HOPS};
use crate::{
    address::key::{self, Grouping},
    sort::{Record, Records, RunIndex, Runs},
};

pub struct Lookup {
    pub corpus: Corpus,
    /// These index the runs of the same names in the corpus.
    plain: RunIndex,
    linked: RunIndex,
}

/// The records of one site, keyed as a `LinkedCorpus` keys them. One thread reuses these from site to site.
#[derive(Default)]
pub struct SiteRecords {
    captures: Records,
    targets: Records,
}

impl Lookup {
    pub fn new(corpus: Corpus) -> Self {
        let index = |runs: &Runs| RunIndex::new(runs.clone(), corpus.runtime.memory / 8);
        Self { plain: index(&corpus.plain), linked: index(&corpus.linked), corpus }
    }

    /// Redirects lead all over the corpus, so a call about many URLs will need nearly every block that holds a target.
    ///
    /// This loads those blocks, if that is little work beside answering so many URLs.
    pub fn load_targets(&self, urls: usize) {
        const BYTES_PER_URL: usize = 64;
        // Damage is reported by the lookups that need the damaged block.
        _ = self.linked.load_all(urls.saturating_mul(BYTES_PER_URL));
    }

    /// Visits the records with this prefix. Redirects lead all over the corpus, so a search for a target skips what it can.
    fn each_prefixed(&self, prefix: &[u8], is_target: bool, mut visit: impl FnMut(Record)) -> Result<()> {
        if !(is_target && self.corpus.are_targets_linked) {
            self.plain.each_prefixed(prefix, &mut visit)?;
        }
        self.linked.each_prefixed(prefix, visit)
    }

    /// Runs `read` on the history of the origins that have this prefix under `grouping`.
    pub fn with_site<T>(
        &self,
        prefix: &[u8],
        grouping: Grouping,
        records: &mut SiteRecords,
        read: impl FnOnce(&mut SiteHistory) -> T,
    ) -> Result<T> {
        self.gather(prefix, grouping, records).map_err(|error| match self.corpus.late_damage.places().pop() {
            Some(SourceDamage { source, damage }) => {
                anyhow!("{source} is damaged, or was replaced since it was opened: {}", damage.error)
            }
            None => error,
        })?;
        let mut history = SiteHistory::new(&self.corpus, grouping);
        history.load(prefix, &records.captures.sorted(), &records.targets.sorted());
        let result = read(&mut history);
        self.corpus.bodies.check().map(|()| result)
    }

    fn gather(&self, prefix: &[u8], grouping: Grouping, records: &mut SiteRecords) -> Result<()> {
        let SiteRecords { captures, targets } = records;
        captures.clear();
        targets.clear();
        let (mut wanted, mut new_key) = (Vec::new(), Vec::new());
        let twin = (grouping == Grouping::Site).then(|| [b"www.", prefix].concat());
        for stored in [prefix].into_iter().chain(twin.as_deref()) {
            self.each_prefixed(stored, false, |record| {
                new_key.clear();
                key::push_origin(&key::address(record.key()).origin, grouping, &mut new_key);
                if new_key.starts_with(prefix) {
                    captures.push(|out| out.extend(&new_key), |out| out.extend(record.value()));
                    wanted.extend(foreign_target(record, prefix, grouping));
                }
            })?;
        }
        let mut seen = HashSet::new();
        for _ in 0..MOST_HOPS {
            for target in std::mem::take(&mut wanted).into_iter().filter(|target| seen.insert(target.clone())) {
                self.each_prefixed(&target, true, |record| {
                    let key = |out: &mut Vec<u8>| out.extend(prefix.iter().chain(record.key()));
                    targets.push(key, |out| out.extend(record.value()));
                    wanted.extend(foreign_target(record, prefix, grouping));
                })?;
            }
        }
        Ok(())
    }
}

/// Returns the stored prefix of the URL that a record redirects to, unless that is a robots.txt of the site itself.
fn foreign_target(record: Record, site: &[u8], grouping: Grouping) -> Option<Vec<u8>> {
    let response = CaptureRecord::read(record.value()).response;
    let location = response.location.filter(|_| response.is_redirect())?;
    let (target, mut prefix) = (key::address(record.key()).join(location)?, Vec::new());
    key::push_prefix(&target.origin, grouping, &mut prefix);
    (prefix != site || !target.is_robots()).then(|| {
        prefix.clear();
        key::push_capture_prefix(&target, &mut prefix);
        prefix
    })
}
