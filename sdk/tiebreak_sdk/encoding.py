"""Events as lines of JSON, from whatever objects an application holds."""

import json
import math
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from enum import Enum
from typing import Any

# At four bytes a character, this is the longest text that the server takes.
MAX_ATTRIBUTE_CHARACTERS = 4096


def new_id() -> str:
    return os.urandom(16).hex()


def encode(event: Mapping[str, Any]) -> bytes:
    """The event with a new id, and without its empty fields. Raises for a value that has no JSON form."""
    fields = {name: value for name, value in event.items() if not _is_missing(value)}
    fields["event_id"] = new_id()
    if "attributes" in fields:
        fields["attributes"] = _flat(fields["attributes"])
    return _to_json(fields).encode(errors="replace")


def _is_missing(value: object) -> bool:
    return value is None or (isinstance(value, float) and not math.isfinite(value))


def _flat(attributes: Any) -> dict[str, Any]:
    """The attributes that the server can store. It would reject the whole event for one that it cannot."""
    kept = {}
    with suppress(Exception):
        for name, value in attributes.items():
            if (scalar := _scalar(value)) is not None:
                kept[str(name)] = scalar
    return kept


def _scalar(value: Any) -> str | float | None:
    if not isinstance(value, str | int | float):
        try:
            value = None if isinstance(value, Iterable) else _plain(value)
        except Exception:
            return None
    if isinstance(value, str):
        return value if len(value) <= MAX_ATTRIBUTE_CHARACTERS else None
    return value if isinstance(value, int | float) and not _is_missing(value) else None


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):  # NumPy and pandas.
        return value.tolist()
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, Iterable):
        return dict(value) if isinstance(value, Mapping) else list(value)
    if value.__class__.__str__ is object.__str__:
        raise TypeError(f"{type(value).__name__} has no JSON form")
    return str(value)  # UUID, Decimal, datetime.


_to_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_plain).encode
