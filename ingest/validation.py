"""The one check that every event passes, whether it came over HTTP or from a file."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ingest import decoding, derived, fields, limits, scalars
from ingest.decoding import Columns, Faults
from ingest.fields import FIELDS
from ingest.nested import failures, flags
from ingest.schema import EVENT_SCHEMA


class Rejection(NamedTuple):
    # The place in a request or list, from 0; in a file, the row, from 1.
    index: int  # type: ignore[assignment]
    reason: str


@dataclass(frozen=True)
class Checked:
    events: pa.Table
    rejected: list[Rejection]
    # The index of each event that was kept.
    indexes: np.ndarray
    # The file that they were read from.
    source: str = ""
    # Rows left out on purpose, by reason.
    skipped: Counter[str] = field(default_factory=Counter)
    # The first rejected rows as given, by index: a JSON value, a table's row as a dict, or text that is neither.
    originals: dict[int, Any] = field(default_factory=dict)
    # The type of each rejected row that has one, by index.
    rejected_types: dict[int, str] = field(default_factory=dict)

    def with_originals(self, indexes: np.ndarray, row_at: Callable[[int], Any]) -> "Checked":
        """`row_at` gives the row at a position in `indexes`, which must be in order."""
        if not self.rejected:
            return self
        wanted = [rejection.index for rejection in self.rejected[: limits.ORIGINALS]]
        rows = map(row_at, np.searchsorted(indexes, wanted).tolist())
        return replace(self, originals=dict(zip(wanted, map(decoding.as_given, rows), strict=True)))


def check_records(records: Sequence[Any], indexes: np.ndarray | None = None) -> Checked:
    columns, faults = decoding.from_records(records)
    indexes = np.arange(len(records)) if indexes is None else indexes
    return check_columns(columns, indexes, faults).with_originals(indexes, records.__getitem__)


def check_columns(given: Columns, indexes: np.ndarray, faults: Faults | None = None) -> Checked:
    """Validate columns named after fields, of whatever types. `faults` are rows already known to be bad."""
    faults, size = dict(faults or {}), len(indexes)
    if not size:
        return Checked(_no_events(), [], indexes)
    columns = {name: _convert(name, given[name], faults) for name in FIELDS if name in given}
    columns["type"], is_type = types(columns.get("type", pa.nulls(size, pa.string())))
    _check_required(columns, is_type, size, faults)
    _derive(columns, is_type["search"])
    arrays = [columns[field.name] if field.name in columns else pa.nulls(size, field.type) for field in EVENT_SCHEMA]
    events = pa.Table.from_arrays(arrays, schema=EVENT_SCHEMA)
    if not faults:
        return Checked(events, [], indexes)
    keep = np.ones(size, bool)
    keep[list(faults)] = False
    rejected = [Rejection(int(indexes[row]), reason) for row, reason in sorted(faults.items())]
    lost = zip(indexes[~keep].tolist(), columns["type"].filter(~keep).to_pylist(), strict=True)
    return Checked(events.filter(keep), rejected, indexes[keep], rejected_types={at: name for at, name in lost if name})


def count_types(column: pa.Array | pa.ChunkedArray) -> Counter[str]:
    return Counter({found["values"]: found["counts"] for found in column.value_counts().to_pylist()})


@cache
def _no_events() -> pa.Table:
    return EVENT_SCHEMA.empty_table()


def _convert(name: str, column: pa.Array, faults: Faults) -> pa.Array:
    kind, column = FIELDS[name], scalars.plain(column)
    if name != "query":
        column = scalars.blank_as_null(column)
    if column.null_count == len(column):
        return pa.nulls(len(column), EVENT_SCHEMA.field(name).type)
    if kind.shape is not str and column.type == pa.string():
        column = decoding.from_json_cells(name, column, faults)
    converted = kind.convert(column)
    _reject(faults, failures(column, converted), fields.reason(name))
    return converted


def _reject(faults: Faults, rows: np.ndarray, reason: str) -> None:
    for row in rows.tolist():
        faults.setdefault(row, reason)


def types(column: pa.Array) -> tuple[pa.Array, dict[str, np.ndarray]]:
    """The types, and which rows have each built-in one."""
    encoded = column.dictionary_encode(null_encoding="encode")
    given = encoded.dictionary.to_pylist()
    names = [name and fields.type_name(name) for name in given]
    if names != given:
        column = pa.array(names, pa.string()).take(encoded.indices)
    codes = encoded.indices.to_numpy()
    return column, {kind: np.array([name == kind for name in names]).take(codes) for kind in fields.REQUIRED}


def _check_required(columns: Columns, is_type: dict[str, np.ndarray], size: int, faults: Faults) -> None:
    @cache
    def lacks(name: str) -> np.ndarray:
        return flags(columns[name].is_null()) if name in columns else np.ones(size, bool)

    rules = [(lacks(name), f"{name} is required") for name in fields.ALWAYS_REQUIRED]
    for kind, names in fields.REQUIRED.items():
        rules += [(is_type[kind] & lacks(name), f"{name} is required when type is {kind}") for name in names]
    rules += [
        (is_type["exposure"] & lacks("variant") & lacks("teams"), "variant or teams is required when type is exposure"),
        (~lacks("teams") & lacks("search_id"), "search_id is required with teams"),
    ]
    for broken, reason in rules:
        _reject(faults, np.flatnonzero(broken), reason)


def _derive(columns: Columns, is_search: np.ndarray) -> None:
    if "query" in columns:
        # CSV cannot tell an empty query from none, and only a search has one.
        has_text = pc.binary_length(columns["query"]).cast(pa.bool_())
        columns["query"] = scalars.only(columns["query"], pc.or_(has_text, pa.array(is_search)))
        columns["query_text"] = derived.query_text(columns["query"])
    if "results" in columns:
        columns["results_shown"] = pc.list_value_length(columns["results"])
        columns["first_result"] = derived.first_result(columns["results"])
    if "rankings" in columns:
        columns["rankings_differ_at"] = derived.rankings_differ_at(columns["rankings"])
