//! From captures to what each origin answered, at any time: duplicates, revisits, redirects and resuming.
//!
//! There are three stages, and each consumes the one before:
//!
//! 1. `Captures` collects the sorted runs of dumps and snapshots.
//! 2. `Corpus` has their revisits resolved, and gives the history of any URL.
//! 3. `LinkedCorpus` has the targets of each host's redirects beside that host, so a `SiteHistory` can resolve its origins.

mod bodies;
mod captures;
mod history;
mod ingest;
mod journal;
mod lookup;
mod outcome;
mod record;
mod redirects;
mod revisits;
mod sighting;
mod sink;
mod site;
mod timeframe;
mod wanted;

use std::sync::Arc;

use anyhow::{Result, anyhow};
pub use bodies::{Body, BodyStore};
pub use captures::{Captures, LateDamage, SourceDamage, Times, Totals};
pub use history::{StoredCapture, has_tie};
pub use ingest::Ingest;
pub use journal::Journal;
pub use lookup::{Lookup, SiteRecords};
pub use outcome::Outcome;
pub use record::{CaptureRecord, Response};
pub use redirects::LinkedCorpus;
pub use sighting::{Clock, Sighting};
pub use site::{File, Resolution, SiteHistory};
pub use timeframe::Timeframe;
pub use wanted::WantedHosts;

use crate::{
    runtime::Runtime,
    sort::{Record, Runs},
    time::Time,
};

pub struct Corpus {
    /// These runs hold no redirects. Together with `linked` they hold every capture, duplicates and withdrawn ones too.
    plain: Runs,
    linked: Runs,
    /// The target of every redirect to another host is in `linked`, if the corpus has it at all.
    are_targets_linked: bool,
    pub bodies: Arc<BodyStore>,
    pub totals: Totals,
    pub timeframe: Timeframe,
    /// The times of all captures. They are only counted where the timeframe needs them.
    pub times: Times,
    /// What the source number of a sighting stands for. It is `None` for a segment that does not count.
    sources: Vec<Option<captures::Source>>,
    /// The date for captures that have none, and whether it is for those of dumps or for those of snapshots.
    assumed_date: Option<(Time, bool)>,
    damage: Vec<SourceDamage>,
    late_damage: Arc<LateDamage>,
    runtime: Arc<Runtime>,
}

impl Corpus {
    pub fn runs(&self) -> Runs {
        self.plain.with(&self.linked)
    }

    /// Starts bringing the next few captures and their bodies into the processor's cache, since they lie all over memory.
    ///
    /// `unfetched` is how many records at the end of `coming` no call has reached yet.
    #[inline]
    pub fn prefetch(&self, coming: &[Record], unfetched: &mut usize) {
        const BATCH: usize = 8;
        *unfetched = coming.len().min(*unfetched);
        let fetched = coming.len() - *unfetched;
        if fetched > 1 {
            return;
        }
        self.bodies.prefetch::<BATCH>(std::array::from_fn(|at| {
            match CaptureRecord::read(coming.get(fetched + at)?.value()).response.body? {
                Body::Stored(stored) => Some(stored),
                Body::Inline(_) => None,
            }
        }));
        coming.iter().skip(fetched + BATCH).take(BATCH).for_each(Record::prefetch);
        *unfetched = unfetched.saturating_sub(BATCH);
    }

    /// Fails if a body could not be stored or read back, or if all captures lay in damaged parts of snapshots.
    ///
    /// This shows only once the captures have been read.
    pub fn check(&self) -> Result<()> {
        self.bodies.check()?;
        let has_dump_captures = self.sources.iter().flatten().any(|source| source.is_dump);
        self.late_damage
            .first_if_all_is_lost()
            .filter(|_| !has_dump_captures)
            .map_or(Ok(()), |first| Err(unreadable(&first)))
    }

    /// Returns every damaged place that has come to light, in order.
    pub fn damage(&self) -> Vec<SourceDamage> {
        let mut damage = [self.damage.clone(), self.late_damage.places()].concat();
        damage.sort();
        damage.dedup();
        damage
    }
}

fn unreadable(SourceDamage { source, damage }: &SourceDamage) -> anyhow::Error {
    anyhow!("no input could be read: {source}, at byte {}: {}", damage.offset, damage.error)
}
