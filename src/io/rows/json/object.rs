//! Picks the wanted values out of one JSON object.
//!
//! Real bodies hold invalid UTF-8 and lone surrogates, which JSON libraries refuse, and they have an escape every few
//! bytes, at which those libraries are slow. So strings are decoded here, as bytes, and only where they are wanted.

use hashbrown::HashMap;

use super::items::string_end;
use crate::{
    io::rows::{Cell, Values, row::name_letters},
    simd,
};

type Fault = &'static str;

const CUT: Fault = "not a valid JSON row: it ends too early";
const MALFORMED: Fault = "not a valid JSON row: it must be one object, with a colon and a value after each quoted key";
const BAD_ESCAPE: Fault = "not a valid JSON row: a string has an unknown escape";
const DEEPEST: usize = 8;

/// The keys to look for, each with the index of its cell.
pub struct Keys {
    indices: HashMap<Vec<u8>, usize>,
    is_wanted: Vec<bool>,
    has_nested: bool,
}

impl Keys {
    pub fn new(names: &[String]) -> Self {
        let numbered = || names.iter().map(String::as_bytes).zip(0..names.len()).rev();
        let loose = numbered().map(|(name, index)| (name_letters(name).collect(), index));
        let indices = loose.chain(numbered().map(|(name, index)| (name.to_vec(), index))).collect();
        Self { indices, is_wanted: vec![true; names.len()], has_nested: names.iter().any(|name| name.contains('.')) }
    }

    /// Passes over the values of all keys but those with these indices.
    pub fn only(self, wanted: &[usize]) -> Self {
        let mut is_wanted = vec![false; self.is_wanted.len()];
        is_wanted.iter_mut().enumerate().for_each(|(index, it)| *it = wanted.contains(&index));
        Self { is_wanted, ..self }
    }

    #[inline]
    fn find(&self, path: &[u8]) -> Option<usize> {
        self.indices.get(path).or_else(|| self.indices.get(&name_letters(path).collect::<Vec<_>>())).copied()
    }
}

/// Reads one object into `values`, which gets a cell for each of `keys`.
pub fn read_object(text: &[u8], keys: &Keys, values: &mut Values) -> Result<(), Fault> {
    values.reset(keys.is_wanted.len());
    let mut parser = Parser { text, at: 0 };
    parser.object(b"", &mut |parser, path| {
        let is_object = parser.peek()? == b'{';
        let nested = |path: &[u8]| {
            let prefix = [path, b"."].concat();
            keys.indices
                .keys()
                .any(|key| key.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(&prefix)))
        };
        match keys.find(path) {
            _ if is_object && keys.has_nested && nested(path) => return Ok(true),
            Some(index) if keys.is_wanted[index] => parser.cell(values, index)?,
            _ => _ = parser.value()?,
        }
        Ok(false)
    })?;
    parser.end()
}

/// Reads `"key": value` into the first two cells of `values`.
pub fn read_member(text: &[u8], _: &Keys, values: &mut Values) -> Result<(), Fault> {
    values.reset(2);
    let mut parser = Parser { text, at: 0 };
    parser.cell(values, 0)?;
    parser.expect(b':')?;
    parser.cell(values, 1)?;
    parser.end()
}

/// Returns the keys of the object that `text` starts with, as far as it can be read. A nested key follows a dot.
pub fn keys_in(text: &[u8]) -> Vec<String> {
    let mut keys = Vec::new();
    _ = Parser { text, at: 0 }.object(b"", &mut |parser, path| {
        if parser.peek()? == b'{' && path.split(|&byte| byte == b'.').count() < DEEPEST {
            return Ok(true);
        }
        keys.push(String::from_utf8_lossy(path).into_owned());
        parser.value().map(|_| false)
    });
    keys
}

struct Parser<'a> {
    text: &'a [u8],
    at: usize,
}

impl<'a> Parser<'a> {
    /// Skips white space, and returns the next byte.
    #[inline]
    fn peek(&mut self) -> Result<u8, Fault> {
        self.at = self.text.len() - self.text[self.at..].trim_ascii_start().len();
        self.text.get(self.at).copied().ok_or(CUT)
    }

    #[inline]
    fn expect(&mut self, byte: u8) -> Result<(), Fault> {
        let is_there = self.peek()? == byte;
        self.at += 1;
        if is_there { Ok(()) } else { Err(MALFORMED) }
    }

    fn end(&mut self) -> Result<(), Fault> {
        if self.peek().is_ok() { Err("not a valid JSON row: more text follows the object") } else { Ok(()) }
    }

    /// Calls `member` at each value with its path. That either reads the value, or returns true to enter it.
    fn object(
        &mut self,
        prefix: &[u8],
        member: &mut impl FnMut(&mut Self, &[u8]) -> Result<bool, Fault>,
    ) -> Result<(), Fault> {
        self.expect(b'{')?;
        let mut path = Vec::new();
        while self.peek()? != b'}' {
            let [b'"', key @ .., b'"'] = self.value()? else { return Err(MALFORMED) };
            self.expect(b':')?;
            let key = if prefix.is_empty() && !key.contains(&b'\\') {
                key
            } else {
                prefix.clone_into(&mut path);
                unescape(&[key, b"\""].concat(), &mut path)?;
                &path
            };
            if member(self, key)? {
                self.object(&[key, b"."].concat(), member)?;
            }
            if self.peek()? != b'}' {
                self.expect(b',')?;
            }
        }
        self.expect(b'}')
    }

