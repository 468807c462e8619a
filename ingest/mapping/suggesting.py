"""A mapping guessed from columns and values. It is shown to someone, and never used unasked."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ingest.fields import FIELDS
from ingest.glance import Glance
from ingest.mapping import aliases
from ingest.mapping.model import ATTRIBUTE, Mapping
from ingest.sources import column_key

_SEPARATORS = "|;, "


@dataclass(frozen=True)
class TableGuess:
    variant: str
    user: str | None
    metrics: list[str]


def likely_columns(file: Glance) -> dict[str, str]:
    """Each field's likeliest column. A nested one is known by its whole path, or by its last steps."""
    free = [c for c in file.columns if not column_key(c).startswith((ATTRIBUTE, "rankings."))]
    found = {}
    for field, words in aliases.FIELDS.items():
        ranked = [(rank, column) for column in free if (rank := _rank(column, words)) is not None]
        if ranked:
            found[field] = min(ranked)[1]
            free.remove(found[field])
    return found


def _rank(column: str, words: list[str]) -> tuple[int, int] | None:
    steps = column_key(re.sub(r"[()$]", "", column)).split(".")
    endings = ("".join(steps[start:]) for start in range(len(steps)))
    return next(((start, words.index(ending)) for start, ending in enumerate(endings) if ending in words), None)


def suggest(files: Sequence[Glance], base: Mapping) -> tuple[Mapping, list[str]]:
    """The mapping, and the guesses in it that someone should check."""
    found = [likely_columns(file) for file in files]
    notes: list[str] = []

    def values(field: str) -> list[Any]:
        return [v for file, own in zip(files, found, strict=True) if field in own for v in file.values(own[field])]

    named = {field: list(dict.fromkeys(own[field] for own in found if field in own)) for field in aliases.FIELDS}
    named = {field: columns for field, columns in named.items() if columns}
    changes = _shape(files, found, notes) | _conventions(named, values, notes)
    if not changes.get("click_in_row"):
        named = {field: columns for field, columns in named.items() if field in FIELDS}
    if "variant" in named and "experiment" not in named:
        changes["constants"] = {"experiment": "experiment"} | base.constants
        notes.append("No column names the experiment, so constants gives it a key. Change it to your own.")
    columns: dict[str, Any] = {
        field: names[0] if len(names) == 1 else names
        for field, names in named.items()
        if names != [field] or field not in FIELDS
    }
    if columns:
        columns |= _segments(files)
    if missing := [field for field in ("user_id", "timestamp") if field not in named]:
        notes.append(f"No column looks like {' or '.join(missing)}. Name it under columns.")
    return base.changed(columns=columns, events=_events(values("type")), **changes), notes


def _shape(files: Sequence[Glance], found: list[dict[str, str]], notes: list[str]) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    untyped = [own for own in found if "type" not in own]
    has_clicks_file = len(files) > 1 and any("click" in file.name.lower() for file in files)
    if not has_clicks_file and any(
        "query" in own and own.keys() & {"doc_id", "position", "clicked"} for own in untyped
    ):
        changes["click_in_row"] = True
        notes.append("Each row is taken as a search, with a click if it names one.")
    if any("query" in own for own in found) and not any("search_id" in own for own in found):
        changes["derive_search_ids"] = True
        notes.append("No column looks like a search's id, so a click goes to its user's latest search.")
    return changes


def _conventions(named: dict[str, list[str]], values: Any, notes: list[str]) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    for field in ("position", "page"):
        if any(str(value) in ("0", "0.0") for value in values(field)):
            changes[f"{field}_base"] = 0
            notes.append(f"Some values of {field} are 0, so it is taken to count from 0.")
    for field, setting in (("dwell_seconds", "dwell_unit"), ("latency_ms", "latency_unit")):
        name = column_key(named.get(field, [field])[0]).rstrip(")").replace("(", "")
        if name.endswith(("ms", "seconds", "sec", "dwells", "latencys")):
            changes[setting] = "ms" if name.endswith("ms") else "s"
        else:
            notes.append(f"Check {setting}: {named[field][0]} does not say whether it is in s or ms.")
    if lists := [v for v in values("results") if isinstance(v, str) and not v.startswith("[")]:
        changes["list_separator"] = next((mark for mark in _SEPARATORS if any(mark in v for v in lists)), "|")
    if any(isinstance(v, str) and re.search(r"[ T]\d\d?:[\d:.]+( ?[AP]M)?$", v) for v in values("timestamp")):
        notes.append("The times name no zone. Set timezone unless they are in UTC.")
    return changes


def _events(names: list[Any]) -> dict[str, str | None]:
    kinds = {name: aliases.EVENTS.get(column_key(name).lstrip("$")) for name in names if isinstance(name, str)}
    return {name: kind for name, kind in kinds.items() if kind and kind != name.strip().lower()}


def _segments(files: Sequence[Glance]) -> dict[str, str]:
    if any(column_key(key).startswith("attributes") for file in files for key in file.keys):
        return {}
    columns = {column_key(column).rpartition(".")[2]: column for file in files for column in file.columns}
    return {ATTRIBUTE + name: columns[name] for name in aliases.SEGMENTS if name in columns}


def guess_table(file: Glance) -> TableGuess | None:
    """The likely columns, if the file looks like a per-user table rather than events."""
    found = likely_columns(file)
    if file.header is None or "query" in found or "search_id" in found or {"type", "timestamp"} <= found.keys():
        return None
    rest = [column for column in file.header if column.strip() and column != found.get("user_id")]
    numeric = [column for column in rest if _is_numeric(file.values(column))]
    labels = [c for c in rest if c not in numeric and 0 < len(set(map(str, file.values(c)))) <= 20]
    variant = found.get("variant") or next(iter(labels), None)
    metrics = [column for column in numeric if column not in (variant, found.get("timestamp"), found.get("experiment"))]
    return TableGuess(variant, found.get("user_id"), metrics) if variant and metrics else None


def _is_numeric(values: list[Any]) -> bool:
    return bool(values) and all(
        re.fullmatch(r"(?i)[-+]?[\d.,]+(e[-+]?\d+)?|true|false|yes|no|na|nan|null", str(v).strip()) for v in values
    )
