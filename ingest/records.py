"""JSON files: one record a line, an array, or an array under a key such as "events"."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from ingest import decoding, limits
from ingest.errors import InputError
from ingest.sources import NOT_UTF8, Source

_CHUNK_BYTES = 4 * limits.MB
_ARRAY_ROWS = 20_000
_WRAPPED = re.compile(rb'\s*\{[^\[{]*?"(events|data|rows|records|items)"\s*:\s*\[(?=\s*\{)')
_SEPARATOR = re.compile(r"[\s,]*")


def array_start(source: Source) -> int | None:
    """Where the first record starts, if the file is one array."""
    found = re.match(rb"\s*\[(?=\s*[{\]])", source.head)
    if not found and b"\n{" not in source.head.lstrip():
        found = _WRAPPED.match(source.head)
    return found.end() if found else None


def is_json(source: Source) -> bool:
    # The first line may be the broken one.
    lines = re.match(rb"\s*\{|.*\s*\n\s*\{\s*\"", source.head)
    return not source.is_parquet and (bool(lines) or array_start(source) is not None)


def first_records(source: Source, most: int) -> list[Any]:
    if (at := array_start(source)) is None:
        lines = [line for line in source.head.split(b"\n", most)[:most] if line.strip()]
        return [record for record in map(decoding.parse, lines) if isinstance(record, dict)]
    text, at = source.head[at:].decode(errors="replace"), 0
    records: list[Any] = []
    with suppress(ValueError, RecursionError):
        while len(records) < most and (gap := _SEPARATOR.match(text, at)):
            record, at = json.JSONDecoder().raw_decode(text, gap.end())
            records.append(record)
    return [record for record in records if isinstance(record, dict)]


def array_parts(source: Source) -> Iterator[tuple[list[Any], np.ndarray, float]]:
    text = source.whole(limits.JSON_ARRAY_BYTES, "a JSON array")
    _require_utf8(text)
    records: Any = decoding.parse_array(text)
    if isinstance(records, dict) and (wrapped := _WRAPPED.match(source.head)):
        records = records.get(wrapped[1].decode())
    if not isinstance(records, list):
        raise InputError("the JSON is not an array of events.")
    for start in range(0, len(records), _ARRAY_ROWS):
        part = records[start : start + _ARRAY_ROWS]
        yield part, np.arange(len(part)) + start + 1, (start + len(part)) / len(records)


def line_parts(source: Source) -> Iterator[tuple[bytes, np.ndarray, float]]:
    line = 1
    while text := source.stream.read(_CHUNK_BYTES):
        rest = source.stream.readline(limits.LINE_BYTES)
        source.check_expansion(source.stream.tell(), source.file.tell())
        if len(rest) == limits.LINE_BYTES:
            line += text.count(b"\n")
            raise InputError(f"line {line} is longer than {limits.LINE_BYTES // limits.MB} MB.")
        text = (text + rest).removesuffix(b"\n") + b"\n"
        _require_utf8(text)
        yield text, np.arange(line, line := line + text.count(b"\n")), source.fraction_read()


def parse_lines(text: bytes, numbers: np.ndarray) -> tuple[list[Any], np.ndarray]:
    lines = text.split(b"\n")
    filled = [at for at, line in enumerate(lines) if line.strip()]
    return [decoding.parse(lines[at]) for at in filled], numbers[filled]


def parsed_parts(source: Source) -> Iterator[tuple[list[Any], np.ndarray, float]]:
    if array_start(source) is not None:
        return array_parts(source)
    return ((*parse_lines(text, numbers), fraction) for text, numbers, fraction in line_parts(source))


def _require_utf8(text: bytes) -> None:
    """Beside sound non-ASCII text, a broken byte is one row's fault. With none, it is the file's."""
    if not text.isascii() and text.decode(errors="ignore").isascii():
        raise InputError(NOT_UTF8)
