"""Times as files spell them: in any usual order, with month names, in a local zone, or as a spreadsheet's days."""

import pyarrow as pa
import pyarrow.compute as pc

from ingest import scalars
from ingest.errors import InputError

_MONTHS = pa.array(["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"])
_CLOCK = (
    r"(?:T|:|,? +(?:at )?)(?P<hour>\d\d?):(?P<rest>\d\d(?::\d\d(?:[.,]\d+)?)?)[ \x{202f}]?(?:(?P<half>[ap])\.?m\.?)?"
    r" ?(?:(?P<utc>Z|UTC|GMT)?(?P<offset>[+-]\d\d(?::?\d\d)?)?)$"
)
_NUMERIC = r"^(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<second>\d\d?)[-/.] ?(?P<year>\d{4}|\d\d)"
_WEEKDAY, _DAY, _NAME = r"^(?:[a-z]{3,9},? )?", r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<name>[a-z]{3})[a-z]*\.?"
_SPELLINGS = (
    _NUMERIC,
    r"^(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    rf"{_WEEKDAY}{_DAY}[-/ ]{_NAME},?[-/ ](?P<year>\d{{4}}|\d\d)",
    rf"{_WEEKDAY}{_NAME} +{_DAY},? (?P<year>\d{{4}})",
)
_HAS_ZONE = r"(?i)(Z|UTC|GMT|[T :]\d\d?:?\d\d[\d:.,]*[ apm.]*[+-]\d\d(:?\d\d)?|(UTC|GMT)[+-][\d:]+)$|^[\d.e+]+$"
# A spreadsheet counts days, and these are 1970, 1980 and 2100.
_SERIAL_EPOCH, _SERIAL_FIRST, _SERIAL_LAST = 25_569.0, 29_221.0, 73_051.0


def to_time(column: pa.Array, timezone: str, day_first: bool | None) -> pa.Array:
    """Null where a value is not a possible time."""
    times = scalars.to_time(column)
    local: pa.Array | bool = pa.types.is_date(column.type) or getattr(column.type, "tz", "") is None
    if column.type == pa.string():
        if times.null_count > column.null_count:
            respelled = _respelled(scalars.only(column, times.is_null()), day_first)
            times = pc.coalesce(times, scalars.to_time(respelled))
        if timezone != "UTC":
            local = pc.invert(pc.match_substring_regex(column, _HAS_ZONE))
    if times.null_count == len(times) and (serials := _from_serials(column)) is not None:
        times, local = serials, True
    if timezone == "UTC" or local is False:
        return times
    # The hour that autumn repeats is taken as its first pass.
    zoned = pc.assume_timezone(times.cast(pa.timestamp("us")), timezone, ambiguous="earliest", nonexistent="latest")
    return pc.if_else(local, zoned.cast(scalars.TIME), times)


def needs_order(column: pa.Array) -> bool:
    return column.type == pa.string() and pc.match_substring_regex(column, _NUMERIC + r"\D").true_count > 0


def order_of(column: pa.Array) -> bool | None:
    """Whether the day comes first, if these dates settle it."""
    if column.type != pa.string():
        return None
    first, mark, second, year = pc.extract_regex(column, _NUMERIC + r"\D").flatten()
    if pc.greater(second.cast(pa.int32()), 12).true_count:
        return False
    # 26/12/07 may start with its year. Nobody writes the month first with dots.
    certain = pc.and_(pc.greater(first.cast(pa.int32()), 12), pc.equal(pc.binary_length(year), 4))
    return True if pc.or_(certain, pc.equal(mark, ".")).true_count else None


def _respelled(column: pa.Array, day_first: bool | None) -> pa.Array:
    texts = [pa.nulls(len(column), pa.string())]
    for spelling in _SPELLINGS:
        found = pc.extract_regex(column, f"(?i){spelling}{_CLOCK}")
        if found.null_count < len(found):
            parts = dict(zip(found.type.names, found.flatten(), strict=True))
            texts.append(_iso(parts | _day_and_month(parts, column, day_first)))
    return pc.coalesce(*texts)


def _day_and_month(parts: dict[str, pa.Array], column: pa.Array, day_first: bool | None) -> dict[str, pa.Array]:
    if "name" in parts:
        return {"month": pc.add(pc.index_in(pc.ascii_lower(parts["name"]), _MONTHS), 1).cast(pa.string())}
    if "first" not in parts:
        return {}
    if day_first is None and (day_first := order_of(column)) is None:
        example = column.filter(parts["first"].is_valid())[0]
        raise InputError(f'"{example}" could have the day or the month first. Give --day-first or --month-first.')
    day, month = (parts["first"], parts["second"]) if day_first else (parts["second"], parts["first"])
    swapped = pc.and_(pc.greater(month.cast(pa.int32()), 12), pc.less_equal(day.cast(pa.int32()), 12))
    if swapped.true_count:
        raise InputError(
            f'"{column.filter(swapped)[0]}" does not have the {"day" if day_first else "month"} first. '
            "Check --day-first or --month-first, and that all dates are written in one order."
        )
    return {"day": day, "month": month}


def _iso(parts: dict[str, pa.Array]) -> pa.Array:
    join = pc.binary_join_element_wise
    hour, half = parts["hour"].cast(pa.int32()), pc.ascii_lower(parts["half"])
    from_noon = pc.add(pc.if_else(pc.equal(hour, 12), 0, hour), pc.if_else(pc.equal(half, "p"), 12, 0))
    hour = pc.if_else(pc.equal(half, ""), hour, from_noon).cast(pa.string())
    year = pc.if_else(pc.equal(pc.binary_length(parts["year"]), 2), join("20", parts["year"], ""), parts["year"])
    month, day, hour = (pc.utf8_lpad(part, 2, "0") for part in (parts["month"], parts["day"], hour))
    return join(year, "-", month, "-", day, "T", hour, ":", parts["rest"], parts["offset"], "")


def _from_serials(column: pa.Array) -> pa.Array | None:
    days = scalars.to_number(column)
    span = pc.min_max(days).as_py()
    if span["min"] is None or span["min"] < _SERIAL_FIRST or span["max"] > _SERIAL_LAST:
        return None
    return scalars.to_time(pc.round(pc.multiply(pc.subtract(days, _SERIAL_EPOCH), 86_400_000.0)))
