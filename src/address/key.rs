//! Sort keys that bring together everything about one host.
//!
//! A key starts with a prefix, which is the host and a zero byte. A variant follows, which tells the origins of that host
//! apart. Snapshots store the keys of captures, so their layout is part of the snapshot format.

use std::borrow::Cow;

use super::{Address, Origin, Scheme, compared_path};
use crate::robots::Dialect;

/// Opens the key of any capture but a robots.txt, so that pages sort after every host.
const PAGE: u8 = 0xFF;
/// Follows the prefix in the key of a listed URL or a redirect, so that it sorts after the captures that it refers to.
const REFERENCE: u8 = 0xF0;
/// The prefix of list rows that have no host.
pub const NO_HOST: &[u8] = b"\x7F\0";

/// Says which origins share a prefix.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Grouping {
    Host,
    /// A host and its `www.` twin.
    Site,
}

/// Tells apart the origins of one prefix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Variant {
    pub has_www: bool,
    pub scheme: Scheme,
    pub port: u16,
}

impl Variant {
    pub const BARE: Self = Self { has_www: false, scheme: Scheme::Any, port: 0 };

    /// A host with no scheme, and so with no port.
    pub fn is_bare(self) -> bool {
        self.scheme == Scheme::Any
    }

    /// Looks up this origin, and failing that its bare host, which answers for both schemes on their default ports.
    #[inline]
    pub fn find<T>(self, look_up: impl Fn(Self) -> Option<T>) -> Option<T> {
        look_up(self).or_else(|| look_up(self.bare_host()?))
    }

    /// The bare host that may answer for this origin.
    #[inline]
    pub fn bare_host(self) -> Option<Self> {
        (self.port == 0 && !self.is_bare()).then_some(Self { scheme: Scheme::Any, ..self })
    }

    #[inline]
    pub fn push(self, out: &mut Vec<u8>) {
        let [high, low] = self.port.to_be_bytes();
        out.extend_from_slice(&[self.has_www.into(), self.scheme as u8, high, low]);
    }

    /// The origin with this variant in a prefix that is not a page's.
    pub fn origin(self, prefix: &[u8]) -> Origin<'_> {
        let host = &prefix[..prefix.len() - 1];
        let host = if self.has_www { Cow::Owned([b"www.", host].concat()) } else { host.into() };
        Origin { host, scheme: self.scheme, port: self.port }
    }
}

#[inline]
pub fn push_prefix(origin: &Origin, grouping: Grouping, out: &mut Vec<u8>) -> Variant {
    let twin = origin.host.strip_prefix(b"www.").filter(|rest| grouping == Grouping::Site && rest.contains(&b'.'));
    out.extend_from_slice(twin.unwrap_or(&origin.host));
    out.push(0);
    Variant { has_www: twin.is_some(), scheme: origin.scheme, port: origin.port }
}

pub fn push_origin(origin: &Origin, grouping: Grouping, out: &mut Vec<u8>) {
    push_prefix(origin, grouping, out).push(out);
}

pub fn push_capture(address: &Address, out: &mut Vec<u8>) {
    push_capture_prefix(address, out).push(out);
}

pub fn push_capture_prefix(address: &Address, out: &mut Vec<u8>) -> Variant {
    if address.is_robots() {
        return push_prefix(&address.origin, Grouping::Host, out);
    }
    out.push(PAGE);
    let variant = push_prefix(&address.origin, Grouping::Host, out);
    out.pop();
    out.extend_from_slice(&compared_path(&address.rest, Dialect::Rfc9309));
    out.push(0);
    variant
}

/// Appends the key of a redirect to `address`, which ends with the prefix of the host that is redirected.
pub fn push_redirect(address: &Address, referrer: &[u8], out: &mut Vec<u8>) {
    push_reference(push_capture_prefix(address, out), referrer, out);
}

/// The key of a row of the URL list.
#[inline]
pub fn push_list_row(origin: Option<&Origin>, grouping: Grouping, row: u64, out: &mut Vec<u8>) {
    let variant = match origin {
        Some(origin) => push_prefix(origin, grouping, out),
        None => {
            out.extend_from_slice(NO_HOST);
            Variant::BARE
        }
    };
    push_reference(variant, &row.to_be_bytes(), out);
}

#[inline]
fn push_reference(variant: Variant, referrer: &[u8], out: &mut Vec<u8>) {
    out.push(REFERENCE);
    variant.push(out);
    out.extend_from_slice(referrer);
}

#[inline]
pub fn prefix(key: &[u8]) -> &[u8] {
    &key[..memchr::memchr(0, key).map_or(key.len(), |end| end + 1)]
}

pub fn is_page(key: &[u8]) -> bool {
    key.first() == Some(&PAGE)
}

/// The variant of a key whose prefix is known, and the referrer if the key has one.
#[inline]
pub fn after<'k>(prefix: &[u8], key: &'k [u8]) -> (Variant, &'k [u8]) {
    match &key[prefix.len()..] {
        [REFERENCE, has_www, scheme, high, low, referrer @ ..] | [has_www, scheme, high, low, referrer @ ..] => {
            let scheme = [Scheme::Any, Scheme::Http, Scheme::Https][usize::from(*scheme).min(2)];
            (Variant { has_www: *has_www != 0, scheme, port: u16::from_be_bytes([*high, *low]) }, referrer)
        }
        _ => (Variant::BARE, &[]),
    }
}

/// The address that a capture's key stands for, with its path normalised.
pub fn address(key: &[u8]) -> Address<'_> {
    let prefix = prefix(key);
    let (variant, _) = after(prefix, key);
    let Some(page) = prefix.strip_prefix(&[PAGE]) else { return Address::robots_of(variant.origin(prefix)) };
    let (host, path) = page[..page.len() - 1].split_at(memchr::memchr(b'/', page).unwrap_or(0));
    Address { origin: Origin { host: host.into(), scheme: variant.scheme, port: variant.port }, rest: path.into() }
}
