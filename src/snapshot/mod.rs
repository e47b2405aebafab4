//! A corpus kept as sorted runs in Parquet files. docs/snapshots.md describes the format, which is a promise.

mod manifest;
mod read;
mod retention;
mod row;
mod write;

use std::path::Path;

use anyhow::{Result, anyhow};
pub use manifest::{MANIFEST, Shard};
pub use read::{Snapshot, SnapshotUse};
pub use write::{Packing, write};

use crate::{error::usage, text::shown};

/// Spark, pandas and the pattern `*.parquet` all pass over this folder.
pub const HISTORY_FOLDER: &str = "_history";

pub fn is_part(name: &[u8]) -> bool {
    name.starts_with(b"captures-") && name.ends_with(b".snapshot.parquet")
}

pub fn is_snapshot(folder: &Path) -> bool {
    folder.join(MANIFEST).is_file()
}

pub fn unfinished(part: &Path) -> anyhow::Error {
    anyhow!("{} belongs to a snapshot that has no {MANIFEST}: finish copying it, or pack it again", shown(part))
}

/// Refuses a set of shards that is not whole, since every host of the missing ones would be silently absent.
pub fn check_shards(snapshots: &[Snapshot]) -> Result<()> {
    let mut sets = hashbrown::HashMap::<_, hashbrown::HashSet<_>>::new();
    for Shard { index, count, list } in snapshots.iter().map(Snapshot::shard) {
        sets.entry((count, list)).or_default().insert(*index);
    }
    for snapshot in snapshots {
        let Shard { index, count, list } = snapshot.shard();
        let present = &sets[&(count, list)];
        if let Some(missing) = (0..*count).find(|index| present.len() < *count && !present.contains(index)) {
            return Err(usage!(
                "{} is shard {index}/{count}, and shard {missing}/{count} of the same list of inputs is missing: give all {count}",
                shown(&snapshot.folder)
            ));
        }
    }
    Ok(())
}
