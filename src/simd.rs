//! Searches short texts for classes of bytes, sixteen at a time.
//!
//! Lines, URLs and cells are too short for a call to `memchr` to pay, and it knows no ranges.

use wide::u8x16;

/// Sixteen bytes of text. Each test gives one bit for each byte that passes it.
#[derive(Clone, Copy)]
pub struct Lanes(u8x16);

impl Lanes {
    #[inline(always)]
    pub fn any_of<const N: usize>(self, wanted: &[u8; N]) -> u32 {
        wanted.iter().fold(u8x16::splat(0), |found, &byte| found | self.0.simd_eq(u8x16::splat(byte))).to_bitmask()
    }

    /// The same bytes with `bits` set, so that one comparison finds several.
    #[inline(always)]
    pub fn with_bits(self, bits: u8) -> Self {
        Self(self.0 | u8x16::splat(bits))
    }

    #[inline(always)]
    pub fn within(self, low: u8, high: u8) -> u32 {
        let shifted = self.0 - u8x16::splat(low);
        shifted.min(u8x16::splat(high - low)).simd_eq(shifted).to_bitmask()
    }

    #[inline(always)]
    pub fn outside(self, low: u8, high: u8) -> u32 {
        self.within(low, high) ^ 0xFFFF
    }
}

/// The index of the first byte that passes `test`, or else the length.
#[inline(always)]
pub fn position(text: &[u8], test: impl Fn(Lanes) -> u32) -> usize {
    let test = |chunk: [u8; 16]| test(Lanes(u8x16::from_array(chunk))) & 0xFFFF;
    let Some(&last) = text.last_chunk() else { return (test(padded(text)).trailing_zeros() as usize).min(text.len()) };
    // Two chunks at a time: most lines then end in the first step, which the processor learns to predict.
    let (pairs, odd) = text.as_chunks().0.as_chunks();
    for (index, &[low, high]) in pairs.iter().enumerate() {
        if let found @ 1.. = test(low) | test(high) << 16 {
            return 32 * index + found.trailing_zeros() as usize;
        }
    }
    let (start, rest) = (32 * pairs.len(), odd.first().map_or(0, |&chunk| test(chunk)));
    let found = u64::from(rest) << 16 | u64::from(test(last) | 1 << 16) << (text.len() - start);
    start + found.trailing_zeros() as usize - 16
}

/// Whether any byte passes `test`.
#[inline(always)]
pub fn holds(text: &[u8], test: impl Fn(Lanes) -> u32) -> bool {
    let Some(last) = text.len().checked_sub(16) else { return bits_of_short(text, test) != 0 };
    // Chunks that may overlap cover a block with no branch on its length, which the processor could not predict.
    let chunk = |at: usize| text[at.min(last)..].first_chunk().map_or(0, |&chunk| bits_of(&[chunk], &test));
    let mut start = 0;
    while chunk(start) | chunk(start + 16) | chunk(start + 32) | chunk(start + 48) == 0 {
        start += 64;
        if start >= text.len() {
            return false;
        }
    }
    true
}

/// One bit for each byte of `chunks`, of which there are at most four.
#[inline(always)]
fn bits_of(chunks: &[[u8; 16]], test: impl Fn(Lanes) -> u32) -> u64 {
    chunks.iter().rev().fold(0, |bits, &chunk| bits << 16 | u64::from(test(Lanes(u8x16::from_array(chunk))) & 0xFFFF))
}

/// `position` in the first `length` bytes of `text`. It is quicker where `text` goes on after them.
#[inline(always)]
pub fn position_within(text: &[u8], length: usize, test: impl Fn(Lanes) -> u32) -> usize {
    match text.first_chunk::<32>() {
        Some(start) if length <= 32 => (bits_of(start.as_chunks().0, test) | 1 << length).trailing_zeros() as usize,
        _ => position(&text[..length], test),
    }
}

/// One bit for each byte of a text of at most 64.
#[inline(always)]
fn bits_of_short(text: &[u8], test: impl Fn(Lanes) -> u32) -> u64 {
    match text.last_chunk() {
        Some(&last) => bits_of(text.as_chunks().0, &test) | bits_of(&[last], &test) << (text.len() - 16),
        None => bits_of(&[padded(text)], test) & !(u64::MAX << text.len()),
    }
}

/// The index of every byte that passes `test`.
#[inline(always)]
pub fn positions(text: &[u8], test: impl Fn(Lanes) -> u32) -> impl Iterator<Item = usize> {
    let (mut end, mut bits) = (0, 0_u64);
    std::iter::from_fn(
        #[inline(always)]
        move || {
            while bits == 0 {
                let rest = text.get(end..)?;
                let whole = rest.first_chunk::<64>().map(|block| bits_of(block.as_chunks().0, &test));
                (end, bits) = (end + 64, whole.unwrap_or_else(|| bits_of_short(rest, &test)));
            }
            let at = end - 64 + bits.trailing_zeros() as usize;
            bits &= bits - 1;
            Some(at)
        },
    )
}

/// The places of the bits that are set, the lowest first.
#[inline(always)]
pub fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

