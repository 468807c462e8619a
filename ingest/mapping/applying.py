"""From a file's conventions to Tiebreak's: event names, constants, times, units and clicks that share a row."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ingest import dates, fields, scalars
from ingest.decoding import Columns, Faults
from ingest.errors import InputError
from ingest.mapping.extracting import Given, read_as, split
from ingest.mapping.linking import Searches, search_ids
from ingest.mapping.model import ATTRIBUTE, Mapping
from ingest.nested import failures, flags
from ingest.validation import Checked, Rejection, check_columns, types

LEFT_OUT = "an event that the mapping leaves out"
_OF_CLICK = ("doc_id", "position", "dwell_seconds")
_OF_BOTH = ("user_id", "search_id", "attributes")
_FEW_ZEROS = 10


def check(given: Given, mapping: Mapping, searches: Searches | None = None) -> Checked:
    columns, faults, left_out = _converted(given, mapping)
    if mapping.derive_search_ids:
        columns["search_id"] = search_ids(columns, searches)
    rows = np.arange(len(given.numbers))
    if left_out.any():
        rows = rows[~left_out]
        columns, faults = _take(columns, faults, rows)
    checked = check_columns(columns, given.numbers[rows], faults)
    if mapping.click_in_row and len(checked.events):
        checked = _with_clicks(checked, columns, given.numbers[rows], faults)
    checked = checked.with_originals(given.numbers, given.row_at)
    rejected = sorted([*checked.rejected, *map(Rejection._make, given.unreadable)])
    return replace(checked, rejected=rejected, skipped=+Counter({LEFT_OUT: int(left_out.sum())}))


def _converted(given: Given, mapping: Mapping) -> tuple[Columns, Faults, np.ndarray]:
    size, faults = len(given.numbers), dict(given.faults)
    columns = {name: scalars.plain(column) for name, column in given.columns.items()}
    _fill_constants(columns, mapping.constants, size)
    for name in ("type", "user_id", "timestamp"):
        columns.setdefault(name, pa.nulls(size, pa.string()))
    left_out = _rename_events(columns, mapping) if mapping.events else np.zeros(size, bool)
    for name in columns.keys() & {"timestamp", "click_timestamp"}:
        _convert(columns, name, faults, dates.to_time, mapping.timezone, mapping.day_first)
    _convert_numbers(columns, mapping, faults)
    for name in columns.keys() & {"results", "teams"}:
        if columns[name].type == pa.string():
            columns[name] = _lists(scalars.blank_as_null(columns[name]), mapping.list_separator)
    _gather_attributes(columns)
    if mapping.click_in_row:
        # They wait under other names, so that a bad click does not cost its search.
        is_search = _is_search(columns)
        for name in columns.keys() & _OF_CLICK:
            columns[f"click.{name}"] = scalars.only(columns[name], is_search)
            columns[name] = scalars.only(columns[name], pc.invert(is_search))
    return columns, faults, left_out


def _fill_constants(columns: Columns, constants: dict[str, str], size: int) -> None:
    for name in sorted(constants, key=lambda name: name == "experiment"):
        filler = pa.repeat(constants[name], size)
        if name == "experiment":
            # Only a row that says what its user saw belongs to the experiment.
            told = [scalars.blank_as_null(columns[own]).is_valid() for own in columns.keys() & {"variant", "teams"}]
            filler = scalars.only(filler, reduce(pc.or_, told, pa.repeat(False, size)))
        if name not in columns or columns[name].null_count == size:
            columns[name] = filler
        elif not pa.types.is_nested(columns[name].type):
            given = scalars.blank_as_null(columns[name])
            columns[name] = pc.if_else(given.is_null(), filler, _text(given))


def _text(column: pa.Array) -> pa.Array:
    return scalars.blank_as_null(scalars.to_text(column))


def _is_search(columns: Columns) -> pa.Array:
    return pa.array(types(_text(columns["type"]))[1]["search"], pa.bool_())


def _convert(columns: Columns, name: str, faults: Faults, convert: Callable[..., pa.Array], *settings: object) -> None:
    given = scalars.blank_as_null(columns[name])
    columns[name] = convert(given, *settings)
    for row in failures(given, columns[name]).tolist():
        faults.setdefault(row, fields.reason(read_as(name)))


def _rename_events(columns: Columns, mapping: Mapping) -> np.ndarray:
    """Returns the rows to leave out."""
    kinds = {name.strip().casefold(): kind for name, kind in mapping.events.items()}
    encoded = _text(columns["type"]).dictionary_encode()
    names = [kinds.get(name.strip().casefold(), name) for name in encoded.dictionary.to_pylist()]
    columns["type"] = pa.array(names, pa.string()).take(encoded.indices)
    return flags(pc.and_(encoded.is_valid(), columns["type"].is_null()))


def _convert_numbers(columns: Columns, mapping: Mapping, faults: Faults) -> None:
    steps = {
        "position": (pc.add, 1.0 - (1 if mapping.position_base is None else mapping.position_base)),
        "page": (pc.add, 1.0 - mapping.page_base),
        "dwell_seconds": (pc.divide, 1000.0 * (mapping.dwell_unit == "ms")),
        "latency_ms": (pc.multiply, 1000.0 * (mapping.latency_unit == "s")),
    }
    for name, (operation, amount) in steps.items():
        if amount and name in columns:
            _convert(columns, name, faults, scalars.to_number)
            columns[name] = operation(columns[name], amount)
    if mapping.position_base is None and "position" in columns:
        given = scalars.blank_as_null(columns["position"])
        positions = scalars.to_number(given)
        if positions.null_count == given.null_count:
            columns["position"] = positions
        zeros = pc.equal(positions, 0.0).true_count
        if zeros >= max(_FEW_ZEROS, pc.equal(positions, 1.0).true_count / 2):
            raise InputError("many positions are 0. Say where they start with --position-base 0 or 1.")


def _lists(cells: pa.Array, separator: str | None) -> pa.Array:
    if separator:
        return split(cells, separator)
    # A data frame writes a list as Python prints it.
    if not pc.starts_with(cells, "['").true_count:
        return cells
    printed = pc.match_substring_regex(cells, r"""^\['[^"\\]*$""")
    return pc.if_else(printed, pc.replace_substring(cells, "'", '"'), cells)


def _gather_attributes(columns: Columns) -> None:
    if names := [name for name in columns if name.startswith(ATTRIBUTE)]:
        values = [scalars.blank_as_null(columns.pop(name)) for name in names]
        none = pa.array(np.all([value.is_null() for value in values], axis=0))
        keys = [name.removeprefix(ATTRIBUTE) for name in names]
        columns["attributes"] = pa.StructArray.from_arrays(values, keys, mask=none)


def _take(columns: Columns, faults: Faults, rows: np.ndarray) -> tuple[Columns, Faults]:
    kept = {at: faults[row] for at, row in enumerate(rows.tolist()) if row in faults} if faults else {}
    return {name: column.take(rows) for name, column in columns.items()}, kept


def _with_clicks(searches: Checked, columns: Columns, numbers: np.ndarray, faults: Faults) -> Checked:
    rows = np.flatnonzero(_clicked(columns) & np.isin(numbers, searches.indexes))
    own, _ = _take(columns, faults, rows)
    click = {name: own[name] for name in _OF_BOTH if name in own}
    click |= {name: own[f"click.{name}"] for name in _OF_CLICK if f"click.{name}" in own}
    click["type"] = pa.repeat("click", len(rows))
    click["timestamp"] = pc.coalesce(own.get("click_timestamp", own["timestamp"]), own["timestamp"])
    if "doc_id" not in click:
        place = _text(click.get("position", pa.nulls(len(rows)))).fill_null("unknown")
        click["doc_id"] = pc.binary_join_element_wise("position ", place, "")
    clicks = check_columns(click, numbers[rows])
    indexes = np.concatenate([searches.indexes, clicks.indexes])
    order = np.argsort(indexes, kind="stable")
    events = pa.concat_tables([searches.events, clicks.events]).take(order)
    rejected = sorted([*searches.rejected, *clicks.rejected])
    return Checked(events, rejected, indexes[order], rejected_types=searches.rejected_types | clicks.rejected_types)


def _clicked(columns: Columns) -> np.ndarray:
    is_search = _is_search(columns)
    if "clicked" in columns:
        given = scalars.blank_as_null(columns["clicked"])
        clicked = pc.coalesce(scalars.to_boolean(given), pc.greater(scalars.to_number(given), 0.0))
        if len(bad := failures(given, clicked)):
            raise InputError(f'clicked must be true, false or a count, not "{given[bad[0]]!s:.40}".')
    elif names := [name for name in ("click.doc_id", "click.position", "click_timestamp") if name in columns]:
        clicked = scalars.blank_as_null(columns[names[0]]).is_valid()
    else:
        clicked = False
    return flags(pc.and_(is_search, clicked).fill_null(False))
