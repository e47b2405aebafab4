//! Undoes the chunking and compression of an HTTP body.

use std::io::{self, Read};

use flate2::bufread::{DeflateDecoder, GzDecoder, ZlibDecoder};

use super::http::HttpResponse;
use crate::{dump::BODY_LIMIT, io::stream::Compression};

const MOST_CODINGS: usize = 4;

#[derive(Default)]
pub(super) struct Decoder {
    decoded: Vec<u8>,
    spare: Vec<u8>,
}

impl Decoder {
    /// Returns the body, if all of it that counts can be had. `is_whole` tells whether the record holds all that was received.
    pub fn decode<'a>(&'a mut self, response: &HttpResponse<'a>, mut is_whole: bool) -> Option<&'a [u8]> {
        if response.is_partial || response.codings.len() > MOST_CODINGS {
            return None;
        }
        let mut is_decoded = false;
        if response.is_chunked && chunk_size(response.body).is_some() {
            is_whole &= join_chunks(response.body, &mut self.decoded);
            is_decoded = true;
        }
        for (remaining, coding) in response.codings.iter().enumerate().rev() {
            let input = if is_decoded { &self.decoded } else { response.body };
            // Some archivers decode the body and keep the headers.
            if is_text(input)
                || input.is_empty() && (is_decoded || response.is_chunked || response.content_length == Some(0))
            {
                break;
            }
            self.spare.clear();
            let limit = if remaining == 0 { BODY_LIMIT } else { 2 * BODY_LIMIT };
            is_whole &= inflate(coding, input, limit, &mut self.spare).is_ok();
            std::mem::swap(&mut self.decoded, &mut self.spare);
            is_decoded = true;
        }
        // With a coding, the length is that of the coded body, whose decoder has its own check.
        if !is_decoded && response.codings.is_empty() && (!response.is_chunked || response.body.is_empty()) {
            is_whole &= response.content_length.is_none_or(|length| response.body.len() as u64 >= length);
        } else if !is_decoded && !response.is_chunked {
            // Compression adds a few bytes at most, so text far shorter than that length is cut.
            is_whole &= response.content_length.is_none_or(|length| response.body.len() as u64 + 64 >= length);
        }
        let body = if is_decoded { &self.decoded } else { response.body };
        (is_whole || body.len() >= BODY_LIMIT).then_some(body)
    }
}

/// Whether `body` plainly is not compressed.
fn is_text(body: &[u8]) -> bool {
    let start = &body[..body.len().min(1024)];
    let has_no_controls = start.iter().all(|&byte| byte >= b' ' || byte.is_ascii_whitespace());
    let reads_well = str::from_utf8(start).is_ok() || start.len() >= 64 && start[..4].is_ascii();
    // The whole of an empty Brotli stream can be one printable byte.
    encoding_rs::Encoding::for_bom(body).is_some() || has_no_controls && reads_well && (body.len() > 1 || body == b"\n")
}

/// The size of the chunk that `bytes` start with, and what follows its size line.
fn chunk_size(bytes: &[u8]) -> Option<(usize, &[u8])> {
    let end = memchr::memchr(b'\n', bytes).unwrap_or(bytes.len());
    let digits = bytes[..end].split(|&byte| byte == b';').next()?.trim_ascii();
    let size = usize::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?;
    Some((size, bytes.get(end + 1..).unwrap_or_default()))
}

/// False unless the chunks run soundly up to the last, empty one.
fn join_chunks(mut rest: &[u8], out: &mut Vec<u8>) -> bool {
    out.clear();
    while let Some((size, data)) = chunk_size(rest) {
        if size == 0 {
            // A size padded with zeros must not pass for the last chunk when it is cut.
            return rest.contains(&b'\n') || rest.trim_ascii() == b"0";
        }
        let (chunk, after) = data.split_at(size.min(data.len()));
        out.extend_from_slice(chunk);
        let Some(next) = after.strip_prefix(b"\r\n").or_else(|| after.strip_prefix(b"\n")) else { break };
        rest = next;
    }
    false
}

fn inflate(coding: &[u8], mut input: &[u8], limit: usize, out: &mut Vec<u8>) -> io::Result<()> {
    let mut read =
        |decoder: &mut dyn Read| decoder.take((limit - out.len()) as u64).read_to_end(out).map(|_| out.len());
    let has_zlib_header = matches!(*input, [a, b, ..] if a & 0x8F == 8 && u16::from_be_bytes([a, b]) % 31 == 0);
    match (Compression::of(input), &coding.to_ascii_lowercase()[..]) {
        (Some(Compression::Gzip), _) => {
            while Compression::of(input) == Some(Compression::Gzip) && read(&mut GzDecoder::new(&mut input))? < limit {}
            return Ok(());
        }
        (Some(Compression::Zstd), _) => read(&mut zstd::Decoder::with_buffer(input)?),
        (_, b"br") => read(&mut brotli_decompressor::Decompressor::new(input, 4096)),
        (_, b"deflate") if has_zlib_header => read(&mut ZlibDecoder::new(input)),
        (_, b"deflate") => read(&mut DeflateDecoder::new(input)),
        _ => Err(io::ErrorKind::Unsupported.into()),
    }
    .map(drop)
}
