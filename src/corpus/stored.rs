//! A capture as sorted runs hold it, and which of two captures of one URL wins.

use std::{
    array,
    borrow::Cow,
    cmp::Ordering,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use xxhash_rust::xxh3::xxh3_64;

use crate::{
    address::key,
    dump::{BODY_LIMIT, Capture, References, Sink, Ticket, time::Time},
    robots::{Key, Kind, Tokens},
    sort::{Feeder, Fields, Record},
};

/// How much is kept of a page that is neither HTML nor has a directive.
const PAGE_SAMPLE: usize = 4 << 10;

#[derive(Clone, Copy)]
pub struct Stored<'a> {
    /// 0 for a capture that needs no confirmation.
    pub ticket: Ticket,
    pub fetched_at: Option<Time>,
    pub filed_at: Time,
    pub status: u16,
    /// The length and the hash of the body, of which a page's may be only partly kept.
    pub size: u32,
    pub hash: u64,
    pub references: References,
    pub location: Option<&'a [u8]>,
    pub content_type: &'a [u8],
    /// Left empty in the runs where the ticket tells it.
    pub source: &'a [u8],
    pub body: Option<&'a [u8]>,
    /// For a redirect in a snapshot: where it ended among that snapshot's captures, as `Ending::push` writes it.
    pub ending: &'a [u8],
}

impl<'a> Stored<'a> {
    /// All that is of fixed size comes first, so that reading it back touches little memory.
    #[inline]
    pub fn push(&self, out: &mut Vec<u8>) {
        let References { is_revisit, payload, record, fetch } = self.references;
        let has_links = payload | record | fetch != 0;
        let flags = [self.fetched_at.is_some(), self.location.is_some(), self.body.is_some(), is_revisit, has_links];
        let texts = [self.location.unwrap_or_default(), self.content_type, self.source];
        let [location, content_type, source] = texts.map(|text| text.len() as u32);
        out.push(flags.into_iter().rev().fold(0, |bits, flag| bits << 1 | u8::from(flag)));
        out.extend_from_slice(&self.status.to_le_bytes());
        let numbers = [self.ticket, self.size, location, content_type, source];
        out.extend_from_slice(numbers.map(u32::to_le_bytes).as_flattened());
        out.extend_from_slice([self.time().cast_unsigned(), self.hash].map(u64::to_le_bytes).as_flattened());
        if has_links {
            out.extend_from_slice([payload, record, fetch].map(u64::to_le_bytes).as_flattened());
        }
        texts.into_iter().filter(|text| !text.is_empty()).for_each(|text| out.extend_from_slice(text));
        out.extend_from_slice(self.body.unwrap_or(self.ending));
    }

    #[inline(always)]
    pub fn of(record: &Record<'a>) -> Self {
        Self::read(record.value())
    }

    #[inline(always)]
    pub(super) fn read(value: &'a [u8]) -> Self {
        let mut fields = Fields(value);
        let ([flags], status) = (fields.array(), u16::from_le_bytes(fields.array()));
        let [is_dated, has_location, has_body, is_revisit, has_links] = array::from_fn(|bit| flags >> bit & 1 != 0);
        let [ticket, size, lengths @ ..]: [_; 5] = fields.numbers(u32::from_le_bytes);
        let [time, hash] = fields.numbers(u64::from_le_bytes);
        let [payload, record, fetch] = if has_links { fields.numbers(u64::from_le_bytes) } else { [0; 3] };
        let [location, content_type, source] = lengths;
        Self {
            ticket,
            fetched_at: is_dated.then_some(time.cast_signed()),
            filed_at: time.cast_signed(),
            status,
            size,
            hash,
            references: References { is_revisit, payload, record, fetch },
            location: Some(fields.take(location)).filter(|_| has_location),
            content_type: fields.take(content_type),
            source: fields.take(source),
            body: has_body.then_some(fields.0),
            ending: if has_body { b"" } else { fields.0 },
        }
    }

    /// The time that ranks it among the captures of its URL.
    pub fn time(&self) -> Time {
        self.fetched_at.unwrap_or(self.filed_at)
    }

    /// A revisit that says nothing without its original.
    pub fn needs_original(&self) -> bool {
        self.references.is_revisit && matches!(self.status, 200..300 | 304)
    }

    pub fn is_complete(&self) -> bool {
        !self.needs_original() && (self.body.is_some() || !(200..300).contains(&self.status))
    }

    /// The greater wins: a complete one, then the newer, then by content, then the smaller source.
    pub fn compare(&self, other: &Self) -> Ordering {
        let rank = |it: &Self| {
            let content = (it.status, it.hash, it.location, it.content_type, it.body.map(<[u8]>::len));
            (it.is_complete(), it.time(), it.fetched_at.is_some(), content)
        };
        let ids = |it: &Self| (it.references.payload, it.references.record, it.references.fetch);
        rank(self)
            .cmp(&rank(other))
            .then_with(|| other.source.cmp(self.source))
            .then_with(|| ids(self).cmp(&ids(other)))
    }
}

/// Stores the captures that one thread reads.
pub(super) struct Storer<'a> {
    pub feeder: Feeder<'a>,
    pub has_revisits: &'a AtomicBool,
    pub tokens: Tokens,
}

impl Sink for Storer<'_> {
    fn take(&mut self, capture: &Capture, ticket: Ticket) {
        let whole = capture
            .body
            .filter(|_| (200..300).contains(&capture.status))
            .map(|body| &body[..body.len().min(BODY_LIMIT)]);
        let location = capture.location.filter(|_| (300..400).contains(&capture.status)).map(as_utf8);
        let content_type = as_utf8(&capture.content_type[..capture.content_type.len().min(256)]);
        let stored = Stored {
            ticket,
            fetched_at: capture.fetched_at,
            filed_at: capture.filed_at,
            status: capture.status,
            size: whole.map_or(0, |body| body.len() as u32),
            hash: whole.map_or(0, xxh3_64),
            references: capture.references,
            location: location.as_deref(),
            content_type: &content_type,
            source: b"",
            ending: b"",
            body: if capture.address.is_robots() {
                whole
            } else {
                whole.map(|page| worth_keeping(page, &mut self.tokens))
            },
        };
        if stored.needs_original() {
            self.has_revisits.store(true, Relaxed);
        }
        self.feeder.push(|out| key::push_capture(&capture.address, out), |out| stored.push(out));
    }
}

/// A header as text. Bytes in some other encoding are percent-encoded, as a client would request them.
fn as_utf8(header: &[u8]) -> Cow<'_, [u8]> {
    if header.is_ascii() || str::from_utf8(header).is_ok() {
        return header.into();
    }
    let encode = |&byte: &u8| if byte.is_ascii() { vec![byte] } else { format!("%{byte:02X}").into_bytes() };
    header.iter().flat_map(encode).collect()
}

/// A general crawl is mostly pages, which matter only if a robots.txt redirects to them. This keeps their outcome.
fn worth_keeping<'a>(page: &'a [u8], tokens: &mut Tokens) -> &'a [u8] {
    tokens.read(page, true);
    let has = |is_wanted: fn(Key) -> bool| {
        tokens.lines().any(|(_, line)| matches!(line.kind, Kind::Directive(key) if is_wanted(key)))
    };
    if tokens.opens_with_markup && !has(|key| key == Key::UserAgent) {
        b"<"
    } else if page.len() <= PAGE_SAMPLE || has(|key| key != Key::Unknown) {
        page
    } else {
        &page[..memchr::memrchr(b'\n', &page[..PAGE_SAMPLE]).unwrap_or(PAGE_SAMPLE)]
    }
}
