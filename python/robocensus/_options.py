"""Python values as the text of options."""

from __future__ import annotations

import datetime
import os
from collections.abc import Iterable


def text(value: object) -> str:
    if isinstance(value, datetime.timedelta):
        return f"{value // datetime.timedelta(microseconds=1)}us"
    if isinstance(value, datetime.date):
        return value.isoformat()
    return os.fsdecode(value) if isinstance(value, os.PathLike | bytes) else str(value)


def texts(values: object) -> list[str]:
    """Takes one value, or any collection of them."""
    if isinstance(values, Iterable) and not isinstance(values, str | bytes):
        return [text(value) for value in values]
    return [text(values)]
