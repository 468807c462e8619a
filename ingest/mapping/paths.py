"""Dotted paths into nested records. A path through a list gives a list, unless its next step is a number."""

from collections.abc import Iterable, Sequence
from typing import Any

from ingest import decoding, limits
from ingest.sources import column_key

_LISTED_DEPTH = 5


def first_filled(record: Any, paths: Iterable[str]) -> Any:
    found = None
    for path in paths:
        value = follow(record, path)
        if value is not None and value != "":
            return value
        found = value if found is None else found
    return found


def follow(value: Any, path: str, depth: int = 0) -> Any:
    if not path or depth > limits.NESTING:
        return None if path else value
    value = _opened(value)
    step, _, rest = path.partition(".")
    if isinstance(value, dict):
        # A key may have dots of its own.
        return value[path] if path in value else follow(value.get(step), rest, depth + 1)
    if not isinstance(value, list):
        return None
    if step.isdecimal() and len(step) < 10:
        return follow(value[int(step)], rest, depth + 1) if int(step) < len(value) else None
    return [follow(item, path, depth + 1) for item in value]


def _opened(value: Any) -> Any:
    """A cell may hold an object as JSON text, and Arrow gives a map as pairs."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        parsed = decoding.parse(value.encode(errors="replace"))
        return value if isinstance(parsed, decoding.Broken) else parsed
    return dict(value) if isinstance(value, list) and value and isinstance(value[0], tuple) else value


def flattened(record: dict[Any, Any], depth: int = 0) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, given in list(record.items())[: limits.COLUMNS]:
        value = _opened(given)
        if isinstance(value, list) and value and isinstance(value[0], dict):
            value = {name: follow(value, name) for name in list(value[0])[:50]}
        if isinstance(value, dict) and value and depth < _LISTED_DEPTH:
            flat |= {f"{key}.{path}": item for path, item in flattened(value, depth + 1).items()}
        else:
            flat[str(key)] = given
    return flat


def locate(header: Sequence[str], path: str) -> tuple[str, str] | None:
    """The column in which the path starts, and the rest of it."""
    steps = path.split(".")
    for count in range(len(steps), 0, -1):
        name = ".".join(steps[:count])
        if alike := [column for column in header if column_key(column) == column_key(name)]:
            return name if name in alike else alike[0], ".".join(steps[count:])
    return None
