"""The one way that CSV and Parquet are read, for events and for per-user tables."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ingest import limits
from ingest.delimited import csv_rows
from ingest.sources import Choose, Rows, Source

_PARQUET_ROWS = 65_536


def read_rows(source: Source, choose: Choose, *, required: Sequence[str], numeric: Collection[str]) -> Iterator[Rows]:
    return _parquet_rows(source, choose) if source.is_parquet else csv_rows(source, choose, required, numeric)


def _parquet_rows(source: Source, choose: Choose) -> Iterator[Rows]:
    contents = pa.BufferReader(source.stream.read()) if source.is_gzipped else source.path
    with pq.ParquetFile(contents, buffer_size=limits.MB, pre_buffer=False) as file:
        header = file.schema_arrow.names
        chosen = {name: header[at] for name, at in choose(header).items()}
        done = 0
        for batch in file.iter_batches(_PARQUET_ROWS, columns=list(dict.fromkeys(chosen.values()))):
            numbers = np.arange(done, done := done + len(batch)) + 1
            yield Rows({name: batch[given] for name, given in chosen.items()}, numbers, done / file.metadata.num_rows)
