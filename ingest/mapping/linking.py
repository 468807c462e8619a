"""Search ids for logs that have none. A click belongs to its user's latest search."""

import zlib
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ingest import scalars
from ingest.decoding import Columns
from ingest.nested import flags


class Searches:
    """Every search's user, time and query, in 20 bytes."""

    def __init__(self, batches: Iterable[pa.Table]) -> None:
        keys, queries = [np.array([-1 + 0j])], [np.zeros(1, np.uint32)]
        for events in batches:
            own = events.filter(pc.field("type") == "search")
            user, time, query = (own[name].combine_chunks() for name in ("user_id", "timestamp", "query"))
            keys.append(_keys(user, time))
            queries.append(_checksums(query))
        all_keys, all_queries = np.concatenate(keys), np.concatenate(queries)
        order = np.lexsort((all_queries, all_keys.imag, all_keys.real))
        self.keys, self.queries = all_keys[order], all_queries[order]

    def latest(self, users: pa.Array, times: pa.Array) -> pa.Array:
        keys = _keys(users, times)
        at = np.searchsorted(self.keys, keys, side="right") - 1
        ids = _ids(users, pa.array(self.keys[at].imag.astype(np.int64)), self.queries[at])
        return scalars.only(ids, pa.array(self.keys[at].real == keys.real))


def search_ids(columns: Columns, searches: Searches | None) -> pa.Array:
    """An id that a row already has is kept."""
    users, times = scalars.to_id(columns["user_id"]), columns["timestamp"]
    none = pa.nulls(len(users), pa.string())
    kinds = pc.utf8_lower(pc.utf8_trim_whitespace(scalars.to_text(columns["type"])))
    own = _ids(users, times.cast(pa.int64()), _checksums(scalars.to_text(columns.get("query", none))))
    ids = scalars.only(own, pc.equal(kinds, "search").fill_null(False))
    if searches and flags(follows := pc.is_in(kinds, pa.array(["click", "dwell"]))).any():
        ids = pc.if_else(follows, searches.latest(users, times), ids)
    return pc.coalesce(scalars.blank_as_null(scalars.to_id(columns.get("search_id", none))), ids)


def _ids(users: pa.Array, micros: pa.Array, queries: np.ndarray) -> pa.Array:
    return pc.binary_join_element_wise(users, micros.cast(pa.string()), pa.array(queries).cast(pa.string()), ":")


def _keys(users: pa.Array, times: pa.Array) -> np.ndarray:
    """NumPy sorts complex numbers by their real part and then the imaginary, and each holds 53 bits exactly."""
    encoded = users.fill_null("").dictionary_encode()
    hashes = np.array([hash(user) % 2**53 for user in encoded.dictionary.to_pylist()], np.float64)
    return hashes[encoded.indices.to_numpy()] + 1j * times.cast(pa.int64()).fill_null(0).to_numpy()


def _checksums(queries: pa.Array) -> np.ndarray:
    encoded = queries.fill_null("").view(pa.binary()).dictionary_encode()
    return np.array(list(map(zlib.crc32, encoded.dictionary.to_pylist())), np.uint32)[encoded.indices.to_numpy()]
