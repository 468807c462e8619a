"""What each field of an event may hold."""

import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from ingest import limits, nested, scalars


@dataclass(frozen=True)
class Kind:
    convert: Callable[[pa.Array], pa.Array]
    # Completes the reason "FIELD must be ...". It holds no value, so that rejections can be counted by reason.
    expected: str
    # How a value looks in Python once its scalars are text.
    shape: Any = str


_TEXT = f"valid Unicode text of at most {limits.TEXT_BYTES:,} bytes"
_IDS = f"a list of at most {limits.ITEMS:,} ids"

ID = Kind(scalars.to_id, f"{_TEXT}, or a number that has kept all its digits")
TEXT = Kind(scalars.to_text, _TEXT)
TIME = Kind(
    scalars.to_time,
    "an ISO 8601 date and time (2026-12-07T10:00:00Z) or an epoch time with all its digits, "
    f"from {scalars.EARLIEST.year} to at most a day in the future",
)
NUMBER = Kind(scalars.to_number, "a finite number")
AMOUNT = Kind(scalars.to_amount, "a finite number, 0 or more")
COUNT = Kind(scalars.to_count, "a whole number, 0 or more")
RANK = Kind(scalars.to_rank, "a whole number, counted from 1")
POSITION = Kind(scalars.to_position, RANK.expected)
BOOLEAN = Kind(scalars.to_boolean, "true or false")

FIELDS = {
    "type": ID,
    "user_id": ID,
    "timestamp": TIME,
    "event_id": ID,
    "attributes": Kind(nested.to_attributes, "a flat map of text, numbers and booleans", dict[str, str | None]),
    "search_id": ID,
    "query": TEXT,
    "results": Kind(nested.to_ids, _IDS, list[str | None]),
    "result_count": COUNT,
    "page": RANK,
    "answered": BOOLEAN,
    "latency_ms": AMOUNT,
    "doc_id": ID,
    "position": POSITION,
    "dwell_seconds": AMOUNT,
    "value": NUMBER,
    "experiment": ID,
    "variant": TEXT,
    "triggered": BOOLEAN,
    "rankings": Kind(nested.to_rankings, f"a map from each variant to {_IDS}", dict[str, list[str | None] | None]),
    "teams": Kind(nested.to_teams, "a list of ranker names and nulls", list[str | None]),
    "method": ID,
}
NUMERIC = [name for name, kind in FIELDS.items() if kind in (TIME, NUMBER, AMOUNT, COUNT, RANK, POSITION)]

ALWAYS_REQUIRED = ("type", "user_id", "timestamp")
REQUIRED = {
    "exposure": ("experiment",),
    "search": ("search_id", "query"),
    "click": ("search_id", "doc_id"),
    "dwell": ("search_id", "doc_id", "dwell_seconds"),
}
OWN_TYPES = "custom"
_AROUND_A_TYPE = " \t\r\n.,;:!'\"\u3002\u200b\ufeff"


def type_name(given: str) -> str:
    """A built-in type in any spelling, such as `Click.`, which as a custom event would go uncounted."""
    plain = unicodedata.normalize("NFKC", given).strip(_AROUND_A_TYPE).lower()
    return plain if plain in REQUIRED else given


def type_group(name: str) -> str:
    """One of a fixed few, whatever a sender makes up. Empty where the type is unknown."""
    return name if name in REQUIRED or not name else OWN_TYPES


def reason(name: str) -> str:
    return f"{name} must be {FIELDS[name].expected}"
