//! The account of one reading: which of its captures stand, and where it met damage.
//!
//! A long gzip member proves sound or corrupt only at its end, after its captures have been passed on.
//! So each capture carries a ticket, and a failed check withdraws the tickets issued since the member began.

use std::{
    fmt::Display,
    sync::{
        Mutex,
        atomic::{AtomicBool, AtomicU32, Ordering::Relaxed},
    },
};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::{Capture, Readers, Sink, Sinks, stream::Position, time::Time};
use crate::{parallel::lock, text::printable};

pub type Ticket = u32;

/// Past this many damaged places in one input, the rest are only counted.
const DAMAGE_LIMIT: usize = 10_000;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Damage {
    pub offset: u64,
    pub error: String,
}

/// What was read under one ticket.
#[derive(Default)]
struct Leg {
    ticket: Ticket,
    stands: bool,
    seen: Seen,
    unlisted_damage: u64,
}

/// Counts of what a reader understood.
#[derive(Clone, Copy, Default)]
pub(super) struct Seen {
    /// Records, rows and entries of any kind.
    pub items: u64,
    pub captures: u64,
    /// The name of a format that looks like WARC but holds no responses.
    pub derived_format: Option<&'static str>,
}

impl Seen {
    fn add(&mut self, other: Self) {
        self.items += other.items;
        self.captures += other.captures;
        self.derived_format = self.derived_format.max(other.derived_format);
    }
}

#[derive(Default)]
struct Log {
    /// In the order of their tickets.
    legs: Vec<Leg>,
    damage: Vec<(Damage, Ticket)>,
}

impl Log {
    fn leg(&mut self, ticket: Ticket) -> &mut Leg {
        let at = self.legs.partition_point(|leg| leg.ticket < ticket);
        &mut self.legs[at]
    }

    /// Keeps the first places, whichever thread found them first.
    fn trim(&mut self) {
        self.damage.sort();
        for (_, ticket) in self.damage.split_off(self.damage.len().min(DAMAGE_LIMIT)) {
            self.leg(ticket).unlisted_damage += 1;
        }
    }
}

pub struct Trail<'a> {
    pub readers: &'a Readers<'a>,
    sinks: &'a dyn Sinks,
    current: AtomicU32,
    log: Mutex<Log>,
    /// The source itself failed, so another try may read more.
    pub(super) broke_off: AtomicBool,
}

impl<'a> Trail<'a> {
    pub fn new(readers: &'a Readers<'a>, sinks: &'a dyn Sinks) -> Self {
        let trail = Self { readers, sinks, current: 0.into(), log: Mutex::default(), broke_off: false.into() };
        trail.begin();
        trail
    }

    /// A trail for a part of the input that another thread reads. Its captures count once it is joined.
    pub(super) fn branch(&self) -> Self {
        Self::new(self.readers, self.sinks)
    }

    pub(super) fn join(&self, branch: Self) {
        let (mut log, mut other) = (lock(&self.log), lock(&branch.log));
        log.legs.append(&mut other.legs);
        log.legs.sort_by_key(|leg| leg.ticket);
        log.damage.append(&mut other.damage);
        log.trim();
        self.broke_off.fetch_or(branch.broke_off.load(Relaxed), Relaxed);
    }

    pub(super) fn ticket(&self) -> Ticket {
        self.current.load(Relaxed)
    }

    /// Issues the ticket for all that is read from now on.
    pub(super) fn begin(&self) -> Ticket {
        let mut log = lock(&self.log);
        let ticket = self.readers.tickets.fetch_add(1, Relaxed) + 1;
        log.legs.push(Leg { ticket, stands: true, ..Leg::default() });
        self.current.store(ticket, Relaxed);
        ticket
    }

    /// Takes back all that was read since `ticket` was issued, the damage that it seemed to have too.
    pub(super) fn withdraw(&self, ticket: Ticket) {
        let mut log = lock(&self.log);
        log.legs.iter_mut().rev().take_while(|leg| leg.ticket >= ticket).for_each(|leg| leg.stands = false);
        log.damage.retain(|(_, of)| *of < ticket);
        drop(log);
        self.begin();
    }

    fn report(&self, damage: Damage, ticket: Ticket) {
        let mut log = lock(&self.log);
        if log.leg(ticket).stands {
            log.damage.push((damage, ticket));
        }
        if log.damage.len() > 2 * DAMAGE_LIMIT {
            log.trim();
        }
    }

