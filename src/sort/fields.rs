//! The fields within the key or the value of a record.

/// Appends `bytes` so that `Fields::bytes` reads them back.
#[inline]
pub fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    out.extend_from_slice(&(bytes.len() as u32).to_le_bytes());
    out.extend_from_slice(bytes);
}

/// Reads a value field by field. Values are our own and checksummed on disk, so a short one is a bug.
pub struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    #[inline]
    pub fn array<const N: usize>(&mut self) -> [u8; N] {
        let (head, rest) = self.0.split_first_chunk().expect("a record holds every field that was written to it");
        self.0 = rest;
        *head
    }

    #[inline]
    pub fn bytes(&mut self) -> &'a [u8] {
        let length = u32::from_le_bytes(self.array());
        self.take(length)
    }

    #[inline(always)]
    pub fn numbers<T, const N: usize, const SIZE: usize>(&mut self, read: fn([u8; SIZE]) -> T) -> [T; N] {
        let numbers = self.take((N * SIZE) as u32).as_chunks().0;
        std::array::from_fn(|at| read(numbers[at]))
    }

    #[inline]
    pub fn take(&mut self, length: u32) -> &'a [u8] {
        let (head, rest) = self.0.split_at(length as usize);
        self.0 = rest;
        head
    }
}
