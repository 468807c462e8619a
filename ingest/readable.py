"""Any file as Parquet or UTF-8 text, which is all that the readers take."""

import io
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from ingest import limits
from ingest.errors import InputError
from ingest.mapping import Mapping
from ingest.sources import NOT_UTF8, FilePath, Source, opened, source_of


@contextmanager
def readable(path: FilePath, mapping: Mapping) -> Iterator[Source]:
    """A workbook, or text in another encoding, is read from a temporary copy."""
    with opened(path) as source:
        if source.is_parquet or (mapping.is_utf8 and not source.is_workbook):
            yield _checked(source)
            return
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", newline="", prefix="tiebreak-") as copy:
            if source.is_workbook:
                from ingest.workbooks import write_sheet

                write_sheet(source, mapping, copy)
            else:
                _recode(source, mapping.encoding, copy)
            copy.flush()
            with source_of(copy.name) as converted:
                yield _checked(converted)


def _checked(source: Source) -> Source:
    if b"\0" in source.head[:64] and not source.is_parquet:
        raise InputError(f"this is neither Parquet nor a workbook, and {NOT_UTF8}")
    return source


def _recode(source: Source, encoding: str, out: IO[str]) -> None:
    text = io.TextIOWrapper(source.stream, encoding, newline="")  # type: ignore[type-var]
    try:
        while part := text.read(limits.MB):
            source.check_expansion(source.stream.tell(), source.file.tell())
            out.write(part)
    except UnicodeError as error:
        raise InputError(f"the text is not {encoding}. Name its encoding with --encoding.") from error
    finally:
        text.detach()
