//! Sorted runs: the one mechanism behind bounded memory, resume, snapshots and shards.
//!
//! A `Sorter` turns records into runs of blocks, in memory while they fit and on disk after that.
//! `slices` cuts any number of runs into key ranges, and a worker merges each range.

mod block;
mod fields;
mod filter;
mod records;
mod runs;
mod slices;
mod sorter;
mod spill;
mod workspace;

pub use block::{Block, Load, Spilled};
pub use fields::{Fields, put_bytes};
pub use filter::Filter;
pub use records::{Record, Records, take_prefixed};
pub use runs::{Run, Runs};
pub use slices::{Cuts, Slice, slices};
pub use sorter::{Feeder, Sorter};
pub use spill::{Packing, SpillFile};
pub use workspace::{WORK_ENDING, Workspace};
