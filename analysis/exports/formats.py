"""Writing tables, a batch at a time."""

from pathlib import Path
from typing import IO, Literal

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

Format = Literal["csv", "parquet"]
MEDIA_TYPES: dict[Format, str] = {"csv": "text/csv; charset=utf-8", "parquet": "application/vnd.apache.parquet"}

# Text that already has the apostrophe gets another, so that two ids never become one.
FORMULA = r"^('*(?:[\s\p{Z}]*[=+\-@＝＋－＠]|[\t\r\n]))"
NEGATIVE_NUMBER = r"^-[0-9]+(\.[0-9]+)?$"


def write(table: pa.RecordBatchReader, target: Path | IO[bytes], format: Format) -> None:
    """Parquet is exact. In CSV, text that a spreadsheet would run gets an apostrophe before it."""
    if format == "parquet":
        with pa.parquet.ParquetWriter(target, table.schema, compression="zstd") as writer:
            for batch in table:
                writer.write_batch(batch)
        return
    names = _inert(pa.array(table.schema.names)).to_pylist()
    schema = pa.schema(zip(names, table.schema.types, strict=True))
    with pa.csv.CSVWriter(target, schema) as writer:
        for batch in table:
            writer.write_batch(pa.record_batch([_inert(column) for column in batch.columns], schema))


def _inert(column: pa.Array) -> pa.Array:
    if column.type != pa.string():
        return column
    quoted = pc.replace_substring_regex(column, FORMULA, r"'\1", max_replacements=1)
    return pc.if_else(pc.match_substring_regex(column, NEGATIVE_NUMBER), column, quoted)
