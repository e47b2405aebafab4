//! The classes of byte that matter in a line or a path.

use std::ops::BitOrAssign;

use crate::simd::Lanes;

/// The classes of byte seen in a stretch of text, so that later steps skip work on plain text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ByteClasses(u8);

impl ByteClasses {
    pub const NOTHING: Self = Self(0);

    /// Ends what counts of a line.
    pub(super) const END: u8 = 1;
    pub const SPACE: u8 = 2;
    pub const CONTROL: u8 = 4;
    pub const NON_ASCII: u8 = 8;
    /// `%`, or a printable character that a URL must escape.
    pub const ESCAPE: u8 = 16;
    pub const DOLLAR: u8 = 32;
    /// Not noted for lines, of which too many have one.
    pub(super) const STAR: u8 = 64;

    pub fn any(self, classes: u8) -> bool {
        self.0 & classes != 0
    }

    pub(super) fn byte(byte: u8) -> Self {
        Self(CLASSES[usize::from(byte)])
    }

    /// Finds the bytes of any class but `STAR`, and `!`.
    #[inline(always)]
    pub(super) fn candidates(lanes: Lanes) -> u32 {
        // Setting the second bit adds `<` and the backslash.
        lanes.outside(b'&', b'z') | lanes.with_bits(2).any_of(b">^") | lanes.any_of(b"`")
    }
}

impl BitOrAssign for ByteClasses {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            0 => ByteClasses::END | ByteClasses::CONTROL,
            b'\r' | b'\n' | b'#' => ByteClasses::END,
            b' ' | b'\t' => ByteClasses::SPACE,
            0x0b | 0x0c => ByteClasses::SPACE | ByteClasses::CONTROL,
            1..0x20 | 0x7f => ByteClasses::CONTROL,
            0x80.. => ByteClasses::NON_ASCII,
            b'%' | b'"' | b'<' | b'>' | b'\\' | b'^' | b'`' | b'{' | b'|' | b'}' => ByteClasses::ESCAPE,
            b'$' => ByteClasses::DOLLAR,
            b'*' => ByteClasses::STAR,
            _ => 0,
        };
        byte += 1;
    }
    classes
};
