//! Finds where the items of one large array or object end, so that workers can read them apart.

use std::ops::Range;

use crate::io::rows::{Syntax, chunks::Split};

pub fn split(bytes: &[u8], syntax: Syntax, is_last: bool) -> Split {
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

/// Returns each whole item, and where the byte that shows it to be whole ends. Items are found, not checked.
pub fn items(bytes: &[u8], syntax: Syntax) -> impl Iterator<Item = (Range<usize>, usize)> {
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
pub(super) fn string_end(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += memchr::memchr2(b'"', b'\n', &bytes[at..])?;
        let backslashes = bytes[..at].iter().rev().take_while(|&&byte| byte == b'\\').count();
        at += 1;
        if backslashes % 2 == 0 {
            return Some(at);
        }
    }
}
