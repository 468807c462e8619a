"""CSV as people save it: any usual separator, decimal commas, empty rows, a title above the header."""

import codecs
import csv
import io
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ingest import cells as tidying
from ingest import limits
from ingest.errors import InputError
from ingest.sources import NOT_UTF8, Layout, Rows, Source, column_key

_TITLE_ROWS = 50
_RAGGED_ROWS = 500_000


class _Header(NamedTuple):
    names: list[str]
    delimiter: str
    row: int
    end: int


def _find_header(head: bytes, known: Collection[str]) -> _Header:
    """The row and separator that give most of the known names; failing that, the most cells."""
    text_so_far = codecs.getincrementaldecoder("utf-8")().decode(head)
    wanted = set(map(column_key, known))
    candidates = []
    for delimiter in ",;\t|":
        text = io.StringIO(text_so_far, newline="")
        with suppress(csv.Error):
            rows = islice(csv.reader(text, delimiter=delimiter, skipinitialspace=True), _TITLE_ROWS)
            for row, names in enumerate(rows, 1):
                candidates.append(_Header(names, delimiter, row, text.tell()))
    if not candidates:
        raise InputError("no header row was found.")
    best = max(candidates, key=lambda header: _likelihood(header, wanted))
    if len(best.names) > limits.COLUMNS:
        raise InputError(f"a table may have at most {limits.COLUMNS:,} columns.")
    end = len(text_so_far[: best.end].encode())
    return best._replace(end=end)


def _likelihood(header: _Header, wanted: set[str]) -> tuple[int, int]:
    # One known name may be a word in a title or a value in a row.
    known = len(wanted & set(map(column_key, header.names)))
    return known if known > 1 else 0, sum(map(bool, header.names))


def first_rows(source: Source, known: Collection[str], most: int) -> tuple[list[str], list[dict[str, str]]]:
    header = _find_header(source.head, known)
    text = io.StringIO(source.head[header.end :].decode(errors="replace"), newline="")
    rows = []
    with suppress(csv.Error):
        for row in islice(csv.reader(text, delimiter=header.delimiter), most):
            if any(row) and len(row) == len(header.names):
                rows.append({name: cell.strip() for name, cell in zip(header.names, row, strict=True)})
    return header.names, rows


def csv_rows(source: Source, layout: Layout) -> Iterator[Rows]:
    header = _find_header(source.head, layout.names)
    chosen = layout.choose(header.names)
    if not source.head[header.end :].strip():
        return
    # Arrow reads ahead on threads of its own, which must not call into a Python file.
    file = pa.OSFile(source.path)
    stream = pa.input_stream(file, compression="gzip" if source.is_gzipped else None)
    stream.read(source.stream.tell() + header.end)
    ragged: list[pyarrow.csv.InvalidRow] = []
    decimals = tidying.Decimals(header.delimiter, layout.decimal)
    done = 0
    for blocks, batch in enumerate(_open_csv(stream, header, {*chosen.values(), len(header.names) - 1}, ragged)):
        source.check_expansion(blocks * limits.LINE_BYTES, file.tell())
        numbers, skipped = _row_numbers(done, len(batch), ragged)
        done += len(numbers) + len(skipped)
        _refuse_open_quote(batch[str(len(header.names) - 1)], numbers, header)
        cells = {name: _cells(batch[str(at)], trim=name not in layout.verbatim) for name, at in chosen.items()}
        filled = np.any([pc.binary_length(column).to_numpy() > 0 for column in cells.values()], axis=0)
        if not filled.all():
            cells, numbers = {name: column.filter(filled) for name, column in cells.items()}, numbers[filled]
        cells = {name: _tidied(name, column, layout, decimals) for name, column in cells.items()}
        yield Rows(cells, numbers + header.row, file.tell() / source.size, _unreadable(skipped, header))
    if ragged:
        empty = dict.fromkeys(chosen, pa.array([], pa.string()))
        yield Rows(empty, np.empty(0, np.int64), 1.0, _unreadable(ragged, header))


