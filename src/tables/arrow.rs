//! Typed rows to the buffers of Arrow arrays. Whoever takes them builds the arrays, so no Arrow library is linked.

use super::{Cells, Column, Format, Kind, Rows, typed_cells};

/// One column in Arrow's memory layout.
pub struct ArrowColumn {
    /// The name of the column.
    pub name: String,
    /// The name of its type.
    pub kind: &'static str,
    /// The validity bitmap, then for text its 64-bit offsets, and then the values.
    pub buffers: Vec<Vec<u8>>,
}

pub fn arrow_columns<R: Cells>(rows: impl Iterator<Item = R>) -> Vec<ArrowColumn> {
    let (columns, mut cells) = (R::all_columns(), Rows::new(Format::Parquet));
    let mut buffers = vec![[Vec::new(), 0_u64.to_le_bytes().into(), Vec::new()]; columns.len()];
    for (index, row) in rows.enumerate() {
        row.write(cells.clear());
        for ((cell, column), [validity, offsets, values]) in typed_cells(cells.bytes()).zip(&columns).zip(&mut buffers)
        {
            push_bit(validity, index, cell.is_some());
            match column.kind {
                Kind::Flag => push_bit(values, index, cell.is_some_and(|cell| cell[0] != 0)),
                Kind::Integer | Kind::Real | Kind::Time => values.extend_from_slice(cell.unwrap_or(&[0; 8])),
                Kind::Text | Kind::Label | Kind::Binary => {
                    values.extend_from_slice(cell.unwrap_or_default());
                    offsets.extend_from_slice(&(values.len() as u64).to_le_bytes());
                }
            }
        }
    }
    let column = |(Column { name, kind }, [validity, offsets, values]): (Column, [Vec<u8>; 3])| {
        let has_offsets = matches!(kind, Kind::Text | Kind::Label | Kind::Binary);
        let buffers = [Some(validity), has_offsets.then_some(offsets), Some(values)].into_iter().flatten().collect();
        ArrowColumn { name, kind: kind.into(), buffers }
    };
    columns.into_iter().zip(buffers).map(column).collect()
}

#[inline]
fn push_bit(bits: &mut Vec<u8>, index: usize, bit: bool) {
    bits.resize(index / 8 + 1, 0);
    bits[index / 8] |= u8::from(bit) << (index % 8);
}
