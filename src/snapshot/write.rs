//! Writes a corpus as a snapshot.

use std::{fs, path::Path, sync::Arc};

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use xxhash_rust::xxh3::xxh3_64;

use super::{
    HISTORY_FOLDER, Shard,
    manifest::{FORMAT, MANIFEST, Manifest, RowGroup, Section, VERSION},
    retention,
    row::{IS_CUT, SnapshotRow, schema},
};
use crate::{
    address::key,
    corpus::{Clock, Corpus, Sighting, SourceDamage, StoredCapture, Times, has_tie},
    io::{DurableFile, sync_folder, write_durably},
    runtime::{Runtime, Unit},
    sort::{BloomFilter, Record, Slice, Slicing, slices},
    tables::{
        Batches, Binary, Cells, Format, OwnText, Rows, Timestamp, Word,
        parquet::{Group, ParquetFile, Schema},
        typed_cells,
    },
    text::shown,
    time::Time,
};

/// Row groups are small, because a merge holds one of every shard, and a lookup reads one for each host.
const ROW_GROUP_BYTES: usize = 1 << 20;
const GROUPS_PER_FILE: usize = 256;

/// What to write, and where.
pub struct Packing<'a> {
    pub folder: &'a Path,
    /// The folder in which users will find the snapshot, for messages.
    pub destination: &'a Path,
    pub shard: Shard,
    pub keep_since: Option<Time>,
    pub is_in_place: bool,
    pub earlier_errors: Vec<SourceDamage>,
}

#[derive(Default)]
pub struct Packed {
    pub captures: u64,
    pub urls: u64,
    /// The origins for which content alone chose between two bodies.
    pub ties: u64,
    times: Times,
    has_revisits: bool,
}

/// `finish` runs when all captures are written. It may add files, and returns their names.
pub fn write(
    corpus: &Corpus,
    packing: Packing,
    runtime: &Arc<Runtime>,
    finish: impl FnOnce() -> Result<Vec<String>>,
) -> Result<Packed> {
    let (runs, targets, schema) = (corpus.runs(), corpus.redirect_targets()?, Arc::new(schema()?));
    runtime.progress.begin("packing", Unit::Bytes, runs.size());
    let mut sections = Section::ALL.map(|section| {
        let shared = schema.clone();
        let files = SectionFiles { section, packing: &packing, schema: &schema, file: None, groups: Vec::new() };
        (Batches::new(runtime, ROW_GROUP_BYTES, move |rows| encode(&shared, rows)), files)
    });
    let packed = Mutex::new(Packed::default());
    runtime.workers.in_order(
        slices(&[&runs], Slicing::between_keys(runtime)),
        4,
        |slice, send| {
            let rows = Section::ALL.map(|_| Rows::new(Format::Parquet));
            let writer = SliceWriter {
                corpus,
                packing: &packing,
                targets: &targets,
                send,
                rows,
                packed: Packed::default(),
                scratch: Default::default(),
            };
            let (part, mut total) = (writer.write(&slice)?, packed.lock());
            (total.captures, total.urls, total.ties) =
                (total.captures + part.captures, total.urls + part.urls, total.ties + part.ties);
            total.times.add(part.times);
            total.has_revisits |= part.has_revisits;
            runtime.progress.advance(Unit::Bytes, slice.size);
            Ok(())
        },
        |(section, rows): (Section, Rows)| {
            let (batches, files) = &mut sections[section as usize];
            batches.push(&rows, |group| files.append(group))
        },
    )?;
    let (packed, mut names, mut row_groups) = (packed.into_inner(), Vec::new(), Vec::new());
    for (batches, mut files) in sections {
        batches.finish(|group| files.append(group))?;
        names.extend(files.finish()?);
        row_groups.append(&mut files.groups);
    }
    sync_folder(&packing.folder.join(HISTORY_FOLDER));
    let manifest = Manifest {
        format: FORMAT.into(),
        version: VERSION,
        written_by: concat!("robocensus ", env!("CARGO_PKG_VERSION")).into(),
        shard: packing.shard,
        files: names.into_iter().chain(finish()?).chain([MANIFEST.into()]).collect(),
        inputs: corpus.totals.inputs.clone(),
        captures: corpus.totals.captures,
        times: Some(packed.times),
        errors: corpus.damage(),
        earlier_errors: packing.earlier_errors,
        has_revisits: packed.has_revisits,
        packed_in_place: packing.is_in_place,
        row_groups,
    };
    write_durably(&packing.folder.join(MANIFEST), &manifest.to_text()?)
        .with_context(|| advice(packing.destination, MANIFEST))?;
    Ok(packed)
}

