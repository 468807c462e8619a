"""The one way that CSV and Parquet are read, for events and for per-user tables."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ingest import limits, scalars
from ingest.delimited import csv_rows
from ingest.sources import Layout, Rows, Source

_PARQUET_ROWS = 65_536


def read_rows(source: Source, layout: Layout) -> Iterator[Rows]:
    return _parquet_rows(source, layout) if source.is_parquet else csv_rows(source, layout)


def _open(source: Source) -> pq.ParquetFile:
    zipped = source.is_gzipped and source.whole(limits.WHOLE_FILE_BYTES, "gzipped Parquet")
    return pq.ParquetFile(pa.BufferReader(zipped) if zipped else source.path, buffer_size=limits.MB, pre_buffer=False)


def _parquet_rows(source: Source, layout: Layout) -> Iterator[Rows]:
    with _open(source) as file:
        header = file.schema_arrow.names
        chosen = {name: header[at] for name, at in layout.choose(header).items()}
        done = 0
        for batch in file.iter_batches(_PARQUET_ROWS, columns=list(dict.fromkeys(chosen.values()))):
            numbers = np.arange(done, done := done + len(batch)) + 1
            yield Rows({name: batch[given] for name, given in chosen.items()}, numbers, done / file.metadata.num_rows)


def first_parquet_rows(source: Source, most: int) -> tuple[list[str], list[dict[str, Any]]]:
    with _open(source) as file:
        header = file.schema_arrow.names
        batch = next(file.iter_batches(most), None)
    columns = map(scalars.to_python, batch.columns) if batch else ()
    return header, [dict(zip(header, row, strict=True)) for row in zip(*columns, strict=True)]
