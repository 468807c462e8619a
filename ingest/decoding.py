"""JSON and Python values as Arrow columns, ready to be validated."""

import json
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any
from uuid import UUID

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from ingest import fields, limits, scalars
from ingest.errors import InputError
from ingest.fields import FIELDS
from ingest.schema import EVENT_SCHEMA

Columns = dict[str, pa.Array]
# The reason that a row is rejected, by its position.
Faults = dict[int, str]

_UNFIT = (pa.ArrowException, ValueError, TypeError, OverflowError, RecursionError)
_NESTS = (dict, list)
TOO_DEEP = f"JSON nested too deeply: the limit is {limits.NESTING} levels"
_SAMPLE_LINES = 300
# Arrow gives every key a full column, so objects with ever new keys are better read as maps.
_LONGEST_LAYOUT = 4_000


@dataclass(frozen=True)
class Broken:
    """Stands for text that is not JSON."""

    reason: str
    detail: str = ""
    text: bytes = b""


def as_given(record: Any) -> Any:
    return record.text.decode(errors="replace") if isinstance(record, Broken) else record


def parse(text: bytes) -> Any:
    with suppress(ValueError, RecursionError):
        return msgspec.json.decode(text)
    # The standard parser lets NaN and lone surrogates through, so that validation can name their field.
    try:
        return json.loads(text.decode(errors="surrogateescape"))
    except ValueError as error:
        return Broken("not valid JSON", str(error), text)
    except RecursionError:
        return Broken(TOO_DEEP, text=text)


def parse_array(text: bytes) -> list[Any]:
    records = parse(text)
    if isinstance(records, Broken):
        raise InputError(f"the array cannot be read: {records.reason}. {records.detail}".strip())
    return records


def as_objects(records: Sequence[Any], known: Collection[str]) -> tuple[Sequence[dict[str, Any]], Faults]:
    """A row that is no object becomes an empty one. `known` keys have shapes of their own, which limit their depth."""
    faults = {
        row: record.reason if isinstance(record, Broken) else "an event must be a JSON object"
        for row, record in enumerate(records)
        if not isinstance(record, dict)
    }
    if faults:
        records = [{} if row in faults else record for row, record in enumerate(records)]
    if unknown := set().union(*records).difference(known):
        level = [(row, v) for row, r in enumerate(records) for k, v in r.items() if type(v) in _NESTS and k in unknown]
        faults |= dict.fromkeys(_too_deep(level), TOO_DEEP)
    return records, faults


def _too_deep(level: list[tuple[int, Any]]) -> set[int]:
    """The rows past the limit, given the objects and lists directly inside each."""
    for _ in range(limits.NESTING - 1):
        inside = ((row, value.values() if type(value) is dict else value) for row, value in level)
        if not (level := [(row, item) for row, items in inside for item in items if type(item) in _NESTS]):
            break
    return {row for row, _ in level}


def from_records(records: Sequence[Any]) -> tuple[Columns, Faults]:
    records, faults = as_objects(records, FIELDS)
    present = set().union(*records)
    names = [name for name in FIELDS if name in present]
    return {name: column(name, [record.get(name) for record in records], faults) for name in names}, faults


def from_json_cells(name: str, cells: pa.Array, faults: Faults) -> pa.Array:
    """A list or map field that was written as JSON text."""
    if cells.null_count == len(cells):
        return cells
    lines = pc.binary_join_element_wise(f'{{"{name}":', cells.drop_null(), "}\n", "").view(pa.binary())
    text = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), b"")[0].as_py()
    if columns := from_uniform_lines(text, len(lines)):
        valid = cells.is_valid()
        return columns[name].take(scalars.only(pc.subtract(pc.cumulative_sum(valid.cast(pa.int64())), 1), valid))
    return column(name, [cell and parse(cell) for cell in cells.view(pa.binary()).to_pylist()], faults)


def from_uniform_lines(text: bytes, count: int) -> Columns | None:
    """JSON Lines read by Arrow, several times faster than through Python; None unless all fit a sample's layout."""
    # Arrow skips blank lines and takes a bare null for an object, which would shift or hide a fault.
    if not text.startswith(b"{") or text.count(b"\n{") != count - 1:
        return None
    with suppress(*_UNFIT):
        layout = pa.schema(pa.infer_type([msgspec.json.decode(line) for line in _sample(text)]))
        described = str(pa.struct(layout))
        if len(described) > _LONGEST_LAYOUT or described.count("<") > limits.NESTING:
            return None
        if any(map(_may_lose_digits, layout)):
            return None
        options = pyarrow.json.ParseOptions(explicit_schema=layout, unexpected_field_behavior="error")
        whole = pyarrow.json.ReadOptions(use_threads=False, block_size=len(text) + 1)
        table = pyarrow.json.read_json(pa.BufferReader(text), whole, options)
        if table.num_rows == count:
            return {name: table[name].chunk(0) for name in table.column_names if name in FIELDS}
    return None


def _sample(text: bytes) -> list[bytes]:
    step = len(text) // _SAMPLE_LINES + 1
    starts = sorted({text.rfind(b"\n", 0, at) + 1 for at in range(0, len(text), step)})
    return [text[start : text.index(b"\n", start)] for start in starts]


def _may_lose_digits(field: pa.Field) -> bool:
    return field.name in FIELDS and field.name not in (*fields.NUMERIC, "attributes") and "double" in str(field.type)


def column(name: str, values: list[Any], faults: Faults) -> pa.Array:
    shape = FIELDS[name].shape
    arrow_type = pa.string() if shape is str else EVENT_SCHEMA.field(name).type
    with suppress(*_UNFIT):
        if shape is not str:
            return pa.array(msgspec.convert(values, list[shape | None]), arrow_type)  # type: ignore[valid-type]
        types = set(map(type, values)) - {type(None)}
        if types in ({str}, {int}, {float}, {bool}) or (types == {int, float} and name in fields.NUMERIC):
            return pa.array(values)
    texts: list[Any] = []
    for row, value in enumerate(values):
        try:
            texts.append(None if value is None else msgspec.convert(_as_text(value, name), shape))
        except _UNFIT:
            texts.append(None)
            faults.setdefault(row, fields.reason(name))
    return pa.array(texts, arrow_type)


def _as_text(value: Any, name: str) -> Any:
    """The value with each scalar in it as text, so that mixed types fit one column."""
    match value:
        case None:
            return None
        case str():
            return value.encode().decode()  # raises on a lone surrogate
        case bool():
            if FIELDS[name] in (fields.BOOLEAN, fields.TEXT) or name == "attributes":
                return str(value).lower()
        case float() if name in fields.NUMERIC:
            return str(value)
        case float() if abs(value) < scalars.EXACT_FLOAT:
            return str(int(value)) if value.is_integer() else pa.scalar(value).cast(pa.string()).as_py()
        case int() | Decimal() | UUID() | datetime():
            return str(value)
        case list() | tuple():
            return [_as_text(item, name) for item in value]
        case dict():
            return {_as_text(key, name): _as_text(item, name) for key, item in value.items()}
    raise TypeError(name)