fn advice(destination: &Path, name: &str) -> String {
    format!("cannot write {} (is the disk full?)", shown(&destination.join(name)))
}

/// Turns the captures of one slice into rows.
struct SliceWriter<'a> {
    corpus: &'a Corpus,
    packing: &'a Packing<'a>,
    targets: &'a BloomFilter,
    send: &'a dyn Fn((Section, Rows)),
    rows: [Rows; Section::ALL.len()],
    packed: Packed,
    /// The text of a URL, and its encoded sightings.
    scratch: [Vec<u8>; 2],
}

impl SliceWriter<'_> {
    fn write(mut self, slice: &Slice) -> Result<Packed> {
        let (records, mut history) = (slice.records(0)?, Vec::new());
        for same_url in records.chunk_by(Record::has_same_key) {
            history.clear();
            self.corpus.push_history(same_url, &mut history);
            self.write_url(same_url[0].key(), &mut history);
        }
        Section::ALL.into_iter().zip(self.rows).for_each(self.send);
        Ok(self.packed)
    }

    fn write_url(&mut self, key: &[u8], history: &mut Vec<StoredCapture>) {
        let Some(winner) = history.last().map(|last| last.winner as usize) else { return };
        let bodies = &self.corpus.bodies;
        self.packed.ties += u64::from(has_tie(history, winner) && !key::is_page(key));
        // Another shard may hold a better original.
        if self.packing.shard.count == 1 {
            retention::drop_resolved_revisits(history);
        }
        self.packing.keep_since.inspect(|&since| retention::keep_since(history, since, bodies));
        self.packed.urls += 1;
        self.packed.captures += history.len() as u64;
        // The winner goes first, and after it the rest from the newest to the oldest.
        history.reverse();
        let winner = history.iter().position(|capture| capture.is_complete).unwrap_or(0);
        history[..=winner].rotate_right(1);
        let winning = history[0].response();
        let is_winning = |capture: &StoredCapture| capture.response().compare(&winning, bodies).is_eq();
        let mut superseded: Vec<_> = history.extract_if(1.., |capture| !is_winning(capture)).collect();
        let is_linked = winning.is_redirect() || self.targets.may_hold(xxh3_64(key::prefix(key)));
        self.write_row(if is_linked { Section::Linked } else { Section::Plain }, key, history);
        let by_response = |a: &StoredCapture, b: &StoredCapture| a.response().compare(&b.response(), bodies);
        superseded.sort_by(by_response);
        superseded
            .chunk_by(|a, b| by_response(a, b).is_eq())
            .for_each(|same| self.write_row(Section::History, key, same));
    }

    /// Writes one row for `captures`, which share their response.
    fn write_row(&mut self, section: Section, key: &[u8], captures: &[StoredCapture]) {
        let (response, [url, others]) = (captures[0].response(), &mut self.scratch);
        captures.iter().for_each(|capture| self.packed.times.count(capture.sighting.clock, capture.sighting.time));
        self.packed.has_revisits |= response.needs_original();
        // A revisit refers to the first or to the last capture of a file, or finds any of them by its digest or its date.
        let keeps_all_links = response.needs_original() || self.packing.shard.count > 1;
        let oldest_linked = captures.iter().rposition(|capture| capture.sighting.links.is_some());
        let mut last_payload = 0;
        let mut sightings = captures.iter().enumerate().map(|(index, &StoredCapture { sighting, .. })| {
            let payload = sighting.links.map_or(last_payload, |_| sighting.links().payload);
            let is_needed =
                std::mem::replace(&mut last_payload, payload) != payload || index == 0 || Some(index) == oldest_linked;
            let clock = if sighting.clock == Clock::Assumed { Clock::Stated } else { sighting.clock };
            Sighting { clock, links: sighting.links.filter(|_| keeps_all_links || is_needed), ..sighting }
        });
        let Some(first) = sightings.next() else { return };
        others.clear();
        first.push_others(sightings, others);
        let (address, links, body) =
            (key::address(key), first.links(), response.body.map(|body| self.corpus.bodies.bytes(&body)));
        url.clear();
        address.origin.push_text(url);
        url.extend_from_slice(&address.rest);
        let rows = &mut self.rows[section as usize];
        let row = SnapshotRow {
            sort_key: Binary(Some(key)),
            url: OwnText(Some(url)),
            fetched_at: Timestamp(first.fetched_at()),
            status: response.status.into(),
            location: OwnText(response.location),
            content_type: Word(response.content_type),
            body: Binary(body.as_deref()),
            source: Word(self.corpus.totals.inputs[first.source as usize].as_bytes()),
            bytes: response.body.map(|_| response.size),
            body_hash: response.body.map(|_| response.hash),
            filed_at: Timestamp((first.clock == Clock::Modified).then_some(first.time)),
            superseded: section == Section::History,
            revisit: response.is_revisit,
            payload_link: Some(links.payload).filter(|&link| link != 0),
            record_link: Some(links.record).filter(|&link| link != 0),
            fetch_link: Some(links.fetch).filter(|&link| link != 0),
            flags: u64::from(first.flags()) | if response.is_cut { IS_CUT } else { 0 },
            other_sightings: Binary(Some(&others[..]).filter(|others| !others.is_empty())),
        };
        row.write(rows);
        rows.end();
        if rows.bytes().len() >= ROW_GROUP_BYTES / 2 {
            (self.send)((section, rows.take(ROW_GROUP_BYTES / 2)));
        }
    }
}

