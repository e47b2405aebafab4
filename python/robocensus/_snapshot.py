"""Lookups in a snapshot."""

from __future__ import annotations

import datetime
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

from . import _native
from ._options import text, texts

if TYPE_CHECKING:
    import pyarrow as pa
    from typing_extensions import Self

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_native.forget_threads)


class Snapshot(_native.Snapshot):
    """A snapshot that answers about any URL, and reads only the parts that it needs.

    The options mean what they mean for `robocensus scan`. It can be pickled, shared by threads, and used after a fork.
    A URL that is None, empty or invalid is answered as unknown.
    """

    _arguments: tuple[str, dict[str, Any]]

    def __new__(
        cls,
        path: str | os.PathLike[str],
        *,
        dialect: str = "rfc9309",
        per: Literal["origin", "host", "site"] | None = None,
        as_of: str | datetime.date | None = None,
        max_age: str | datetime.timedelta | None = None,
        last_known: bool = False,
        memory: str | int | None = None,
    ) -> Self:
        # A pickled copy must find it from any working directory.
        path = os.path.abspath(path) if os.path.exists(path) else text(path)
        as_of, max_age, memory = (None if value is None else text(value) for value in (as_of, max_age, memory))
        options = dict(dialect=dialect, per=per, as_of=as_of, max_age=max_age, last_known=last_known, memory=memory)
        self = super().__new__(cls, path, tuple(options.values()))
        self._arguments = path, options
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, self._arguments

    def __repr__(self) -> str:
        return f"robocensus.Snapshot({self._arguments[0]!r})"

    def check(self, urls: Iterable[str | None], agents: str | Iterable[str]) -> pa.Table:
        """Says whether a crawler may fetch each URL, as `scan` decides it.

        The URLs are a list, or a column of Arrow, pandas or Polars. The table has one row for each, in order, with
        `allowed` (null if unknown), `agent`, `basis`, `line`, `rule`, `crawl_delay` and `fetched_at`. All agents must
        be allowed. `agent` is the first that is not, or else the first that was asked.
        """
        return self._table(urls, agents, None)

    def keep(
        self,
        urls: Iterable[str | None],
        agents: str | Iterable[str],
        *,
        use: Literal["train", "ai-input", "search", "none"] | None = None,
        unknown: Literal["remove", "keep"] = "remove",
    ) -> pa.Table:
        """Says whether a data set may keep the document from each URL, as `filter` decides it.

        The table has one row for each URL, in order, with `keep`, `reason` and the first `agent` that is refused.
        """
        return self._table(urls, agents, (use, unknown))

    def _table(self, urls: object, agents: object, keep: tuple[str | None, str] | None) -> pa.Table:
        from . import _arrow

        return _arrow.table(self._answer(_arrow.url_chunks(urls), texts(agents), keep))


def _reopen(path: str, options: dict[str, Any]) -> Snapshot:
    return Snapshot(path, **options)
