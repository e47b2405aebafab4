//! Decompresses one raw Snappy block as a stream. The `snap` crate needs both the block and its content in memory.

use std::io::{self, Read, Write};

use super::page_header::{byte, varint};

/// Compressors refer back at most 64 KiB, so this much history is ample.
const WINDOW: usize = 1 << 20;

pub(super) fn decompress(input: &mut impl Read, out: &mut impl Write) -> io::Result<()> {
    let (mut missing, mut window) = (varint(input)?, Vec::new());
    let invalid = || io::Error::other("a Snappy block is invalid");
    while missing > 0 {
        let tag = usize::from(byte(input)?);
        let mut number = |size: usize| {
            let mut bytes = [0; 4];
            input.read_exact(&mut bytes[..size]).map(|()| u32::from_le_bytes(bytes) as usize)
        };
        let (length, distance) = match (tag & 3, tag >> 2) {
            (0, short @ ..60) => (short + 1, None),
            (0, long) => (number(long - 59)? + 1, None),
            (1, rest) => (4 + (rest & 7), Some(rest >> 3 << 8 | number(1)?)),
            (kind, length) => (length + 1, Some(number(2 * kind - 2)?)),
        };
        missing = missing.checked_sub(length as u64).ok_or_else(invalid)?;
        let end = window.len() + length;
        match distance {
            None => _ = input.take(length as u64).read_to_end(&mut window)?,
            Some(distance) => {
                let start = window.len().checked_sub(distance).filter(|_| distance > 0).ok_or_else(invalid)?;
                while window.len() < end {
                    window.extend_from_within(start..window.len().min(start + end - window.len()));
                }
            }
        }
        if window.len() != end {
            return Err(invalid());
        }
        if window.len() > 2 * WINDOW {
            out.write_all(&window[..end - WINDOW])?;
            window.drain(..end - WINDOW);
        }
    }
    out.write_all(&window)
}
