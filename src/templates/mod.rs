//! What a file has in common with others: the template of its rules, and the software that wrote it.

mod generators;

pub use generators::Generator;
use generators::MarkFinder;
use xxhash_rust::xxh3::xxh3_64;

use crate::robots::{Key, LineKind, Tokens};

const BLOCK: usize = 64;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Template {
    /// Files that differ only in comments, spacing, or lines that name their own site have the same fingerprint.
    pub fingerprint: u64,
    pub generator: Generator,
}

impl Template {
    /// `text` is a buffer.
    pub fn of(tokens: &Tokens, text: &mut Vec<u8>) -> Self {
        let (mut marks, mut length) = (MarkFinder::new(), 0);
        for (_, line) in tokens.lines() {
            match line.kind {
                LineKind::Comment => marks.see(Key::Unknown, tokens.whole(line).trim_ascii()),
                LineKind::Directive(Key::Sitemap | Key::Host | Key::License | Key::Unknown) => {}
                LineKind::Directive(key) => {
                    let value = tokens.value(line);
                    marks.see(key, value);
                    let end = length + value.len();
                    if text.len() < end + BLOCK {
                        text.resize(2 * (end + BLOCK), 0);
                    }
                    // A copy of a fixed size needs no call and no branch. The next line overwrites the excess.
                    let (block, rest) = text[length..].split_at_mut(BLOCK);
                    block.copy_from_slice(&tokens.value_onward(line)[..BLOCK]);
                    if value.len() > BLOCK {
                        rest[..value.len() - BLOCK].copy_from_slice(&value[BLOCK..]);
                    }
                    if key == Key::UserAgent {
                        text[length..end].make_ascii_lowercase();
                    }
                    text[end..end + 2].copy_from_slice(&[0, key as u8]);
                    length = end + 2;
                }
                LineKind::Blank | LineKind::Unparsable => {}
            }
        }
        Self { fingerprint: xxh3_64(&text[..length]), generator: marks.generator() }
    }
}
