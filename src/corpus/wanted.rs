//! The hosts that a job asks about, where it does not ask about all. The rest of the corpus need not be read.

use anyhow::Result;
use parking_lot::Mutex;
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    address::key::{self, Grouping},
    runtime::Runtime,
    sort::{Block, BloomFilter, Runs},
};

/// More hosts than this are in nearly every block anyway.
const MOST_LISTED: usize = 100_000;

pub struct WantedHosts {
    filter: BloomFilter,
    /// The sorted prefixes under which their captures are stored, unless they are too many.
    stored_prefixes: Option<Vec<Vec<u8>>>,
}

impl WantedHosts {
    /// Takes the prefixes of the keys in `lists`, which are grouped by `grouping`.
    pub fn of(lists: &Runs, grouping: Grouping, runtime: &Runtime) -> Result<Self> {
        let (filter, listed) = (BloomFilter::new(lists.size() / 16, runtime.cache_bytes()), Mutex::new(Vec::new()));
        lists.each_block(runtime, |records| {
            let mut prefixes: Vec<_> = records.iter().map(|record| key::prefix(record.key())).collect();
            prefixes.dedup();
            prefixes.iter().for_each(|prefix| filter.insert(xxh3_64(prefix)));
            let mut listed = listed.lock();
            if listed.len() <= MOST_LISTED {
                listed.extend(prefixes.into_iter().map(<[u8]>::to_vec));
            }
        })?;
        let stored_prefixes =
            Some(listed.into_inner()).filter(|listed| listed.len() <= MOST_LISTED).map(|mut prefixes| {
                let twins: Vec<_> = prefixes
                    .iter()
                    .filter(|_| grouping == Grouping::Site)
                    .map(|prefix| [b"www.", &prefix[..]].concat())
                    .collect();
                prefixes.extend(twins);
                prefixes.sort();
                prefixes
            });
        Ok(Self { filter, stored_prefixes })
    }

    pub fn none() -> Self {
        Self { filter: BloomFilter::new(0, 8), stored_prefixes: Some(Vec::new()) }
    }

    pub(super) fn may_have(&self, prefix: &[u8]) -> bool {
        self.filter.may_hold(xxh3_64(prefix))
    }

    pub(super) fn may_be_in(&self, block: &Block) -> bool {
        self.stored_prefixes.as_ref().is_none_or(|prefixes| {
            let next = prefixes.get(prefixes.partition_point(|prefix| **prefix < *key::prefix(&block.first)));
            next.is_some_and(|prefix| **prefix <= *block.last)
        })
    }
}
