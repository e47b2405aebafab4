//! The first stage: the sorted runs of dumps and snapshots, and where each capture came from.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use anyhow::Result;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{BodyStore, CaptureRecord, Clock, Corpus, Timeframe, WantedHosts, unreadable};
use crate::{
    error::usage,
    io::Damage,
    runtime::{Runtime, Unit},
    sort::{Block, Runs},
    time::Time,
};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SourceDamage {
    pub source: String,
    #[serde(flatten)]
    pub damage: Damage,
}

/// Collects the damage in snapshots, which comes to light only as their row groups are loaded.
#[derive(Default)]
pub struct LateDamage {
    places: Mutex<Vec<SourceDamage>>,
    has_sound_part: AtomicBool,
}

impl LateDamage {
    pub fn report(&self, result: Result<(), SourceDamage>) {
        match result {
            Ok(()) => self.has_sound_part.store(true, Relaxed),
            Err(place) => self.places.lock().push(place),
        }
    }

    pub fn places(&self) -> Vec<SourceDamage> {
        self.places.lock().clone()
    }

    pub(super) fn first_if_all_is_lost(&self) -> Option<SourceDamage> {
        self.places().into_iter().min().filter(|_| !self.has_sound_part.load(Relaxed))
    }
}

/// Counts over the inputs of a corpus.
#[derive(Clone, Default)]
pub struct Totals {
    /// The names of the dumps, those behind a snapshot too. In a `Corpus` they are sorted and distinct.
    pub inputs: Vec<String>,
    pub captures: u64,
    /// The inputs that an earlier, unfinished run had read.
    pub resumed: u64,
    pub failed_downloads: u64,
    pub unusable_times: u64,
    /// Names an input with such a time, and says what is wrong with it.
    pub unusable_example: Option<String>,
}

/// The times of some captures.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Times {
    /// The first and the last time, if any capture has one.
    pub span: Option<(Time, Time)>,
    /// The captures that state no time, and those whose time is unusable.
    pub undated: u64,
    pub unusable: u64,
}

impl Times {
    #[inline]
    pub fn count(&mut self, clock: Clock, time: Time) {
        let span = (clock >= Clock::Assumed).then_some((time, time));
        self.add(Self {
            span,
            undated: (clock == Clock::Modified).into(),
            unusable: (clock == Clock::Unusable).into(),
        });
    }

    #[inline]
    pub fn add(&mut self, other: Self) {
        self.span = self.span.into_iter().chain(other.span).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        self.undated += other.undated;
        self.unusable += other.unusable;
    }
}

#[derive(Clone, Copy)]
pub(super) struct Source {
    /// An index into `Totals::inputs`.
    pub input: u32,
    pub is_dump: bool,
    /// Overrides what the sightings say.
    pub is_latest: Option<bool>,
}

pub struct Captures {
    /// These runs hold no redirects, and `linked` holds the rest.
    pub plain: Runs,
    pub linked: Runs,
    /// The captures are one whole snapshot, which keeps the targets of its redirects in `linked`.
    pub are_targets_linked: bool,
    pub has_revisits: bool,
    pub has_dumps: bool,
    pub is_readable: bool,
    pub totals: Totals,
    /// The times in those runs that are not also in `uncounted`.
    pub times: Times,
    pub uncounted: Runs,
    pub bodies: Arc<BodyStore>,
    pub damage: Vec<SourceDamage>,
    pub late_damage: Arc<LateDamage>,
    pub(super) sources: Vec<Option<Source>>,
}

impl Captures {
    /// Adds the dumps behind a snapshot, and returns the source number of the first. The others follow it.
    pub fn add_sources(&mut self, names: impl Iterator<Item = String>, is_latest: Option<bool>) -> u32 {
        let first = self.sources.len() as u32;
        for name in names {
            self.sources.push(Some(Source { input: self.totals.inputs.len() as u32, is_dump: false, is_latest }));
            self.totals.inputs.push(name);
        }
        first
    }

