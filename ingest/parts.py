"""A file in parts of bounded size, each to be turned into columns on any thread."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ingest import decoding, fields, records
from ingest.glance import header_names
from ingest.mapping import Mapping, extracting, paths
from ingest.mapping.extracting import Given
from ingest.sources import Layout, Source, match_columns
from ingest.tabular import read_rows

Records = tuple[Sequence[Any], np.ndarray]


@dataclass(frozen=True)
class Part:
    fraction_read: float
    given: Callable[[], Given]
    # For JSON alone.
    records: Callable[[], Records] | None = None


def parts(source: Source, header: list[str] | None, mapping: Mapping) -> Iterator[Part]:
    """`mapping` has been fitted to the file."""
    if header is not None:
        for rows in read_rows(source, _layout(header, mapping)):
            yield Part(rows.fraction_read, partial(extracting.from_rows, rows, header, mapping))
    elif records.array_start(source) is not None:
        for items, numbers, fraction in records.array_parts(source):
            given = partial(extracting.from_records, items, numbers, mapping)
            yield Part(fraction, given, partial(_as_records, items, numbers))
    else:
        for text, numbers, fraction in records.line_parts(source):
            given = partial(_from_lines, text, numbers, mapping)
            yield Part(fraction, given, partial(records.parse_lines, text, numbers))


def _as_records(items: Sequence[Any], numbers: np.ndarray) -> Records:
    return items, numbers


def _from_lines(text: bytes, numbers: np.ndarray, mapping: Mapping) -> Given:
    if extracting.has_own_names(mapping) and (columns := decoding.from_uniform_lines(text, len(numbers))):
        return Given(columns, numbers, _Lines(text).record)
    return extracting.from_records(*records.parse_lines(text, numbers), mapping)


class _Lines:
    """Splits the text only if a line is asked for."""

    def __init__(self, text: bytes) -> None:
        self.text = text
        self.lines: list[bytes] = []

    def record(self, at: int) -> Any:
        self.lines = self.lines or self.text.split(b"\n")
        return decoding.parse(self.lines[at])


def _layout(header: list[str], mapping: Mapping) -> Layout:
    places = [(field, at) for field in mapping.columns for p in mapping.paths(field) if (at := paths.locate(header, p))]
    whole = [(field, column) for field, (column, rest) in places if not rest]
    chosen = match_columns(header, [column for _, (column, _) in places])
    return Layout(
        choose=lambda _: chosen,
        names=header_names(mapping),
        numbers={column for field, column in whole if extracting.read_as(field) in fields.NUMERIC},
        ids={column for field, column in whole if field.endswith("_id") and field in fields.FIELDS},
        verbatim={column for field, column in whole if field == "query"},
        labels={column for field, column in whole if field.startswith("attributes.")},
        decimal=mapping.decimal,
    )
