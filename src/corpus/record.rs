//! The value of a record in the sorted runs of captures: one response, and when a URL gave it.

use std::{array, cmp::Ordering};

use super::{Body, BodyStore, Sighting, bodies::StoredBody};
use crate::sort::Fields;

/// What a server answered, whenever that was.
#[derive(Clone, Copy, Default)]
pub struct Response<'a> {
    /// The status is 0 for a failed fetch.
    pub status: u16,
    pub location: Option<&'a [u8]>,
    pub content_type: &'a [u8],
    /// The length and the hash of the whole body. Of a page, `body` may hold only a part.
    pub size: u32,
    pub hash: u64,
    pub body: Option<Body<'a>>,
    /// It is a revisit whose original has not been found.
    pub is_revisit: bool,
    /// It is a redirect whose headers are cut short.
    pub is_cut: bool,
}

impl Response<'_> {
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn is_redirect(&self) -> bool {
        (300..400).contains(&self.status) && self.is_complete()
    }

    pub fn needs_original(&self) -> bool {
        self.is_revisit && (self.is_success() || self.status == 304)
    }

    #[inline]
    pub fn is_complete(&self) -> bool {
        if self.is_success() { self.body.is_some() } else { self.status != 304 && !self.is_cut }
    }

    /// Orders responses by their content alone, so that a tie has the same winner in every run.
    pub fn compare(&self, other: &Response, bodies: &BodyStore) -> Ordering {
        let facts =
            |it: &Response| (it.status, it.hash, it.size, it.body.map(|body| body.length()), it.is_revisit, it.is_cut);
        let by_bytes = || match self.body.zip(other.body) {
            Some((Body::Stored(own), Body::Stored(other))) if own.offset == other.offset => Ordering::Equal,
            Some((own, other)) => bodies.bytes(&own).cmp(&bodies.bytes(&other)),
            None => Ordering::Equal,
        };
        let headers = (self.location, self.content_type).cmp(&(other.location, other.content_type));
        facts(self).cmp(&facts(other)).then(headers).then_with(by_bytes)
    }
}

#[derive(Clone, Copy)]
pub struct CaptureRecord<'a> {
    pub response: Response<'a>,
    pub sighting: Sighting<'a>,
    /// More sightings of the same response, as `Sighting::push_others` writes them.
    pub others: &'a [u8],
    /// What ties the capture to its request in a WARC file, or 0.
    pub exchange: u64,
    /// The record is no capture. It cancels any capture of its URL whose record link or exchange equals its `exchange`.
    pub is_cancellation: bool,
}

impl<'a> CaptureRecord<'a> {
    pub fn new(response: Response<'a>, sighting: Sighting<'a>) -> Self {
        Self { response, sighting, others: b"", exchange: 0, is_cancellation: false }
    }

    pub fn sightings(&self) -> impl Iterator<Item = Sighting<'a>> + use<'a> {
        self.sighting.with_others(self.others)
    }

    /// All that is of fixed size comes first, so that reading it back touches little memory.
    #[inline]
    pub fn push(&self, out: &mut Vec<u8>) {
        let Self { response, sighting, others, exchange, is_cancellation } = *self;
        let is_stored = matches!(response.body, Some(Body::Stored(_)));
        let (has_location, has_body, has_links) =
            (response.location.is_some(), response.body.is_some(), sighting.links.is_some());
        let flags =
            [has_location, has_body, is_stored, has_links, response.is_revisit, response.is_cut, is_cancellation];
        let texts = [response.location.unwrap_or_default(), response.content_type, others];
        let [location, content_type, others] = texts.map(|text| text.len() as u32);
        let [low, high] = response.status.to_le_bytes();
        out.extend_from_slice(&[
            flags.into_iter().rev().fold(0, |bits, flag| bits << 1 | u8::from(flag)),
            sighting.flags(),
            low,
            high,
        ]);
        out.extend_from_slice(
            [sighting.source, response.size, location, content_type, others].map(u32::to_le_bytes).as_flattened(),
        );
        out.extend_from_slice(
            [sighting.time.cast_unsigned(), response.hash, exchange].map(u64::to_le_bytes).as_flattened(),
        );
        sighting.links.inspect(|links| out.extend_from_slice(*links));
        texts.into_iter().filter(|text| !text.is_empty()).for_each(|text| out.extend_from_slice(text));
        match response.body {
            None => {}
            Some(Body::Inline(bytes)) => out.extend_from_slice(bytes),
            Some(Body::Stored(StoredBody { offset, slot, length })) => {
                out.extend_from_slice(&offset.to_le_bytes());
                out.extend_from_slice([slot, length].map(u32::to_le_bytes).as_flattened());
            }
        }
    }

    #[inline(always)]
    pub fn read(value: &'a [u8]) -> Self {
        let mut fields = Fields(value);
        let [flags, sighting_flags, low, high] = fields.array();
        let [has_location, has_body, is_stored, has_links, is_revisit, is_cut, is_cancellation] =
            array::from_fn(|bit| flags >> bit & 1 != 0);
        let [source, size, location, content_type, others] = fields.numbers(u32::from_le_bytes);
        let [time, hash, exchange] = fields.numbers(u64::from_le_bytes);
        let links = if has_links { fields.take(24).first_chunk() } else { None };
        let (location, content_type, others) = (fields.take(location), fields.take(content_type), fields.take(others));
        let body = if is_stored {
            let (offset, [slot, length]) = (u64::from_le_bytes(fields.array()), fields.numbers(u32::from_le_bytes));
            Body::Stored(StoredBody { offset, slot, length })
        } else {
            Body::Inline(fields.0)
        };
        let (status, location, body) =
            (u16::from_le_bytes([low, high]), has_location.then_some(location), has_body.then_some(body));
        Self {
            response: Response { status, location, content_type, size, hash, body, is_revisit, is_cut },
            sighting: Sighting::from_flags(sighting_flags, time.cast_signed(), source, links),
            others,
            exchange,
            is_cancellation,
        }
    }
}
