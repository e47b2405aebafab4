"""Other tools open what we write, and compute the same summaries from the per-host tables."""

import gzip
import os
import re
import subprocess
import sys
from pathlib import Path

import duckdb
import pandas
import pytest
from conftest import ROOT

# More dumps to check the summaries on, separated as in PATH.
DUMPS = ["datasets/sample/dumps", *filter(None, os.environ.get("ROBOCENSUS_DUMPS", "").split(os.pathsep))]
BLOCKED = "verdict = 'disallowed' and basis in ('named', 'fallback', 'wildcard')"
# test_python.py runs the page about Python.
PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if page.name != "python.md"]
RECOMPUTED = {
    "select agent, dialect, hosts, named, allowed, partial, disallowed, unknown, disallowed_by_name,"
    " disallowed_by_wildcard, disallowed_by_outcome, unreachable from agents": f"""
        select agent, dialect, count(*), count_if(basis in ('named', 'fallback')), count_if(verdict = 'allowed'),
            count_if(verdict = 'partial'), count_if(verdict = 'disallowed'), count_if(verdict = 'unknown'),
            count_if({BLOCKED} and basis != 'wildcard'), count_if({BLOCKED} and basis = 'wildcard'),
            count_if(verdict = 'disallowed' and not ({BLOCKED})), count_if(basis = 'unreachable')
        from verdicts group by all""",
    "select operator, dialect, hosts, disallow_any, disallow_all from operators": f"""
        select operator, dialect, count(*), count_if(one), count_if(every) from (
            select operator, dialect, origin, bool_or({BLOCKED}) one, bool_and({BLOCKED}) every
            from verdicts join agents using (agent, dialect) group by all
        ) group by all""",
    "select outcome, hosts from outcomes where hosts > 0": "select outcome, count(*) from hosts group by all",
    "select violation, hosts, of_hosts from violations where hosts > 0": """
        select id, count(*), (select count(bytes) from hosts)
        from (select unnest(string_split(violations, ';')) id from hosts) group by id""",
    "select violation, occurrences from violations where hosts > 0": """
        select violation, count(*) from findings group by all""",
    "select hosts, allowed, partial, disallowed from names where name = 'gptbot'": """
        select count(*), count_if(verdict = 'allowed'), count_if(verdict = 'partial'), count_if(verdict = 'disallowed')
        from verdicts where agent = 'GPTBot' and dialect = 'rfc9309' and basis = 'named' having count(*) > 0""",
}


@pytest.mark.parametrize("dump", DUMPS)
@pytest.mark.parametrize("format", ["csv", "csv.gz", "csv.zst", "parquet"])
def test_summaries_equal_what_duckdb_computes(shell, dump, format):
    tables = "hosts,verdicts,agents,operators,outcomes,violations,findings,names"
    asked = "--agent @all --dialect rfc9309,google,first-match --forbidden disallowed"
    shell(f"robocensus scan {dump} {asked} --tables {tables} --format {format} --out out --quiet")
    database = duckdb.connect()
    for table in tables.split(","):
        database.sql(f"create table {table} as from 'out/{table}.{format}'")
    for summary, recomputed in RECOMPUTED.items():
        assert sorted(database.sql(summary).fetchall()) == sorted(database.sql(recomputed).fetchall()), summary


def test_a_snapshot_is_ordinary_parquet_and_what_pandas_writes_is_a_dump(shell):
    shell("robocensus pack datasets/sample/dumps --out snapshot; robocensus scan snapshot --out direct")
    frame = pandas.read_parquet("snapshot")
    assert len(frame) == duckdb.sql("select count(*) from 'snapshot/*.parquet'").fetchall()[0][0]
    assert b"GPTBot" in frame.set_index("url").body["https://news.example/robots.txt"]
    frame[["url", "fetched_at", "status", "location", "body"]].to_parquet("rows.parquet")
    shell("robocensus scan rows.parquet --out again; cmp direct/verdicts.csv again/verdicts.csv")


def as_installed(script):
    return script.replace("cargo run --release --", "robocensus").replace("cargo test", "")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_python_in_the_docs_runs(shell, page):
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", page.read_text(), re.DOTALL):
        shell(as_installed(code)) if language == "sh" else subprocess.run([sys.executable, "-c", code], check=True)


def test_the_sample_is_what_its_script_writes(tmp_path):
    def content(folder):
        files = (path for path in (folder / "datasets/sample").rglob("*") if path.is_file())
        return {it.name: gzip.decompress(it.read_bytes()) if it.suffix == ".gz" else it.read_bytes() for it in files}

    script = Path(tmp_path, "scripts/make_sample.py")
    script.parent.mkdir()
    script.write_bytes((ROOT / "scripts/make_sample.py").read_bytes())
    subprocess.run([sys.executable, script], check=True)
    assert content(tmp_path) == content(ROOT)
