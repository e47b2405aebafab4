//! JSON Lines, an array of row objects, or one object of `"host": "text"` members.

mod items;
mod row;

use items::items;
pub(super) use items::split;
use row::{read_member, read_row, with_raw_line_ends};

use super::{
    Syntax,
    columns::{Column, Row},
};
use crate::dump::{Stream, stream::Halt};

/// How JSON that starts with `sample` holds its captures, if it is JSON.
pub fn syntax_of(sample: &[u8]) -> Option<Syntax> {
    let text = sample.trim_ascii_start();
    let inner = text.get(1..)?.trim_ascii_start();
    match (text[0], inner.first()) {
        (b'[', Some(b'{' | b']')) => Some(Syntax::JsonObjects),
        (b'{', Some(b'"' | b'}')) => {
            let first_key = inner.split(|&byte| byte == b'"').nth(1).unwrap_or_default();
            let terminator = super::csv::line_terminator(text);
            let first_line = text.split(|&byte| byte == terminator).next().unwrap_or_default();
            let mut row = Row::default();
            let is_row = read_row(first_line, &mut row).is_ok_and(|has_address| has_address);
            Some(match first_key.contains(&b'.') && Column::named(first_key).is_none() {
                true if !is_row => Syntax::JsonMembers,
                _ if first_line.trim_ascii() == b"{" => Syntax::JsonObjects,
                _ => Syntax::Lines(terminator),
            })
        }
        _ => None,
    }
}

pub fn read(stream: &mut Stream, syntax: Syntax) {
    let place = stream.place.clone();
    let mut last_byte = None;
    let chunks = super::chunks(stream, syntax, 1).inspect(|chunk| {
        last_byte = chunk.bytes.trim_ascii_end().last().filter(|_| chunk.fault.is_none()).copied();
    });
    place.trail.readers.workspace.workers.share(chunks, |chunk| {
        if let Some(fault) = chunk.fault {
            return chunk.report(&place, 0, fault);
        }
        let (mut outlet, mut row) = (place.outlet(), Row::default());
        let (mut may_unescape, mut unescaped) = (syntax != Syntax::JsonMembers, Vec::new());
        let mut take = |start: usize, text: &[u8]| {
            // Only a body may hold a raw line end, so a row with escaped ones elsewhere is read again as it was written.
            may_unescape = may_unescape && read_row(with_raw_line_ends(text, &mut unescaped), &mut row).is_ok();
            let read = if may_unescape {
                Ok(())
            } else if syntax == Syntax::JsonMembers {
                read_member(text, &mut row)
            } else {
                read_row(text, &mut row).map(drop)
            };
            let read =
                read.map_err(|error| format!("not a valid JSON row: {error}").replace("line 1 column", "column"));
            if let Err(error) = read.and_then(|()| row.pass(place.modified, &mut outlet, chunk.ticket)) {
                chunk.report(&place, start, error);
            }
        };
        if let Syntax::Lines(_) = syntax {
            let lines =
                chunk.lines().map(|(_, start, line)| (start, line.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(line)));
            lines.filter(|(_, line)| !line.trim_ascii_start().is_empty()).for_each(|(start, line)| take(start, line));
        } else {
            items(&chunk.bytes, syntax).for_each(|(item, _)| take(item.start, &chunk.bytes[item]));
        }
    });
    if last_byte == Some(b',') && stream.halt() == Some(Halt::End) && !matches!(syntax, Syntax::Lines(_)) {
        stream.place.report(stream.position(), "the file is cut short after a comma");
    }
}
