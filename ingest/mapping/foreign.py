"""What the readers of other products' JSON have in common."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ingest.decoding import Broken
from ingest.validation import Checked, check_records

Record = dict[str, Any]
# A row's events, the reason that it is left out on purpose, or the reason that it is rejected.
Translation = list[Record] | str | Broken


def check(translate: Callable[[Record], Translation], records: Sequence[Any], indexes: np.ndarray) -> Checked:
    """A row that stands for several events gives its index to each."""
    events: list[Any] = []
    rows: list[int] = []
    skipped: Counter[str] = Counter()
    for row, record in enumerate(records):
        outcome = translate(record) if isinstance(record, dict) else [record]
        if isinstance(outcome, str):
            skipped[outcome] += 1
            continue
        for event in [outcome] if isinstance(outcome, Broken) else outcome:
            events.append(event)
            rows.append(row)
    checked = check_records(events, indexes[rows]).with_originals(indexes, records.__getitem__)
    return replace(checked, skipped=skipped)


def member(record: Any, *path: str) -> Any:
    """What is at the path, or None."""
    for name in path:
        record = record.get(name) if isinstance(record, dict) else None
    return record


def first(*values: Any) -> Any:
    return next((value for value in values if value is not None and value != ""), None)


def as_map(value: Any) -> Record:
    return value if isinstance(value, dict) else {}


def whole(value: Any) -> int | None:
    """A count that may have been written as text."""
    text = str(value) if isinstance(value, int | str) else ""
    return int(text) if text.isdecimal() and len(text) < 10 else None


def page(skipped: Any, size: Any) -> int | None:
    """The page that starts after `skipped` results."""
    skipped, size = whole(skipped), whole(size)
    return skipped // size + 1 if skipped and size else None
