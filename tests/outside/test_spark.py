import sys
from pathlib import Path

from conftest import BINARY, ROOT
from pyspark.sql import SparkSession


def test_the_spark_job_survives_a_retried_task_and_gives_the_bytes_of_one_machine(shell, tmp_path):
    Path("inputs").write_text("crawl.warc.gz\nprobe.jsonl.gz\nsites.tar.gz\n")
    flaky = tmp_path / "flaky"
    flaky.write_text(f'#!/bin/sh\n{BINARY} "$@" || exit\nmkdir {tmp_path}/failed-once && exit 137\nexit 0\n')
    flaky.chmod(0o755)
    inputs = f"--files-from inputs --base {ROOT}/datasets/sample/dumps"
    asked = "--agent @ai --urls datasets/sample/urls.csv --quiet"
    job = f"{sys.executable} {ROOT}/scripts/spark_scan.py {inputs} --shared shared --shards 4 --binary {flaky}"
    shell(f"{job} -- {asked} --out cluster; robocensus scan {inputs} {asked} --out alone; test -d failed-once")
    tables = {path.name: path.read_bytes() for path in Path("alone").glob("*.csv")}
    assert tables == {path.name: path.read_bytes() for path in Path("cluster").glob("*.csv")}
    assert b"https://blog.example,GPTBot,rfc9309,disallowed,named" in tables["verdicts.csv"], "a redirect across shards"


def test_spark_opens_a_snapshot(shell, tmp_path):
    shell("robocensus pack datasets/sample/dumps --out snapshot")
    with SparkSession.builder.getOrCreate() as spark:
        rows = spark.read.parquet(str(tmp_path / "snapshot")).where("url = 'https://down.example/robots.txt'").collect()
    assert [(row.status, row.fetched_at.year) for row in rows] == [(503, 2026)]
