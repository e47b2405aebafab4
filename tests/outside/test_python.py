"""The Python package, as it is installed."""

import datetime
import json
import multiprocessing
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pandas
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import robocensus
from conftest import ROOT

DUMPS = "datasets/sample/dumps"
URLS = ["https://news.example/a", "https://shop.example/", "https://absent.example/", "", "no URL", None]
ALLOWED = [False, True, None, None, None, None]


@pytest.fixture
def snapshot(shell):
    return robocensus.Snapshot(robocensus.pack(DUMPS, out="crawl").folder)


def test_one_file():
    text = "User-agent: *\nDisallow: /shop\nCrawl-delay: 2.5\nDisalow: /x\nSitemap: https://a.example/s.xml\n"
    for robots in robocensus.RobotsTxt(text), robocensus.RobotsTxt(text.encode("utf-16")):
        assert [robots.can_fetch(url, "GPTBot") for url in ("https://a.example/shop/1", "/")] == [False, True]
        assert (robots.verdict("GPTBot"), robots.crawl_delay("GPTBot")) == ("partial", 2.5)
        assert robots.sitemaps == ["https://a.example/s.xml"]
        assert ("misspelt-key", 4) in [(it.id, it.line) for it in robots.violations]
    with pytest.raises(robocensus.UsageError, match="whole User-Agent header"):
        robots.can_fetch("/", "Mozilla/5.0 (compatible; GPTBot/1.1)")


@pytest.mark.parametrize("repeats", [0, 1, 1000, 50_000])
@pytest.mark.parametrize(
    "column",
    [
        list,
        iter,
        lambda urls: [url and url.encode() for url in urls],
        lambda urls: pa.array(["x", *urls], pa.string()).slice(1),
        lambda urls: pa.chunked_array([urls[:2], [], urls[2:]], pa.string_view()),
        lambda urls: pa.array(urls, pa.string()).dictionary_encode(),
        lambda urls: pandas.Series(urls, dtype="str"),
        lambda urls: pandas.Series([float("nan") if url is None else url for url in urls], dtype=object),
        lambda urls: polars.Series(urls, dtype=polars.String),
        lambda urls: polars.Series(urls, dtype=polars.Categorical),
    ],
)
def test_any_column_of_urls_is_answered_in_order(snapshot, column, repeats):
    assert snapshot.check(column(URLS * repeats), "GPTBot")["allowed"].to_pylist() == ALLOWED * repeats
    kept = snapshot.keep(column(URLS * repeats), ["GPTBot"], unknown="keep")
    assert kept["reason"].to_pylist() == (["disallowed"] + ["kept"] * 5) * repeats


def test_check_gives_the_reasons_and_other_tools_take_the_table(snapshot):
    table = snapshot.check(URLS, ["Googlebot", "GPTBot"])
    first = table.to_pylist()[0]
    assert (first["agent"], first["basis"], first["rule"]) == ("GPTBot", "named", "Disallow: /")
    assert first["fetched_at"] == datetime.datetime(2026, 6, 1, 8, tzinfo=datetime.UTC)
    assert [snapshot.can_fetch(url, ["Googlebot", "GPTBot"]) for url in URLS] == ALLOWED
    assert polars.DataFrame(table)["allowed"].to_list() == ALLOWED
    assert table.to_pandas()["basis"].tolist()[2:4] == ["not_captured", "invalid_url"]
    assert duckdb.sql('select count(allowed) from "table"').fetchall()[0] == (2,)


def test_options_and_errors(snapshot):
    url = URLS[0]
    assert robocensus.Snapshot("crawl", as_of=datetime.date(2026, 5, 31)).can_fetch(url, "GPTBot") is None
    assert robocensus.Snapshot("crawl", max_age=datetime.timedelta(days=1)).can_fetch(url, "GPTBot") is None
    assert (
        robocensus.Snapshot("crawl", as_of="2026-06-01", max_age="24h", memory="64M").can_fetch(url, "GPTBot") is False
    )
    for call, message in [
        (lambda: robocensus.Snapshot("absent"), "does not exist"),
        (lambda: robocensus.Snapshot("crawl", max_age="soon"), "24h"),
        (lambda: snapshot.check(URLS, "@nothing"), "not a built-in set"),
        (lambda: snapshot.keep(URLS, "GPTBot", use="fun"), "ai-input"),
        (lambda: robocensus.scan("crawl", dialect="bing"), "rfc9309"),
        (lambda: robocensus.scan("crawl", colour="red"), "colour"),
    ]:
        with pytest.raises(robocensus.UsageError, match=message):
            call()
    unread = robocensus.Snapshot("crawl")
    Path("crawl/captures-00000.snapshot.parquet").write_bytes(b"")
    with pytest.raises(robocensus.JobError, match="captures-00000"):
        unread.can_fetch("https://m.example/", "GPTBot")


