//! The head of an archived HTTP response, as servers really send it.

use super::head::{HEAD_LIMIT, fields, name_and_value, number};

#[derive(Default)]
pub(super) struct HttpResponse<'a> {
    pub status: u16,
    pub location: &'a [u8],
    pub content_type: &'a [u8],
    pub content_length: Option<u64>,
    /// The codings claimed for the body, but for `chunked`, in the order they were applied.
    pub codings: Vec<&'a [u8]>,
    pub is_chunked: bool,
    pub is_head_cut: bool,
    /// The head is cut, or says that the body is only a part.
    pub is_partial: bool,
    pub body: &'a [u8],
}

pub(super) fn parse(mut block: &[u8]) -> Result<HttpResponse<'_>, &'static str> {
    loop {
        let response = parse_one(block.trim_ascii_start())?;
        // An interim answer such as 100 Continue comes before the real one.
        if response.status >= 200 || !response.body.starts_with(b"HTTP") {
            return Ok(response);
        }
        block = response.body;
    }
}

fn parse_one(block: &[u8]) -> Result<HttpResponse<'_>, &'static str> {
    let first_line = &block[..block.len().min(40)];
    let mut words = first_line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    let is_http =
        words.next().and_then(|version| version.get(..4)).is_some_and(|name| name.eq_ignore_ascii_case(b"HTTP"));
    let status = words
        .next()
        .and_then(|status| number(status.get(..3)?))
        .filter(|_| is_http)
        .ok_or("there is no HTTP status line")?;
    let mut response = HttpResponse { status: status as u16, ..HttpResponse::default() };
    let (mut transfer_codings, mut range) = (Vec::new(), &b""[..]);
    let size = fields(&block[..block.len().min(HEAD_LIMIT)], |field| {
        // Most fields are none of ours, which their first letter shows.
        if !matches!(field.trim_ascii_start(), [b'C' | b'c' | b'L' | b'l' | b'T' | b't', ..]) {
            return;
        }
        let (name, value) = name_and_value(field);
        let is = |known: &str| name.eq_ignore_ascii_case(known.as_bytes());
        let codings = match name.len() {
            8 if is("location") && response.location.is_empty() => return response.location = value.trim_ascii(),
            12 if is("content-type") => return response.content_type = value.trim_ascii(),
            13 if is("content-range") => return range = value.trim_ascii(),
            14 if is("content-length") => return response.content_length = number(value),
            16 if is("content-encoding") => &mut response.codings,
            17 if is("transfer-encoding") => &mut transfer_codings,
            _ => return,
        };
        for coding in value.split(|&byte| byte == b',').map(<[u8]>::trim_ascii) {
            if coding.eq_ignore_ascii_case(b"chunked") {
                response.is_chunked = true;
            } else if !["", "identity", "none"].iter().any(|plain| coding.eq_ignore_ascii_case(plain.as_bytes())) {
                codings.push(coding);
            }
        }
    });
    if size.is_none() && block.len() >= HEAD_LIMIT {
        return Err("there is an HTTP head of more than 1 MiB");
    }
    response.codings.append(&mut transfer_codings);
    response.body = &block[size.unwrap_or(block.len())..];
    // Common Crawl's CC-MAIN-2018-34 has one blank line too many before each payload.
    if let Some(payload) = response.body.strip_prefix(b"\r\n") {
        let has_mark = encoding_rs::Encoding::for_bom(payload).is_some() || payload.starts_with(b"\x1F\x8B");
        if has_mark || response.content_length == Some(payload.len() as u64) {
            response.body = payload;
        }
    }
    response.is_head_cut = size.is_none();
    response.is_partial = size.is_none() || status == 206 && !is_whole_range(range);
    Ok(response)
}

/// Whether a Content-Range reads `bytes 0-99/100`.
fn is_whole_range(range: &[u8]) -> bool {
    let Some(range) = range.strip_prefix(b"bytes 0-") else { return false };
    let mut numbers = range.split(|&byte| byte == b'/').map(number);
    matches!((numbers.next(), numbers.next()), (Some(Some(last)), Some(Some(total))) if total.checked_sub(1) == Some(last))
}

/// Whether the response that `block` starts says by itself that it is `length` bytes long.
pub(super) fn fills(block: &[u8], length: u64) -> bool {
    parse(block).is_ok_and(|response| {
        let head = (block.len() - response.body.len()) as u64;
        response.content_length == Some(length - head) || response.body.starts_with(b"WARC/")
    })
}
