//! URLs as Python hands them over.

use pyo3::{prelude::*, pybacked::PyBackedBytes, types::PyTuple};

/// Anything but text and bytes counts as an empty URL.
pub fn of_tuple<'a>(urls: &'a Bound<PyTuple>) -> Vec<&'a [u8]> {
    urls.iter_borrowed()
        .map(|url| url.extract().map(str::as_bytes).or_else(|_| url.extract()).unwrap_or_default())
        .collect()
}

/// Each chunk is the 64-bit offsets and the values of an Arrow array that has no nulls.
pub fn of_arrow(chunks: &[(PyBackedBytes, PyBackedBytes)]) -> Vec<&[u8]> {
    let mut urls = Vec::new();
    for (offsets, values) in chunks {
        let offsets = offsets.as_chunks().0;
        let place = |offset: [u8; 8]| u64::from_ne_bytes(offset).wrapping_sub(u64::from_ne_bytes(offsets[0])) as usize;
        urls.extend(
            offsets.array_windows().map(|&[start, end]| values.get(place(start)..place(end)).unwrap_or_default()),
        );
    }
    urls
}
