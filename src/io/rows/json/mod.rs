//! JSON Lines, an array of row objects, or one object whose members are the rows.

mod items;
mod object;

pub(super) use items::{items, split};
pub use object::{Keys, keys_in, read_member, read_object};

use super::{Syntax, csv::line_terminator};

/// Says how text that starts with `sample` holds its objects, if it is JSON.
pub fn syntax_of(sample: &[u8]) -> Option<Syntax> {
    let text = sample.trim_ascii_start();
    let inner = text.get(1..)?.trim_ascii_start();
    match (text[0], inner.first()) {
        (b'[', Some(b'{' | b']')) => Some(Syntax::JsonObjects),
        (b'{', Some(b'"' | b'}')) if first_line(text).trim_ascii() == b"{" => Some(Syntax::JsonObjects),
        (b'{', Some(b'"' | b'}')) => Some(Syntax::JsonLines(line_terminator(text))),
        _ => None,
    }
}

fn first_line(text: &[u8]) -> &[u8] {
    &text[..memchr::memchr(line_terminator(text), text).unwrap_or(text.len())]
}
