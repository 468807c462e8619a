"""Columns as lists and maps of text. A row with an item that cannot be converted becomes null."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ingest import limits
from ingest.scalars import plain, to_id, to_text

IDS = pa.list_(pa.string())
Convert = Callable[[pa.Array], pa.Array]


def flags(mask: pa.Array) -> np.ndarray:
    return mask.to_numpy(zero_copy_only=False)


def failures(given: pa.Array, converted: pa.Array) -> np.ndarray:
    """The positions whose value was lost in conversion."""
    if converted.null_count == given.null_count:
        return np.empty(0, np.int64)
    return np.flatnonzero(flags(pc.and_(given.is_valid(), converted.is_null())))


def to_ids(column: pa.Array, *, gaps: bool = False) -> pa.Array:
    if not isinstance(column, pa.ListArray | pa.LargeListArray | pa.FixedSizeListArray):
        return pa.nulls(len(column), IDS)
    if not isinstance(column, pa.ListArray):
        column = column.cast(pa.list_(column.type.value_type))
    offsets, given = _unpack(column)
    given = plain(given)
    items = to_id(given)
    bad = np.flatnonzero(flags(items.is_null())) if items.null_count and not gaps else failures(given, items)
    return pa.ListArray.from_arrays(offsets, items, IDS, mask=_null_rows(column, offsets, bad))


def to_teams(column: pa.Array) -> pa.Array:
    return to_ids(column, gaps=True)


def to_attributes(column: pa.Array) -> pa.Array:
    return _to_map(column, to_text, pa.string())


def to_rankings(column: pa.Array) -> pa.Array:
    return _to_map(column, to_ids, IDS)


def _unpack(column: pa.Array) -> tuple[np.ndarray, pa.Array]:
    """Offsets from zero, and the items that they cover. A sliced column shares its parent's items."""
    offsets = column.offsets.to_numpy() if len(column) else np.zeros(1, np.int32)
    return offsets - offsets[0], column.values[offsets[0] : offsets[-1]]


def _null_rows(column: pa.Array, offsets: np.ndarray, bad_items: np.ndarray) -> pa.Array:
    null = flags(column.is_null()) | (np.diff(offsets) > limits.ITEMS)
    null[np.searchsorted(offsets, bad_items, side="right") - 1] = True
    return pa.array(null)


def _to_map(column: pa.Array, convert: Convert, item_type: pa.DataType) -> pa.Array:
    """Entries whose value is null are left out, as a struct cannot tell them from absent ones."""
    kind = pa.map_(pa.string(), item_type)
    if isinstance(column, pa.MapArray):
        offsets, entries = _unpack(column)
        keys, given = to_text(plain(entries.field(0))), plain(entries.field(1))
        items, present = convert(given), flags(given.is_valid())
    elif isinstance(column, pa.StructArray):
        offsets, keys, items, present = _struct_entries(column, convert, item_type)
    else:
        return pa.nulls(len(column), kind)
    usable = flags(pc.and_(keys.is_valid(), items.is_valid()))
    null = _null_rows(column, offsets, np.flatnonzero(present & ~usable))
    if not usable.all():
        offsets = np.concatenate([[0], np.cumsum(usable)])[offsets]
        keys, items = keys.filter(usable), items.filter(usable)
    maps = pa.MapArray.from_arrays(pa.array(offsets, pa.int32()), keys, items, kind, mask=null)
    return _in_key_order(maps, offsets)


def _struct_entries(
    column: pa.Array, convert: Convert, item_type: pa.DataType
) -> tuple[np.ndarray, pa.Array, pa.Array, np.ndarray]:
    fields = sorted(zip(column.type.names, map(plain, column.flatten()), strict=True), key=lambda field: field[0])
    present = np.array([flags(values.is_valid()) for _, values in fields], bool).reshape(len(fields), len(column))
    rows, which = np.nonzero(present.T)
    items = pa.concat_arrays([pa.nulls(0, item_type), *(convert(values) for _, values in fields)])
    keys = to_text(pa.array([name for name, _ in fields], pa.string())).take(which)
    offsets = np.concatenate([[0], np.cumsum(present.sum(axis=0))])
    return offsets, keys, items.take(which * len(column) + rows), np.ones(len(rows), bool)


def _in_key_order(maps: pa.Array, offsets: np.ndarray) -> pa.Array:
    """Sorted keys make equal contents equal values, whichever way they were written. A repeated key is a fault."""
    keys = maps.keys
    rows = np.repeat(np.arange(len(maps)), np.diff(offsets))
    same_row = rows[1:] == rows[:-1]
    if not same_row.any() or not (same_row & flags(pc.greater_equal(keys[:-1], keys[1:]))).any():
        return maps
    order = np.argsort(rows * len(keys) + pc.rank(keys, tiebreaker="dense").to_numpy().astype(np.int64), kind="stable")
    keys = keys.take(order)
    null = _null_rows(maps, offsets, np.flatnonzero(same_row & flags(pc.equal(keys[:-1], keys[1:]))))
    return pa.MapArray.from_arrays(pa.array(offsets, pa.int32()), keys, maps.items.take(order), maps.type, mask=null)
