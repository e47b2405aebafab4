//! Percent-encoding: brings patterns and paths to the one form in which each dialect compares them.

use std::borrow::Cow;

use super::{ByteClasses, Dialect};
use crate::simd;

/// Whether `text` starts with `%` and two hex digits.
pub fn is_escape(text: &[u8]) -> bool {
    unescape(text).is_some()
}

fn unescape(text: &[u8]) -> Option<u8> {
    let [b'%', high, low, ..] = *text else { return None };
    Some((char::from(high).to_digit(16)? * 16 + char::from(low).to_digit(16)?) as u8)
}

fn push_escaped(byte: u8, out: &mut Vec<u8>) {
    const HEX: &[u8; 16] = b"0123456789ABCDEF";
    out.extend_from_slice(&[b'%', HEX[usize::from(byte >> 4)], HEX[usize::from(byte & 15)]]);
}

/// Appends `text` with the bytes of the `encoded` classes escaped, and its escapes as `respell` writes them.
fn recode(text: &[u8], encoded: u8, respell: impl Fn(u8, &[u8], &mut Vec<u8>), out: &mut Vec<u8>) {
    let mut rest = text;
    loop {
        let plain = simd::position(rest, may_be_encoded);
        out.extend_from_slice(&rest[..plain]);
        rest = &rest[plain..];
        let Some(&first) = rest.first() else { return };
        match unescape(rest) {
            Some(byte) => {
                respell(byte, &rest[..3], out);
                rest = &rest[2..];
            }
            None if first != b'%' && ByteClasses::byte(first).any(encoded) => push_escaped(first, out),
            None => out.push(first),
        }
        rest = &rest[1..];
    }
}

/// Finds the bytes that some dialect spells in another way, and a few more.
#[inline(always)]
pub fn may_be_encoded(lanes: simd::Lanes) -> u32 {
    ByteClasses::candidates(lanes) | lanes.any_of(b"*")
}

/// RFC 3986, section 6.2.2: unreserved characters are decoded, and hex digits upper-cased.
fn normal_escape(byte: u8, _: &[u8], out: &mut Vec<u8>) {
    if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) { out.push(byte) } else { push_escaped(byte, out) }
}

const UNPRINTABLE: u8 = ByteClasses::SPACE | ByteClasses::CONTROL | ByteClasses::NON_ASCII;
const NOT_IN_PATTERN: u8 = UNPRINTABLE | ByteClasses::ESCAPE | ByteClasses::DOLLAR;

/// Whether a pattern is its own normal form in every dialect.
pub(super) fn is_plain(classes: ByteClasses) -> bool {
    !classes.any(NOT_IN_PATTERN)
}

/// Appends a pattern whose final `$` is already taken off.
pub(super) fn push_pattern(pattern: &[u8], dialect: Dialect, out: &mut Vec<u8>) {
    match dialect {
        Dialect::Google => recode(pattern, ByteClasses::NON_ASCII, |byte, _, out| push_escaped(byte, out), out),
        _ => recode(pattern, NOT_IN_PATTERN, normal_escape, out),
    }
}

/// The path and query of a request as `dialect` compares them.
#[inline]
pub fn spell_request(path: &[u8], dialect: Dialect) -> Cow<'_, [u8]> {
    if !simd::holds(path, may_be_encoded) {
        return path.into();
    }
    let mut out = Vec::with_capacity(path.len() + 16);
    match dialect {
        Dialect::Google => recode(path, UNPRINTABLE, |_, written, out| out.extend_from_slice(written), &mut out),
        _ => recode(path, NOT_IN_PATTERN | ByteClasses::STAR, normal_escape, &mut out),
    }
    out.into()
}
