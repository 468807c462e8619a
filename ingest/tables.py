"""Per-user tables, in CSV, a workbook or Parquet."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ingest import records, scalars
from ingest.errors import InputError
from ingest.mapping import Mapping
from ingest.nested import failures
from ingest.readable import readable
from ingest.sources import FilePath, Layout, Rows, Source, match_columns
from ingest.tabular import read_rows

_SUMMARY = r"(?i)^((.* )?(sub)?totals?|sum|average|mean|overall|all|gesamt|summe|gesamtergebnis):?$"
# A summary row may have its label here rather than in a column that is read.
_FIRST = "\0first"


def read_table(
    path: FilePath, *, text: Sequence[str], numbers: Sequence[str], mapping: Mapping | None = None
) -> pa.Table:
    """The named columns, as strings and float64. An empty cell is null; a cell that is unfit is an InputError."""
    mapping = mapping or Mapping()
    schema = pa.schema(dict.fromkeys([*text, _FIRST], pa.string()) | dict.fromkeys(numbers, pa.float64()))
    layout = Layout(
        choose=lambda header: match_columns(header, [*text, *numbers]) | {_FIRST: 0},
        names=[*text, *numbers],
        numbers=numbers,
        ids=text,
        decimal=mapping.decimal,
    )
    with readable(path, mapping) as source:
        parts = _json_rows(source, layout) if records.is_json(source) else read_rows(source, layout)
        table = pa.Table.from_batches([_batch(rows, schema) for rows in parts], schema)
    return _without_summaries(table, [*text, _FIRST]).drop_columns(_FIRST)


def _json_rows(source: Source, layout: Layout) -> list[Rows]:
    parts = []
    for objects, numbers, fraction in records.parsed_parts(source):
        if bad := [number for item, number in zip(objects, numbers, strict=True) if not isinstance(item, dict)]:
            raise InputError(f"row {bad[0]} is not a JSON object.")
        keys = list(dict.fromkeys(key for item in objects for key in item))
        chosen = layout.choose(keys).items() if objects else ()
        columns = {name: pa.array([_cell(item.get(keys[at])) for item in objects], pa.binary()) for name, at in chosen}
        parts += [Rows(columns, numbers, fraction)] if objects else []
    return parts


def _cell(value: object) -> bytes | None:
    return None if value is None else str(value).strip().encode(errors="replace")


def _without_summaries(table: pa.Table, labels: Sequence[str]) -> pa.Table:
    """A label such as Total that stands in one row alone marks a spreadsheet's summary, not a variant or a user."""
    for name in labels:
        counts = pc.value_counts(table[name].filter(pc.match_substring_regex(table[name], _SUMMARY)))
        once = counts.field("values").filter(pc.equal(counts.field("counts"), 1))
        if len(once):
            summary = pc.is_in(table[name], once)
            if name == _FIRST:
                # In a column that is not read the word may be data, unless its row is the last or has no variant.
                is_last = pa.array(np.arange(len(table)) == len(table) - 1)
                summary = pc.and_(summary, pc.or_(table[0].is_null(), is_last))
            table = table.filter(pc.invert(summary))
    return table


def _batch(rows: Rows, schema: pa.Schema) -> pa.RecordBatch:
    if rows.unreadable:
        raise InputError("row {}: {}.".format(*rows.unreadable[0]))
    return pa.record_batch([_column(rows, field) for field in schema], schema=schema)


def _column(rows: Rows, field: pa.Field) -> pa.Array:
    given = scalars.blank_as_null(scalars.plain(rows.columns[field.name]))
    convert, expected = (scalars.to_text, "usable as text") if field.type == pa.string() else (_to_number, "a number")
    converted = convert(given)
    if field.name == _FIRST:
        return converted
    if len(bad := failures(given, converted)):
        value = (
            given.view(pa.binary())[bad[0]].as_py().decode(errors="replace")
            if given.type == pa.string()
            else given[bad[0]]
        )
        raise InputError(f'row {rows.numbers[bad[0]]}, column {field.name}: "{value!s:.80}" is not {expected}.')
    return converted


def _to_number(column: pa.Array) -> pa.Array:
    numbers = scalars.to_number(column)
    if numbers.null_count == column.null_count:
        return numbers
    return pc.coalesce(numbers, scalars.to_boolean(column).cast(pa.float64()))
