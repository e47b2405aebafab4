"""The commands as functions. Their keywords become the options of the command line, which checks them."""

from __future__ import annotations

import os
import sys
import time
import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from . import _native
from ._options import text, texts

if TYPE_CHECKING:
    from pathlib import Path

    import pyarrow as pa

StrPath = str | os.PathLike[str]
Paths = StrPath | Iterable[StrPath]
# These keywords differ from the options that they stand for.
OPTIONS = {"agents": "agent", "agents_file": "agents", "dialects": "dialect", "paths": "path", "columns": "column"}
QUIET_SECONDS = 1.0


class Results(Mapping[str, "pa.Table"]):
    """The tables of a job by their names, each read as an Arrow table when it is asked for."""

    folder: Path
    """The folder that holds the tables and `report.html`. Without `out`, it is removed along with this object."""
    summary: str
    """What the command would have printed."""
    alerts: list[str]
    """The events that `fail_on` asks about."""
    damaged_places: int
    """The number of rows in the table `errors`."""

    def __init__(self, command: str, inputs: list[str], out: StrPath | None, options: dict[str, Any]) -> None:
        import tempfile
        from pathlib import Path

        if out is None:
            self._scratch = tempfile.TemporaryDirectory(prefix="robocensus-", dir=options.get("temp_dir"))
            out, options = Path(self._scratch.name, "results"), {"format": "parquet", **options}
        shows_progress = options.pop("progress", sys.stderr.isatty() or "ipykernel" in sys.modules)
        arguments = [command, f"--out={text(out)}", *flags(options), "--", *inputs]
        self.summary, cautions, self.alerts, self.damaged_places, tables = run(arguments, shows_progress)
        self.folder = Path(out).absolute()
        self._tables = {name: (self.folder / file, columns) for name, file, columns in tables}
        for caution in cautions:
            warnings.warn(caution, stacklevel=3)

    def __getitem__(self, name: str) -> pa.Table:
        from . import _arrow

        if name not in self._tables:
            raise KeyError(f"there is no table {name!r}, but only {', '.join(self)}")
        return _arrow.read(*self._tables[name])

    def __contains__(self, name: object) -> bool:
        return name in self._tables

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def __repr__(self) -> str:
        return self.summary


def flags(options: dict[str, Any]) -> Iterator[str]:
    for keyword, value in options.items():
        flag = "--" + OPTIONS.get(keyword, keyword).replace("_", "-")
        if value is True:
            yield flag
        elif isinstance(value, Mapping):
            yield from (f"{flag}={key}={name}" for key, name in value.items())
        elif value is not None and value is not False:
            yield from (f"{flag}={item}" for item in texts(value))


def run(arguments: list[str], shows_progress: bool) -> Any:
    """Runs the job on another thread, so that this one can show its progress and answer Ctrl-C."""
    from concurrent.futures import ThreadPoolExecutor, wait

    job, began, width = _native.Job(), time.monotonic(), 0
    with ThreadPoolExecutor(1) as executor:
        result = executor.submit(job.run, arguments)
        try:
            while wait([result], 0.1).not_done:
                if shows_progress and time.monotonic() - began > QUIET_SECONDS and (line := job.progress()):
                    print("\r" + line.ljust(width), end="", file=sys.stderr, flush=True)
                    width = len(line)
        finally:
            job.cancel()
            wait([result])
            if width:
                print("\r" + " " * width + "\r", end="", file=sys.stderr, flush=True)
            for notice in job.take_notices():
                print(f"note: {notice}", file=sys.stderr)
    return result.result()


def scan(inputs: Paths = (), *, out: StrPath | None = None, **options: Any) -> Results:
    """Judges every host and URL, as `robocensus scan` does.

    Each option of the command is a keyword, as in `agents="@ai", hosts="top.csv", as_of="2026-01-31"`.
    """
    return Results("scan", texts(inputs), out, options)


def trend(inputs: Paths = (), *, out: StrPath | None = None, **options: Any) -> Results:
    """Follows blocking over time, as `robocensus trend` does. Each of its options is a keyword."""
    return Results("trend", texts(inputs), out, options)


def diff(old: StrPath, new: StrPath | None = None, *, out: StrPath | None = None, **options: Any) -> Results:
    """Compares two corpora, or a snapshot before and after its latest pack, as `robocensus diff` does."""
    return Results("diff", texts([old] if new is None else [old, new]), out, options)


def filter(inputs: Paths = (), *, data: Paths, out: StrPath | None = None, **options: Any) -> Results:
    """Copies a data set without the documents whose sites have opted out, as `robocensus filter` does.

    The copy is in `kept` below the `folder` of the results, so give `out` if you want it to stay.
    """
    return Results("filter", texts(inputs), out, {"data": data, **options})


def pack(inputs: Paths = (), *, out: StrPath | None = None, **options: Any) -> Results:
    """Turns dumps into a snapshot, as `robocensus pack` does. The snapshot is the `folder` of the results."""
    return Results("pack", texts(inputs), out, {"format": None, **options})