    /// Passes over one value, and returns it as it was written.
    fn value(&mut self) -> Result<&'a [u8], Fault> {
        self.peek()?;
        let (start, mut depth) = (self.at, 0_usize);
        loop {
            let byte = *self.text.get(self.at).ok_or(CUT)?;
            self.at += 1;
            match byte {
                b'"' => self.at = string_end(self.text, self.at).ok_or(CUT)?,
                b'{' | b'[' => depth += 1,
                b'}' | b']' if depth > 0 => depth -= 1,
                _ if depth > 0 => {}
                b'-' | b'0'..=b'9' | b't' | b'f' | b'n' | b'N' | b'I' => {
                    let is_part = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
                    self.at += self.text[self.at..].iter().take_while(is_part).count();
                }
                _ => return Err(MALFORMED),
            }
            if depth == 0 {
                return Ok(&self.text[start..self.at]);
            }
        }
    }

    fn cell(&mut self, values: &mut Values, index: usize) -> Result<(), Fault> {
        let (first, start) = (self.peek()?, values.bytes.len());
        if first == b'"' {
            self.at += 1 + unescape(&self.text[self.at + 1..], &mut values.bytes)?;
        } else {
            values.bytes.extend_from_slice(self.value()?);
        }
        let range = start..values.bytes.len();
        let is_number = |text: &[u8]| str::from_utf8(text).is_ok_and(|text| text.parse::<f64>().is_ok());
        values.cells[index] = match (first, &values.bytes[start..]) {
            (b'"', _) | (_, b"true" | b"false") => Cell::Text(range),
            (b'{' | b'[', _) => Cell::Nested(range),
            // Python writes a missing number as NaN.
            (_, b"null" | b"NaN") => Cell::Null,
            (_, text) if is_number(text) => Cell::Text(range),
            _ => return Err(MALFORMED),
        };
        Ok(())
    }
}

/// Decodes a string from just after its opening quote, and returns the length up to and including its closing quote.
fn unescape(text: &[u8], out: &mut Vec<u8>) -> Result<usize, Fault> {
    let mut copied = 0;
    for at in simd::positions(text, |lanes| lanes.any_of(b"\\\"")) {
        if at < copied {
            continue;
        }
        simd::push_start(&text[copied..], at - copied, out);
        if text[at] == b'"' {
            return Ok(at + 1);
        }
        copied = at + 2;
        match *text.get(at + 1).ok_or(CUT)? {
            b'n' => out.push(b'\n'),
            b'r' => out.push(b'\r'),
            b't' => out.push(b'\t'),
            b'b' => out.push(8),
            b'f' => out.push(12),
            byte @ (b'"' | b'\\' | b'/') => out.push(byte),
            _ => copied = at + unescape_unicode(&text[at..], out)?,
        }
    }
    Err(CUT)
}

/// Decodes one `\uXXXX`, or a surrogate pair of them, and returns its length. A lone surrogate is kept as in WTF-8.
fn unescape_unicode(text: &[u8], out: &mut Vec<u8>) -> Result<usize, Fault> {
    let unit = |at: usize| {
        let digits = text.get(at..at + 6)?.strip_prefix(b"\\u")?;
        digits.iter().try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)?))
    };
    let (code, length) = match (unit(0).ok_or(BAD_ESCAPE)?, unit(6)) {
        (high @ 0xD800..0xDC00, Some(low @ 0xDC00..0xE000)) => (0x10000 + ((high & 0x3FF) << 10 | low & 0x3FF), 12),
        (code, _) => (code, 6),
    };
    match char::from_u32(code) {
        Some(c) => out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
        None => out.extend([0xED, 0x80 | (code >> 6 & 0x3F) as u8, 0x80 | (code & 0x3F) as u8]),
    }
    Ok(length)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_decode_as_serde_decodes_them() {
        let (mut rng, keys, mut values) = (fastrand::Rng::with_seed(1), Keys::new(&["a.b".into()]), Values::default());
        let pieces = ["x", " ", "é", "\\n", "\\\\", "\\\"", "\\/", "\\u00e9", "\\ud83d\\ude00", "\\b", "}", ","];
        for _ in 0..500 {
            let text: String = (0..rng.usize(..40)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
            let row = format!(r#"{{"z": ["{text}", {{}}], "a": {{"n": -1.5e3, "b": "{text}"}}, "b": null}}"#);
            read_object(row.as_bytes(), &keys, &mut values).unwrap();
            let right: serde_json::Value = serde_json::from_str(&row).unwrap();
            assert_eq!(values.cell(0), Cell::Text(right["a"]["b"].as_str().unwrap().as_bytes()));
            assert!(read_object(&row.as_bytes()[..rng.usize(..row.len())], &keys, &mut values).is_err());
        }
    }
}
