//! The paths that are tried on every origin.

use anyhow::Result;
use hashbrown::HashMap;

use crate::{error::usage, text::quoted};

const MOST_PATHS: usize = 100_000;
const MOST_PATH_BYTES: usize = 16 << 20;

pub struct ListedPath {
    /// The row of the URL list that first gives it, or 0 if `--path` does.
    pub row: u64,
    pub text: Box<[u8]>,
}

/// Collects distinct paths, each with the row and the position among the options at which it was first given.
#[derive(Default)]
pub struct Paths {
    places: HashMap<Box<[u8]>, (u64, usize)>,
    bytes: usize,
}

impl Paths {
    pub fn given(paths: &[String]) -> Result<Self> {
        let mut given = Self::default();
        for (place, path) in paths.iter().map(String::as_bytes).enumerate() {
            if !path.starts_with(b"/") {
                return Err(usage!(
                    "--path {} does not start with `/`; whole URLs go in a file for --urls",
                    quoted(path)
                ));
            }
            given.add(path, (0, place));
        }
        Ok(given)
    }

    pub(super) fn check_size(&self) -> Result<()> {
        if self.is_overfull() {
            return Err(usage!(
                "it has over 100,000 paths or 16 MiB of them, each to be tried on every host: give whole URLs"
            ));
        }
        Ok(())
    }

    fn is_overfull(&self) -> bool {
        self.places.len() > MOST_PATHS || self.bytes > MOST_PATH_BYTES
    }

    pub(super) fn add(&mut self, path: &[u8], place: (u64, usize)) {
        if let Some(first) = self.places.get_mut(path) {
            *first = place.min(*first);
        } else if !self.is_overfull() {
            self.bytes += path.len();
            self.places.insert(path.into(), place);
        }
    }

    pub fn in_order(self) -> Vec<ListedPath> {
        let mut paths: Vec<_> = self.places.into_iter().collect();
        paths.sort_by_key(|(_, place)| *place);
        paths.into_iter().map(|(text, (row, _))| ListedPath { row, text }).collect()
    }
}