    pub(super) fn seen(&self) -> Seen {
        let mut seen = Seen::default();
        lock(&self.log).legs.iter().filter(|leg| leg.stands).for_each(|leg| seen.add(leg.seen));
        seen
    }

    pub(super) fn tickets(&self) -> Vec<Ticket> {
        let log = lock(&self.log);
        log.legs.iter().filter(|leg| leg.stands && leg.seen.captures > 0).map(|leg| leg.ticket).collect()
    }

    /// For an input that is of no use in part: fails at its first damaged place.
    pub fn check_sound(&self, title: &str) -> Result<()> {
        match self.damage().first() {
            Some(Damage { offset, error }) => bail!("{title} is damaged at byte {offset}: {error}; get a sound copy"),
            None => Ok(()),
        }
    }

    /// The damaged places, in order.
    pub fn damage(&self) -> Vec<Damage> {
        let mut log = lock(&self.log);
        log.trim();
        let mut damage: Vec<_> = log.damage.iter().map(|(damage, _)| damage.clone()).collect();
        let unlisted: u64 = log.legs.iter().filter(|leg| leg.stands).map(|leg| leg.unlisted_damage).sum();
        if unlisted > 0 {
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
    pub trail: &'a Trail<'a>,
    /// The archive entry being read, and the offset in the input that stands for it.
    entry: Option<(String, u64)>,
    pub(super) depth: u8,
    pub(super) modified: Time,
}

impl<'a> Place<'a> {
    pub fn new(trail: &'a Trail<'a>, modified: Time) -> Self {
        Self { trail, entry: None, depth: 0, modified }
    }

    pub(super) fn on<'b>(&self, trail: &'b Trail<'b>) -> Place<'b> {
        Place { trail, entry: self.entry.clone(), depth: self.depth, modified: self.modified }
    }

    pub(super) fn inside(&self, name: &[u8], offset: u64, modified: Option<Time>) -> Self {
        let entry = match &self.entry {
            Some((outer, offset)) => (format!("{outer}: {}", printable(name)), *offset),
            None => (printable(name), offset),
        };
        Self {
            trail: self.trail,
            entry: Some(entry),
            depth: self.depth + 1,
            modified: modified.unwrap_or(self.modified),
        }
    }

    pub fn report(&self, at: impl Into<Position>, error: impl Display) {
        self.report_under(self.trail.ticket(), at.into(), error);
    }

    pub(super) fn report_under(&self, ticket: Ticket, at: Position, error: impl Display) {
        let error = match at.within_member {
            0 => error.to_string(),
            bytes => format!("{error} ({bytes} bytes into the decompressed data)"),
        };
        let damage = match &self.entry {
            None => Damage { offset: at.offset, error },
            Some((name, offset)) if at.offset == 0 => {
                Damage { offset: *offset, error: format!("entry {name}: {error}") }
            }
            Some((name, offset)) => {
                Damage { offset: *offset, error: format!("entry {name}, byte {}: {error}", at.offset) }
            }
        };
        self.trail.report(damage, ticket);
    }

    pub(super) fn outlet(&self) -> Outlet<'a> {
        Outlet { trail: self.trail, sink: self.trail.sinks.sink(), ticket: self.trail.ticket(), seen: Seen::default() }
    }
}

/// One thread's sink, with its count of what it saw.
pub(super) struct Outlet<'a> {
    trail: &'a Trail<'a>,
    sink: Box<dyn Sink + 'a>,
    ticket: Ticket,
    seen: Seen,
}

impl Outlet<'_> {
    /// Counts one item that was understood under `ticket`.
    pub fn saw(&mut self, ticket: Ticket) -> &mut Seen {
        if ticket != self.ticket {
            self.settle();
            self.ticket = ticket;
        }
        self.seen.items += 1;
        &mut self.seen
    }

    pub fn pass(&mut self, capture: &Capture, ticket: Ticket) {
        self.saw(ticket).captures += 1;
        self.sink.take(capture, ticket);
    }

    fn settle(&mut self) {
        lock(&self.trail.log).leg(self.ticket).seen.add(std::mem::take(&mut self.seen));
    }
}

impl Drop for Outlet<'_> {
    fn drop(&mut self) {
        self.settle();
    }
}
