//! Sorted runs: the one mechanism behind bounded memory, resume, snapshots and shards.
//!
//! A `Sorter` turns records into runs of blocks, in memory while they fit and on disk after that.
//! `slices` cuts any number of runs into key ranges, and a worker merges each range.

mod block;
mod filter;
mod records;
mod slices;
mod sorter;
mod spill;
mod workspace;

pub use block::{Block, Load, Spilled};
pub use filter::Filter;
pub use records::{Fields, Record, Records, put_bytes, take_prefixed};
pub use slices::{Cuts, Slice, slices};
pub use sorter::{Feeder, Run, Runs, Sorter};
pub use spill::{Packing, SpillFile};
pub use workspace::{WORK_ENDING, Workspace};
