//! One row of a snapshot: a response of one URL, with every time at which it was seen.

use anyhow::Result;

use crate::tables::{Binary, Cells, OwnText, Timestamp, Word, columns, parquet::Schema};

/// In `flags`, the four lowest bits are those of `Sighting::flags`, and this one marks a redirect that is cut short.
pub(super) const IS_CUT: u64 = 1 << 4;

columns! {
    /// Version 1 has the same columns up to `fetch_link`. Its later ones can be worked out from those, and are not read.
    struct SnapshotRow<'a> {
        sort_key: Binary<'a>,
        url: OwnText<'a>,
        fetched_at: Timestamp,
        status: u64,
        location: OwnText<'a>,
        content_type: Word<'a>,
        body: Binary<'a>,
        source: Word<'a>,
        bytes: Option<u32>,
        body_hash: Option<u64>,
        filed_at: Timestamp,
        superseded: bool,
        revisit: bool,
        payload_link: Option<u64>,
        record_link: Option<u64>,
        fetch_link: Option<u64>,
        flags: u64,
        other_sightings: Binary<'a>,
    }
}

pub(super) fn schema() -> Result<Schema> {
    Schema::new(SnapshotRow::all_columns(), 3)
}
