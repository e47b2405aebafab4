//! One JSON item to the cells of a row.

use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};

use super::items::string_end;
use crate::{
    dump::rows::columns::{Column, Row},
    simd,
};

/// `text` with each `\n` and `\r` replaced by its byte. A body has one every few bytes, and serde is slow at escapes.
pub(super) fn with_raw_line_ends<'a>(text: &[u8], out: &'a mut Vec<u8>) -> &'a [u8] {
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
pub(super) fn read_row(text: &[u8], row: &mut Row) -> serde_json::Result<bool> {
    row.clear();
    let mut json = serde_json::Deserializer::from_slice(text);
    let has_address = json.deserialize_map(Object(row))?;
    json.end().map(|()| has_address)
}

pub(super) fn read_member(text: &[u8], row: &mut Row) -> serde_json::Result<()> {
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