    /// Fails if nothing at all could be read.
    pub fn check_readable(&self) -> Result<()> {
        let failure = || {
            self.damage.iter().min().map_or_else(
                || anyhow::anyhow!("no input could be read: they hold no records, rows or files"),
                unreadable,
            )
        };
        if self.is_readable { Ok(()) } else { Err(failure()) }
    }

    /// `fetched_at` dates the captures that have no time. Only the blocks of `wanted` hosts are read ahead.
    pub fn into_corpus(
        self,
        timeframe: Timeframe,
        fetched_at: Option<Time>,
        wanted: Option<&WantedHosts>,
        runtime: &Arc<Runtime>,
    ) -> Result<Corpus> {
        let Self { plain, linked, are_targets_linked, mut totals, mut sources, .. } = self;
        let mut inputs = totals.inputs.clone();
        inputs.sort();
        inputs.dedup();
        for source in sources.iter_mut().flatten() {
            source.input = inputs.partition_point(|name| *name < totals.inputs[source.input as usize]) as u32;
        }
        // These last sources are for records that are made from histories, whose sightings already name their inputs.
        sources.extend((0..inputs.len() as u32).map(|input| Some(Source { input, is_dump: false, is_latest: None })));
        totals.inputs = inputs;

        runtime.progress.begin("merging", Unit::Bytes, 0);
        let is_wanted = |block: &Block| self.has_revisits || wanted.is_none_or(|wanted| wanted.may_be_in(block));
        let is_read_again = self.has_revisits || !are_targets_linked;
        let mut corpus = Corpus {
            linked: linked.preload(is_wanted, runtime)?.compact(runtime)?,
            plain: plain.preload(|block| is_read_again && is_wanted(block), runtime)?.compact(runtime)?,
            are_targets_linked,
            bodies: self.bodies,
            totals,
            timeframe,
            times: self.times,
            sources,
            assumed_date: fetched_at.map(|time| (time, self.has_dumps)),
            damage: self.damage,
            late_damage: self.late_damage,
            runtime: runtime.clone(),
        };
        if timeframe.needs_dates {
            corpus.count_times(&self.uncounted)?;
        }
        if self.has_revisits {
            corpus.resolve_revisits()?;
        }
        Ok(corpus)
    }
}

impl Corpus {
    /// Adds the times in `runs`, and refuses a corpus that has none.
    fn count_times(&mut self, runs: &Runs) -> Result<()> {
        let (of_dumps, of_snapshots) = (Mutex::new(Times::default()), Mutex::new(self.times));
        runs.each_block(&self.runtime, |records| {
            let mut times = [Times::default(); 2];
            for record in
                records.iter().map(|record| CaptureRecord::read(record.value())).filter(|it| !it.is_cancellation)
            {
                if let Some(source) = self.source(record.sighting.source) {
                    record.sightings().for_each(|it| times[usize::from(source.is_dump)].count(it.clock, it.time));
                }
            }
            of_snapshots.lock().add(times[0]);
            of_dumps.lock().add(times[1]);
        })?;
        self.times = Times::default();
        for (is_dump, mut times) in [(true, of_dumps.into_inner()), (false, of_snapshots.into_inner())] {
            if let Some((date, _)) =
                self.assumed_date.filter(|&(_, is_for_dumps)| is_for_dumps == is_dump && times.undated > 0)
            {
                times.undated = 0;
                times.count(Clock::Assumed, date);
            }
            self.times.add(times);
        }
        if self.times.span.is_none() && self.times.undated + self.times.unusable > 0 {
            return Err(usage!(
                "no capture has a usable time, which this job needs: say when they were made with --fetched-at"
            ));
        }
        Ok(())
    }

    #[inline]
    pub(super) fn source(&self, number: u32) -> Option<Source> {
        *self.sources.get(number as usize)?
    }
}
