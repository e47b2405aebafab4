//! The values of a column that divides hosts into strata.

use std::cmp::Reverse;

use hashbrown::HashMap;
use parking_lot::Mutex;

use crate::text::printable;

/// Counts the spellings of a column's values while the list is being read.
pub(super) struct Spellings {
    pub column: usize,
    most: usize,
    rows: Mutex<HashMap<String, u64>>,
}

/// Each value in lower case, by which they are sorted, and in its commonest spelling.
#[derive(Clone, Default)]
pub struct Labels(pub Vec<(String, String)>);

impl Spellings {
    pub fn new(column: usize, most: usize) -> Self {
        Self { column, most, rows: Mutex::default() }
    }

    /// Counts a cell, and returns it in lower case.
    pub fn add(&self, cell: &[u8]) -> String {
        let (spelling, mut rows) = (printable(cell), self.rows.lock());
        if !spelling.is_empty() && rows.len() <= self.most {
            *rows.entry_ref(&*spelling).or_default() += 1;
        }
        spelling.to_lowercase()
    }

    /// Returns `None` if there were too many.
    pub fn into_labels(self) -> Option<Labels> {
        let mut spellings: Vec<_> = self.rows.into_inner().into_iter().collect();
        spellings.sort_by_cached_key(|(name, rows)| (name.to_lowercase(), Reverse(*rows), name.clone()));
        let is_overfull = spellings.len() > self.most;
        let mut labels: Vec<_> = spellings.into_iter().map(|(name, _)| (name.to_lowercase(), name)).collect();
        labels.dedup_by(|a, b| a.0 == b.0);
        (!is_overfull).then_some(Labels(labels))
    }
}

impl Labels {
    /// `folded` is a value in lower case.
    pub fn index_of(&self, folded: &[u8]) -> Option<usize> {
        self.0.binary_search_by(|(known, _)| known.as_bytes().cmp(folded)).ok()
    }
}
