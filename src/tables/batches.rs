//! Encodes rows on the workers, in batches whose bounds depend on the rows alone.
//!
//! So a file has the same bytes however its rows were divided among threads.

use std::{collections::VecDeque, sync::Arc};

use anyhow::Result;

use super::Rows;
use crate::runtime::{Promise, Runtime};

type Encode<T> = Arc<dyn Fn(Vec<u8>) -> Result<T> + Send + Sync>;

pub struct Batches<T> {
    runtime: Arc<Runtime>,
    size: usize,
    encode: Encode<T>,
    pending: Vec<u8>,
    under_way: VecDeque<Promise<Result<T>>>,
}

impl<T: Send + 'static> Batches<T> {
    pub fn new(
        runtime: &Arc<Runtime>,
        size: usize,
        encode: impl Fn(Vec<u8>) -> Result<T> + Send + Sync + 'static,
    ) -> Self {
        Self {
            runtime: runtime.clone(),
            size,
            encode: Arc::new(encode),
            pending: Vec::new(),
            under_way: VecDeque::new(),
        }
    }

    /// Adds rows, and hands `store` the batches that are due, in order.
    pub fn push(&mut self, rows: &Rows, mut store: impl FnMut(T) -> Result<()>) -> Result<()> {
        let (bytes, mut start) = (rows.bytes(), 0);
        loop {
            let full = start + self.size - self.pending.len();
            let end = match rows.ends() {
                Some(ends) => ends.get(ends.partition_point(|&end| end < full)).copied(),
                None => (full <= bytes.len()).then_some(full),
            };
            self.pending.extend_from_slice(&bytes[start..end.unwrap_or(bytes.len())]);
            let Some(end) = end else { return Ok(()) };
            start = end;
            self.start_batch();
            let most = self.runtime.workers.window().min(self.runtime.memory / 64 / self.size);
            self.wait_until(most, &mut store)?;
        }
    }

    pub fn finish(mut self, store: impl FnMut(T) -> Result<()>) -> Result<()> {
        if !self.pending.is_empty() {
            self.start_batch();
        }
        self.wait_until(0, store)
    }

    fn start_batch(&mut self) {
        let (batch, encode) =
            (std::mem::replace(&mut self.pending, Vec::with_capacity(self.size / 8 * 9)), self.encode.clone());
        self.under_way.push_back(self.runtime.workers.promise(move || encode(batch)));
    }

    fn wait_until(&mut self, left: usize, mut store: impl FnMut(T) -> Result<()>) -> Result<()> {
        let due = self.under_way.len().saturating_sub(left);
        self.under_way.drain(..due).try_for_each(|promise| store(promise.wait()??))
    }
}
