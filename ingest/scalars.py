"""Columns of any Arrow type as text, numbers, booleans or times. A value that cannot be converted becomes null."""

from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ingest import limits

TIME = pa.timestamp("us", tz="UTC")
# Past this a float has lost digits, so two ids could have become one.
EXACT_FLOAT = 2.0**53
EARLIEST = datetime(1980, 1, 1, tzinfo=UTC)

_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_TRUE, _FALSE = ["true", "yes", "t", "y", "1", "1.0"], ["false", "no", "f", "n", "0", "0.0"]
_ISO = (
    r"(?i)^(?P<year>\d{4})[-/]?(?P<month>\d\d)[-/]?(?P<day>\d\d)"
    r"[T ](?P<hour>[01]\d|2[0-3]):?(?P<minute>[0-5]\d)(?::?(?P<second>[0-5]\d)(?:[.,](?P<fraction>\d{1,6})\d*)?)?"
    r" ?(?:Z|UTC|GMT|(?P<zone>[+-](?:[01]\d|2[0-3])(?::?[0-5]\d)?))?$"
)
# As seconds this is the year 5138, and as milliseconds 1973. Micro- and nanoseconds follow in steps of 1,000.
_MILLISECONDS_FROM = 1e11


def plain(column: pa.Array) -> pa.Array:
    """The column without dictionary encoding, and with any kind of text or bytes as strings."""
    if isinstance(column, pa.ExtensionArray):
        is_uuid = column.type == pa.uuid()
        return pa.array([v and str(v) for v in column.to_pylist()], pa.string()) if is_uuid else plain(column.storage)
    if pa.types.is_dictionary(column.type):
        return plain(column.dictionary_decode())
    if column.type in (pa.large_string(), pa.string_view(), pa.binary(), pa.large_binary(), pa.binary_view()):
        return column.cast(pa.binary()).view(pa.string())
    return column


def to_python(column: pa.Array) -> list[Any]:
    """Times come as text. Values that Python cannot hold make the whole column null."""
    column = plain(column)
    try:
        return (
            to_text(column) if column.type == pa.string() or pa.types.is_temporal(column.type) else column
        ).to_pylist()
    except (ValueError, OverflowError, pa.ArrowException):
        return [None] * len(column)


def only(column: pa.Array, keep: pa.Array) -> pa.Array:
    """The column with null wherever `keep` is false."""
    return pc.if_else(keep, column, pa.scalar(None, column.type)) if keep.false_count else column


def blank_as_null(column: pa.Array) -> pa.Array:
    return only(column, pc.binary_length(column).cast(pa.bool_())) if column.type == pa.string() else column


def to_text(column: pa.Array) -> pa.Array:
    kind = column.type
    if kind == pa.string():
        return _well_formed(column)
    if pa.types.is_floating(kind):
        return _float_text(column)
    if pa.types.is_decimal(kind):
        return pc.replace_substring_regex(column.cast(pa.string()), r"\.0*$|(\.\d*[1-9])0+$", r"\1")
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind) or pa.types.is_temporal(kind):
        return column.cast(pa.string())
    return pa.nulls(len(column), pa.string())


def to_id(column: pa.Array) -> pa.Array:
    return pa.nulls(len(column), pa.string()) if column.type == pa.bool_() else to_text(column)


def _well_formed(column: pa.Array) -> pa.Array:
    if not len(column):
        return column
    _, offset_buffer, data = column.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32, len(column) + 1, column.offset * 4)
    if np.diff(offsets).max() > limits.TEXT_BYTES:
        column = only(column, pc.less_equal(pc.binary_length(column), limits.TEXT_BYTES))
        return _valid_unicode(column)
    # Parquet readers do not check UTF-8. Most text is ASCII, which one pass over the bytes shows.
    if data is None or np.frombuffer(data, np.uint8)[offsets[0] : offsets[-1]].max(initial=0) < 128:
        return column
    return _valid_unicode(column)


def _valid_unicode(column: pa.Array) -> pa.Array:
    try:
        column.validate(full=True)
    except pa.ArrowInvalid:
        values = column.view(pa.binary()).to_pylist()
        return only(column, pa.array([v is None or v.decode(errors="ignore").encode() == v for v in values]))
    return column


def _float_text(column: pa.Array) -> pa.Array:
    exact_below = EXACT_FLOAT if column.type == pa.float64() else 2.0**24
    column = only(column, pc.less(pc.abs(column), exact_below))
    whole = pc.equal(pc.floor(column), column)
    digits = column.cast(pa.int64(), safe=False).cast(pa.string())
    return pc.if_else(whole, digits, column.cast(pa.string())) if whole.false_count else digits


