//! WARC 0.17 to 1.1: records to captures.

mod body;
mod frame;
mod head;
mod http;
mod links;
mod pieces;
mod requests;

use frame::Record;
pub(super) use pieces::{read_in_pieces, worth_splitting};

use super::{
    Capture,
    writer::{CaptureWriter, Writers},
};
use crate::{
    address::{Address, has_web_scheme},
    io::{Place, Stream},
    robots::ROBOTS_PATH,
    text::quoted,
};

pub(super) fn read(stream: &mut Stream, writers: Writers) {
    read_until(stream, u64::MAX, writers);
}

/// Stops at the first record that opens a member at or after `end`, and returns that member's offset.
fn read_until(stream: &mut Stream, end: u64, writers: Writers) -> Option<u64> {
    let (place, writer) = (&stream.place.clone(), writers.writer());
    // The start makes the numbers of these records differ from those of every other reader.
    let number = u64::from(place.log.context.last_segment.fetch_add(1, std::sync::atomic::Ordering::Relaxed) + 1) << 32;
    let mut reader = Reader { place, writer, decoder: Default::default(), unpaired: Default::default(), number };
    frame::each_record(stream, end, |record| reader.take(record))
}

struct Reader<'a> {
    place: &'a Place<'a>,
    writer: CaptureWriter<'a>,
    decoder: body::Decoder,
    unpaired: requests::Unpaired,
    number: u64,
}

impl Reader<'_> {
    fn take(&mut self, record: &Record) -> Result<(), String> {
        let (head, segment) = (&record.head, self.place.log.segment());
        let is = |kind: &str| head.kind.eq_ignore_ascii_case(kind.as_bytes());
        let seen = self.writer.count_item(segment);
        if is("request") {
            self.unpaired.take_request(record, &mut self.writer, segment);
            return Ok(());
        }
        if !(is("response") || is("resource") || is("revisit")) {
            if is("conversion") {
                seen.derived_format = Some("WET");
            } else if is("metadata")
                && [&b"{\"Container\""[..], b"{\"Envelope\""].iter().any(|key| record.block.starts_with(key))
            {
                seen.derived_format = Some("WAT");
            }
            let is_known = ["warcinfo", "metadata", "conversion", "continuation"].into_iter().any(is);
            let could_matter = !is_known && head.target.ends_with(ROBOTS_PATH);
            return if could_matter {
                Err(format!("this record has the unknown type {}", quoted(head.kind)))
            } else {
                Ok(())
            };
        }
        let address = match Address::parse(head.target) {
            Ok(address) => address,
            Err(_) if head.target.is_empty() && !is("resource") => {
                return Err("this record has no WARC-Target-URI".into());
            }
            Err(fault) if has_web_scheme(head.target) && head.target.ends_with(ROBOTS_PATH) => {
                return Err(format!("cannot use the URL {}: {fault}", quoted(head.target)));
            }
            Err(_) => return Ok(()),
        };
        let mut links = links::of_record(head, &address, is("revisit"));
        self.number += 1;
        if !self.unpaired.take_response(record, &mut links, self.number) {
            return Ok(());
        }
        let time = self.writer.time_of(head.date, self.place, segment);
        let mut capture = Capture { links, is_revisit: is("revisit"), ..Capture::new(address, time, None) };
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
                    capture.is_cut = response.is_head_cut && (response.location.is_empty() || !is_whole);
                    if (200..300).contains(&response.status) && !is("revisit") {
                        capture.body = self.decoder.decode(&response, is_whole);
                    }
                }
                Err(fault) if capture.address.is_robots() && !head.is_truncated => {
                    self.writer.write(&capture, segment);
                    return Err(format!("{fault} in the response from {}", quoted(head.target)));
                }
                Err(_) => {}
            }
        }
        self.writer.write(&capture, segment);
        Ok(())
    }
}
