//! Content-Signal, Content-Usage and License lines, each read as its own specification says.

use crate::{address::is_absolute_url, robots::Key};

/// What one signal line states.
#[derive(Default, Debug, PartialEq)]
pub struct Signal<'a> {
    pub path: &'a [u8],
    /// Keys with their values. A License has one entry with no key.
    pub entries: Vec<(&'a [u8], &'a [u8])>,
    /// Some part of the line could not be understood.
    pub is_faulty: bool,
}

const UNKNOWN: &[u8] = b"unknown";

pub const KEYS: [Key; 3] = [Key::ContentSignal, Key::ContentUsage, Key::License];

pub fn parse(key: Key, value: &[u8]) -> Signal<'_> {
    if key == Key::License {
        let is_url = is_absolute_url(value);
        return Signal { path: b"", entries: if is_url { vec![(b"", value)] } else { vec![] }, is_faulty: !is_url };
    }
    let path_length = match value.first() {
        Some(b'/') => memchr::memchr2(b' ', b'\t', value).unwrap_or(value.len()),
        _ => 0,
    };
    let (path, list) = value.split_at(path_length);
    let mut signal = Signal { path, ..Signal::default() };
    for member in list.split(|&byte| byte == b',').map(<[u8]>::trim_ascii) {
        let stated = if key == Key::ContentSignal { content_signal(member) } else { content_usage(member) };
        match stated {
            Stated::Known(name, value) => {
                signal.is_faulty |= value == UNKNOWN;
                // Of a repeated key the last value counts.
                signal.entries.retain(|(earlier, _)| *earlier != name);
                signal.entries.push((name, value));
            }
            Stated::Ignored => {}
            Stated::Faulty => signal.is_faulty = true,
        }
    }
    signal
}

enum Stated {
    Known(&'static [u8], &'static [u8]),
    Ignored,
    Faulty,
}

fn split_at_first(text: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    memchr::memchr(separator, text).map(|at| (&text[..at], &text[at + 1..]))
}

fn content_signal(member: &[u8]) -> Stated {
    let one_of = |text: &[u8], words: &[&'static str]| {
        words.iter().map(|word| word.as_bytes()).find(|word| word.eq_ignore_ascii_case(text.trim_ascii()))
    };
    let Some((name, value)) = split_at_first(member, b'=') else { return Stated::Faulty };
    let Some(name) = one_of(name, &["search", "ai-input", "ai-train", "use"]) else { return Stated::Faulty };
    let values: &[_] = if name == b"use" { &["immediate", "reference", "full"] } else { &["yes", "no"] };
    Stated::Known(name, one_of(value, values).unwrap_or(UNKNOWN))
}

/// A member of a structured-field dictionary: keys are case-sensitive, and parameters are ignored.
fn content_usage(member: &[u8]) -> Stated {
    // The current vocabulary, then that of earlier drafts, which files still use.
    const NAMES: [&str; 7] = ["train-ai", "search", "all", "bots", "train-genai", "ai-use", "ai-output"];
    let member = split_at_first(member, b';').map_or(member, |(before, _)| before);
    let (name, value) = split_at_first(member, b'=').unwrap_or((member, b""));
    let is_key_byte = |byte: &u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-' | b'.' | b'*');
    match NAMES.iter().find(|key| key.as_bytes() == name) {
        Some(key) => {
            Stated::Known(key.as_bytes(), [b"y", b"n"].into_iter().find(|v| *v == value).map_or(UNKNOWN, |v| v))
        }
        None if !name.is_empty() && name.iter().all(is_key_byte) => Stated::Ignored,
        None => Stated::Faulty,
    }
}
