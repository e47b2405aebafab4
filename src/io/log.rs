//! The record of reading one input: which parts of it are sound, and where it is damaged.
//!
//! A long gzip member proves sound or corrupt only at its end, after its content has been passed on. So everything that
//! is read carries the id of a segment, and a failed check withdraws the segments that began within that member.

use std::{
    fmt::Display,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU32, Ordering::Relaxed},
    },
};

use anyhow::{Result, bail};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{ReadContext, stream::Position};
use crate::{runtime::Runtime, text::printable, time::Time};

/// Names a stretch of an input that is kept or withdrawn as a whole. It is unique within a job, and never 0.
pub type SegmentId = u32;

/// Past this many damaged places in one input, the rest are only counted.
const DAMAGE_LIMIT: usize = 10_000;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Damage {
    pub offset: u64,
    pub error: String,
}

struct Segment {
    id: SegmentId,
    is_withdrawn: bool,
    unlisted_damage: u64,
}

#[derive(Default)]
struct Entries {
    /// Sorted by id.
    segments: Vec<Segment>,
    damage: Vec<(Damage, SegmentId)>,
}

impl Entries {
    fn segment(&mut self, id: SegmentId) -> &mut Segment {
        let at = self.segments.partition_point(|segment| segment.id < id);
        &mut self.segments[at]
    }

    /// Keeps the places that come first in the input, whichever thread found them first.
    fn trim(&mut self) {
        self.damage.sort();
        for (_, id) in self.damage.split_off(self.damage.len().min(DAMAGE_LIMIT)) {
            self.segment(id).unlisted_damage += 1;
        }
    }
}

pub struct ReadLog<'a> {
    pub context: &'a ReadContext,
    current: AtomicU32,
    entries: Mutex<Entries>,
    /// The source itself failed, so another try may read more.
    pub broke_off: AtomicBool,
}

impl<'a> ReadLog<'a> {
    pub fn new(context: &'a ReadContext) -> Self {
        let log = Self { context, current: 0.into(), entries: Mutex::default(), broke_off: false.into() };
        log.begin_segment();
        log
    }

    /// Starts a log for a part of the input that another thread reads. That part counts only once it is joined.
    pub fn branch(&self) -> Self {
        Self::new(self.context)
    }

    pub fn join(&self, branch: Self) {
        let (mut entries, mut other) = (self.entries.lock(), branch.entries.into_inner());
        entries.segments.append(&mut other.segments);
        entries.segments.sort_by_key(|segment| segment.id);
        entries.damage.append(&mut other.damage);
        entries.trim();
        self.broke_off.fetch_or(branch.broke_off.into_inner(), Relaxed);
    }

    pub fn segment(&self) -> SegmentId {
        self.current.load(Relaxed)
    }

    pub fn begin_segment(&self) -> SegmentId {
        let mut entries = self.entries.lock();
        let id = self.context.last_segment.fetch_add(1, Relaxed) + 1;
        entries.segments.push(Segment { id, is_withdrawn: false, unlisted_damage: 0 });
        self.current.store(id, Relaxed);
        id
    }

    /// Withdraws this segment and all later ones, with the damage that was reported in them.
    pub fn withdraw_since(&self, first: SegmentId) {
        let mut entries = self.entries.lock();
        let later = entries.segments.iter_mut().rev().take_while(|segment| segment.id >= first);
        later.for_each(|segment| segment.is_withdrawn = true);
        entries.damage.retain(|(_, id)| *id < first);
        drop(entries);
        self.begin_segment();
    }

    fn report(&self, damage: Damage, id: SegmentId) {
        let mut entries = self.entries.lock();
        if !entries.segment(id).is_withdrawn {
            entries.damage.push((damage, id));
        }
        if entries.damage.len() > 2 * DAMAGE_LIMIT {
            entries.trim();
        }
    }

    pub fn sound_segments(&self) -> Vec<SegmentId> {
        self.entries.lock().segments.iter().filter(|segment| !segment.is_withdrawn).map(|segment| segment.id).collect()
    }

    /// Fails at the first damaged place. This is for an input that is of no use unless it is whole.
    pub fn check_sound(&self, title: &str) -> Result<()> {
        match self.damage().first() {
            Some(Damage { offset, error }) => bail!("{title} is damaged at byte {offset}: {error}; get a sound copy"),
            None => Ok(()),
        }
    }

    /// Returns the damaged places in order.
    pub fn damage(&self) -> Vec<Damage> {
        let mut entries = self.entries.lock();
        entries.trim();
        let mut damage: Vec<_> = entries.damage.iter().map(|(damage, _)| damage.clone()).collect();
        let sound = entries.segments.iter().filter(|segment| !segment.is_withdrawn);
        if let unlisted @ 1.. = sound.map(|segment| segment.unlisted_damage).sum::<u64>() {
            let offset = damage.last().map_or(0, |last| last.offset);
            damage.push(Damage {
                offset,
                error: format!("{unlisted} more damaged places after this one are not listed"),
            });
        }
        damage
    }
}

/// Where in an input a reader is.
#[derive(Clone)]
pub struct Place<'a> {
    pub log: &'a ReadLog<'a>,
    /// The name of the archive entry being read, and its offset in the input.
    entry: Option<(String, u64)>,
    /// How many archives enclose this place.
    pub depth: u8,
    pub modified: Time,
}

impl<'a> Place<'a> {
    pub fn new(log: &'a ReadLog<'a>, modified: Time) -> Self {
        Self { log, entry: None, depth: 0, modified }
    }

    pub fn runtime(&self) -> &'a Arc<Runtime> {
        &self.log.context.runtime
    }

    /// Returns the same place, reporting to another log.
    pub fn on<'b>(&self, log: &'b ReadLog<'b>) -> Place<'b> {
        Place { log, entry: self.entry.clone(), depth: self.depth, modified: self.modified }
    }

    pub fn inside(&self, name: &[u8], offset: u64, modified: Option<Time>) -> Self {
        let entry = match &self.entry {
            Some((outer, offset)) => (format!("{outer}: {}", printable(name)), *offset),
            None => (printable(name), offset),
        };
        Self { log: self.log, entry: Some(entry), depth: self.depth + 1, modified: modified.unwrap_or(self.modified) }
    }

    pub fn report(&self, at: impl Into<Position>, error: impl Display) {
        self.report_in(self.log.segment(), at.into(), error);
    }

    pub(super) fn report_in(&self, segment: SegmentId, at: Position, error: impl Display) {
        let error = match at.within_member {
            0 => error.to_string(),
            bytes => format!("{error} ({bytes} bytes into the decompressed data)"),
        };
        let (offset, error) = match &self.entry {
            None => (at.offset, error),
            Some((name, offset)) if at.offset == 0 => (*offset, format!("entry {name}: {error}")),
            Some((name, offset)) => (*offset, format!("entry {name}, byte {}: {error}", at.offset)),
        };
        self.log.report(Damage { offset, error }, segment);
    }
}
