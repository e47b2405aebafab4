//! The header of a Parquet page, which is a struct in Thrift's compact protocol. The Parquet library keeps it private.

use std::io::{self, Read};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum PageKind {
    Dictionary,
    Data,
    DataV2 { nulls: u32, rows: u32, definition_bytes: u32, repetition_bytes: u32 },
}

pub(super) struct PageHeader {
    pub kind: PageKind,
    pub uncompressed_size: u64,
    pub compressed_size: u64,
    pub values: u32,
    /// Each value is stored as a length and its bytes.
    pub is_plain: bool,
    pub is_compressed: bool,
}

/// The numbers in a header, by the id of the field that holds their struct (0 for the header itself) and their own id.
type Numbers = [[u32; 9]; 9];

impl PageHeader {
    pub fn read(input: &mut impl Read) -> io::Result<Self> {
        const FALSE: u32 = 2;
        let mut numbers = Numbers::default();
        read_struct(input, &mut numbers, 0, 0)?;
        let [[_, page_type, uncompressed, compressed, ..], _, _, _, _, data, _, dictionary, v2] = numbers;
        let (kind, values, is_plain) = match page_type {
            2 => (PageKind::Dictionary, dictionary[1], true),
            3 => (
                PageKind::DataV2 { nulls: v2[2], rows: v2[3], definition_bytes: v2[5], repetition_bytes: v2[6] },
                v2[1],
                v2[4] == 0,
            ),
            _ => (PageKind::Data, data[1], page_type == 0 && data[2] == 0),
        };
        let (uncompressed_size, compressed_size) = (uncompressed.into(), compressed.into());
        Ok(Self { kind, uncompressed_size, compressed_size, values, is_plain, is_compressed: v2[7] != FALSE })
    }

    /// Returns the number of bytes before the compressed part of the page.
    pub fn uncompressed_levels(&self) -> u32 {
        match self.kind {
            PageKind::DataV2 { definition_bytes, repetition_bytes, .. } => {
                definition_bytes.saturating_add(repetition_bytes)
            }
            _ => 0,
        }
    }
}

fn read_struct(input: &mut impl Read, numbers: &mut Numbers, holder: usize, depth: u8) -> io::Result<()> {
    let mut id = 0;
    while let tag @ 1.. = byte(input)? {
        id = if tag >> 4 == 0 { varint(input)? as u16 as usize / 2 } else { id + usize::from(tag >> 4) };
        let number = match tag & 15 {
            flag @ (1 | 2) => flag.into(),
            4..=6 => (varint(input)? / 2) as u32,
            8 => varint(input).and_then(|length| io::copy(&mut input.take(length), &mut io::sink())).map(|_| 0)?,
            12 if depth < 3 => {
                read_struct(input, numbers, if depth == 0 { id } else { usize::MAX }, depth + 1).map(|()| 0)?
            }
            _ => return Err(io::Error::other("a page header is invalid")),
        };
        if let Some(place) = numbers.get_mut(holder).and_then(|fields| fields.get_mut(id)) {
            *place = number;
        }
    }
    Ok(())
}

pub(super) fn byte(input: &mut impl Read) -> io::Result<u8> {
    let mut byte = [0];
    input.read_exact(&mut byte).map(|()| byte[0])
}

pub(super) fn varint(input: &mut impl Read) -> io::Result<u64> {
    let mut number = 0;
    for shift in (0..64).step_by(7) {
        let byte = byte(input)?;
        number |= u64::from(byte & 0x7F) << shift;
        if byte < 0x80 {
            break;
        }
    }
    Ok(number)
}
