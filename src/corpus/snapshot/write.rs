//! Writes a corpus as a snapshot.

use std::{
    fs::File,
    io::{BufWriter, Write},
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};

use super::{
    COLUMNS, Shard,
    manifest::{FORMAT, MANIFEST, Manifest, RowGroup, SourceError, VERSION},
    part_name, schema,
};
use crate::{
    address::key,
    corpus::{Corpus, Ending, Outcome, Stored, redirects::is_redirect},
    dump::References,
    progress::Unit,
    sort::{Cuts, Record, Workspace, slices},
    table::{
        Batches, Format, Rows,
        parquet::{Group, ParquetFile, Schema},
        typed_cells,
    },
};

/// Small, because a merge holds one row group of every shard, and `explain` reads one for each hop.
const ROW_GROUP_BYTES: usize = 1 << 20;
const GROUPS_PER_FILE: usize = 256;

/// Fills `folder`, and returns the number of rows. `finish` may add files, whose names it returns, before the manifest is written.
pub fn write(
    corpus: &Corpus,
    shard: Shard,
    folder: &Path,
    workspace: &Workspace,
    finish: impl FnOnce() -> Result<Vec<String>>,
) -> Result<u64> {
    workspace.progress.begin("packing", Unit::Bytes, corpus.captures.size() + corpus.endings.size());
    let (schema, has_revisits) = (Arc::new(schema()?), AtomicBool::new(false));
    let mut parts = Parts::new(folder, schema.clone())?;
    let mut batches = Batches::new(workspace, ROW_GROUP_BYTES, move |rows| encode(&schema, rows));
    workspace.workers.in_order(
        slices(&[&corpus.captures, &corpus.endings], Cuts::between_keys(workspace)),
        1,
        |slice, send| {
            let (mut rows, mut url) = (Rows::new(Format::Parquet), Vec::new());
            let endings = slice.records(1)?;
            for same_url in slice.records(0)?.chunk_by(Record::has_same_key) {
                let mut kept = corpus.distinct(same_url);
                choose(&mut kept, shard.count > 1);
                for (place, capture) in kept.iter().enumerate() {
                    if capture.needs_original() {
                        has_revisits.store(true, Relaxed);
                    }
                    push_row(same_url[0].key(), capture, place > 0, &mut url, &mut rows);
                    let sort_key = same_url[0].key();
                    let is_followed = place == 0 && shard.count == 1 && !key::is_page(sort_key) && is_redirect(capture);
                    push_ending(is_followed.then(|| corpus.end_of(capture, sort_key, &endings)), &mut rows);
                }
            }
            workspace.progress.advance(Unit::Bytes, slice.size);
            send(rows);
            Ok(())
        },
        |rows| batches.push(&rows, |group| parts.append(group)),
    )?;
    batches.finish(|group| parts.append(group))?;
    parts.file.finish()?.sync_all()?;
    let manifest = Manifest {
        format: FORMAT.into(),
        version: VERSION,
        written_by: concat!("robocensus ", env!("CARGO_PKG_VERSION")).into(),
        shard,
        files: (0..=parts.number).map(part_name).chain(finish()?).chain([MANIFEST.into()]).collect(),
        totals: corpus.totals.clone(),
        errors: corpus.damage().into_iter().map(|(source, damage)| SourceError { source, damage }).collect(),
        has_revisits: has_revisits.into_inner(),
        row_groups: parts.groups,
    };
    let mut file = BufWriter::new(File::create(folder.join(MANIFEST))?);
    serde_json::to_writer(&mut file, &manifest)?;
    file.write_all(b"\n")?;
    file.into_inner()?.sync_all()?;
    Ok(manifest.row_groups.iter().map(|group| group.rows as u64).sum())
}