fn encode(schema: &Schema, rows: Vec<u8>) -> Result<(Group, RowGroup)> {
    let keys: Vec<_> = typed_cells(&rows).step_by(schema.width()).flatten().collect();
    let [first, last] =
        [keys.first(), keys.last()].map(|key| key.map(|key| BASE64_STANDARD.encode(key)).unwrap_or_default());
    let (size, group) = (rows.len(), schema.encode(rows)?);
    let mut entry =
        RowGroup { rows: group.rows, size, column_lengths: group.chunk_lengths(), first, last, ..RowGroup::default() };
    entry.checksum = entry.checksum_of(&group.bytes);
    Ok((group, entry))
}

/// The files of one section.
struct SectionFiles<'a> {
    section: Section,
    packing: &'a Packing<'a>,
    schema: &'a Schema,
    /// The open file, with its number.
    file: Option<(ParquetFile, usize)>,
    groups: Vec<RowGroup>,
}

impl SectionFiles<'_> {
    fn advice(&self, number: usize) -> String {
        advice(self.packing.destination, &self.section.file_name(number))
    }

    fn file(&mut self, number: usize) -> Result<&mut ParquetFile> {
        self.file.take_if(|(_, open)| *open != number).map(|(file, _)| file.finish()).transpose()?;
        let file = match self.file.take() {
            Some((file, _)) => file,
            None => {
                let path = self.packing.folder.join(self.section.file_name(number));
                path.parent().map(fs::create_dir_all).transpose()?;
                ParquetFile::new(DurableFile::create(&path)?, self.schema)?
            }
        };
        Ok(&mut self.file.insert((file, number)).0)
    }

    fn append(&mut self, (group, entry): (Group, RowGroup)) -> Result<()> {
        let number = self.groups.len() / GROUPS_PER_FILE;
        let offset = self.file(number).and_then(|file| file.append(group)).with_context(|| self.advice(number))?;
        self.groups.push(RowGroup { section: self.section, file: number, offset, ..entry });
        Ok(())
    }

    /// Returns the names of the files.
    fn finish(&mut self) -> Result<Vec<String>> {
        // Even an empty snapshot is a table that other tools can open.
        if self.section == Section::Plain && self.file.is_none() {
            self.file(0).map(drop).with_context(|| self.advice(0))?;
        }
        let Some((file, last)) = self.file.take() else { return Ok(Vec::new()) };
        file.finish().with_context(|| self.advice(last))?;
        Ok((0..=last).map(|number| self.section.file_name(number)).collect())
    }
}
