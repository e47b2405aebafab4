//! A safe wrapper over libdeflate, which inflates the small members of a WARC faster than any streaming decoder.
#![allow(unsafe_code)]

use std::ptr::NonNull;

use libdeflate_sys as sys;

pub struct Inflater(NonNull<sys::libdeflate_decompressor>);

impl Default for Inflater {
    fn default() -> Self {
        // SAFETY: the call has no preconditions, and a null result is not kept.
        Self(NonNull::new(unsafe { sys::libdeflate_alloc_decompressor() }).expect("out of memory"))
    }
}

impl Inflater {
    /// If `input` starts with a whole, sound gzip member that fits in `room`, appends its content and returns its length.
    pub fn member(&mut self, input: &[u8], out: &mut Vec<u8>, room: usize) -> Option<usize> {
        out.reserve(room);
        let spare = &mut out.spare_capacity_mut()[..room];
        let (mut read, mut written) = (0, 0);
        // SAFETY: the decompressor is ours alone, and libdeflate stays within the two lengths that it is given.
        let result = unsafe {
            let (from, to) = (input.as_ptr().cast(), spare.as_mut_ptr().cast());
            sys::libdeflate_gzip_decompress_ex(
                self.0.as_ptr(),
                from,
                input.len(),
                to,
                room,
                &raw mut read,
                &raw mut written,
            )
        };
        (result == sys::libdeflate_result_LIBDEFLATE_SUCCESS).then(|| {
            // SAFETY: on success libdeflate has initialised `written` bytes, at most `room`, of the spare capacity.
            unsafe { out.set_len(out.len() + written) };
            read
        })
    }
}

impl Drop for Inflater {
    fn drop(&mut self) {
        // SAFETY: the pointer came from `libdeflate_alloc_decompressor`, and is not used again.
        unsafe { sys::libdeflate_free_decompressor(self.0.as_ptr()) }
    }
}
