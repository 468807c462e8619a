"""The body of a request as records, within the limits."""

import gzip
import io
import zlib
from codecs import BOM_UTF8
from typing import Any

from ninja.errors import HttpError

from ingest import decoding, limits
from ingest.errors import InputError
from ingest.sources import GZIP_MAGIC


def read(stream: Any, limit: int, encoding: str = "identity") -> bytes:
    """The contents, gzipped or not. `encoding` is the request's Content-Encoding."""
    body = _read(stream, limit, "The request")
    if body.startswith(GZIP_MAGIC):
        try:
            body = _read(gzip.GzipFile(fileobj=io.BytesIO(body)), limits.DECOMPRESSED_BYTES, "The decompressed request")
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"The body is not valid gzip: {error}") from error
    elif encoding.lower() not in ("identity", "gzip"):
        raise HttpError(415, "Content-Encoding must be gzip, or absent.")
    return body.removeprefix(BOM_UTF8).strip()


def _read(stream: Any, limit: int, what: str) -> bytes:
    data = stream.read(limit + 1)
    if len(data) > limit:
        raise HttpError(413, f"{what} is larger than {limit // limits.MB} MB. Send smaller batches.")
    return data


def records(body: bytes) -> list[Any]:
    if not body:
        raise InputError("The body is empty. Send a JSON array of events, or JSON Lines.")
    if body.startswith(b"["):
        return _within_limit(decoding.parse_array(body))
    if isinstance(event := decoding.parse(body), dict):
        return [event]
    return [decoding.parse(line) for line in _within_limit([line for line in body.split(b"\n") if line.strip()])]


def _within_limit(events: list[Any]) -> list[Any]:
    if len(events) > limits.BATCH_EVENTS:
        raise HttpError(413, f"A request may hold at most {limits.BATCH_EVENTS:,} events. Send smaller batches.")
    return events
