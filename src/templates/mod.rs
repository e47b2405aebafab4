//! What a file has in common with others: the template of its rules, and the software that wrote it.

mod generators;

pub use generators::Generator;
use generators::MarkFinder;
use xxhash_rust::xxh3::xxh3_64;

use crate::robots::{Key, Line, LineKind, Tokens};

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
        // The key of a line and its colon leave room for the two bytes that end it here.
        text.resize(text.len().max(tokens.text().len() + BLOCK), 0);
        for run in tokens.runs() {
            match run.first.kind {
                LineKind::Comment => {
                    let comment = tokens.whole(run.first).trim_ascii();
                    marks.see(Key::Unknown, comment, comment.len());
                }
                LineKind::Directive(Key::Sitemap | Key::Host | Key::License | Key::Unknown) => {}
                LineKind::Directive(key) => {
                    let start = length;
                    length += push_value(tokens, key, run.first, &mut marks, &mut text[length..]);
                    if key == Key::UserAgent {
                        text[start..length - 2].make_ascii_lowercase();
                    }
                    for line in run.followers {
                        length += push_value(tokens, key, line, &mut marks, &mut text[length..]);
                    }
                }
                LineKind::Blank | LineKind::Unparsable => {}
            }
        }
        Self { fingerprint: xxh3_64(&text[..length]), generator: marks.generator() }
    }
}

/// Writes the value of a line, a zero and the key to the start of `out`, and returns their length.
#[inline(always)]
fn push_value(tokens: &Tokens, key: Key, line: &Line, marks: &mut MarkFinder, out: &mut [u8]) -> usize {
    let (onward, length) = (tokens.value_onward(line), line.value.len());
    // A copy of a fixed size needs no call and no branch. The next line overwrites the excess.
    out[..BLOCK].copy_from_slice(&onward[..BLOCK]);
    if length > BLOCK {
        out[BLOCK..length].copy_from_slice(&onward[BLOCK..length]);
    }
    out[length..length + 2].copy_from_slice(&[0, key as u8]);
    marks.see(key, onward, length);
    length + 2
}
