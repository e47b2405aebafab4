//! What a file has in common with others: the template of its rules, and the software that wrote it.

mod generators;

pub use generators::Generator;
use generators::MarkFinder;
use xxhash_rust::xxh3::xxh3_64;

use crate::robots::{Key, LineKind, Tokens};

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Template {
    /// Files that differ only in comments, spacing, or lines that name their own site have the same fingerprint.
    pub fingerprint: u64,
    pub generator: Generator,
}

impl Template {
    /// `text` is a buffer.
    pub fn of(tokens: &Tokens, text: &mut Vec<u8>) -> Self {
        let mut marks = MarkFinder::new();
        text.clear();
        for (_, line) in tokens.lines() {
            match line.kind {
                LineKind::Comment => marks.see(Key::Unknown, tokens.whole(line).trim_ascii()),
                LineKind::Directive(Key::Sitemap | Key::Host | Key::License | Key::Unknown) => {}
                LineKind::Directive(key) => {
                    let (value, start) = (tokens.value(line), text.len());
                    marks.see(key, value);
                    text.extend_from_slice(value);
                    if key == Key::UserAgent {
                        text[start..].make_ascii_lowercase();
                    }
                    text.extend_from_slice(&[0, key as u8]);
                }
                LineKind::Blank | LineKind::Unparsable => {}
            }
        }
        Self { fingerprint: xxh3_64(text), generator: marks.generator() }
    }
}
