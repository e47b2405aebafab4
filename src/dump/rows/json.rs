//! JSON Lines, an array of row objects, or one object of `"host": "text"` members.

use std::{fmt, ops::Range};

use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};

use super::{
    Syntax,
    chunks::Split,
    columns::{Column, Row},
};
use crate::{
    dump::{Stream, stream::Halt},
    simd,
};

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

pub(super) fn split(bytes: &[u8], syntax: Syntax, is_last: bool) -> Split {
    let end = items(bytes, syntax).last().map_or(0, |(_, end)| end);
    match is_last && end == 0 {
        true if bytes.iter().all(|byte| is_between_items(*byte, syntax)) => Split::Rows(bytes.len()),
        true => Split::Malformed(bytes.len(), "the file is cut short in this item"),
        false => Split::Rows(end),
    }
}

fn is_between_items(byte: u8, syntax: Syntax) -> bool {
    byte.is_ascii_whitespace() || if syntax == Syntax::JsonMembers { b"{}," } else { b"[]," }.contains(&byte)
}

/// Each whole item, and where the byte that shows it to be whole ends. Items are found, not checked.
fn items(bytes: &[u8], syntax: Syntax) -> impl Iterator<Item = (Range<usize>, usize)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        at += bytes[at..].iter().position(|&byte| !is_between_items(byte, syntax))?;
        let (start, mut depth) = (at, 0_usize);
        loop {
            let byte = *bytes.get(at)?;
            at += 1;
            match byte {
                b'"' => at = string_end(bytes, at)?,
                b'{' | b'[' => depth += 1,
                b',' | b'}' | b']' if depth == 0 => return Some((start..at - 1, at)),
                b'}' if depth == 1 && syntax == Syntax::JsonObjects => return Some((start..at, at)),
                b'}' | b']' => depth -= 1,
                _ => {}
            }
        }
    })
}

/// No string holds a raw line end, so a lost quote spoils one line and not the whole file.
fn string_end(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += memchr::memchr2(b'"', b'\n', &bytes[at..])?;
        let backslashes = bytes[..at].iter().rev().take_while(|&&byte| byte == b'\\').count();
        at += 1;
        if backslashes % 2 == 0 {
            return Some(at);
        }
    }
}

/// `text` with each `\n` and `\r` replaced by its byte. A body has one every few bytes, and serde is slow at escapes.
fn with_raw_line_ends<'a>(text: &[u8], out: &'a mut Vec<u8>) -> &'a [u8] {
    out.clear();
    let (mut copied, mut next_escape) = (0, 0);
    for at in simd::positions(text, |lanes| lanes.any_of(b"\\")) {
        if at < next_escape {
            continue;
        }
        next_escape = at + 2;
        if let Some(&letter @ (b'n' | b'r')) = text.get(at + 1) {
            out.extend_from_slice(&text[copied..at]);
            out.push(if letter == b'n' { b'\n' } else { b'\r' });
            copied = next_escape;
        }
    }
    out.extend_from_slice(&text[copied..]);
    out
}

/// Says whether the object has a column that gives an address.
fn read_row(text: &[u8], row: &mut Row) -> serde_json::Result<bool> {
    row.clear();
    let mut json = serde_json::Deserializer::from_slice(text);
    let has_address = json.deserialize_map(Object(row))?;
    json.end().map(|()| has_address)
}

fn read_member(text: &[u8], row: &mut Row) -> serde_json::Result<()> {
    row.clear();
    let key_end = string_end(text, 1.min(text.len())).unwrap_or(0);
    let value =
        text[key_end..].trim_ascii_start().strip_prefix(b":").ok_or_else(|| de::Error::custom("expected `:`"))?;
    [(Column::Host, &text[..key_end]), (Column::RobotsTxt, value)].into_iter().try_for_each(|(column, text)| {
        let mut json = serde_json::Deserializer::from_slice(text);
        Text(row, column).deserialize(&mut json).and_then(|()| json.end())
    })
}

struct Object<'r>(&'r mut Row);

impl<'de> Visitor<'de> for Object<'_> {
    type Value = bool;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<bool, A::Error> {
        let mut has_address = false;
        while let Some(column) = map.next_key_seed(Name)? {
            has_address |= column.is_some_and(Column::is_address);
            match column {
                Some(column) => map.next_value_seed(Text(self.0, column))?,
                None => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        Ok(has_address)
    }
}

/// A key, as the column that it names.
struct Name;

impl<'de> DeserializeSeed<'de> for Name {
    type Value = Option<Column>;

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<Self::Value, D::Error> {
        json.deserialize_bytes(self)
    }
}

impl Visitor<'_> for Name {
    type Value = Option<Column>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_bytes<E>(self, name: &[u8]) -> Result<Self::Value, E> {
        Ok(Column::named(name))
    }
}

/// A value as the text of a cell. A body is read as bytes, because real ones hold invalid UTF-8 and lone surrogates.
struct Text<'r>(&'r mut Row, Column);

impl<'de> DeserializeSeed<'de> for Text<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_option(self)
    }
}

impl<'de> Visitor<'de> for Text<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string, a number or null")
    }

    fn visit_none<E>(self) -> Result<(), E> {
        self.0.set(self.1, None);
        Ok(())
    }

    fn visit_some<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        if self.1.is_body() { json.deserialize_bytes(self) } else { json.deserialize_any(self) }
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        self.visit_bytes(text.as_bytes())
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<(), E> {
        self.visit_str(itoa::Buffer::new().format(number))
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<(), E> {
        self.visit_str(&number.to_string())
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<(), E> {
        self.visit_str(&number.to_string())
    }

    fn visit_bool<E: de::Error>(self, flag: bool) -> Result<(), E> {
        self.visit_str(&flag.to_string())
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<(), E> {
        self.0.set(self.1, Some(bytes));
        Ok(())
    }
}
