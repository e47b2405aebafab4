"""Filtering the Parquet and compressed files that other tools write."""

import bz2
import datetime
import decimal
import json
import lzma
import random
import subprocess
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

FILTER = "robocensus filter datasets/sample/dumps --agent GPTBot --data data --removed --out out --quiet"
OPEN, CLOSED = "https://shop.example/", "https://news.example/"


def documents(count=3000):
    rng = random.Random(1)
    words = [rng.randbytes(3).hex() for _ in range(500)]

    def row(n):
        return {
            "text": " ".join(rng.choices(words, k=60)),
            "url": OPEN if n < 1000 or rng.random() < 0.7 else CLOSED,
            "language": rng.choice(["en", "de", None]),
            "tags": rng.choice([None, [], [[1, None], None, []], [[n]]]),
            "metadata": rng.choice([None, {"score": rng.random(), "flag": n % 2 == 0}]),
            "date": datetime.datetime(2024, 1, 1, tzinfo=datetime.UTC) + datetime.timedelta(hours=n),
            "price": decimal.Decimal(n) / 100 + decimal.Decimal("0.00"),
            "reason": n,
        }

    table = pa.Table.from_pylist([row(n) for n in range(count)])
    return table.replace_schema_metadata({"origin": "a test"})


@pytest.mark.parametrize(
    "codec, options, memory",
    [(codec, {}, "2G") for codec in ["snappy", "zstd", "gzip", "brotli", "lz4", "none"]]
    + [
        ("zstd", {"data_page_version": "2.0", "use_dictionary": False}, "1M"),
        ("snappy", {"data_page_size": 999}, "1M"),
    ],
)
def test_kept_parquet_has_the_same_schema_and_codec_and_is_no_larger(shell, codec, options, memory):
    Path("data").mkdir()
    pq.write_table(documents(), "data/a.parquet", compression=codec, row_group_size=1000, **options)
    shell(f"{FILTER} --memory {memory}")
    table, kept = pq.read_table("data/a.parquet"), pq.ParquetFile("out/kept/a.parquet")
    right = table.filter([url == OPEN for url in table["url"].to_pylist()])
    assert 1000 < len(right) < len(table) and kept.read().equals(right, check_metadata=True)
    codecs = {it.metadata.row_group(1).column(0).compression for it in (kept, pq.ParquetFile("data/a.parquet"))}
    assert len(codecs) == 1
    with pq.ParquetWriter("right.parquet", table.schema, compression=codec) as writer:
        for group in range(kept.num_row_groups):
            writer.write_table(kept.read_row_group(group))
    # The two encoders of Snappy differ a little in what they find.
    slack = 1.02 if codec == "snappy" else 1
    assert options or Path("out/kept/a.parquet").stat().st_size <= slack * Path("right.parquet").stat().st_size
    removed = pq.read_table("out/removed/a.parquet")
    assert removed["filter_reason"].to_pylist() == ["disallowed"] * (len(table) - len(right))
    assert removed["text"].to_pylist() == [row["text"] for row in table.to_pylist() if row["url"] == CLOSED]


@pytest.mark.parametrize("group_rows", [500, 3000], ids=["kept whole", "thinned"])
def test_damage_in_a_column_that_only_the_copy_reads_leaves_the_file_out(shell, group_rows):
    Path("data").mkdir()
    for name in "ab":
        pq.write_table(documents(), f"data/{name}.parquet", compression="zstd", row_group_size=group_rows)
    content = bytearray(Path("data/b.parquet").read_bytes())
    content[4:60] = bytes(56)
    Path("data/b.parquet").write_bytes(content)
    assert subprocess.run(FILTER.split()).returncode == 3
    assert [path.name for path in Path("out/kept").iterdir()] == ["a.parquet"]
    assert json.loads(Path("out/run.json").read_text())["counts"]["rows"] == 3000


@pytest.mark.parametrize("ending", ["gz", "zst", "xz", "bz2"])
def test_compressed_lines_come_back_in_their_codec(shell, ending):
    def opened(path, mode):
        if ending in ("xz", "bz2"):
            return {"xz": lzma, "bz2": bz2}[ending].open(path, mode)
        return pa.output_stream(path) if mode == "wb" else pa.input_stream(path)

    lines = [json.dumps(row).encode() + b"\n" for row in documents().select(["text", "url"]).to_pylist()]
    Path("data").mkdir()
    with opened(f"data/a.jsonl.{ending}", "wb") as file:
        file.write(b"".join(lines))
    shell(f"{FILTER} --memory 16M")
    with opened(f"out/kept/a.jsonl.{ending}", "rb") as file:
        assert file.read() == b"".join(line for line in lines if OPEN.encode() in line)
