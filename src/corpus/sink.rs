//! Turns the captures that the readers yield into records for the sorter.

use std::{
    borrow::Cow,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use xxhash_rust::xxh3::xxh3_64;

use super::{BodyStore, CaptureRecord, Clock, Response, Sighting};
use crate::{
    address::{Address, key},
    dump::{BODY_LIMIT, Capture, FetchTime, Sink},
    io::SegmentId,
    robots::{Key, Tokens},
    sort::{FrequentHashes, SortBuffer},
};

/// How much is kept of a page that is not HTML and has no directive.
const PAGE_SAMPLE: usize = 4 << 10;

pub(super) struct RecordSink<'a> {
    pub buffer: SortBuffer<'a>,
    pub bodies: &'a BodyStore,
    pub frequent_hosts: &'a FrequentHashes,
    pub has_revisits: &'a AtomicBool,
    pub tokens: Tokens,
}

impl Sink for RecordSink<'_> {
    fn take(&mut self, capture: &Capture, segment: SegmentId) {
        let whole = capture
            .body
            .filter(|_| (200..300).contains(&capture.status))
            .map(|body| &body[..body.len().min(BODY_LIMIT)]);
        let hash = whole.map_or(0, xxh3_64);
        let body = whole.map(|whole| {
            let kept = if capture.address.is_robots() { whole } else { worth_keeping(whole, &mut self.tokens) };
            let kept_hash = if kept.len() == whole.len() { hash } else { xxh3_64(kept) };
            self.bodies.keep(kept, kept_hash, || {
                // All records of one host are in memory together, so those of a host with very many must not hold bodies.
                capture.address.is_robots() && self.frequent_hosts.count(xxh3_64(&capture.address.origin.host)) > 64
            })
        });
        let is_redirect = (300..400).contains(&capture.status);
        let location = capture.location.filter(|_| is_redirect).map(as_utf8);
        let content_type = as_utf8(&capture.content_type[..capture.content_type.len().min(256)]);
        let response = Response {
            status: capture.status,
            location: location.as_deref(),
            content_type: &content_type,
            size: whole.map_or(0, |body| body.len() as u32),
            hash,
            body,
            is_revisit: capture.is_revisit,
            is_cut: capture.is_cut && is_redirect,
        };
        if response.needs_original() {
            self.has_revisits.store(true, Relaxed);
        }
        let links = Sighting::link_bytes(capture.links);
        let sighting = Sighting { links: links.as_ref(), ..sighting_at(capture.time, segment) };
        let record = CaptureRecord { exchange: capture.links.exchange, ..CaptureRecord::new(response, sighting) };
        self.buffer.push(|out| key::push_capture(&capture.address, out), |out| record.push(out));
    }

    fn cancel(&mut self, address: &Address, link: u64, segment: SegmentId) {
        let empty = CaptureRecord::new(Response::default(), sighting_at(FetchTime::Unusable, segment));
        let record = CaptureRecord { exchange: link, is_cancellation: true, ..empty };
        self.buffer.push(|out| key::push_capture(address, out), |out| record.push(out));
    }
}

fn sighting_at(time: FetchTime, segment: SegmentId) -> Sighting<'static> {
    let (clock, time) = match time {
        FetchTime::Stated(time) => (Clock::Stated, time),
        FetchTime::Assumed(time) => (Clock::Assumed, time),
        FetchTime::Modified(time) => (Clock::Modified, time),
        FetchTime::Unusable => (Clock::Unusable, 0),
    };
    Sighting { time, clock, source: segment, is_latest: true, is_renewal: false, links: None }
}

/// Returns a header as text. Bytes in some other encoding are percent-encoded, as a client would request them.
fn as_utf8(header: &[u8]) -> Cow<'_, [u8]> {
    if header.is_ascii() || str::from_utf8(header).is_ok() {
        return header.into();
    }
    let encode = |&byte: &u8| if byte.is_ascii() { vec![byte] } else { format!("%{byte:02X}").into_bytes() };
    header.iter().flat_map(encode).collect()
}

/// A general crawl is mostly pages, which matter only if a robots.txt redirects to them. This keeps enough for their outcome.
fn worth_keeping<'a>(page: &'a [u8], tokens: &mut Tokens) -> &'a [u8] {
    tokens.read(page, true);
    if tokens.opens_with_markup && tokens.count(Key::UserAgent) == 0 {
        b"<"
    } else if page.len() <= PAGE_SAMPLE || tokens.has_known_directive() {
        page
    } else {
        &page[..memchr::memrchr(b'\n', &page[..PAGE_SAMPLE]).unwrap_or(PAGE_SAMPLE)]
    }
}
