//! Opens a snapshot as sorted runs whose blocks are its row groups, each of which is read only when it is needed.

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
    path::PathBuf,
    sync::Arc,
};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use hashbrown::HashMap;
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DataType, Int64Type};
use xxhash_rust::xxh3::xxh3_64;

use super::{
    Shard,
    manifest::{Manifest, RowGroup, Section},
    row::{IS_CUT, schema},
};
use crate::{
    address::key,
    corpus::{Body, BodyStore, CaptureRecord, Captures, Clock, LateDamage, Response, Sighting, SourceDamage},
    dump::Links,
    io::{Damage, text_without_secrets, without_secrets},
    sort::{Block, Load, Records},
    tables::parquet::Schema,
    time::{self, DAY},
};

pub struct Snapshot {
    pub folder: PathBuf,
    manifest: Manifest,
}

/// What a job needs of a snapshot. The rest is not read.
#[derive(Clone, Copy)]
pub struct SnapshotUse {
    pub needs_history: bool,
    pub needs_links: bool,
    /// Says whether all its captures count as added by the latest `pack`. With `None`, each says that itself.
    pub is_latest: Option<bool>,
}

impl Snapshot {
    pub fn open(folder: PathBuf) -> Result<Self> {
        Ok(Self { manifest: Manifest::read(&folder)?, folder })
    }

    pub fn shard(&self) -> &Shard {
        &self.manifest.shard
    }

    pub fn has_revisits(&self) -> bool {
        self.manifest.has_revisits
    }

    pub fn is_packed_in_place(&self) -> bool {
        self.manifest.packed_in_place
    }

    /// Whether it knows which captures its latest `pack` added, and keeps the targets of its redirects apart.
    pub fn has_history(&self) -> bool {
        self.manifest.version > 1
    }

    /// Returns the damage that the `pack` which wrote it has met.
    pub fn errors(&self) -> impl Iterator<Item = SourceDamage> {
        // Version 1 may hold a URL with its query.
        self.manifest.errors.iter().map(|SourceDamage { source, damage }| SourceDamage {
            source: without_secrets(source),
            damage: Damage { offset: damage.offset, error: text_without_secrets(&damage.error) },
        })
    }

    pub fn earlier_errors(&self) -> &[SourceDamage] {
        &self.manifest.earlier_errors
    }

    pub fn add_to(self, captures: &mut Captures, usage: SnapshotUse) -> Result<()> {
        let (has_history, Self { folder, manifest }) = (self.has_history(), self);
        let first_source =
            captures.add_sources(manifest.inputs.iter().map(|name| without_secrets(name)), usage.is_latest);
        captures.totals.captures += manifest.captures;
        captures.is_readable = true;
        let shared = Arc::new(Shared {
            folder,
            schema: schema()?,
            sources: manifest.inputs.into_iter().map(String::into_bytes).zip(first_source..).collect(),
            has_history,
            usage,
            bodies: captures.bodies.clone(),
            damage: captures.late_damage.clone(),
        });
        let mut runs = Section::ALL.map(|_| Vec::new());
        for group in
            manifest.row_groups.into_iter().filter(|group| usage.needs_history || group.section != Section::History)
        {
            let ([first, last], size) = (group.bounds(), group.size);
            let is_one_host = key::prefix(&first) == key::prefix(&last);
            let run = &mut runs[if has_history { group.section } else { Section::Linked } as usize];
            let loader = Loader { shared: shared.clone(), group, is_one_host };
            run.push(Arc::new(Block::external(first.into(), last.into(), size, Box::new(loader))));
        }
        match manifest.times {
            Some(times) => captures.times.add(times),
            None => captures.uncounted.0.extend(runs.clone()),
        }
        let [plain, linked, history] = runs;
        captures.plain.0.push(plain);
        captures.linked.0.extend([linked, history]);
        Ok(())
    }
}

struct Shared {
    folder: PathBuf,
    schema: Schema,
    /// The source number of each of the snapshot's inputs.
    sources: HashMap<Vec<u8>, u32>,
    has_history: bool,
    usage: SnapshotUse,
    bodies: Arc<BodyStore>,
    damage: Arc<LateDamage>,
}

struct Loader {
    shared: Arc<Shared>,
    group: RowGroup,
    /// All records of one host are in memory together, so those of a host that fills row groups must not hold bodies.
    is_one_host: bool,
}

