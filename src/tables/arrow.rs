//! Typed rows to the buffers of Arrow arrays. Whoever takes them builds the arrays, so no Arrow library is linked.

use rayon::prelude::*;

use super::{Cells, Column, Format, Kind, Rows, typed_cells};
use crate::runtime::Workers;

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

/// Returns a table that has, for each of `indices`, that one of the `distinct` rows.
pub fn arrow_columns<R: Cells>(
    distinct: impl Iterator<Item = R>,
    indices: &[u32],
    workers: &Workers,
) -> Vec<ArrowColumn> {
    let (columns, mut row_cells) = (R::all_columns(), Rows::new(Format::Parquet));
    let mut cells = vec![DistinctCells { is_valid: Vec::new(), offsets: vec![0], values: Vec::new() }; columns.len()];
    for row in distinct {
        row.write(row_cells.clear());
        for ((cell, column), cells) in typed_cells(row_cells.bytes()).zip(&columns).zip(&mut cells) {
            cells.push(cell, column.kind);
        }
    }
    let column = |(Column { name, kind, .. }, cells): (Column, DistinctCells)| {
        let longest = cells.offsets.array_windows().map(|[start, end]| end - start).max().unwrap_or(0);
        let (rows, chunk) =
            (CHUNK_ROWS.min(i32::MAX as usize / longest.max(1)), |it: &[u32]| (it.len(), cells.take(it, kind)));
        let chunks = match indices.len() {
            length if length <= CHUNK_ROWS => indices.chunks(rows).map(chunk).collect(),
            _ => workers.pool.install(|| indices.par_chunks(rows).map(chunk).collect()),
        };
        ArrowColumn { name, kind: kind.into(), chunks }
    };
    columns.into_iter().zip(cells).map(column).collect()
}

/// One column of the distinct rows. Only text has offsets, and any other value takes eight bytes.
#[derive(Clone)]
struct DistinctCells {
    is_valid: Vec<bool>,
    offsets: Vec<usize>,
    values: Vec<u8>,
}

impl DistinctCells {
    fn push(&mut self, cell: Option<&[u8]>, kind: Kind) {
        self.is_valid.push(cell.is_some());
        if matches!(kind, Kind::Text | Kind::Label | Kind::Binary) {
            self.values.extend_from_slice(cell.unwrap_or_default());
            self.offsets.push(self.values.len());
        } else {
            self.values.extend_from_slice(cell.unwrap_or(&[0; 8]));
        }
    }

    fn take(&self, indices: &[u32], kind: Kind) -> Vec<Vec<u8>> {
        let (validity, words) = (bitmap(indices, |index| self.is_valid[index]), self.values.as_chunks::<8>().0);
        match kind {
            Kind::Flag => vec![validity, bitmap(indices, |index| words[index] != [0; 8])],
            Kind::Integer | Kind::Real | Kind::Time => {
                vec![validity, indices.iter().map(|&index| words[index as usize]).collect::<Vec<_>>().into_flattened()]
            }
            Kind::Text | Kind::Label | Kind::Binary => {
                let (range, mut end) =
                    (|&index: &u32| self.offsets[index as usize]..self.offsets[index as usize + 1], 0);
                let ends = indices.iter().map(|index| {
                    end += range(index).len() as i32;
                    end
                });
                let offsets: Vec<_> = [0].into_iter().chain(ends).map(i32::to_le_bytes).collect();
                let mut values = Vec::with_capacity(end as usize);
                indices.iter().for_each(|index| values.extend_from_slice(&self.values[range(index)]));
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
