//! URLs as Python hands them over.

use pyo3::{
    prelude::*,
    pybacked::{PyBackedBytes, PyBackedStr},
    types::{PyList, PyString},
};

/// Anything but text and bytes counts as an empty URL.
pub enum Url {
    Text(PyBackedStr),
    Bytes(Box<PyBackedBytes>),
    Missing,
}

impl AsRef<[u8]> for Url {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::Bytes(bytes) => bytes,
            Self::Missing => b"",
        }
    }
}

pub fn of_list(urls: &Bound<PyList>) -> Vec<Url> {
    let url = |item: Bound<PyAny>| match item.cast_into_exact::<PyString>() {
        Ok(text) => text.try_into().map_or(Url::Missing, Url::Text),
        Err(error) => {
            let item = error.into_inner();
            item.extract()
                .map(Url::Text)
                .or_else(|_| item.extract().map(Box::new).map(Url::Bytes))
                .unwrap_or(Url::Missing)
        }
    };
    urls.iter().map(url).collect()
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
