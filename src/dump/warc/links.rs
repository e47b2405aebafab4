//! The hashes by which a revisit finds its original, and a request its response.

use std::borrow::Cow;

use data_encoding::{BASE32_NOPAD, BASE64_NOPAD, HEXLOWER, HEXLOWER_PERMISSIVE};
use xxhash_rust::xxh3::xxh3_64;

use super::head::Head;
use crate::{address::Address, dump::Links, time};

pub(super) fn hash(text: &[u8]) -> u64 {
    if text.is_empty() { 0 } else { xxh3_64(text) }
}

pub(super) fn of_record(head: &Head, address: &Address, is_revisit: bool) -> Links {
    let payload = hash(&usual_spelling(head.payload_digest));
    if !is_revisit {
        return Links { payload, record: hash(head.id), fetch: 0, exchange: hash(head.concurrent_to) };
    }
    let target = Address::parse(head.refers_to_target).unwrap_or_else(|_| address.clone());
    let fetch = time::parse(head.refers_to_date).map_or(0, |date| Links::of_fetch(&target, date));
    let exchange = hash(if head.concurrent_to.is_empty() { head.id } else { head.concurrent_to });
    Links { payload, record: hash(head.refers_to), fetch, exchange }
}

/// Spells a digest without its algorithm: SHA-1 in base32, and the others in hexadecimal.
fn usual_spelling(digest: &[u8]) -> Cow<'_, [u8]> {
    let text = &digest[memchr::memrchr(b':', digest).map_or(0, |colon| colon + 1)..];
    let text = &text[..text.len() - text.iter().rev().take_while(|&&byte| byte == b'=').count()];
    let is_md5 = digest.get(..3).is_some_and(|name| name.eq_ignore_ascii_case(b"md5"));
    let bytes = match text.len() {
        32 if !is_md5 && !text.iter().any(u8::is_ascii_lowercase) => return text.into(),
        32 if is_md5 => HEXLOWER_PERMISSIVE.decode(text),
        40 | 64 | 128 => HEXLOWER_PERMISSIVE.decode(text),
        26 | 32 | 52 | 103 => BASE32_NOPAD.decode(&text.to_ascii_uppercase()),
        22 | 27 | 43 | 86 => BASE64_NOPAD.decode(text),
        _ => return text.into(),
    };
    bytes.map_or(text.into(), |bytes| {
        if bytes.len() == 20 { BASE32_NOPAD } else { HEXLOWER }.encode(&bytes).into_bytes().into()
    })
}
