"""The columns that are worked out once, on the way in."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ingest.nested import flags
from tiebreak_sdk.interleaving import normalise_query

_AGREE = np.iinfo(np.int32).max
# Lower-case ASCII words with single spaces between them, which normalising leaves as they are.
_NORMAL = r"^[!-@\[-~]+( [!-@\[-~]+)*$"


def query_text(queries: pa.Array) -> pa.Array:
    encoded = queries.dictionary_encode()
    distinct = encoded.dictionary
    odd = pc.invert(pc.match_substring_regex(distinct, _NORMAL))
    if not odd.true_count:
        return queries
    normalised = pa.array(map(normalise_query, distinct.filter(odd).to_pylist()), pa.string())
    return pc.replace_with_mask(distinct, odd, normalised).take(encoded.indices)


def first_result(results: pa.Array) -> pa.Array:
    empty = pc.list_value_length(results).fill_null(0).to_numpy() == 0
    return results.values.take(pa.array(results.offsets.to_numpy()[:-1], mask=empty))


def rankings_differ_at(rankings: pa.Array) -> pa.Array:
    """Two rankings differ first where some pair of neighbours does, so only neighbours are compared."""
    counts = np.diff(rankings.offsets.to_numpy())
    rows = np.repeat(np.arange(len(rankings)), counts)
    pairs = np.flatnonzero(rows[1:] == rows[:-1])
    first = np.full(len(rankings), _AGREE)
    if len(pairs):
        np.minimum.at(first, rows[pairs], _differ_from_next(rankings.items, pairs))
    return pa.array(np.where(first == _AGREE, 0, first), pa.int32(), mask=counts < 2)


def _differ_from_next(lists: pa.Array, which: np.ndarray) -> np.ndarray:
    offsets = lists.offsets.to_numpy()
    starts, next_starts = offsets[which], offsets[which + 1]
    lengths, next_lengths = next_starts - starts, offsets[which + 2] - next_starts
    shared = np.minimum(lengths, next_lengths)
    ids = lists.values
    if lengths.min() == lengths.max():
        # The usual case needs no copy: each id is compared with the one a ranking's length further on.
        unequal, begins = pc.not_equal(ids[: len(ids) - lengths[0]], ids[lengths[0] :]), starts
    else:
        begins = np.cumsum(shared) - shared
        left = np.repeat(starts - begins, shared) + np.arange(shared.sum())
        unequal = pc.not_equal(ids.take(left), ids.take(left + np.repeat(lengths, shared)))
    places = np.append(np.flatnonzero(flags(unequal.fill_null(False))), _AGREE)
    agreeing = places[np.searchsorted(places, begins)] - begins
    return np.where(agreeing < shared, agreeing + 1, np.where(lengths == next_lengths, _AGREE, shared + 1))
