//! A Bloom filter, which keeps out of a join most of the records that would find no partner.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub struct BloomFilter(Vec<AtomicU64>);

impl BloomFilter {
    /// Makes room for about `count` hashes in at most `most_bytes`. A filter that is too small only lets more through.
    pub fn new(count: u64, most_bytes: usize) -> Self {
        let words = (count as usize / 4).clamp(1, most_bytes / 8);
        Self((0..words).map(|_| AtomicU64::new(0)).collect())
    }

    fn place(&self, hash: u64) -> (&AtomicU64, u64) {
        (
            &self.0[(hash >> 18) as usize % self.0.len()],
            1 << (hash & 63) | 1 << (hash >> 6 & 63) | 1 << (hash >> 12 & 63),
        )
    }

    pub fn insert(&self, hash: u64) {
        let (word, bits) = self.place(hash);
        word.fetch_or(bits, Relaxed);
    }

    pub fn may_hold(&self, hash: u64) -> bool {
        let (word, bits) = self.place(hash);
        word.load(Relaxed) & bits == bits
    }
}
