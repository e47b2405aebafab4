//! Finds where each record begins and ends, and the next sound one after damage.

use memchr::memmem;

use super::{
    head::{HEAD_LIMIT, Head, opens_record},
    http,
};
use crate::io::{Stream, stream::Halt};

/// Enough of a block for the longest HTTP head and a body that is past the size limit, however finely it is chunked.
const BLOCK_LIMIT: usize = 4 << 20;
const TRAILER: &[u8] = b"\r\n\r\n";
/// How far to look behind a block for the next record.
const LOOK_AHEAD: usize = 64;

pub(super) struct Record<'a> {
    pub head: Head<'a>,
    pub block: &'a [u8],
    /// False if the block may go on past what is given here.
    pub is_whole: bool,
}

enum Fault {
    /// The stream halts inside the record.
    Cut,
    Bad(&'static str),
}

const WRONG_LENGTH: Fault = Fault::Bad("this record does not end where its Content-Length says");

/// Stops at the first record that opens a member at or after `end`, and returns that member's offset.
pub(super) fn each_record(
    stream: &mut Stream,
    end: u64,
    mut visit: impl FnMut(&Record) -> Result<(), String>,
) -> Option<u64> {
    // After damage, what comes before the next record is part of that damage.
    let mut is_lost = false;
    loop {
        while let blanks @ 1.. = blank_lines(stream.want(1)) {
            stream.consume(blanks);
        }
        let (is_record, position) = (opens_record(stream.want(8)), stream.position());
        if is_record && position.within_member == 0 && position.offset >= end {
            return Some(position.offset);
        }
        let result = match stream.window().len() {
            _ if is_record => read_record(stream, &mut visit),
            0..8 => Err(Fault::Cut),
            _ => Err(Fault::Bad("these bytes belong to no WARC record")),
        };
        match result {
            Ok(()) => is_lost = false,
            Err(Fault::Bad(error)) => {
                if is_record || !is_lost {
                    stream.place.report(position, error);
                }
                is_lost = true;
                stream.consume(1);
                stream.seek_to(b"WARC/", 0);
            }
            Err(Fault::Cut) => {
                if stream.halt() == Some(Halt::End) && (is_record || !is_lost && !stream.window().is_empty()) {
                    stream.place.report(position, "the file is cut short in this record");
                }
                is_lost = true;
                if !stream.resume() {
                    return None;
                }
            }
        }
    }
}

fn blank_lines(bytes: &[u8]) -> usize {
    bytes.iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count()
}

fn read_record(stream: &mut Stream, visit: &mut impl FnMut(&Record) -> Result<(), String>) -> Result<(), Fault> {
    let mut may_grow = true;
    loop {
        let window = stream.window();
        let needed = match Head::parse(&window[..window.len().min(HEAD_LIMIT)]) {
            None if window.len() >= HEAD_LIMIT => return Err(Fault::Bad("this WARC head is longer than 1 MiB")),
            None if may_grow => window.len() + window.len() / 2 + 1,
            None => return Err(Fault::Cut),
            Some(head) if head.is_fused => return Err(Fault::Bad("this WARC head runs into the next one")),
            Some(head) => match measure(stream, &head, may_grow)? {
                Extent::Needs(bytes) => bytes,
                Extent::Block { held, rest, is_whole } => {
                    let (position, end) = (stream.position(), head.size + held);
                    let record = Record { block: &window[head.size..end], head, is_whole };
                    if let Err(error) = visit(&record) {
                        stream.place.report(position, error);
                    }
                    return if stream.skip((end as u64).saturating_add(rest)) { Ok(()) } else { Err(Fault::Cut) };
                }
            },
        };
        may_grow = stream.want(needed).len() >= needed;
    }
}

enum Extent {
    /// It cannot be told before the window is this long.
    Needs(usize),
    Block {
        held: usize,
        rest: u64,
        is_whole: bool,
    },
}

/// Believes a Content-Length only if the record then ends as records do.
fn measure(stream: &Stream, head: &Head, may_grow: bool) -> Result<Extent, Fault> {
    let length = head.length.ok_or(Fault::Bad("this record has no usable Content-Length"))?;
    let window = stream.window();
    let held = length.min(BLOCK_LIMIT as u64) as usize;
    let end = head.size + held;
    let block = |held| Ok(Extent::Block { held, rest: 0, is_whole: true });
    if window.get(end..) == Some(TRAILER)
        && held as u64 == length
        && stream.member_starts().next().is_none()
        && stream.is_member_end(window.len())
    {
        return block(held);
    }
    if window.len() < end + LOOK_AHEAD && may_grow {
        return Ok(Extent::Needs(end + LOOK_AHEAD));
    }
    if stream
        .member_starts()
        .take_while(|&start| start + 1 < end)
        .any(|start| start != head.size && opens_record(&window[start..]))
    {
        return Err(WRONG_LENGTH);
    }
    let content = &window[head.size..end.min(window.len())];
    if content.len() as u64 != length {
        return match memmem::find(content, b"\n\r\nWARC/1.") {
            Some(_) if !content.starts_with(b"WARC/") && !http::fills(content, length) => Err(WRONG_LENGTH),
            _ if content.len() < held => Err(Fault::Cut),
            _ => Ok(Extent::Block { held, rest: length - held as u64, is_whole: false }),
        };
    }
    let is_followed_well = |end: usize| {
        let next = end + blank_lines(&window[end..window.len().min(end + LOOK_AHEAD)]);
        let (rest, is_trailed) = (&window[next..], window[end..].starts_with(TRAILER));
        opens_record(rest)
            || next == end + LOOK_AHEAD
            || stream.is_member_end(next) && next > end
            || rest.is_empty() && stream.halt() == Some(Halt::End)
            || is_trailed && rest.len() < 8 && b"WARC/1.0".starts_with(rest)
    };
    let after = &window[end..];
    if content.ends_with(b"\r")
        && after.starts_with(&TRAILER[1..])
        && blank_lines(after) == 3
        && is_followed_well(end - 1)
    {
        block(held - 1)
    } else if after.get(1..).is_some_and(|rest| rest.starts_with(TRAILER) && blank_lines(rest) == 4)
        && is_followed_well(end + 1)
    {
        block(held + 1)
    } else if is_followed_well(end) {
        block(held)
    } else if after.starts_with(TRAILER) {
        // Either junk follows the record, or the length stops at a blank line inside it.
        Ok(Extent::Block { held, rest: 0, is_whole: http::fills(content, length) })
    } else if TRAILER.starts_with(after) {
        block(held)
    } else {
        Err(WRONG_LENGTH)
    }
}
