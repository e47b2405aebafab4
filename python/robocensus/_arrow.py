"""Columns and tables to and from Arrow. It is imported on first use, so that the command starts quickly."""

from pathlib import Path
from typing import Any

import pyarrow as pa

from ._native import Buffer

TYPES = {
    "text": pa.string(),
    "label": pa.string(),
    "integer": pa.int64(),
    "real": pa.float64(),
    "time": pa.timestamp("us", "UTC"),
    "flag": pa.bool_(),
}
Columns = list[tuple[str, str]]


def url_chunks(urls: Any) -> list[Any] | tuple[tuple[bytes, bytes], ...]:
    """Returns an Arrow column as the offsets and values of its chunks, and any other collection as a list."""
    if isinstance(urls, str | bytes):
        raise TypeError("give a list or a column of URLs, or ask about one URL with can_fetch")
    if hasattr(urls, "columns"):
        raise TypeError("give the column of URLs, and not the whole table")
    is_arrow = hasattr(urls, "__arrow_c_stream__") or hasattr(urls, "__arrow_c_array__")
    # A pandas column of objects may mix text with NaN, which Arrow refuses.
    if not is_arrow or str(getattr(urls, "dtype", "")) == "object":
        return urls if isinstance(urls, list) else list(urls)
    column = pa.chunked_array(urls if hasattr(urls, "__arrow_c_stream__") else [pa.array(urls)])
    if column.null_count == len(column):
        return [None] * len(column)
    if pa.types.is_dictionary(column.type):
        column = column.cast(pa.dictionary(pa.int64(), pa.large_string()))
    column = column.cast(pa.large_binary())
    return tuple(buffers(chunk.fill_null(b"") if chunk.null_count else chunk) for chunk in column.chunks if len(chunk))


def buffers(chunk: pa.Array) -> tuple[bytes, bytes]:
    _, offsets, values = chunk.buffers()
    offsets = offsets.slice(8 * chunk.offset, 8 * (len(chunk) + 1)).to_pybytes()
    ends = memoryview(offsets).cast("q")
    return offsets, values.slice(ends[0], ends[-1] - ends[0]).to_pybytes() if values else b""


def table(columns: list[tuple[str, str, list[tuple[int, list[Buffer]]]]]) -> pa.Table:
    """Builds a table on the buffers of the native half, without copying them."""

    def array(kind: str, rows: int, buffers: list[Buffer]) -> pa.Array:
        return pa.Array.from_buffers(TYPES[kind], rows, [pa.foreign_buffer(it.address, it.size, it) for it in buffers])

    arrays = [pa.chunked_array([array(kind, *it) for it in chunks], TYPES[kind]) for _, kind, chunks in columns]
    return pa.Table.from_arrays(arrays, [name for name, _, _ in columns])


def read(path: Path, columns: Columns) -> pa.Table:
    """Reads a table of results with its declared types, whichever format it has."""
    from pyarrow import csv, parquet

    if path.suffix == ".parquet":
        return parquet.ParquetFile(path).read()
    types = {name: TYPES[kind] for name, kind in columns}
    return csv.read_csv(
        path,
        parse_options=csv.ParseOptions(newlines_in_values=True),
        convert_options=csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True),
    )
