"""Scratch data as Arrow files, which cost a copy to write and nothing to read."""

from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

SUFFIX = ".arrow"


class ArrowFiles:
    """A table that can be scanned any number of times, with only the batches in use held in memory."""

    def __init__(self, files: Sequence[str]) -> None:
        self._files = files
        self._schema = pa.ipc.open_file(pa.memory_map(files[0])).schema

    def __arrow_c_schema__(self) -> Any:
        return self._schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return pa.RecordBatchReader.from_batches(self._schema, self._batches()).__arrow_c_stream__(requested_schema)

    def _batches(self) -> Iterator[pa.RecordBatch]:
        for path in self._files:
            file = pa.ipc.open_file(pa.memory_map(path))
            yield from map(file.get_batch, range(file.num_record_batches))


def write(table: pa.Table, path: str) -> None:
    with pa.ipc.new_file(path, table.schema) as file:
        file.write_table(table)
