//! Gives the history of one site at a time, in any order. A job over the whole corpus uses a `LinkedCorpus` instead.

use anyhow::{Result, anyhow};
use hashbrown::HashSet;

use super::{CaptureRecord, Corpus, SiteHistory, SourceDamage, redirects::MOST_HOPS};
use crate::{
    address::key::{self, Grouping},
    sort::{Record, Records, RunIndex},
};

pub struct Lookup {
    pub corpus: Corpus,
    index: RunIndex,
}

/// The records of one site, keyed as a `LinkedCorpus` keys them. One thread reuses these from site to site.
#[derive(Default)]
pub struct SiteRecords {
    captures: Records,
    targets: Records,
}

impl Lookup {
    pub fn new(corpus: Corpus) -> Self {
        Self { index: RunIndex::new(corpus.runs(), corpus.runtime.memory / 4), corpus }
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
            self.index.each_prefixed(stored, |record| {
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
                self.index.each_prefixed(&target, |record| {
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