/// Keeps the winner, which is first, and of the others what a revisit elsewhere could need, or be completed by.
fn choose(captures: &mut Vec<Stored>, is_shard: bool) {
    let [winner, _, ..] = captures[..] else { return };
    let mut seen = hashbrown::HashSet::new();
    captures.retain(|capture| {
        let links = capture.references;
        let is_new = seen.insert((links.payload, capture.hash, capture.status, capture.is_complete()));
        let is_original = capture.is_complete() && links.record | links.payload != 0 && (is_new || is_shard);
        let is_resolved = !is_shard && References { is_revisit: false, ..links } == winner.references;
        let may_win =
            capture.needs_original() && !is_resolved && (capture.time() >= winner.time() || !winner.is_complete());
        is_new && seen.len() == 1 || is_original || may_win
    });
}

fn push_row(sort_key: &[u8], capture: &Stored, is_superseded: bool, url: &mut Vec<u8>, rows: &mut Rows) {
    let (address, links) = (key::address(sort_key), capture.references);
    url.clear();
    address.origin.push_text(url);
    url.extend_from_slice(&address.rest);
    rows.word(sort_key).word(&url).time(capture.fetched_at).integer(u64::from(capture.status));
    rows.exact(capture.location).word(capture.content_type).exact(capture.body).word(capture.source);
    rows.integer(capture.body.map(|_| capture.size.into())).integer(capture.body.map(|_| capture.hash));
    rows.time(capture.fetched_at.is_none().then_some(capture.filed_at)).flag(is_superseded).flag(links.is_revisit);
    [links.payload, links.record, links.fetch]
        .into_iter()
        .fold(rows, |rows, link| rows.integer((link != 0).then_some(link)));
}

/// Ends a row with where its redirect led, which spares a scan of this snapshot alone all passes but one.
fn push_ending(ending: Option<Ending>, rows: &mut Rows) {
    let (body, outcome) = (ending.and_then(|it| it.body.ok()), ending.and_then(|it| it.body.err()));
    rows.word(ending.map_or(&b""[..], |it| it.url))
        .integer(ending.map(|it| it.status.into()))
        .word(outcome.map_or("", Outcome::name));
    rows.exact(body.map(|it| it.content_type)).exact(body.map(|it| it.bytes));
    rows.integer(body.map(|it| it.size.into())).integer(body.map(|it| it.hash)).end();
}

fn encode(schema: &Schema, rows: Vec<u8>) -> Result<(Group, RowGroup)> {
    let keys: Vec<_> = typed_cells(&rows).step_by(COLUMNS.split_whitespace().count()).flatten().collect();
    let [first, last] =
        [keys.first(), keys.last()].map(|key| key.map(|key| BASE64_STANDARD.encode(key)).unwrap_or_default());
    let (size, group) = (rows.len(), schema.encode(rows)?);
    let mut entry =
        RowGroup { rows: group.rows, size, column_lengths: group.chunk_lengths(), first, last, ..RowGroup::default() };
    entry.checksum = entry.checksum_of(&group.bytes);
    Ok((group, entry))
}

struct Parts<'a> {
    folder: &'a Path,
    schema: Arc<Schema>,
    number: usize,
    file: ParquetFile,
    groups: Vec<RowGroup>,
}

impl<'a> Parts<'a> {
    fn new(folder: &'a Path, schema: Arc<Schema>) -> Result<Self> {
        let file = ParquetFile::new(File::create(folder.join(part_name(0)))?, &schema)?;
        Ok(Self { folder, schema, number: 0, file, groups: Vec::new() })
    }

    fn append(&mut self, (group, entry): (Group, RowGroup)) -> Result<()> {
        if self.groups.len() / GROUPS_PER_FILE > self.number {
            self.number += 1;
            let next = ParquetFile::new(File::create(self.folder.join(part_name(self.number)))?, &self.schema)?;
            std::mem::replace(&mut self.file, next).finish()?.sync_all()?;
        }
        self.groups.push(RowGroup { file: self.number, offset: self.file.append(group)?, ..entry });
        Ok(())
    }
}
