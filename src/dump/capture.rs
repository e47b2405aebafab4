//! What every reader yields.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{
    address::Address,
    robots::SIZE_LIMIT,
    time::{SECOND, Time},
};

/// One byte more than counts is kept, to tell a file at the limit from one past it.
pub const BODY_LIMIT: usize = SIZE_LIMIT + 1;

/// One fetch of one URL.
#[derive(Debug)]
pub struct Capture<'a> {
    pub address: Address<'a>,
    pub time: FetchTime,
    /// The status is 0 for a failed fetch.
    pub status: u16,
    /// This is `None` where the source does not record the header, and empty where the server sent none.
    pub location: Option<&'a [u8]>,
    pub content_type: &'a [u8],
    /// This is `None` unless the source holds all of the body that counts.
    pub body: Option<&'a [u8]>,
    /// The capture is a redirect whose headers are cut short.
    pub is_cut: bool,
    pub is_revisit: bool,
    pub links: Links,
}

/// When a capture was made, as far as its dump tells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FetchTime {
    Stated(Time),
    /// The capture states no time, but the name of its file does.
    Assumed(Time),
    /// The capture states no time. This is when its file or archive entry was last modified.
    Modified(Time),
    /// The capture states a time that cannot be read, or that cannot be true.
    Unusable,
}

/// Hashes by which WARC records refer to each other. A link that is absent is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Links {
    pub payload: u64,
    /// The id of the record, or of the record that a revisit refers to.
    pub record: u64,
    /// The URL and date that a revisit refers to.
    pub fetch: u64,
    /// What ties the record to its request.
    pub exchange: u64,
}

impl Links {
    /// Writers differ on fractions of a second, so those do not count.
    pub fn of_fetch(address: &Address, time: Time) -> u64 {
        let mut url = Vec::new();
        address.push_text(&mut url);
        xxh3_64_with_seed(&url, time.div_euclid(SECOND) as u64)
    }
}

impl<'a> Capture<'a> {
    /// Returns a successful fetch about which nothing more is known.
    pub fn new(address: Address<'a>, time: FetchTime, body: Option<&'a [u8]>) -> Self {
        let links = Links::default();
        Self {
            address,
            time,
            status: 200,
            location: None,
            content_type: b"",
            body,
            is_cut: false,
            is_revisit: false,
            links,
        }
    }
}
