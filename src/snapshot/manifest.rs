//! What a snapshot says about itself.

use std::{fs, path::Path};

use anyhow::{Context, Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::HISTORY_FOLDER;
use crate::{
    corpus::{SourceDamage, Times},
    text::shown,
};

/// The underscore makes Spark, pandas and Arrow pass over the file.
pub const MANIFEST: &str = "_manifest.json";
pub(super) const FORMAT: &str = "robocensus-snapshot";
pub(super) const VERSION: u64 = 2;

#[derive(Clone, Serialize, Deserialize)]
pub struct Shard {
    pub index: usize,
    pub count: usize,
    /// A hash of the whole list of inputs, which the shards of one set share.
    pub list: String,
}

/// The fields with a default are those that version 1 lacks.
#[derive(Serialize, Deserialize)]
pub(super) struct Manifest {
    pub format: String,
    pub version: u64,
    pub written_by: String,
    pub shard: Shard,
    /// Every file in the folder.
    pub files: Vec<String>,
    pub inputs: Vec<String>,
    pub captures: u64,
    #[serde(default)]
    pub times: Option<Times>,
    /// The damage that the `pack` which wrote this snapshot has met, and the damage that earlier ones met.
    pub errors: Vec<SourceDamage>,
    #[serde(default)]
    pub earlier_errors: Vec<SourceDamage>,
    /// Some revisits still lack their originals.
    pub has_revisits: bool,
    #[serde(default)]
    pub packed_in_place: bool,
    pub row_groups: Vec<RowGroup>,
}

/// The three sorted runs of a snapshot.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Section {
    /// The winning captures of hosts that have no part in any redirect. Version 1 has all its rows here.
    #[default]
    Plain,
    /// The winning captures that redirect, and those of hosts that a redirect leads to.
    Linked,
    /// Responses that are superseded.
    History,
}

impl Section {
    pub const ALL: [Self; 3] = [Self::Plain, Self::Linked, Self::History];

    pub fn file_name(self, number: usize) -> String {
        match self {
            Self::Plain => format!("captures-{number:05}.snapshot.parquet"),
            Self::Linked => format!("captures-linked-{number:05}.snapshot.parquet"),
            Self::History => format!("{HISTORY_FOLDER}/captures-{number:05}.snapshot.parquet"),
        }
    }
}

/// Holds enough to find, check and decode one row group without the footer of its file.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct RowGroup {
    #[serde(default)]
    pub section: Section,
    pub file: usize,
    pub offset: u64,
    pub rows: usize,
    /// Its bytes when it is decoded.
    pub size: usize,
    pub column_lengths: Vec<usize>,
    /// Its first and last sort key, in base64.
    pub first: String,
    pub last: String,
    pub checksum: String,
}

impl RowGroup {
    /// Covers the group's bytes and what the manifest says of them.
    pub fn checksum_of(&self, bytes: &[u8]) -> String {
        let lengths: Vec<_> = self.column_lengths.iter().map(usize::to_string).collect();
        let facts = format!("{} {} {} {} {}", self.rows, self.size, lengths.join(","), self.first, self.last);
        format!("{:016x}", xxh3_64_with_seed(bytes, xxh3_64(facts.as_bytes())))
    }

    pub fn bounds(&self) -> [Vec<u8>; 2] {
        [&self.first, &self.last].map(|key| BASE64_STANDARD.decode(key).unwrap_or_default())
    }
}

/// Returns the last member of a manifest, which is the checksum of all the text before it.
fn ending_for(text: &[u8]) -> String {
    format!(",\"checksum\":\"{:016x}\"}}\n", xxh3_64(text))
}

impl Manifest {
    pub fn to_text(&self) -> Result<Vec<u8>> {
        let mut text = serde_json::to_vec(self)?;
        text.pop();
        text.extend(ending_for(&text).into_bytes());
        Ok(text)
    }

    pub fn read(folder: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Label {
            format: String,
            version: u64,
            checksum: Option<String>,
        }
        let path = folder.join(MANIFEST);
        let damaged = || format!("cannot read {} (copy or pack the snapshot again)", shown(&path));
        let text = fs::read(&path).with_context(damaged)?;
        let Label { format, version, checksum } = serde_json::from_slice(&text).with_context(damaged)?;
        ensure!(
            format == FORMAT,
            "{} is not the manifest of a robocensus snapshot: name the dumps in that folder one by one",
            shown(&path)
        );
        if version > VERSION {
            bail!(
                "{} has snapshot format version {version}, which is newer than this program's {VERSION}: upgrade robocensus",
                shown(folder)
            );
        }
        let manifest: Self = serde_json::from_slice(&text).with_context(damaged)?;
        let (covered, ending) = text.split_at(text.len().saturating_sub(ending_for(b"").len()));
        let is_sound = if version == 1 && checksum.is_none() {
            manifest.is_in_order()
        } else {
            ending == ending_for(covered).as_bytes()
        };
        is_sound.then_some(manifest).context("its content is damaged").with_context(damaged)
    }

    /// Version 1 has no checksum of its own. A damaged key would hide a row group, and so also that group's checksum.
    fn is_in_order(&self) -> bool {
        let keys: Vec<_> = self.row_groups.iter().flat_map(RowGroup::bounds).collect();
        keys.is_sorted() && keys.iter().all(|key| key.contains(&0))
    }
}