def _tidied(name: str, cells: pa.Array, layout: Layout, decimals: tidying.Decimals) -> pa.Array:
    if name not in layout.verbatim and name not in layout.labels:
        cells = tidying.without_placeholders(cells)
    if name in layout.ids:
        return tidying.as_ids(name, cells)
    return decimals.with_points(name, cells) if name in layout.numbers else cells


@dataclass
class _SetAside:
    ragged: list
    met_undecodable: bool = False

    def __call__(self, row: pyarrow.csv.InvalidRow) -> str:
        self.ragged.append(row)
        return "skip" if len(self.ragged) < _RAGGED_ROWS else "error"


def _open_csv(stream: pa.NativeFile, header: _Header, wanted: set[int], ragged: list) -> Iterator[pa.RecordBatch]:
    set_aside = _SetAside(ragged)
    # Cells stay text, so that ids keep their zeros and one bad cell spoils only its row. Arrow numbers rows
    # only on a single thread.
    types = {str(at): pa.binary() for at in wanted}
    names = [str(at) for at in range(len(header.names))]
    reading = pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=limits.LINE_BYTES)
    parsing = pyarrow.csv.ParseOptions(
        delimiter=header.delimiter, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside
    )
    converting = pyarrow.csv.ConvertOptions(column_types=types, include_columns=list(types))
    try:
        yield from pyarrow.csv.open_csv(stream, reading, parsing, converting)
    except pa.ArrowInvalid as error:
        if set_aside.met_undecodable:
            raise InputError(NOT_UTF8) from error
        raise


def _catch_undecodable(
    otherwise: Callable[["sys.UnraisableHookArgs"], object], fault: "sys.UnraisableHookArgs"
) -> None:
    """Arrow decodes a ragged row before it calls the handler. It cannot raise from there, and would print instead."""
    if isinstance(fault.object, _SetAside) and fault.exc_type is UnicodeDecodeError:
        fault.object.met_undecodable = True
    else:
        otherwise(fault)


sys.unraisablehook = partial(_catch_undecodable, sys.unraisablehook)


def _row_numbers(done: int, count: int, ragged: list) -> tuple[np.ndarray, list]:
    """The numbers of the next `count` rows, and the ragged rows among them, which leave the list."""
    taken = 0
    while taken < len(ragged) and ragged[taken].number <= done + count + taken + 1:
        taken += 1
    skipped, ragged[:taken] = ragged[:taken], []
    numbers = np.arange(done + 1, done + count + taken + 1)
    return np.delete(numbers, [row.number - done - 1 for row in skipped]), skipped


def _unreadable(ragged: list, header: _Header) -> list[tuple[int, str]]:
    reason = f"the row must have {len(header.names)} cells, as the header has"
    if ragged:
        _refuse_open_quote(pa.array(row.text for row in ragged), [row.number for row in ragged], header)
    return [(row.number + header.row, reason) for row in ragged if row.text.strip(f'{header.delimiter} \t"')]


def _refuse_open_quote(texts: pa.Array, numbers: Sequence[int] | np.ndarray, header: _Header) -> None:
    """An open quote swallows the rows after it, into the last cell or into a row with too few cells."""
    if not pc.match_substring(texts, "\n").true_count:
        return
    swallowed_row = rf"^[^\[{{][^\n]*\n([^\n]*\x{ord(header.delimiter):02x}){{{min(len(header.names) - 1, 20)}}}"
    if (at := pc.index(pc.match_substring_regex(texts, swallowed_row), True).as_py()) >= 0:
        raise InputError(f"row {numbers[at] + header.row} opens a quote that is never closed.")


def _cells(column: pa.Array, *, trim: bool) -> pa.Array:
    try:
        text = column.cast(pa.string())
    except pa.ArrowInvalid as error:
        raise InputError(NOT_UTF8) from error
    return pc.utf8_trim_whitespace(text) if trim else text
