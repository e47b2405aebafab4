"""Columns and tables to and from Arrow. It is imported on first use, so that the command starts quickly."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pyarrow as pa

TYPES = {
    "text": pa.large_string(),
    "label": pa.large_string(),
    "integer": pa.int64(),
    "real": pa.float64(),
    "time": pa.timestamp("us", "UTC"),
    "flag": pa.bool_(),
}
FILE_TYPES = TYPES | {"text": pa.string(), "label": pa.string()}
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


def gather(count: int, columns: list[tuple[str, str, list[bytes]]], indices: bytes) -> pa.Table:
    """Builds a table that has, for each of the indices, that one of the distinct rows."""
    arrays = {
        name: pa.Array.from_buffers(TYPES[kind], count, [pa.py_buffer(part) for part in parts])
        for name, kind, parts in columns
    }
    rows = pa.Array.from_buffers(pa.uint32(), len(indices) // 4, [None, pa.py_buffer(indices)])
    table = pa.table(arrays).cast(pa.schema((name, FILE_TYPES[kind]) for name, kind, _ in columns))
    if len(rows) < 100_000:
        return table.take(rows)
    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        return pa.table(list(threads.map(lambda column: column.take(rows), table.columns)), schema=table.schema)


def read(path: Path, columns: Columns) -> pa.Table:
    """Reads a table of results with its declared types, whichever format it has."""
    from pyarrow import csv, parquet

    if path.suffix == ".parquet":
        return parquet.ParquetFile(path).read()
    types = {name: FILE_TYPES[kind] for name, kind in columns}
    return csv.read_csv(
        path,
        parse_options=csv.ParseOptions(newlines_in_values=True),
        convert_options=csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True),
    )
