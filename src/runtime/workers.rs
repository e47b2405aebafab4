//! The ways in which work is spread over the rayon pool, each with bounded memory.

use std::{
    collections::VecDeque,
    sync::{Arc, mpsc},
    thread,
    time::Duration,
};

use anyhow::Result;
use parking_lot::{Condvar, Mutex};

use super::Progress;

/// Runs `job`, while another thread calls `tick` after each `interval`.
pub fn ticking<T>(interval: Duration, mut tick: impl FnMut() + Send, job: impl FnOnce() -> T) -> T {
    let (is_running, ended) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            while ended.recv_timeout(interval) == Err(mpsc::RecvTimeoutError::Timeout) {
                tick();
            }
        });
        let _until_the_end = is_running;
        job()
    })
}

pub struct Workers {
    pub pool: rayon::ThreadPool,
    /// The number of items from `share` that no worker has begun, and a signal for when a worker begins one.
    waiting: (Mutex<usize>, Condvar),
    progress: Arc<Progress>,
}

impl Workers {
    /// `threads` of 0 means one per core.
    pub fn new(threads: usize, progress: Arc<Progress>) -> Result<Self> {
        Ok(Self {
            pool: rayon::ThreadPoolBuilder::new().num_threads(threads).build()?,
            waiting: Default::default(),
            progress,
        })
    }

    pub fn count(&self) -> usize {
        self.pool.current_num_threads()
    }

    /// Works on items that only this thread can produce.
    ///
    /// When enough items are waiting, a producer that belongs to the pool works on one itself. Any other producer pauses.
    pub fn share<T: Send>(&self, items: impl Iterator<Item = T>, work: impl Fn(T) + Sync) {
        self.pool.in_place_scope(|scope| {
            let (work, (waiting, taken)) = (&work, &self.waiting);
            for item in items {
                let is_full = |waiting: &mut usize| *waiting >= 2 * self.count();
                let mut count = waiting.lock();
                if is_full(&mut count) && self.pool.current_thread_index().is_some() {
                    drop(count);
                    work(item);
                    continue;
                }
                taken.wait_while(&mut count, is_full);
                *count += 1;
                drop(count);
                scope.spawn(move |_| {
                    *waiting.lock() -= 1;
                    taken.notify_one();
                    work(item);
                });
            }
        });
    }

    /// Works on items in parallel, and hands what they send to `gather` in the order of the items.
    ///
    /// An item that is not yet first in line pauses after `backlog` messages. `work` must not use the pool,
    /// and this must not be called from it.
    pub fn in_order<T: Send, M: Send>(
        &self,
        items: impl Iterator<Item = T>,
        backlog: usize,
        work: impl Fn(T, &dyn Fn(M)) -> Result<()> + Sync,
        mut gather: impl FnMut(M) -> Result<()>,
    ) -> Result<()> {
        self.pool.in_place_scope(|scope| {
            let (work, mut items) = (&work, items.fuse());
            let mut line = VecDeque::new();
            loop {
                for item in items.by_ref().take(self.window() - line.len()) {
                    let (sender, receiver) = mpsc::sync_channel(backlog);
                    line.push_back(receiver);
                    // Sending fails only when the job has failed already.
                    scope.spawn(move |_| {
                        if let Err(error) = work(item, &|message| _ = sender.send(Ok(message))) {
                            _ = sender.send(Err(error));
                        }
                    });
                }
                self.progress.check_cancelled()?;
                let Some(first) = line.pop_front() else { return Ok(()) };
                first.into_iter().try_for_each(|message| gather(message?))?;
            }
        })
    }

    /// How many items of `in_order` are under way at once.
    pub fn window(&self) -> usize {
        2 * self.count() + 2
    }

    /// Works on items in parallel, and stops at the first error.
    pub fn each<T: Send>(&self, items: impl Iterator<Item = T>, work: impl Fn(T) -> Result<()> + Sync) -> Result<()> {
        self.in_order(items, 1, |item, _| work(item), |()| Ok(()))
    }
}
