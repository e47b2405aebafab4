//! Typed rows to the buffers of Arrow arrays. Whoever takes them builds the arrays, so no Arrow library is linked.

use std::ops::Range;

use hashbrown::HashMap;
use rayon::prelude::*;

use super::{Cells, Column, Format, Kind, Rows, typed_cells};
use crate::{runtime::Workers, simd};

/// A column is cut into chunks of at most this many rows, which the workers build side by side.
const CHUNK_ROWS: usize = 1 << 18;

/// One column in Arrow's memory layout.
pub struct ArrowColumn {
    /// The name of the column.
    pub name: String,
    /// The name of its type.
    pub kind: &'static str,
    /// Each chunk has its number of rows, and its buffers: the validity bitmap, then for text its 32-bit offsets, and then the values.
    pub chunks: Vec<(usize, Vec<Vec<u8>>)>,
}

/// The distinct rows of a table, column by column.
pub struct DistinctRows(Vec<(Column, DistinctCells)>);

impl DistinctRows {
    pub fn new<R: Cells>(rows: impl Iterator<Item = R>) -> Self {
        let mut columns: Vec<_> = R::all_columns().into_iter().map(|it| (it, DistinctCells::default())).collect();
        let mut row_cells = Rows::new(Format::Parquet);
        for row in rows {
            row.write(row_cells.clear());
            for (cell, (column, cells)) in typed_cells(row_cells.bytes()).zip(&mut columns) {
                cells.push(cell, column.kind);
            }
        }
        columns.iter_mut().for_each(|(_, cells)| cells.values.extend([0; simd::COPIED_BLOCK]));
        Self(columns)
    }

    /// Returns a table that has, for each of `indices`, the row with that index.
    pub fn take(self, indices: &[u32], workers: &Workers) -> Vec<ArrowColumn> {
        let is_small = indices.len() <= CHUNK_ROWS;
        let column = |(Column { name, kind, .. }, cells): (Column, DistinctCells)| {
            let longest = cells.spans.iter().map(|span| span.len()).max().unwrap_or(0);
            let rows = CHUNK_ROWS.min(i32::MAX as usize / longest.max(1));
            let chunk = |indices: &[u32]| (indices.len(), cells.take(indices, kind));
            let chunks = if is_small {
                indices.chunks(rows).map(chunk).collect()
            } else {
                indices.par_chunks(rows).map(chunk).collect()
            };
            ArrowColumn { name, kind: kind.into(), chunks }
        };
        if is_small {
            return self.0.into_iter().map(column).collect();
        }
        workers.pool.install(|| self.0.into_par_iter().map(column).collect())
    }
}

/// One column of the distinct rows. A value that is not text takes eight bytes.
#[derive(Default)]
struct DistinctCells {
    is_valid: Vec<bool>,
    has_nulls: bool,
    values: Vec<u8>,
    /// Texts are few, so each is held once, where it stays in the processor's cache. Each row has the index of its span.
    text_of_row: Vec<u32>,
    spans: Vec<Range<usize>>,
    known_texts: HashMap<Vec<u8>, u32>,
}

impl DistinctCells {
    fn push(&mut self, cell: Option<&[u8]>, kind: Kind) {
        self.is_valid.push(cell.is_some());
        self.has_nulls |= cell.is_none();
        if matches!(kind, Kind::Text | Kind::Label | Kind::Binary) {
            let text = cell.unwrap_or_default();
            self.text_of_row.push(*self.known_texts.entry_ref(text).or_insert_with(|| {
                self.spans.push(self.values.len()..self.values.len() + text.len());
                self.values.extend_from_slice(text);
                self.spans.len() as u32 - 1
            }));
        } else {
            self.values.extend_from_slice(cell.unwrap_or(&[0; 8]));
        }
    }

    fn take(&self, indices: &[u32], kind: Kind) -> Vec<Vec<u8>> {
        let validity =
            if self.has_nulls { bitmap(indices, |index| self.is_valid[index]) } else { bitmap(indices, |_| true) };
        let words = self.values.as_chunks::<8>().0;
        match kind {
            Kind::Flag => vec![validity, bitmap(indices, |index| words[index] != [0; 8])],
            Kind::Integer | Kind::Real | Kind::Time => {
                vec![validity, indices.iter().map(|&index| words[index as usize]).collect::<Vec<_>>().into_flattened()]
            }
            Kind::Text | Kind::Label | Kind::Binary => {
                // In a loop of their own, these misses of the cache overlap.
                let texts: Vec<_> = indices.iter().map(|&index| self.text_of_row[index as usize]).collect();
                let spans = texts.iter().map(|&text| &self.spans[text as usize]);
                let mut values = Vec::with_capacity(spans.clone().map(Range::len).sum::<usize>() + simd::COPIED_BLOCK);
                let mut offsets = vec![[0; 4]; indices.len() + 1];
                for (span, offset) in spans.zip(&mut offsets[1..]) {
                    simd::push_start(&self.values[span.start..], span.len(), &mut values);
                    *offset = (values.len() as i32).to_le_bytes();
                }
                vec![validity, offsets.into_flattened(), values]
            }
        }
    }
}

#[inline]
fn bitmap(indices: &[u32], is_set: impl Fn(usize) -> bool) -> Vec<u8> {
    let byte = |eight: &[u32]| eight.iter().rev().fold(0, |bits, &index| bits << 1 | u8::from(is_set(index as usize)));
    indices.chunks(8).map(byte).collect()
}
