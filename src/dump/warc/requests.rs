//! Finds the responses to requests other than GET, which are no captures.
//!
//! A request names its response, or is named by it, or else is simply the record before or after it.

use super::{frame::Record, links::hash};
use crate::{
    address::Address,
    dump::{Links, writer::CaptureWriter},
    io::SegmentId,
};

/// The last record, if the next may be its partner. Each holds the hash of its target.
#[derive(Default)]
pub(super) enum Unpaired {
    #[default]
    Nothing,
    Request {
        target: u64,
        is_get: bool,
    },
    Response {
        target: u64,
        link: u64,
    },
}

impl Unpaired {
    pub fn take_request(&mut self, record: &Record, writer: &mut CaptureWriter, segment: SegmentId) {
        let (head, target) = (&record.head, hash(record.head.target));
        let method = record.block.trim_ascii_start().split(|&byte| byte == b' ').next().unwrap_or_default();
        let is_get = !["HEAD", "OPTIONS", "POST", "PUT", "DELETE", "PATCH", "TRACE", "CONNECT", "PROPFIND"]
            .iter()
            .any(|other| method.eq_ignore_ascii_case(other.as_bytes()));
        let neighbour = match std::mem::take(self) {
            Self::Response { target: earlier, link } if earlier == target && head.concurrent_to.is_empty() => link,
            _ if head.concurrent_to.is_empty() => {
                *self = Self::Request { target, is_get };
                0
            }
            _ => 0,
        };
        if !is_get && let Ok(address) = Address::parse(head.target) {
            let links = [hash(head.id), hash(head.concurrent_to), neighbour];
            links.into_iter().filter(|&link| link != 0).for_each(|link| writer.cancel(&address, link, segment));
        }
    }

    /// Returns false if the response answers the request before it, and that was no GET.
    ///
    /// A response that names no request gets a link made from its `number`, by which the next request can cancel it.
    pub fn take_response(&mut self, record: &Record, links: &mut Links, number: u64) -> bool {
        let target = hash(record.head.target);
        match std::mem::take(self) {
            _ if !record.head.concurrent_to.is_empty() => true,
            Self::Request { target: earlier, is_get } if earlier == target => is_get,
            _ => {
                links.exchange = if links.exchange == 0 { number } else { links.exchange };
                *self = Self::Response { target, link: links.exchange };
                true
            }
        }
    }
}
