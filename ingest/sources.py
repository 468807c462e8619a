"""Opening a file, gzipped or not, and saying what is wrong with one that cannot be read."""

import gzip
import re
import zlib
from codecs import BOM_UTF8
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from io import BufferedIOBase
from os import PathLike
from pathlib import Path

import numpy as np
import pyarrow as pa

from ingest import limits
from ingest.errors import InputError

GZIP_MAGIC = b"\x1f\x8b"
NOT_UTF8 = "the text is not UTF-8. Save it as UTF-8, or name its encoding, as in --encoding cp1252 or utf-16."
FilePath = str | PathLike[str]
# Given a header, the position of each column to read, under the name that it is to have.
Choose = Callable[[Sequence[str]], dict[str, int]]
_HEAD_BYTES = 256 * 1024


@dataclass(frozen=True)
class Source:
    path: str
    # The contents, after any byte-order mark, and their first bytes.
    stream: BufferedIOBase
    head: bytes
    file: BufferedIOBase
    size: int

    def fraction_read(self) -> float:
        return self.file.tell() / self.size

    @property
    def is_gzipped(self) -> bool:
        return self.stream is not self.file

    @property
    def is_parquet(self) -> bool:
        return self.head.startswith(b"PAR1")

    @property
    def is_workbook(self) -> bool:
        return self.head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))

    @staticmethod
    def check_expansion(unpacked: int, packed: int) -> None:
        if unpacked > max(limits.EXPANSION_FLOOR_BYTES, limits.EXPANSION * packed):
            raise InputError(f"it unpacks to more than {limits.EXPANSION} times its size. Unpack it first.")

    def whole(self, most: int, what: str) -> bytes:
        parts = []
        while part := self.stream.read(8 * limits.MB):
            parts.append(part)
            self.check_expansion(self.stream.tell(), self.file.tell())
            if self.stream.tell() > most:
                raise InputError(f"{what} may be at most {most // limits.MB} MB. Use CSV, JSON Lines or plain Parquet.")
        return b"".join(parts)


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Which columns of a table to read, and what they hold, by the names that `choose` gives them."""

    choose: Choose
    # Names that tell the header from a title above it.
    names: Collection[str]
    numbers: Collection[str] = ()
    ids: Collection[str] = ()
    # Text in which NA is a word, and text in which spaces count too.
    labels: Collection[str] = ()
    verbatim: Collection[str] = ()
    decimal: str | None = None


@dataclass(frozen=True)
class Rows:
    """A part of a table, with each row's number in the file."""

    columns: dict[str, pa.Array]
    numbers: np.ndarray
    fraction_read: float
    # Rows that could not be split into the columns, with the reason.
    unreadable: list[tuple[int, str]] = field(default_factory=list)


@contextmanager
def opened(path: FilePath) -> Iterator[Source]:
    """Any failure to read inside the block becomes an InputError that names the file."""
    try:
        with source_of(path) as source:
            yield source
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: {NOT_UTF8}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except (OSError, EOFError, zlib.error, pa.ArrowException) as error:
        raise InputError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}") from error


@contextmanager
def source_of(path: FilePath) -> Iterator[Source]:
    with Path(path).open("rb") as file:
        stream = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(GZIP_MAGIC) else file
        head = stream.read(_HEAD_BYTES)
        stream.seek(len(BOM_UTF8) if head.startswith(BOM_UTF8) else 0)
        if not (head := head.removeprefix(BOM_UTF8)).strip():
            raise InputError("the file is empty.")
        yield Source(str(path), stream, head, file, Path(path).stat().st_size)


def column_key(name: str) -> str:
    """What is left of a column's name when letter case, spaces and their stand-ins are ignored."""
    return re.sub(r"[\s_-]+", "", name).casefold()


def match_columns(header: Sequence[str], required: Iterable[str], optional: Iterable[str] = ()) -> dict[str, int]:
    """The position of each wanted column that the header has."""
    required, found = list(required), {}
    for name in dict.fromkeys([*required, *optional]):
        alike = [at for at, given in enumerate(header) if column_key(given) == column_key(name)]
        matches = [at for at in alike if header[at] == name] or alike
        if len(matches) > 1:
            raise InputError(f"more than one column is named {name}.")
        if matches:
            found[name] = matches[0]
    if missing := [name for name in required if name not in found]:
        columns = ", ".join(name[:40] for name in header[:50])
        raise InputError(f"there is no column named {' or '.join(missing)}. The columns are: {columns}")
    return found
