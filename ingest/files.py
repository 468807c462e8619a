"""Event files, read and validated in batches of bounded size. The format is told from the contents."""

import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from ingest import decoding, fields, limits, scalars
from ingest.errors import InputError
from ingest.mapping import Mapping
from ingest.sources import FilePath, Rows, Source, match_columns, opened
from ingest.tabular import read_rows
from ingest.validation import Checked, Rejection, check_columns, check_records

OnProgress = Callable[[float], None]
# The check of one batch, still to be run, and the share of the file read so far.
Job = tuple[Callable[[], Checked], float]

_ATTRIBUTE = re.compile(r"\s*attributes\s*\.\s*(.*\S)\s*", re.IGNORECASE)
_CHUNK_BYTES = 4 * limits.MB
_ARRAY_ROWS = 20_000
_THREADS = min(pa.cpu_count(), 4)


def read_events(
    paths: Sequence[FilePath], on_progress: OnProgress | None = None, mapping: Mapping | None = None
) -> Iterator[Checked]:
    """Batches in file order. Each names its file in `source`, and its indexes are row numbers from 1."""
    sizes = [_size(path) for path in paths]
    for number, path in enumerate(paths):
        with opened(path) as source:
            for checked, fraction in _in_parallel(_jobs(source)):
                yield replace(checked, source=str(path))
                if on_progress:
                    on_progress((sum(sizes[:number]) + sizes[number] * fraction) / sum(sizes))


def _size(path: FilePath) -> int:
    """Opening every file first finds a missing one before any long work."""
    with opened(path) as source:
        return source.size


def _in_parallel(jobs: Iterator[Job]) -> Iterator[tuple[Checked, float]]:
    running: deque[tuple[Future[Checked], float]] = deque()
    with ThreadPoolExecutor(_THREADS) as pool:
        for check, fraction in jobs:
            running.append((pool.submit(check), fraction))
            if len(running) > _THREADS:
                future, fraction = running.popleft()
                yield future.result(), fraction
        for future, fraction in running:
            yield future.result(), fraction


def _jobs(source: Source) -> Iterator[Job]:
    if re.match(rb"\s*\[\s*[{\]]", source.head):
        return _array_jobs(source)
    # The first line may be the broken one.
    if re.match(rb"\s*\{|.*\s*\n\s*\{\s*\"", source.head) and not source.is_parquet:
        return _line_jobs(source)
    parts = read_rows(source, _choose_columns, required=fields.ALWAYS_REQUIRED, numeric=fields.NUMERIC)
    return ((partial(_check_rows, rows), rows.fraction_read) for rows in parts)


def _array_jobs(source: Source) -> Iterator[Job]:
    text = source.stream.read(limits.JSON_ARRAY_BYTES + 1)
    if len(text) > limits.JSON_ARRAY_BYTES:
        raise InputError(f"a JSON array may be at most {limits.JSON_ARRAY_BYTES // limits.MB} MB. Use JSON Lines.")
    records = decoding.parse_array(text)
    for start in range(0, len(records), _ARRAY_ROWS):
        part = records[start : start + _ARRAY_ROWS]
        yield partial(check_records, part, np.arange(len(part)) + start + 1), (start + len(part)) / len(records)


def _line_jobs(source: Source) -> Iterator[Job]:
    line = 1
    while text := source.stream.read(_CHUNK_BYTES):
        rest = source.stream.readline(limits.LINE_BYTES)
        if len(rest) == limits.LINE_BYTES:
            line += text.count(b"\n")
            raise InputError(f"line {line} is longer than {limits.LINE_BYTES // limits.MB} MB.")
        text = (text + rest).removesuffix(b"\n") + b"\n"
        numbers = np.arange(line, line := line + text.count(b"\n"))
        yield partial(_check_lines, text, numbers), source.fraction_read()


def _check_lines(text: bytes, numbers: np.ndarray) -> Checked:
    if columns := decoding.from_uniform_lines(text, len(numbers)):
        return check_columns(columns, numbers)
    lines = text.split(b"\n")
    filled = [at for at, line in enumerate(lines) if line.strip()]
    return check_records([decoding.parse(lines[at]) for at in filled], numbers[filled])


def _choose_columns(header: Sequence[str]) -> dict[str, int]:
    attributes = {
        f"attributes.{found[1]}": at for at, name in enumerate(header) if (found := _ATTRIBUTE.fullmatch(name))
    }
    chosen = match_columns(header, fields.ALWAYS_REQUIRED, fields.FIELDS)
    if attributes and "attributes" in chosen:
        raise InputError("it has both an attributes column and attributes.NAME columns. Keep one kind.")
    return chosen | attributes


def _check_rows(rows: Rows) -> Checked:
    columns = dict(rows.columns)
    if names := [name for name in columns if name not in fields.FIELDS]:
        values = [scalars.blank_as_null(scalars.plain(columns.pop(name))) for name in names]
        none = pa.array(np.all([value.is_null() for value in values], axis=0))
        keys = [name.removeprefix("attributes.") for name in names]
        columns["attributes"] = pa.StructArray.from_arrays(values, keys, mask=none)
    checked = check_columns(columns, rows.numbers)
    return replace(checked, rejected=sorted([*checked.rejected, *map(Rejection._make, rows.unreadable)]))
