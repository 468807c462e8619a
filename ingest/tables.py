"""Per-user tables, in CSV or Parquet."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from ingest import scalars
from ingest.errors import InputError
from ingest.nested import failures
from ingest.sources import FilePath, Rows, match_columns, opened
from ingest.tabular import read_rows


def read_table(path: FilePath, *, text: Sequence[str], numbers: Sequence[str]) -> pa.Table:
    """The named columns, as strings and float64. An empty cell is null; a cell that is unfit is an InputError."""
    schema = pa.schema(dict.fromkeys(text, pa.string()) | dict.fromkeys(numbers, pa.float64()))
    with opened(path) as source:
        parts = read_rows(
            source, lambda header: match_columns(header, schema.names), required=schema.names, numeric=numbers
        )
        return pa.Table.from_batches([_batch(rows, schema) for rows in parts], schema)


def _batch(rows: Rows, schema: pa.Schema) -> pa.RecordBatch:
    if rows.unreadable:
        raise InputError("row {}: {}.".format(*rows.unreadable[0]))
    return pa.record_batch([_column(rows, field) for field in schema], schema=schema)


def _column(rows: Rows, field: pa.Field) -> pa.Array:
    given = scalars.blank_as_null(scalars.plain(rows.columns[field.name]))
    convert, expected = (scalars.to_text, "usable as text") if field.type == pa.string() else (_to_number, "a number")
    converted = convert(given)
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
