"""A part of a file as columns named after fields, still in the file's own conventions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ingest import decoding, scalars
from ingest.decoding import Columns, Faults
from ingest.fields import FIELDS
from ingest.mapping import paths
from ingest.mapping.model import Mapping
from ingest.sources import Rows

# The field whose rules suit each thing that a mapping can read beside the fields.
_READ_AS = {"clicked": "variant", "click_timestamp": "timestamp"}


@dataclass(frozen=True)
class Given:
    columns: Columns
    numbers: np.ndarray
    row_at: Callable[[int], Any]
    faults: Faults = field(default_factory=dict)
    unreadable: Sequence[tuple[int, str]] = ()


def read_as(name: str) -> str:
    return name if name in FIELDS else _READ_AS.get(name, "variant")


def has_own_names(mapping: Mapping) -> bool:
    return mapping.columns == {name: [name] for name in FIELDS} and not mapping.list_separator


def from_records(records: Sequence[Any], numbers: np.ndarray, mapping: Mapping) -> Given:
    if has_own_names(mapping):
        columns, faults = decoding.from_records(records)
        return Given(columns, numbers, records.__getitem__, faults)
    objects, faults = decoding.as_objects(records, known=())
    keys = set().union(*objects)
    columns = {}
    for name in mapping.columns:
        if wanted := [path for path in mapping.paths(name) if path in keys or path.partition(".")[0] in keys]:
            columns[name] = _column(name, [paths.first_filled(record, wanted) for record in objects], faults)
    return Given(columns, numbers, records.__getitem__, faults)


def from_rows(rows: Rows, header: Sequence[str], mapping: Mapping) -> Given:
    faults: Faults = {}
    columns = {}
    for name in mapping.columns:
        places = [at for path in mapping.paths(name) if (at := paths.locate(header, path))]
        if len(places) == 1 and not places[0][1]:
            columns[name] = rows.columns[places[0][0]]
        elif places:
            options = [
                [paths.follow(v, rest) for v in scalars.to_python(rows.columns[column])] for column, rest in places
            ]
            values = [next((v for v in row if v is not None and v != ""), row[0]) for row in zip(*options, strict=True)]
            columns[name] = _column(name, values, faults)
    return Given(columns, rows.numbers, partial(_row, rows.columns), faults, rows.unreadable)


def _row(columns: Columns, at: int) -> dict[str, Any]:
    row = {name: scalars.to_python(column[at : at + 1])[0] for name, column in columns.items()}
    return {name: value for name, value in row.items() if value is not None and (value != "" or name == "query")}


def _column(name: str, values: list[Any], faults: Faults) -> pa.Array:
    name = read_as(name)
    if FIELDS[name].shape is not str and all(value is None or isinstance(value, str) for value in values):
        # JSON text or a separated list, which a later step opens. It may be longer than any one text.
        return pa.array([value and value.encode(errors="replace") for value in values], pa.binary()).view(pa.string())
    if name in ("doc_id", "position"):
        values = [value[0] if isinstance(value, list) and len(value) == 1 else value for value in values]
    return decoding.column(name, values, faults)


def split(cells: pa.Array, separator: str) -> pa.Array:
    """Lists from cells such as a|b or {a,b}. Brackets with nothing in them are an empty list."""
    bare = pc.utf8_trim(cells, "[]{} " + separator)
    lists = pc.split_pattern(bare, separator)
    empty = pc.equal(bare, "").fill_null(False)
    lists = pc.if_else(empty, pa.scalar([], lists.type), lists)
    items = scalars.blank_as_null(pc.utf8_trim(lists.values, " \"'"))
    return pa.ListArray.from_arrays(lists.offsets, items, mask=cells.is_null())
