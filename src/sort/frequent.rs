//! Spots the hashes that turn up often, in a table that is small enough to stay in the processor's cache.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Each bucket holds a majority vote: a tag in its high bits, and in its low byte by how much that tag leads.
pub struct FrequentHashes(Vec<AtomicU32>);

impl FrequentHashes {
    /// The table has two to the power of `bits` buckets.
    pub fn new(bits: u32) -> Self {
        Self((0..1 << bits).map(|_| AtomicU32::new(0)).collect())
    }

    /// Counts one occurrence, and returns by how many the hash now leads. A vote that is lost in a race does no harm.
    #[inline]
    pub fn count(&self, hash: u64) -> u8 {
        let (bucket, tag) = (&self.0[hash as usize & (self.0.len() - 1)], (hash >> 40) as u32);
        let before = bucket.load(Relaxed);
        let votes = match before as u8 {
            0 => tag << 8 | 1,
            lead if before >> 8 == tag => before + u32::from(lead < u8::MAX),
            _ => before - 1,
        };
        if votes != before {
            bucket.store(votes, Relaxed);
        }
        if votes >> 8 == tag { votes as u8 } else { 0 }
    }
}