impl Load for Loader {
    /// A damaged row group costs its own captures, like damage in a dump.
    fn load(&self) -> Result<Records> {
        let Self { shared, group, .. } = self;
        let path = shared.folder.join(group.section.file_name(group.file));
        let records = File::open(&path).map_err(Into::into).and_then(|file| self.read(file));
        shared.damage.report(records.as_ref().map(drop).map_err(|error| {
            let error = format!("a row group of {} captures is left out: {error:#}", group.rows);
            SourceDamage { source: path.to_string_lossy().into(), damage: Damage { offset: group.offset, error } }
        }));
        Ok(records.unwrap_or_default())
    }
}

impl Loader {
    /// A column that is not `needed` has no cells.
    fn column<T: DataType>(&self, bytes: &Arc<Bytes>, name: &str, is_needed: bool) -> Result<Vec<Option<T::T>>> {
        if !is_needed {
            return Ok(Vec::new());
        }
        let (schema, lengths) = (&self.shared.schema, &self.group.column_lengths);
        let index = schema.index_of(name).filter(|&index| index < lengths.len()).context("a column is missing")?;
        let start = lengths[..index].iter().sum();
        schema.decode::<T>(bytes, start..start + lengths[index], index, self.group.rows)
    }

    fn checked_bytes(&self, mut file: File) -> Result<Arc<Bytes>> {
        let length = self.group.column_lengths.iter().fold(0_usize, |sum, &length| sum.saturating_add(length));
        let mut bytes = Vec::with_capacity(length.min(4 << 20));
        file.seek(SeekFrom::Start(self.group.offset))?;
        file.take(length as u64).read_to_end(&mut bytes)?;
        ensure!(bytes.len() == length, "the file is cut short");
        ensure!(self.group.checksum_of(&bytes) == self.group.checksum, "it fails its checksum");
        Ok(Arc::new(bytes.into()))
    }

    fn read(&self, file: File) -> Result<Records> {
        let (bytes, Shared { has_history, usage, .. }) = (self.checked_bytes(file)?, &*self.shared);
        let text = |name| self.column::<ByteArrayType>(&bytes, name, true);
        let number = |name, is_needed| self.column::<Int64Type>(&bytes, name, is_needed);
        let (keys, locations, types, bodies, sources) =
            (text("sort_key")?, text("location")?, text("content_type")?, text("body")?, text("source")?);
        let (fetched, filed, statuses) =
            (number("fetched_at", true)?, number("filed_at", true)?, number("status", true)?);
        let (sizes, hashes, flags) =
            (number("bytes", true)?, number("body_hash", true)?, number("flags", *has_history)?);
        let links = [
            number("payload_link", usage.needs_links)?,
            number("record_link", usage.needs_links)?,
            number("fetch_link", usage.needs_links)?,
        ];
        let revisits = self.column::<BoolType>(&bytes, "revisit", true)?;
        let others = self.column::<ByteArrayType>(&bytes, "other_sightings", *has_history && usage.needs_history)?;

        let (mut records, latest_usable) = (Records::with_capacity(self.group.size.min(4 << 20)), time::now() + DAY);
        for row in 0..self.group.rows {
            let number = |column: &[Option<i64>]| column.get(row).copied().flatten().unwrap_or(0).cast_unsigned();
            let [key, location, content_type, body, source, others] =
                [&keys, &locations, &types, &bodies, &sources, &others]
                    .map(|column| column.get(row).and_then(Option::as_ref).map(ByteArray::data));
            let keep = |bytes| {
                if self.is_one_host {
                    self.shared.bodies.keep(bytes, xxh3_64(bytes), || true)
                } else {
                    Body::Inline(bytes)
                }
            };
            let response = Response {
                status: number(&statuses) as u16,
                location,
                content_type: content_type.unwrap_or_default(),
                size: number(&sizes) as u32,
                hash: number(&hashes),
                body: body.map(keep),
                is_revisit: revisits[row] == Some(true),
                is_cut: number(&flags) & IS_CUT != 0,
            };
            let [payload, record, fetch] = links.each_ref().map(|column| number(column));
            let links = Sighting::link_bytes(Links { payload, record, fetch, exchange: 0 });
            let flags = match fetched[row] {
                _ if *has_history => number(&flags) as u8,
                Some(time) if time > latest_usable => Clock::Unusable as u8,
                Some(_) => Clock::Stated as u8,
                None => Clock::Modified as u8,
            };
            let source =
                *self.shared.sources.get(source.unwrap_or_default()).context("a capture names an unknown source")?;
            let sighting =
                Sighting::from_flags(flags, fetched[row].or(filed[row]).unwrap_or(0), source, links.as_ref());
            let record = CaptureRecord { others: others.unwrap_or_default(), ..CaptureRecord::new(response, sighting) };
            records.push(|out| out.extend_from_slice(key.unwrap_or_default()), |out| record.push(out));
        }
        Ok(records)
    }
}
