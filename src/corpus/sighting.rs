//! One occasion on which a URL gave some response. Snapshots store lists of these, so their encoding is a promise.

use crate::{
    dump::Links,
    time::{SECOND, Time},
};

/// What the time of a sighting is worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clock {
    /// The capture states a time that cannot be true, and so ranks below all others.
    Unusable,
    /// The capture has no time, and ranks by when its file was modified.
    Modified,
    /// The date comes from the name of a file, or from `--fetched-at`.
    Assumed,
    Stated,
}

/// The payload, record and fetch link, each as eight bytes.
pub type LinkBytes = [u8; 24];

#[derive(Clone, Copy)]
pub struct Sighting<'a> {
    pub time: Time,
    pub clock: Clock,
    /// In a record this is an index into the corpus's sources. In a history it is an index into its inputs.
    pub source: u32,
    /// The latest `pack` added it.
    pub is_latest: bool,
    /// The server answered 304, and so renewed the response.
    pub is_renewal: bool,
    pub links: Option<&'a LinkBytes>,
}

const HAS_LINKS: u8 = 1 << 4;
const IN_SECONDS: u8 = 1 << 5;

impl<'a> Sighting<'a> {
    pub fn fetched_at(&self) -> Option<Time> {
        (self.clock >= Clock::Assumed).then_some(self.time)
    }

    /// Returns the time by which it ranks among the captures of its URL.
    #[inline]
    pub fn rank(&self) -> Time {
        if self.clock == Clock::Unusable { Time::MIN / 2 } else { self.time }
    }

    pub fn links(&self) -> Links {
        let link = |at: usize| self.links.map_or(0, |links| u64::from_le_bytes(links.as_chunks().0[at]));
        Links { payload: link(0), record: link(1), fetch: link(2), exchange: 0 }
    }

    pub fn link_bytes(links: Links) -> Option<LinkBytes> {
        let bytes = [links.payload, links.record, links.fetch].map(u64::to_le_bytes);
        bytes.as_flattened().try_into().ok().filter(|bytes| *bytes != [0; 24])
    }

    /// Returns four bits: two for the clock, then `is_latest` and `is_renewal`.
    #[inline]
    pub fn flags(&self) -> u8 {
        self.clock as u8 | u8::from(self.is_latest) << 2 | u8::from(self.is_renewal) << 3
    }

    #[inline]
    pub fn from_flags(flags: u8, time: Time, source: u32, links: Option<&'a LinkBytes>) -> Self {
        let clock = [Clock::Unusable, Clock::Modified, Clock::Assumed, Clock::Stated][usize::from(flags & 3)];
        Self { time, clock, source, is_latest: flags & 4 != 0, is_renewal: flags & 8 != 0, links }
    }

    /// Appends each of `others` as its difference from the one before, starting from this one.
    pub fn push_others(&self, others: impl Iterator<Item = Sighting<'a>>, out: &mut Vec<u8>) {
        others.fold(*self, |last, next| {
            let step = next.time.wrapping_sub(last.time);
            let (unit, is_linked) = (if step % SECOND == 0 { IN_SECONDS } else { 0 }, next.links.is_some());
            out.push(next.flags() | unit | if is_linked { HAS_LINKS } else { 0 });
            push_varint(if unit == IN_SECONDS { step / SECOND } else { step }, out);
            push_varint(i64::from(next.source) - i64::from(last.source), out);
            out.extend(next.links.into_iter().flatten());
            next
        });
    }

    /// Returns this sighting, and then those that `push_others` wrote after it.
    #[inline]
    pub fn with_others(self, mut others: &'a [u8]) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), move |last| {
            let flags = *others.split_off_first()?;
            let step = take_varint(&mut others)?.wrapping_mul(if flags & IN_SECONDS != 0 { SECOND } else { 1 });
            let source = last.source.wrapping_add(take_varint(&mut others)? as u32);
            let links = if flags & HAS_LINKS != 0 { others.split_off(..24)?.first_chunk() } else { None };
            Some(Self::from_flags(flags, last.time.wrapping_add(step), source, links))
        })
    }
}

/// Writes a signed number in zigzag form, as LEB128.
fn push_varint(number: i64, out: &mut Vec<u8>) {
    let mut rest = (number << 1 ^ number >> 63).cast_unsigned();
    while rest >= 0x80 {
        out.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    out.push(rest as u8);
}

#[inline]
fn take_varint(bytes: &mut &[u8]) -> Option<i64> {
    let mut bits = 0_u64;
    for shift in (0..64).step_by(7) {
        let byte = *bytes.split_off_first()?;
        bits |= u64::from(byte & 0x7F) << shift;
        if byte < 0x80 {
            break;
        }
    }
    Some((bits >> 1).cast_signed() ^ -(bits & 1).cast_signed())
}