def to_number(column: pa.Array) -> pa.Array:
    kind = column.type
    if kind == pa.string():
        try:
            column = column.cast(pa.float64())
        except pa.ArrowInvalid:
            column = only(column, pc.match_substring_regex(column, _NUMBER))
    elif not (pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)):
        return pa.nulls(len(column), pa.float64())
    column = column.cast(pa.float64(), safe=False)
    return only(column, pc.is_finite(column))


def to_amount(column: pa.Array) -> pa.Array:
    numbers = to_number(column)
    return only(numbers, pc.greater_equal(numbers, 0.0))


def to_count(column: pa.Array) -> pa.Array:
    return _whole(column, 0.0, EXACT_FLOAT).cast(pa.int64())


def to_rank(column: pa.Array) -> pa.Array:
    return _whole(column, 1.0, 2.0**31).cast(pa.int32())


def to_position(column: pa.Array) -> pa.Array:
    """A 0 is kept. Rejecting it would lose exactly the top clicks of a log that counts from 0."""
    return _whole(column, 0.0, 2.0**31).cast(pa.int32())


def _whole(column: pa.Array, least: float, below: float) -> pa.Array:
    numbers = to_number(column)
    in_range = pc.and_(pc.greater_equal(numbers, least), pc.less(numbers, below))
    return only(numbers, pc.and_(in_range, pc.equal(pc.floor(numbers), numbers)))


def to_boolean(column: pa.Array) -> pa.Array:
    if column.type == pa.bool_():
        return column
    found = pc.index_in(pc.ascii_lower(to_text(column)), pa.array(_TRUE + _FALSE))
    return pc.less(found, len(_TRUE))


def to_time(column: pa.Array) -> pa.Array:
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        times = column.cast(TIME, safe=False)
    else:
        times = _parse_times(column) if column.type == pa.string() else _from_epoch(column)
    earliest, latest = pa.scalar(EARLIEST, TIME), pa.scalar(datetime.now(UTC) + timedelta(days=1), TIME)
    return only(times, pc.and_(pc.greater_equal(times, earliest), pc.less_equal(times, latest)))


def _from_epoch(column: pa.Array) -> pa.Array:
    numbers = to_number(column)
    scale = pa.scalar(1e-3)
    for below, factor in ((1e6, 1.0), (1e3, 1e3), (1.0, 1e6)):
        scale = pc.if_else(pc.less(numbers, _MILLISECONDS_FROM * below), factor, scale)
    if column.type == pa.string() and numbers.null_count < len(numbers):
        # A spreadsheet shows 1796637600000 as 1.79664E+12, and saves what it shows.
        numbers = only(numbers, pc.invert(pc.match_substring_regex(column, r"^\d(\.\d{0,6})?E")))
    micros = pc.round(pc.multiply(numbers, scale))
    return only(micros, pc.less(pc.abs(micros), EXACT_FLOAT)).cast(pa.int64()).cast(TIME)


def _parse_times(column: pa.Array) -> pa.Array:
    # A cast takes one spelling for a whole column, and is slow to fail, so the first value is tried alone.
    for kind in (TIME, pa.timestamp("us")):
        with suppress(pa.ArrowInvalid):
            column[:1].cast(kind)
            if pc.min(pc.binary_length(column)).as_py() != len("2026-12-07"):
                return column.cast(kind).cast(TIME)
    epochs = _from_epoch(column)
    return epochs if epochs.null_count == column.null_count else pc.coalesce(epochs, _from_iso(column))


def _from_iso(column: pa.Array) -> pa.Array:
    year, month, day, hour, minute, second, fraction, zone = pc.extract_regex(column, _ISO).flatten()
    join = pc.binary_join_element_wise
    days = join(year, month, day, "-")
    real_days = pa.array(filter(_is_date, days.drop_null().unique().to_pylist()), pa.string())
    clock = join(hour, minute, pc.utf8_rpad(second, 2, "0"), ":")
    zone = blank_as_null(zone).fill_null("Z")
    return join(only(days, pc.is_in(days, real_days)), "T", clock, ".", pc.utf8_rpad(fraction, 6, "0"), zone, "").cast(
        TIME
    )


def _is_date(text: str) -> bool:
    try:
        return bool(date.fromisoformat(text))
    except ValueError:
        return False