def allowed(snapshot):
    return snapshot.check(URLS * 1000, "GPTBot")["allowed"].to_pylist()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_snapshot_serves_threads_forks_and_other_processes(snapshot):
    right = ALLOWED * 1000
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(allowed, [snapshot] * 8)) == [right] * 8
    assert allowed(pickle.loads(pickle.dumps(snapshot))) == right
    forked = multiprocessing.get_context("fork").Process(target=lambda: os._exit(allowed(snapshot) != right))
    forked.start()
    forked.join(120)
    assert forked.exitcode == 0
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(snapshot.can_fetch, (URLS[0], "GPTBot")) is False


def test_jobs_give_the_same_typed_tables_with_and_without_a_folder(shell):
    options = dict(agents=["@ai", "Googlebot"], hosts=Path("datasets/sample/hosts.csv"), paths="/", last_known=True)
    kept, passing = robocensus.scan([DUMPS], out="out", **options), robocensus.scan(DUMPS, **options)
    assert list(kept) == list(passing) and "GPTBot" in kept.summary and Path("out/agents.csv").exists()
    assert all(kept[name].equals(passing[name]) for name in kept)
    assert pandas.DataFrame.from_arrow(passing["hosts"])["rank"].max() > 1
    both = ["datasets/sample/last-year.warc.gz", DUMPS]
    assert robocensus.diff(*both, agents="GPTBot", fail_on="closed").alerts
    with pytest.warns(UserWarning, match="no usable time"):
        assert len(robocensus.trend(both, every="year")["trend"]) == 2


def test_ctrl_c_stops_a_job_that_shows_its_progress_and_leaves_python_running(shell):
    code = (
        "import robocensus\ntry: robocensus.scan('-', out='out', progress=True)\nexcept KeyboardInterrupt: print('on')"
    )
    process = subprocess.Popen([sys.executable, "-c", code], stdin=-1, stdout=-1, stderr=-1, bufsize=0)
    rows = (json.dumps({"host": "a.example", "body": "x" * 1000}) + "\n").encode() * 100
    process.stdin.write(rows)
    assert b"reading" in process.stderr.read(12)
    process.send_signal(signal.SIGINT)
    watchdog = threading.Timer(60, process.kill)
    watchdog.start()
    with pytest.raises(BrokenPipeError):
        for _ in range(10_000):
            process.stdin.write(rows)
            time.sleep(0.01)
    watchdog.cancel()
    assert process.stdout.read() == b"on\n" and not Path("out").exists()


def test_the_recipes_keep_the_same_rows_as_filter(shell, monkeypatch, tmp_path):
    for name, value in {
        "HF_HOME": str(tmp_path / "hf"),
        "HF_HUB_OFFLINE": "1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
    }.items():
        monkeypatch.setenv(name, value)
    page = (ROOT / "docs/python.md").read_text()
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", page, re.DOTALL):
        shell(code) if language == "sh" else subprocess.run([sys.executable, "-c", code], check=True)
    right = robocensus.filter("crawl", data="datasets/sample/documents", agents="@training")
    texts = [
        sorted(json.loads(line)["text"] for file in folder.glob("*.json*") for line in file.read_text().splitlines())
        for folder in (right.folder / "kept", Path("from-datatrove"), Path("from-datasets"))
    ]
    assert 0 < len(texts[0]) < right["data_files"]["rows"][0].as_py()
    assert texts == [sorted(pq.read_table("from-spark")["text"].to_pylist())] * 3


def test_the_stubs_match_the_module():
    subprocess.run(
        [sys.executable, "-m", "mypy.stubtest", "robocensus._native", "--mypy-config-file", ROOT / "pyproject.toml"],
        check=True,
    )
