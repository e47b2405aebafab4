//! Jobs that run on the pool while their owner goes on, and whose results it takes in order.

use std::{
    collections::VecDeque,
    sync::{Arc, mpsc},
};

use anyhow::Result;
use parking_lot::Mutex;

use super::Runtime;

/// Whoever takes the function out runs it.
#[derive(Clone)]
struct Job(Arc<Mutex<Option<Work>>>);

type Work = Box<dyn FnOnce() + Send>;

impl Job {
    fn run_unless_begun(&self) {
        let work = self.0.lock().take();
        work.into_iter().for_each(|work| work());
    }
}

pub struct Backlog<T> {
    pub runtime: Arc<Runtime>,
    jobs: VecDeque<(Job, mpsc::Receiver<Result<T>>)>,
}

impl<T: Send + 'static> Backlog<T> {
    pub fn new(runtime: &Arc<Runtime>) -> Self {
        Self { runtime: runtime.clone(), jobs: VecDeque::new() }
    }

    pub fn push(&mut self, work: impl FnOnce() -> Result<T> + Send + 'static) {
        let (sender, result) = mpsc::sync_channel(1);
        let job = Job(Arc::new(Mutex::new(Some(Box::new(move || _ = sender.send(work()))))));
        self.jobs.push_back((job.clone(), result));
        self.runtime.workers.pool.spawn(move || job.run_unless_begun());
    }

    /// Hands the oldest results to `store` until only `left` jobs remain.
    pub fn wait_until(&mut self, left: usize, mut store: impl FnMut(T) -> Result<()>) -> Result<()> {
        let is_worker = self.runtime.workers.pool.current_thread_index().is_some();
        while self.jobs.len() > left
            && let Some((job, result)) = self.jobs.pop_front()
        {
            // All workers may be paused for this very thread. And one that is itself a worker should not sit idle.
            let later = self.jobs.iter().map(|(job, _)| job).take_while(|_| is_worker);
            let early = [&job].into_iter().chain(later).find_map(|job| {
                job.run_unless_begun();
                result.try_recv().ok()
            });
            store(early.map_or_else(|| result.recv(), Ok)??)?;
        }
        Ok(())
    }
}
