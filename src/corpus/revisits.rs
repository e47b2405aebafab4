//! Gives each WARC revisit the body of its original, wherever in the corpus that is.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::Result;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{CaptureRecord, Clock, Corpus, Response};
use crate::{
    address::key,
    dump::Links,
    sort::{BloomFilter, Divisible, Fields, Record, Runs, Slice, Slicing, SortBuffer, Sorter, slices, take_prefixed},
};

/// A key in the join starts with a link. That of a revisit goes on with the key of its URL.
fn link_of(key: &[u8]) -> &[u8] {
    &key[..size_of::<u64>()]
}

impl Corpus {
    /// Adds a complete copy of each revisit whose original is in the corpus.
    pub(super) fn resolve_revisits(&mut self) -> Result<()> {
        let (runtime, captures) = (&self.runtime, self.runs());
        let wanted = BloomFilter::new(self.totals.captures, runtime.cache_bytes());
        let revisits = self.revisits_by_link(&captures, &wanted)?;
        let (originals, copies) = (self.originals_by_link(&captures, &wanted)?, Sorter::new(runtime));
        let sides = [&originals, &revisits];
        let slicing = Slicing {
            divisible: Some(Divisible { side: 1, weight: 1 }),
            ..Slicing::balanced(&sides, link_of, runtime)
        };
        runtime.workers.each(slices(&sides, slicing), |slice| self.join(&slice, &mut copies.buffer()))?;
        self.linked = self.linked.with(&copies.into_runs()?);
        self.are_targets_linked = false;
        Ok(())
    }

    fn each_record(
        &self,
        captures: &Runs,
        visit: impl Fn(&[u8], CaptureRecord, &mut SortBuffer) + Sync,
    ) -> Result<Runs> {
        let sorter = Sorter::new(&self.runtime);
        captures.each_block(&self.runtime, |records| {
            let mut buffer = sorter.buffer();
            for (key, record) in records.iter().map(|record| (record.key(), CaptureRecord::read(record.value()))) {
                if !record.is_cancellation && self.source(record.sighting.source).is_some() {
                    visit(key, record, &mut buffer);
                }
            }
        })?;
        sorter.into_runs()
    }

    fn revisits_by_link(&self, captures: &Runs, wanted: &BloomFilter) -> Result<Runs> {
        self.each_record(captures, |key, record, buffer| {
            for sighting in record.sightings().take_while(|_| record.response.needs_original()) {
                let Links { payload, record: id, fetch, .. } = sighting.links();
                for link in [payload, id, fetch].into_iter().filter(|&link| link != 0) {
                    wanted.insert(link);
                    buffer.push(
                        |out| out.extend(link.to_be_bytes().iter().chain(key)),
                        |out| CaptureRecord { sighting, others: b"", ..record }.push(out),
                    );
                }
            }
        })
    }

    fn originals_by_link(&self, captures: &Runs, wanted: &BloomFilter) -> Result<Runs> {
        // Millions of originals can share one payload digest. Remembering recent ones keeps most of them out of the join.
        let recent: Vec<_> = (0..1 << 16).map(|_| AtomicU64::new(0)).collect();
        self.each_record(captures, |key, record, buffer| {
            let response = record.response;
            for sighting in record.sightings().filter(|sighting| response.is_complete() && !sighting.is_renewal) {
                let links = sighting.links();
                let own_fetch = if sighting.clock == Clock::Stated {
                    Links::of_fetch(&key::address(key), sighting.time)
                } else {
                    0
                };
                let payload = if response.body.is_some() { links.payload } else { 0 };
                for link in [payload, links.record, links.fetch, own_fetch]
                    .into_iter()
                    .filter(|&link| link != 0 && wanted.may_hold(link))
                {
                    let facts = u64::from(response.status) << 32 | response.body.map_or(0, |body| body.length() as u64);
                    let identity =
                        xxh3_64_with_seed(response.content_type, link ^ response.hash.rotate_left(1) ^ facts);
                    if recent[identity as usize % recent.len()].swap(identity, Relaxed) != identity {
                        buffer.push(
                            |out| out.extend(link.to_be_bytes()),
                            |out| CaptureRecord::new(response, sighting).push(out),
                        );
                    }
                }
            }
        })
    }

    fn join(&self, slice: &Slice, copies: &mut SortBuffer) -> Result<()> {
        let (originals, revisits) = (slice.records(0)?, slice.records(1)?);
        let mut revisits = &revisits[..];
        for same_link in originals.chunk_by(Record::has_same_key) {
            let link = same_link[0].key();
            revisits = &revisits[revisits.partition_point(|revisit| revisit.key() < link)..];
            // Of a page only a part may be kept, so the longest body is the best.
            let length = |response: &Response| response.body.map(|body| body.length());
            let candidates = same_link.iter().map(|record| CaptureRecord::read(record.value()).response);
            let Some(original) =
                candidates.max_by(|a, b| length(a).cmp(&length(b)).then_with(|| a.compare(b, &self.bodies)))
            else {
                continue;
            };
            for record in take_prefixed(&mut revisits, link) {
                if let Some(copy) =
                    completed(CaptureRecord::read(record.value()), original, u64::from_be_bytes(Fields(link).array()))
                {
                    copies.push(|out| out.extend_from_slice(&record.key()[link.len()..]), |out| copy.push(out));
                }
            }
        }
        Ok(())
    }
}

fn completed<'a>(revisit: CaptureRecord<'a>, original: Response<'a>, link: u64) -> Option<CaptureRecord<'a>> {
    let is_not_modified = revisit.response.status == 304;
    // The digest of a 304 may be that of its own empty body, which says nothing about the file.
    if is_not_modified && link == revisit.sighting.links().payload && original.size == 0 {
        return None;
    }
    let Response { status, location, content_type, .. } = if is_not_modified { original } else { revisit.response };
    let response = Response { status, location, content_type, is_revisit: false, ..original };
    response.is_complete().then_some(CaptureRecord { response, ..revisit })
}
