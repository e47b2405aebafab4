//! Reads one signal line as its own specification says.

use crate::{address::is_absolute_url, robots::Key};

/// What one signal line states.
#[derive(Default, Debug, PartialEq)]
pub struct Signal<'a> {
    pub path: &'a [u8],
    /// Keys with their values. A License has one entry, whose key is empty.
    pub entries: Vec<(&'static str, &'a [u8])>,
    /// Some part of the line could not be understood.
    pub is_faulty: bool,
}

pub(super) const UNKNOWN: &[u8] = b"unknown";

pub const KEYS: [Key; 5] =
    [Key::ContentSignal, Key::ContentUsage, Key::License, Key::DisallowAiTraining, Key::AllowAiTraining];

/// The keys of Content-Usage: the current two, and then those of earlier drafts, which files still use.
const USAGE_KEYS: [&str; 11] =
    ["train-ai", "search", "all", "bots", "train-genai", "ai-use", "ai-output", "tdm", "ai", "genai", "inference"];

pub fn parse(key: Key, value: &[u8]) -> Signal<'_> {
    let single = |path, key, value, is_stated: bool, is_faulty| Signal {
        path,
        entries: is_stated.then_some((key, value)).into_iter().collect(),
        is_faulty,
    };
    let is_pattern = matches!(value.first(), Some(b'/' | b'*'));
    let path_length =
        if value.starts_with(b"/") { memchr::memchr2(b' ', b'\t', value).unwrap_or(value.len()) } else { 0 };
    let (path, list) = value.split_at(path_length);
    match key {
        Key::ContentSignal => content_signal(path, list),
        Key::ContentUsage => content_usage(path, list.trim_ascii()),
        Key::License => single(b"", "", value, is_absolute_url(value), !is_absolute_url(value)),
        _ => {
            let preference: &[u8] = if key == Key::AllowAiTraining { b"yes" } else { b"no" };
            single(value, "ai-train", preference, is_pattern, !is_pattern && !value.is_empty())
        }
    }
}

fn content_signal<'a>(path: &'a [u8], list: &[u8]) -> Signal<'a> {
    let one_of = |text: &[u8], words: &[&'static str]| {
        words.iter().copied().find(|word| word.as_bytes().eq_ignore_ascii_case(text.trim_ascii()))
    };
    let mut signal = Signal { path, ..Signal::default() };
    for member in list.split(|&byte| byte == b',') {
        let mut parts = member.splitn(2, |&byte| byte == b'=');
        let key = parts.next().and_then(|key| one_of(key, &["search", "ai-input", "ai-train", "use"]));
        let Some((key, value)) = key.zip(parts.next()) else {
            signal.is_faulty = true;
            continue;
        };
        let value = one_of(value, if key == "use" { &["immediate", "reference", "full"] } else { &["yes", "no"] });
        signal.is_faulty |= value.is_none();
        // The last value of a repeated key counts.
        signal.entries.retain(|(earlier, _)| *earlier != key);
        signal.entries.push((key, value.map_or(UNKNOWN, str::as_bytes)));
    }
    signal
}

/// The value is a structured-field dictionary (RFC 9651). If any of it fails to parse, all of it is unknown.
fn content_usage<'a>(path: &'a [u8], list: &[u8]) -> Signal<'a> {
    let parsed = sfv::Parser::new(list).parse::<sfv::Dictionary>().ok().filter(|members| !members.is_empty());
    let Some(members) = parsed else { return Signal { path, entries: vec![("", UNKNOWN)], is_faulty: true } };
    let preference = |member: &sfv::ListEntry| {
        let sfv::ListEntry::Item(item) = member else { return None };
        ["y", "n"].into_iter().find(|word| item.bare_item.as_token().is_some_and(|token| token.as_str() == *word))
    };
    let entry = |(key, member): (&sfv::Key, _)| {
        let key = USAGE_KEYS.into_iter().find(|known| *known == key.as_str())?;
        Some((key, preference(member).map_or(UNKNOWN, str::as_bytes)))
    };
    let entries: Vec<_> = members.iter().filter_map(entry).collect();
    Signal { path, is_faulty: entries.iter().any(|(_, value)| *value == UNKNOWN), entries }
}
