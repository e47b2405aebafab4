//! Captures to one outcome per origin: duplicates, revisits, redirects, snapshots and resume.

mod ingest;
mod journal;
mod outcome;
mod redirects;
mod revisits;
pub mod snapshot;
mod sources;
mod stored;
mod trace;

use std::sync::{
    Arc, Mutex,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use anyhow::Result;
pub use ingest::{Ingest, Totals};
pub use journal::Journal;
pub use outcome::{Body, Ending, Outcome};
pub use sources::Sources;
pub use stored::Stored;
pub use trace::Hop;

use crate::{
    address::{
        Origin,
        key::{self, Grouping, Variant},
    },
    dump::{Damage, time::Time},
    parallel::lock,
    sort::{Cuts, Filter, Record, Runs, Sorter, Workspace, slices},
};

/// Damaged places, each with the source that has it. A snapshot's come to light only as it is read.
pub type DamageLog = Arc<Mutex<Vec<(String, Damage)>>>;

pub struct Corpus {
    /// Every capture that was read, duplicates and withdrawn ones too.
    pub captures: Runs,
    /// Where the chain of each redirecting origin ends, once `follow_redirects` has run.
    pub endings: Runs,
    pub totals: Totals,
    /// By ticket: the place of its source in `totals.inputs`, if its captures count.
    sources: Vec<Option<u32>>,
    /// Dates the captures that have no time of their own.
    fetched_at: Option<Time>,
    has_revisits: bool,
    /// The corpus is one whole snapshot, whose redirects were followed when it was packed.
    is_settled: bool,
    damage: DamageLog,
    /// Some row group of a snapshot has proved sound.
    has_loaded: Arc<AtomicBool>,
}

/// What the corpus holds for one origin.
pub struct Fetch<'a> {
    pub origin: Origin<'a>,
    pub variant: Variant,
    pub fetched_at: Option<Time>,
    pub source: &'a [u8],
    pub ending: Ending<'a>,
}

impl Corpus {
    /// The capture in `record`, unless it was withdrawn.
    #[inline(always)]
    pub fn admit<'a>(&'a self, record: &Record<'a>) -> Option<Stored<'a>> {
        let capture = Stored::of(record);
        let source = match capture.ticket {
            0 => capture.source,
            ticket => self.totals.inputs[(*self.sources.get(ticket as usize)?)? as usize].as_bytes(),
        };
        Some(Stored { source, fetched_at: capture.fetched_at.or(self.fetched_at), ..capture })
    }

    /// Of the captures of one URL, the one that counts.
    #[inline(always)]
    pub fn winner<'a>(&'a self, same_url: &[Record<'a>]) -> Option<Stored<'a>> {
        match same_url {
            [only] => self.admit(only),
            _ => self.best_of(same_url),
        }
    }

    fn best_of<'a>(&'a self, same_url: &[Record<'a>]) -> Option<Stored<'a>> {
        same_url.iter().filter_map(|record| self.admit(record)).max_by(Stored::compare)
    }

    /// The captures of one URL, each once, the winner first.
    pub fn distinct<'a>(&'a self, same_url: &[Record<'a>]) -> Vec<Stored<'a>> {
        let mut captures: Vec<_> = same_url.iter().filter_map(|record| self.admit(record)).collect();
        captures.sort_by(|a, b| b.compare(a));
        captures.dedup_by(|a, b| a.compare(b).is_eq());
        captures
    }

    /// Each origin of a group, given the group's captures and endings.
    pub fn fetches<'a>(
        &'a self,
        group: &'a [u8],
        captures: &[Record<'a>],
        endings: &[Record<'a>],
    ) -> impl Iterator<Item = Fetch<'a>> {
        captures.chunk_by(Record::has_same_key).filter_map(move |same_url| {
            let (own, (variant, _)) = (self.winner(same_url)?, key::after(group, same_url[0].key()));
            let ending = Ending::at(&own).unwrap_or_else(|| self.end_of(&own, same_url[0].key(), endings));
            Some(Fetch {
                origin: variant.origin(group),
                variant,
                fetched_at: own.fetched_at,
                source: own.source,
                ending,
            })
        })
    }

    /// Where the redirect of the origin with this key ends.
    fn end_of<'a>(&self, own: &Stored<'a>, key: &[u8], endings: &[Record<'a>]) -> Ending<'a> {
        match endings.binary_search_by(|ending| ending.key().cmp(key)) {
            Ok(at) => Ending::read(endings[at].value()),
            Err(_) if self.is_settled && !own.ending.is_empty() => Ending::read(own.ending),
            Err(_) => Ending::dead(own.status, Outcome::RedirectUnresolved),
        }
    }

    /// Pages matter only until redirects have been followed.
    pub fn drop_pages(&mut self) {
        self.captures.0.iter_mut().for_each(|run| run.retain(|block| !key::is_page(&block.first)));
    }

    /// Sorts the origins again so that a host stands beside its `www.` twin, leaving out sites that `wanted` lacks.
    pub fn group_by_site(&mut self, wanted: Option<&Filter>, workspace: &Arc<Workspace>) -> Result<()> {
        for runs in [&mut self.captures, &mut self.endings] {
            let sorter = Sorter::new(workspace);
            let all = slices(&[&std::mem::take(runs)], Cuts::between_keys(workspace));
            workspace.workers.each(all, |slice| {
                let (mut feeder, mut new_key) = (sorter.feeder(), Vec::new());
                for record in slice.records(0)?.iter().filter(|record| !key::is_page(record.key())) {
                    new_key.clear();
                    key::push_origin(&key::address(record.key()).origin, Grouping::Site, &mut new_key);
                    if wanted.is_none_or(|wanted| wanted.may_hold(xxhash_rust::xxh3::xxh3_64(key::group(&new_key)))) {
                        feeder.push_pair(&new_key, record.value());
                    }
                }
                Ok(())
            })?;
            *runs = sorter.into_runs()?;
        }
        Ok(())
    }

    /// Once the captures have been read: fails if they all lay in damaged parts of snapshots.
    pub fn check_readable(&self) -> Result<()> {
        let is_lost =
            self.sources.iter().all(Option::is_none) && self.totals.captures > 0 && !self.has_loaded.load(Relaxed);
        lock(&self.damage).iter().min().filter(|_| is_lost).map_or(Ok(()), |first| Err(ingest::unreadable(first)))
    }

    /// Every damaged place that has come to light, in order.
    pub fn damage(&self) -> Vec<(String, Damage)> {
        let mut damage = lock(&self.damage).clone();
        damage.sort();
        damage.dedup();
        damage
    }
}
