//! Tells what wrote a file, by the marks in `generators.csv`.
//!
//! Each row names a generator and some lines, separated by `|`. The first row whose lines are all in a file decides.

use std::sync::LazyLock;

use crate::{
    robots::{Key, LineKind, Tokens},
    simd,
};

/// The number of a row of the table, counted from 1, or 0 for a file that has no marks.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Generator(pub u8);

impl Generator {
    /// The name is empty where none is known.
    pub fn name(self) -> &'static str {
        usize::from(self.0).checked_sub(1).map_or("", |row| TABLE.rows[row].0)
    }
}

struct Table {
    /// Each has a name, the first row with that name, and one bit for each of its marks.
    rows: Vec<(&'static str, Generator, u64)>,
    /// The key and the text of the mark with each bit. A comment has the key `Unknown`.
    marks: Vec<(Key, Vec<u8>)>,
    /// For each value of `bucket_of`, the bits of the marks that have it. Nearly all lines fall in an empty bucket.
    buckets: [u64; 1024],
}

/// Hashes the start of the first `length` bytes of `text` and their number, whatever their letter case.
#[inline(always)]
fn bucket_of(text: &[u8], length: usize) -> usize {
    let start = simd::head(text) & simd::first_bytes(length) | 0x2020_2020_2020_2020;
    ((start ^ length as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 54) as usize
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let (mut table, mut tokens) = (Table { rows: Vec::new(), marks: Vec::new(), buckets: [0; _] }, Tokens::default());
    for (name, marks) in include_str!("generators.csv").lines().skip(1).filter_map(|row| row.split_once(',')) {
        tokens.read(marks.replace('|', "\n").as_bytes(), false);
        let mut bits = 0;
        for (_, line) in tokens.lines() {
            let (key, text) = if let LineKind::Directive(key) = line.kind {
                (key, tokens.value(line))
            } else {
                (Key::Unknown, tokens.whole(line))
            };
            bits |= 1 << table.marks.len();
            table.buckets[bucket_of(text, text.len())] |= 1 << table.marks.len();
            table.marks.push((key, text.into()));
        }
        let first = table.rows.iter().position(|row| row.0 == name).unwrap_or(table.rows.len());
        table.rows.push((name, Generator(first as u8 + 1), bits));
    }
    table
});

/// Collects the marks of one file.
pub(super) struct MarkFinder {
    table: &'static Table,
    found: u64,
}

impl MarkFinder {
    pub fn new() -> Self {
        Self { table: &TABLE, found: 0 }
    }

    /// Looks at the first `length` bytes of `text`. It is quicker where `text` goes on after them.
    #[inline(always)]
    pub fn see(&mut self, key: Key, text: &[u8], length: usize) {
        if let candidates @ 1.. = self.table.buckets[bucket_of(text, length)] {
            self.compare(key, &text[..length], candidates & !self.found);
        }
    }

    #[inline(never)]
    fn compare(&mut self, key: Key, text: &[u8], candidates: u64) {
        for bit in simd::ones(candidates) {
            let (known_key, known) = &self.table.marks[bit];
            if *known_key == key && (known == text || known.eq_ignore_ascii_case(text)) {
                self.found |= 1 << bit;
            }
        }
    }

    pub fn generator(&self) -> Generator {
        let mut rows = self.table.rows.iter().take_while(|_| self.found != 0);
        rows.find(|(.., bits)| self.found & bits == *bits).map_or(Generator(0), |row| row.1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_finds_its_own_marks() {
        let (mut tokens, rows) = (Tokens::default(), include_str!("generators.csv").lines().skip(1));
        assert_eq!(rows.clone().count(), TABLE.rows.len());
        for (name, marks) in rows.map(|row| row.split_once(',').unwrap()) {
            tokens.read(marks.replace('|', "\r\n").as_bytes(), false);
            assert_eq!(crate::templates::Template::of(&tokens, &mut Vec::new()).generator.name(), name);
        }
    }
}
