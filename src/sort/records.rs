//! Records of bytes, packed end to end, and their order.

use std::ops::Range;

use super::Fields;
use crate::simd::head;

#[derive(Clone, Copy)]
pub struct Record<'a> {
    /// Eight bytes of the key, while it is being sorted.
    digit: u64,
    /// The key's length, the key and the value.
    bytes: &'a [u8],
}

impl<'a> Record<'a> {
    #[inline]
    pub fn key(&self) -> &'a [u8] {
        Fields(self.bytes).bytes()
    }

    #[inline]
    pub fn prefetch(&self) {
        crate::simd::prefetch(self.bytes);
    }

    pub fn has_same_key(&self, other: &Self) -> bool {
        let (own, other) = (self.key(), other.key());
        head(own) == head(other) && own == other
    }

    #[inline]
    pub fn value(&self) -> &'a [u8] {
        let mut fields = Fields(self.bytes);
        fields.bytes();
        fields.0
    }
}

#[derive(Default)]
pub struct Records {
    bytes: Vec<u8>,
    ends: Vec<u32>,
}

impl Records {
    pub fn with_capacity(bytes: usize) -> Self {
        Self { bytes: Vec::with_capacity(bytes), ends: Vec::new() }
    }

    pub(super) fn make_room(&mut self, bytes: usize) {
        self.bytes.reserve_exact(bytes.saturating_sub(self.bytes.len()));
    }

    /// Adds a record whose key and value the two functions append.
    #[inline]
    pub fn push(&mut self, key: impl FnOnce(&mut Vec<u8>), value: impl FnOnce(&mut Vec<u8>)) {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(&[0; 4]);
        key(&mut self.bytes);
        let length = (self.bytes.len() - start - 4) as u32;
        self.bytes[start..start + 4].copy_from_slice(&length.to_le_bytes());
        value(&mut self.bytes);
        self.ends.push(self.bytes.len() as u32);
    }

    /// A copy of `records`, with just enough spare capacity to be spilled without another.
    pub(super) fn copy_of(records: &[Record]) -> Self {
        let mut bytes = Vec::with_capacity(records.iter().map(|record| record.bytes.len() + 4).sum::<usize>() + 12);
        let ends = records.iter().map(|record| {
            bytes.extend_from_slice(record.bytes);
            bytes.len() as u32
        });
        Self { ends: ends.collect(), bytes }
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.ends.clear();
    }

    /// Returns the records in the order of their keys.
    pub fn sorted(&self) -> Vec<Record<'_>> {
        let mut records: Vec<_> = self.iter().collect();
        sort(&mut records, 0);
        records
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    pub fn size(&self) -> usize {
        self.bytes.len() + 4 * self.ends.len()
    }

    /// The memory held, and that which sorting these records will need.
    pub(super) fn footprint(&self) -> usize {
        self.bytes.capacity() + (8 + 2 * size_of::<Record>()) * self.ends.len()
    }

    #[inline]
    pub fn get(&self, index: usize) -> Record<'_> {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        Record { digit: 0, bytes: &self.bytes[start as usize..self.ends[index] as usize] }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Record<'_>> {
        self.range(0..self.len())
    }

    pub(super) fn range(&self, range: Range<usize>) -> impl ExactSizeIterator<Item = Record<'_>> {
        // In this tight loop the cache misses overlap, which later ones would not.
        range.map(|index| self.get(index)).inspect(|record| crate::simd::prefetch(&record.bytes[..1]))
    }

    /// In sorted records, the index of the first whose key is not below `key`.
    pub(super) fn first_from(&self, key: &[u8]) -> usize {
        self.first_within(0..self.len(), key)
    }

    /// Does the same where the answer is known to lie in `range`, or at its end.
    pub(super) fn first_within(&self, range: Range<usize>, key: &[u8]) -> usize {
        let (mut low, mut high) = (range.start, range.end);
        while low < high {
            let middle = low.midpoint(high);
            if self.get(middle).key() < key { low = middle + 1 } else { high = middle }
        }
        low
    }

    pub(super) fn into_bytes(mut self) -> Vec<u8> {
        self.ends.push(self.ends.len() as u32);
        self.bytes.extend(self.ends.iter().flat_map(|end| end.to_le_bytes()));
        self.bytes
    }

    pub(super) fn from_bytes(mut bytes: Vec<u8>) -> Option<Self> {
        let (rest, count) = bytes.split_last_chunk()?;
        let length = rest.len().checked_sub(4 * u32::from_le_bytes(*count) as usize)?;
        let ends = rest[length..].as_chunks().0.iter().map(|&end| u32::from_le_bytes(end)).collect();
        bytes.truncate(length);
        Some(Self { bytes, ends })
    }
}

/// Splits off the first records whose keys start with `prefix`. The records are sorted.
#[inline]
pub fn take_prefixed<'r, 'a>(records: &mut &'r [Record<'a>], prefix: &[u8]) -> &'r [Record<'a>] {
    // The last byte differs most often, and looking at it needs no call.
    let is_prefixed = |key: &[u8]| key.get(prefix.len().wrapping_sub(1)) == prefix.last() && key.starts_with(prefix);
    // Steps that double find the end of a long stretch in a few looks.
    let mut reach = 0;
    while records.get(reach).is_some_and(|record| is_prefixed(record.key())) {
        reach = 2 * reach + 1;
    }
    let sure = reach.div_ceil(2);
    let length = sure + records[sure..reach.min(records.len())].partition_point(|record| is_prefixed(record.key()));
    let (head, rest) = records.split_at(length);
    *records = rest;
    head
}

/// Splits off the first records that fit in `size` bytes, and at least one.
pub(super) fn take_bytes<'r, 'a>(records: &mut &'r [Record<'a>], size: usize) -> &'r [Record<'a>] {
    let mut taken = 0;
    let is_full = |record: &Record| {
        taken += record.bytes.len() + 4;
        taken > size
    };
    let (head, rest) = records.split_at(records.iter().position(is_full).map_or(records.len(), |past| past.max(1)));
    *records = rest;
    head
}

/// Sorts by key, eight bytes at a time, so that nearly every comparison is of two numbers at hand.
pub(super) fn sort(records: &mut [Record], depth: usize) {
    const DEEPEST: usize = 256;
    if records.len() < 4 || depth >= DEEPEST || records.iter().all(|record| record.key().len() <= depth) {
        return records.sort_by_key(Record::key);
    }
    let depth = depth + shared_length(records, depth);
    records.iter_mut().for_each(|record| record.digit = head(record.key().get(depth..).unwrap_or_default()));
    records.sort_by_key(|record| record.digit);
    records.chunk_by_mut(|a, b| a.digit == b.digit).filter(|tie| tie.len() > 1).for_each(|tie| sort(tie, depth + 8));
}

/// How many bytes from `depth` on all the keys have in common.
fn shared_length(records: &[Record], depth: usize) -> usize {
    let mut shared = records[0].key().get(depth..).unwrap_or_default();
    for record in records.iter().rev() {
        let rest = record.key().get(depth..).unwrap_or_default();
        if shared.is_empty() {
            break;
        } else if !rest.starts_with(shared) {
            shared = &shared[..shared.iter().zip(rest).take_while(|(a, b)| a == b).count()];
        }
    }
    shared.len()
}
