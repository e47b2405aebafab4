"""Who may crawl what: verdicts, trends and opt-out filters from corpora of robots.txt files.

`RobotsTxt` answers from one file, and `Snapshot` from a whole corpus. `scan`, `pack`, `diff`, `trend` and `filter` run
the commands of those names.
"""

from typing import NamedTuple

from ._jobs import Results, diff, filter, pack, scan, trend
from ._native import VERSION as __version__
from ._native import JobError, RobotsTxt, UsageError
from ._snapshot import Snapshot

__all__ = [
    "JobError",
    "Results",
    "RobotsTxt",
    "Snapshot",
    "UsageError",
    "Violation",
    "__version__",
    "diff",
    "filter",
    "pack",
    "scan",
    "trend",
]


class Violation(NamedTuple):
    """One occurrence of a violation. The line is None for a fault of the whole file."""

    id: str
    line: int | None
    fix: str