/// Which bytes of a text pass a test, for a reader that jumps from one to the next.
#[derive(Default)]
pub struct Marks(Vec<[u8; 8]>);

impl Marks {
    /// Looks at whole blocks of 64 bytes. Every byte after those counts as marked.
    #[inline(always)]
    pub fn set(&mut self, text: &[u8], test: impl Fn(Lanes) -> u32) {
        self.0.clear();
        self.0.extend(text.as_chunks::<64>().0.iter().map(|block| bits_of(block.as_chunks().0, &test).to_le_bytes()));
        self.0.push([0xFF; 8]);
    }

    /// The first marked byte from `at` on.
    #[inline(always)]
    pub fn next(&self, mut at: usize) -> usize {
        while let Some(bits) = self.0.as_flattened().get(at / 8..at / 8 + 8).and_then(<[u8]>::first_chunk) {
            match u64::from_le_bytes(*bits) >> (at % 8) {
                0 => at += 56,
                bits => return at + bits.trailing_zeros() as usize,
            }
        }
        at
    }
}

/// Fewer than sixteen bytes with zeros after them, from two loads that may overlap.
#[inline(always)]
fn padded(text: &[u8]) -> [u8; 16] {
    let length = text.len();
    let number = match (text.first_chunk().zip(text.last_chunk()), text.first_chunk().zip(text.last_chunk())) {
        (Some((&head, &tail)), _) => {
            u128::from(u64::from_le_bytes(head)) | u128::from(u64::from_le_bytes(tail)) << (8 * (length - 8))
        }
        (_, Some((&head, &tail))) => {
            (u64::from(u32::from_le_bytes(head)) | u64::from(u32::from_le_bytes(tail)) << (8 * (length - 4))).into()
        }
        _ => text.iter().rev().fold(0, |number, &byte| number << 8 | u32::from(byte)).into(),
    };
    number.to_le_bytes()
}

/// The first eight bytes as a number that sorts as they do.
#[inline(always)]
pub fn head(text: &[u8]) -> u64 {
    u64::from_be_bytes(
        text.first_chunk().copied().unwrap_or_else(|| (u128::from_le_bytes(padded(text)) as u64).to_le_bytes()),
    )
}

/// The bits of a `head` that its first `count` bytes fill.
#[inline(always)]
pub fn first_bytes(count: usize) -> u64 {
    static MASKS: [u64; 9] = {
        let (mut masks, mut count) = ([u64::MAX; 9], 0);
        while count < 8 {
            masks[count] = !(u64::MAX >> (8 * count));
            count += 1;
        }
        masks
    };
    MASKS[count.min(8)]
}

pub const COPIED_BLOCK: usize = 64;

/// Appends the first `length` bytes of `text`. Where `text` goes on, a copy of a fixed size needs no call and no branch.
#[inline(always)]
pub fn push_start(text: &[u8], length: usize, out: &mut Vec<u8>) {
    match text.first_chunk::<COPIED_BLOCK>() {
        Some(block) if length <= block.len() => {
            let end = out.len() + length;
            out.extend_from_slice(block);
            out.truncate(end);
        }
        _ => out.extend_from_slice(&text[..length]),
    }
}

/// Asks the processor to bring the first two kilobytes of `items` into its cache, without waiting for them.
#[inline(always)]
pub fn prefetch<T>(items: &[T]) {
    #[cfg(target_arch = "x86_64")]
    for item in items.chunks(64_usize.div_ceil(size_of::<T>())).take(32) {
        safe_arch::prefetch_t0(&item[0]);
    }
    #[cfg(target_arch = "x86_64")]
    items.last().inspect(|last| safe_arch::prefetch_t0(*last));
    #[cfg(not(target_arch = "x86_64"))]
    let _ = items;
}

/// Does the same for a text of up to 128 bytes, with no branch on its length.
#[inline(always)]
pub fn prefetch_short(text: &[u8]) {
    #[cfg(target_arch = "x86_64")]
    if let Some(last) = text.len().checked_sub(1) {
        for at in [0, last / 2, last] {
            safe_arch::prefetch_t0(&text[at]);
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = text;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_place_in_every_length_is_found() {
        for length in 0..150 {
            for at in 0..=length {
                let text: Vec<_> = (0..length).map(|index| if index >= at { 0xE9 } else { b'a' }).collect();
                assert_eq!(position(&text, |lanes| lanes.outside(b' ', b'~')), at);
                assert_eq!(position(&text, |lanes| lanes.any_of(b"\0\xE9")), at);
                let is_odd = |lanes: Lanes| lanes.outside(b' ', b'~');
                assert!(positions(&text, is_odd).eq(at..length));
                let one_odd: Vec<_> = (0..length).map(|index| if index == at { 0xE9 } else { b'a' }).collect();
                assert_eq!(holds(&one_odd, is_odd), at < length);
                assert_eq!(position_within(&text, length / 2, is_odd), at.min(length / 2));
                let mut marks = Marks::default();
                marks.set(&text, is_odd);
                assert_eq!([0, at].map(|from| marks.next(from)), [at.min(length / 64 * 64), at]);
            }
        }
        assert_eq!(head(b"abcde").to_be_bytes(), *b"abcde\0\0\0");
    }
}
