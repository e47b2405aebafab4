//! WARC 0.17 to 1.1: records to captures.

mod body;
mod frame;
mod head;
mod http;
mod pieces;

pub(super) use pieces::{read_in_pieces, worth_splitting};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Capture, Place, References, Stream, time, trail::Outlet};
use crate::{
    address::{Address, has_web_scheme},
    robots::ROBOTS_PATH,
    text::quoted,
};
use frame::Record;

pub(super) fn read(stream: &mut Stream) {
    read_until(stream, u64::MAX);
}

/// Stops at the first record that opens a member at or after `end`, and returns that member's offset.
fn read_until(stream: &mut Stream, end: u64) -> Option<u64> {
    let place = stream.place.clone();
    let mut reader = Reader { outlet: place.outlet(), place: &place, decoder: body::Decoder::default() };
    frame::each_record(stream, end, |record| reader.take(record))
}

struct Reader<'a> {
    place: &'a Place<'a>,
    outlet: Outlet<'a>,
    decoder: body::Decoder,
}

impl Reader<'_> {
    fn take(&mut self, record: &Record) -> Result<(), String> {
        let (head, ticket) = (&record.head, self.place.trail.ticket());
        let is = |kind: &str| head.kind.eq_ignore_ascii_case(kind.as_bytes());
        let seen = self.outlet.saw(ticket);
        if !(is("response") || is("resource") || is("revisit")) {
            if is("conversion") {
                seen.derived_format = Some("WET");
            } else if is("metadata")
                && [&b"{\"Container\""[..], b"{\"Envelope\""].iter().any(|key| record.block.starts_with(key))
            {
                seen.derived_format = Some("WAT");
            }
            let is_known = is("request") || ["warcinfo", "metadata", "conversion", "continuation"].into_iter().any(is);
            let could_matter = !is_known && head.target.ends_with(ROBOTS_PATH);
            return if could_matter {
                Err(format!("a record of the unknown type {}", quoted(head.kind)))
            } else {
                Ok(())
            };
        }
        let address = match Address::parse(head.target) {
            Ok(address) => address,
            Err(_) if head.target.is_empty() && !is("resource") => {
                return Err("a record with no WARC-Target-URI".into());
            }
            Err(fault) if has_web_scheme(head.target) && head.target.ends_with(ROBOTS_PATH) => {
                return Err(format!("cannot use the URL {}: {fault}", quoted(head.target)));
            }
            Err(_) => return Ok(()),
        };
        let mut capture = Capture::new(address, self.place.modified, None);
        capture.fetched_at = time::parse(head.date).ok();
        capture.references = references(head, is("revisit"), capture.fetched_at);
        let is_whole = record.is_whole && !head.is_truncated;
        if is("resource") && !head.content_type.starts_with(b"application/http") {
            capture.content_type = head.content_type;
            capture.body = Some(record.block).filter(|body| is_whole || body.len() >= super::BODY_LIMIT);
        } else if is("revisit") && record.block.trim_ascii().is_empty() {
            // With no head of its own, it says what "Not Modified" says.
            capture.status = 304;
        } else {
            match http::parse(record.block) {
                Ok(response) => {
                    (capture.status, capture.location) = (response.status, Some(response.location));
                    capture.content_type = response.content_type;
                    if (200..300).contains(&response.status) && !is("revisit") {
                        capture.body = self.decoder.decode(&response, is_whole);
                    }
                }
                Err(fault) if capture.address.is_robots() && !head.is_truncated => {
                    self.outlet.pass(&capture, ticket);
                    return Err(format!("{fault} in the response from {}", quoted(head.target)));
                }
                Err(_) => {}
            }
        }
        self.outlet.pass(&capture, ticket);
        Ok(())
    }
}

fn references(head: &head::Head, is_revisit: bool, fetched_at: Option<time::Time>) -> References {
    let hash = |text: &[u8]| if text.is_empty() { 0 } else { xxh3_64(text) };
    let (record, target, date) = if is_revisit {
        let target = if head.refers_to_target.is_empty() { head.target } else { head.refers_to_target };
        (head.refers_to, target, time::parse(head.refers_to_date).ok())
    } else {
        (head.id, head.target, fetched_at)
    };
    // Writers differ on how they spell the algorithm, and on fractions of a second.
    let digest = head.payload_digest;
    let digest = &digest[memchr::memrchr(b':', digest).map_or(0, |colon| colon + 1)..];
    let fetch = date.map_or(0, |date| xxh3_64_with_seed(target, date.div_euclid(1_000_000) as u64));
    References { is_revisit, payload: hash(digest), record: hash(record), fetch }
}
