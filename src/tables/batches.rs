//! Encodes rows on the workers, in batches whose bounds depend on the rows alone.
//!
//! So a file has the same bytes however its rows were divided among threads.

use std::sync::Arc;

use anyhow::Result;

use super::Rows;
use crate::runtime::{Backlog, Runtime};

type Encode<T> = Arc<dyn Fn(Vec<u8>) -> Result<T> + Send + Sync>;

pub struct Batches<T> {
    size: usize,
    encode: Encode<T>,
    pending: Vec<u8>,
    under_way: Backlog<T>,
}

impl<T: Send + 'static> Batches<T> {
    pub fn new(
        runtime: &Arc<Runtime>,
        size: usize,
        encode: impl Fn(Vec<u8>) -> Result<T> + Send + Sync + 'static,
    ) -> Self {
        Self { size, encode: Arc::new(encode), pending: Vec::new(), under_way: Backlog::new(runtime) }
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
            let runtime = &self.under_way.runtime;
            let most = runtime.workers.window().min(runtime.memory / 64 / self.size);
            self.under_way.wait_until(most, &mut store)?;
        }
    }

    pub fn finish(mut self, store: impl FnMut(T) -> Result<()>) -> Result<()> {
        if !self.pending.is_empty() {
            self.start_batch();
        }
        self.under_way.wait_until(0, store)
    }

    fn start_batch(&mut self) {
        let (batch, encode) =
            (std::mem::replace(&mut self.pending, Vec::with_capacity(self.size / 8 * 9)), self.encode.clone());
        self.under_way.push(move || encode(batch));
    }
}
