//! Sorted runs: the one mechanism behind bounded memory, resume, snapshots and shards.
//!
//! A `Sorter` turns records into runs of blocks, in memory while they fit and on disk after that.
//! `slices` cuts any number of runs into key ranges, and a worker merges each range.

mod block;
mod bloom;
mod counter;
mod fields;
mod frequent;
mod index;
mod records;
mod runs;
mod slices;
mod sorter;
mod spill;

pub use block::{Block, Load, Spilled};
pub use bloom::BloomFilter;
pub use counter::{Counter, each_ranked, each_total};
pub use fields::{Fields, put_bytes};
pub use frequent::FrequentHashes;
pub use index::RunIndex;
pub use records::{Record, Records, take_prefixed};
pub use runs::{Run, Runs};
pub use slices::{Divisible, Slice, Slicing, slices};
pub use sorter::{SortBuffer, Sorter};
pub use spill::{Packing, SpillFile};
