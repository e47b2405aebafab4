//! How far a job is. Workers count, and whoever watches reads the counts when it likes.

use std::{
    io,
    sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    time::{Duration, Instant},
};

use parking_lot::Mutex;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Bytes,
    Inputs,
}

#[derive(Clone, Copy)]
pub struct Stage {
    pub name: &'static str,
    pub unit: Unit,
    /// 0 when it is not known.
    pub total: u64,
    pub began: Instant,
}

#[derive(Default)]
pub struct Progress {
    stages: Mutex<Vec<Stage>>,
    done: [AtomicU64; 2],
    notices: Mutex<Vec<String>>,
    is_cancelled: AtomicBool,
}

impl Progress {
    pub fn begin(&self, name: &'static str, unit: Unit, total: u64) {
        self.done.iter().for_each(|done| done.store(0, Relaxed));
        self.stages.lock().push(Stage { name, unit, total, began: Instant::now() });
    }

    pub fn advance(&self, unit: Unit, amount: u64) {
        self.done[unit as usize].fetch_add(amount, Relaxed);
    }

    pub fn current(&self) -> Option<(Stage, u64)> {
        self.stages.lock().last().map(|&stage| (stage, self.done[stage.unit as usize].load(Relaxed)))
    }

    /// Asks the job to stop. It fails at its next check.
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Relaxed);
    }

    pub fn check_cancelled(&self) -> io::Result<()> {
        if self.is_cancelled.load(Relaxed) { Err(io::Error::other("the job was interrupted")) } else { Ok(()) }
    }

    /// Keeps something that the user should hear before the job ends.
    pub fn notice(&self, text: String) {
        let mut notices = self.notices.lock();
        // No one may be listening.
        if notices.len() < 100 {
            notices.push(text);
        }
    }

    pub fn take_notices(&self) -> Vec<String> {
        std::mem::take(&mut *self.notices.lock())
    }

    pub fn timings(&self) -> Vec<(&'static str, Duration)> {
        let stages = self.stages.lock();
        let ends = stages.iter().skip(1).map(|stage| stage.began).chain([Instant::now()]);
        stages.iter().zip(ends).map(|(stage, end)| (stage.name, end - stage.began)).collect()
    }
}
