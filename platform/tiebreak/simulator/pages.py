"""Pages of a corpus, and the clicks on them, as raw events."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from tiebreak.simulator.behaviour import PAGE_SIZE, PAUSE_MS
from tiebreak.simulator.browsing import Clicks, Visits
from tiebreak.simulator.events import RAW_SCHEMA, join
from tiebreak.simulator.scenario import Scenario
from tiebreak.simulator.users import id_prefix
from tiebreak.simulator.vocabulary import topics


class Pages(NamedTuple):
    """`rows` are always indexes of the visits that the events belong to."""

    scenario: Scenario
    visits: Visits
    # By search and rank.
    shown: np.ndarray
    clicks: Clicks

    def log(self, *others: pa.Table) -> pa.Table:
        """Searches, clicks, purchases and any other events, in RAW_SCHEMA and in order of time."""
        parts = [RAW_SCHEMA.empty_table(), *others, self._searches(), *self._clicks()]
        return pa.concat_tables(parts, promote_options="default").sort_by("timestamp")

    def events(self, kind: str, rows: np.ndarray, after_ms: np.ndarray | int = 0, **fields: Any) -> pa.Table:
        user_ids = join(id_prefix(self.scenario), self.visits.user[rows])
        columns = {
            "type": pa.repeat(kind, len(rows)),
            "user_id": user_ids,
            "timestamp": round(self.scenario.start.timestamp() * 1e6) + (self.visits.time[rows] + after_ms) * 1_000,
            "search_id": join(user_ids, "-", rows),
            **fields,
        }
        return pa.table(columns).cast(pa.schema(map(RAW_SCHEMA.field, columns)))

    def _searches(self) -> pa.Table:
        query = self.visits.query
        text = topics(int(query.max()) + 1).take(query)
        return self.events("search", np.arange(len(query)), query=text, results=id_lists(query, self.shown))

    def _clicks(self) -> list[pa.Table]:
        rows, place = where = np.nonzero(self.clicks.clicked)
        spent = self.clicks.dwell_ms + PAUSE_MS * self.clicks.clicked
        after_ms = 4_000 + (np.cumsum(spent, axis=1) - spent)[where]
        dwell_ms, value = self.clicks.dwell_ms[where], self.clicks.purchase[where]
        documents = _ids(self.visits.query[rows], self.shown[where])
        clicks = self.events(
            "click", rows, after_ms, doc_id=documents, position=place + 1, dwell_seconds=dwell_ms / 1e3
        )
        return [
            clicks,
            self.events("purchase", rows, after_ms + dwell_ms, doc_id=documents, value=value).filter(value > 0),
        ]


def id_lists(query: np.ndarray, pages: np.ndarray) -> pa.Array:
    return paged(_ids(np.repeat(query, PAGE_SIZE), pages.ravel()))


def paged(values: pa.Array) -> pa.Array:
    return pa.ListArray.from_arrays(np.arange(0, len(values) + 1, PAGE_SIZE), values)


def _ids(query: np.ndarray, document: np.ndarray) -> pa.Array:
    return join("q", query, "-d", document)
