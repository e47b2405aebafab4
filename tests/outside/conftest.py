"""Tests that need other people's tools: DuckDB, pandas, Spark and Chromium. They run the release build."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("ROBOCENSUS", ROOT / "target/release/robocensus"))


@pytest.fixture
def shell(tmp_path, monkeypatch):
    """Runs a script in an empty folder that has the sample, with the command on the PATH."""
    (tmp_path / "datasets").symlink_to(ROOT / "datasets")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{BINARY.parent}{os.pathsep}{os.environ['PATH']}")
    # Spark stays on this machine.
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    monkeypatch.setenv("PYSPARK_SUBMIT_ARGS", "--master local[2,3] --conf spark.ui.enabled=false pyspark-shell")
    return lambda script: subprocess.run(["sh", "-ec", script], check=True)
