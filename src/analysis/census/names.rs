//! The tables `names` and `directives`, which may have more rows than memory holds.

use std::sync::Arc;

use anyhow::Result;

use super::Counts;
use crate::{
    robots::Key,
    runtime::Runtime,
    sort::{Counter, Sorter, each_ranked},
    tables::{
        RowBuffers, Text,
        schema::{DirectiveRow, NameRow},
    },
    text::printable,
};

const MOST_BLOCKED_SHOWN: usize = 20;

/// The hosts that use a name, and those of them that disallow it outright.
pub struct NameCounts {
    pub hosts: u64,
    pub disallowed: u64,
}

/// Returns the names that most files disallow outright.
pub(super) fn write_names(
    names: Sorter,
    runtime: &Arc<Runtime>,
    rows: &mut RowBuffers,
) -> Result<Vec<(String, NameCounts)>> {
    let mut top = Vec::<(String, NameCounts)>::new();
    each_ranked(names, runtime, |name, [hosts, allowed, partial, disallowed, unknown]| {
        rows.push(&NameRow { name: Text(name), hosts, allowed, partial, disallowed, unknown });
        let place = top.partition_point(|(_, other)| other.disallowed >= disallowed);
        if place < MOST_BLOCKED_SHOWN && disallowed > 0 && name != b"*" {
            top.insert(place, (printable(name), NameCounts { hosts, disallowed }));
            top.truncate(MOST_BLOCKED_SHOWN);
        }
    })?;
    Ok(top)
}

pub(super) fn write_directives(
    directives: Sorter,
    counts: &Counts,
    runtime: &Arc<Runtime>,
    rows: &mut RowBuffers,
) -> Result<()> {
    let mut known = Counter::new(&directives, runtime);
    for ((_, name), found) in Key::KNOWN.iter().zip(counts.known_directives).filter(|(_, [hosts, _])| *hosts > 0) {
        known.add(name.as_bytes(), |counts| *counts = found);
    }
    drop(known);
    each_ranked(directives, runtime, |key, [hosts, occurrences]| {
        rows.push(&DirectiveRow { directive: Text(key), hosts, occurrences })
    })
}
