//! The header block that WARC records and HTTP messages share, and what we need of a WARC record's.

use crate::simd;

pub(super) const HEAD_LIMIT: usize = 1 << 20;

/// Visits the fields after the first line, and returns the head's length, if its blank line is within `bytes`.
///
/// A field runs over its folded lines.
#[inline(always)]
pub(super) fn fields<'a>(bytes: &'a [u8], mut visit: impl FnMut(&'a [u8])) -> Option<usize> {
    let mut start = None;
    for end in simd::positions(bytes, |lanes| lanes.any_of(b"\n")) {
        let blank_line = match bytes[end + 1..] {
            [b' ' | b'\t', ..] if start.is_some() => continue,
            [b'\n', ..] => 1,
            [b'\r', b'\n', ..] => 2,
            _ => 0,
        };
        if let Some(start) = start.replace(end + 1) {
            visit(&bytes[start..end]);
        }
        if blank_line > 0 {
            return Some(end + 1 + blank_line);
        }
    }
    None
}

/// The name and the untrimmed value of a field. With no colon, the value is empty.
#[inline(always)]
pub(super) fn name_and_value(field: &[u8]) -> (&[u8], &[u8]) {
    let colon = simd::position(field, |lanes| lanes.any_of(b":\n"));
    (field[..colon].trim_ascii(), field.get(colon + 1..).unwrap_or_default())
}

pub(super) fn number(text: &[u8]) -> Option<u64> {
    str::from_utf8(text.trim_ascii()).ok()?.parse().ok()
}

/// Whether `bytes` start with the version line of a record.
pub(super) fn opens_record(bytes: &[u8]) -> bool {
    matches!(bytes, [b'W', b'A', b'R', b'C', b'/', b'0' | b'1', b'.', b'0'..=b'9', ..])
}

#[derive(Default)]
pub(super) struct Head<'a> {
    pub size: usize,
    pub length: Option<u64>,
    pub kind: &'a [u8],
    pub target: &'a [u8],
    pub date: &'a [u8],
    pub id: &'a [u8],
    pub content_type: &'a [u8],
    pub payload_digest: &'a [u8],
    pub concurrent_to: &'a [u8],
    pub refers_to: &'a [u8],
    pub refers_to_target: &'a [u8],
    pub refers_to_date: &'a [u8],
    pub is_truncated: bool,
    /// A cut head has run into the next record's.
    pub is_fused: bool,
}

impl<'a> Head<'a> {
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        let mut head = Self::default();
        head.size = fields(bytes, |field| {
            let (name, value) = name_and_value(field);
            let is = |known: &str| name.eq_ignore_ascii_case(known.as_bytes());
            let field = match name.len() {
                9 if is("warc-type") => &mut head.kind,
                9 if is("warc-date") => &mut head.date,
                12 if is("content-type") => &mut head.content_type,
                14 if is("warc-record-id") => &mut head.id,
                14 if is("warc-refers-to") => &mut head.refers_to,
                15 if is("warc-target-uri") => &mut head.target,
                18 if is("warc-concurrent-to") => &mut head.concurrent_to,
                19 if is("warc-payload-digest") => &mut head.payload_digest,
                19 if is("warc-refers-to-date") => &mut head.refers_to_date,
                25 if is("warc-refers-to-target-uri") => &mut head.refers_to_target,
                14 if is("content-length") => return head.length = number(value),
                14 | 19 if is("warc-truncated") || is("warc-segment-number") => return head.is_truncated = true,
                _ => return head.is_fused |= opens_record(name),
            };
            let value = value.trim_ascii();
            let value = value.strip_prefix(b"<").and_then(|value| value.strip_suffix(b">")).unwrap_or(value);
            let earlier = std::mem::replace(field, value);
            head.is_fused |= !earlier.is_empty() && (is("warc-type") || earlier != value && is("warc-target-uri"));
        })?;
        Some(head)
    }
}
