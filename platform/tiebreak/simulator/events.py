"""Behaviour as the raw events that a search service would log, with the mess that the metric rules must clear."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ingest.schema import EVENT_SCHEMA
from tiebreak.simulator.behaviour import PAGE_SIZE, Behaviour, query_changes
from tiebreak.simulator.users import ATTRIBUTES, id_prefix, run_starts
from tiebreak.simulator.vocabulary import REFINEMENTS, topics

_NOT_LOGGED = ("query_text", "results_shown", "first_result", "rankings_differ_at")
RAW_SCHEMA = pa.schema([field for field in EVENT_SCHEMA if field.name not in _NOT_LOGGED])

_TYPED_SHARE = 0.03
_RESENT_SHARE = 0.01
# How a search's clicks report their dwell, and how often.
_ON_CLICK, _BY_EVENT, _UNREPORTED = range(3)
_REPORTING_SHARES = (0.5, 0.15, 0.35)
_DOCUMENTS = 5_003
# The control's places, as an arm orders them on a query that its effect names. Two results are new.
_RESHUFFLED = np.array([100, 2, 0, 3, 1, 5, 101, 4, 6, 8])


def render(behaviour: Behaviour) -> pa.Table:
    """Events of RAW_SCHEMA in order of time, from which the default thresholds recover exactly this behaviour."""
    log = _Log(behaviour)
    parts = [log.exposures(), *log.searches(), *log.bounces(), *log.satisfied_clicks(), log.purchases()]
    events = pa.concat_tables([RAW_SCHEMA.empty_table(), *parts], promote_options="default")
    rows = np.repeat(np.arange(len(events)), 1 + (log.rng.random(len(events)) < _RESENT_SHARE))
    return events.take(rows[np.argsort(events["timestamp"].to_numpy()[rows], kind="stable")])


class _Log:
    """Builds each kind of event. `rows` are always indexes of the searches that the events belong to."""

    def __init__(self, behaviour: Behaviour) -> None:
        self.scenario, self.users, self.facts = behaviour
        self.rng = np.random.default_rng(np.abs(self.facts.time[:4]))
        self.arm = self.users.arm[self.facts.user]
        self.during = self.facts.time >= 0
        self.user_ids = join(id_prefix(self.scenario), self.users.number).take(self.facts.user)
        ordinal = np.arange(len(self.arm)) - np.searchsorted(self.facts.user, self.facts.user)
        self.search_ids = join(self.user_ids, "-", ordinal)
        words = topics(max(self.scenario.traffic.distinct_queries, 8)).take(self.facts.topic)
        self.queries = join(words, pa.array(REFINEMENTS).take(self.facts.refinement))
        self.reporting = self.rng.choice(len(_REPORTING_SHARES), len(self.arm), p=_REPORTING_SHARES)
        self.documents = join("d", np.arange(_DOCUMENTS))
        self.variants = pa.array([arm.name for arm in self.scenario.arms])

    def exposures(self) -> pa.Table:
        during = np.flatnonzero(self.during)
        rows = during[run_starts(self.facts.user[during])]
        time = self.facts.time[rows] - 1_000
        return self._events("exposure", "e", rows, time, attributes=self._attributes(rows), **self._exposure(rows))

    def searches(self) -> list[pa.Table]:
        history, during = np.flatnonzero(~self.during), np.flatnonzero(self.during)
        typed = np.flatnonzero(self.rng.random(len(self.arm)) < _TYPED_SHARE)
        paged = np.flatnonzero(self.facts.paged)
        return [
            self._first_pages(history),
            self._first_pages(during, **self._trigger(during)),
            self._search("k2", typed, self.facts.time[typed] - 600, query=self._prefix(typed, 2)),
            self._search("k3", typed, self.facts.time[typed] - 300, query=self._prefix(typed, 3)),
            self._search("p2", paged, self.facts.time[paged] + 5_000, **self._page(paged, 2)),
        ]

    def bounces(self) -> list[pa.Table]:
        facts, time = self.facts, self.facts.time + self.facts.first_click_ms
        # A short click with no reported dwell is known only by the return to the results.
        back = np.flatnonzero(facts.bounced & (self.reporting == _UNREPORTED))
        return [
            *self._clicks("b", facts.bounce_position, time, facts.bounce_ms),
            self._search("back", back, (time + facts.bounce_ms)[back], **self._page(back, 1)),
        ]

    def satisfied_clicks(self) -> list[pa.Table]:
        return self._clicks("c", self.facts.satisfied_position, self.facts.satisfied_click_time, self.facts.dwell_ms)

    def purchases(self) -> pa.Table:
        rows = np.flatnonzero(self.facts.purchase)
        time = (self.facts.satisfied_click_time + self.facts.dwell_ms)[rows]
        target = self._target(rows, self.facts.satisfied_position)
        return self._events("purchase", "buy", rows, time, value=self.facts.purchase[rows], **target)

    def _events(self, kind: str, tag: str, rows: np.ndarray, time: np.ndarray, **fields: Any) -> pa.Table:
        columns = {
            "type": pa.repeat(kind, len(rows)),
            "user_id": self.user_ids.take(rows),
            "timestamp": round(self.scenario.start.timestamp() * 1e6) + time * 1_000,
            "event_id": join(self.search_ids.take(rows), ":", tag),
            **fields,
        }
        return pa.table(columns).cast(pa.schema(map(RAW_SCHEMA.field, columns)))

    def _search(self, tag: str, rows: np.ndarray, time: np.ndarray, **fields: Any) -> pa.Table:
        return self._events("search", tag, rows, time, search_id=join(self.search_ids.take(rows), tag), **fields)

    def _first_pages(self, rows: np.ndarray, **fields: Any) -> pa.Table:
        fields |= {"answered": self.facts.answered[rows], "latency_ms": self.facts.latency_ms[rows]}
        fields |= {"attributes": self._attributes(rows), **self._page(rows, 1)}
        return self._search("", rows, self.facts.time[rows], **fields)

    def _clicks(self, tag: str, position: np.ndarray, time: np.ndarray, dwell_ms: np.ndarray) -> list[pa.Table]:
        rows = np.flatnonzero(position)
        dwell = pa.array(dwell_ms[rows] / 1000, mask=self.reporting[rows] != _ON_CLICK)
        fields = {"position": position[rows], "dwell_seconds": dwell, **self._target(rows, position)}
        events = [self._events("click", tag, rows, time[rows], **fields)]
        rows = rows[self.reporting[rows] == _BY_EVENT]
        for beat, so_far in enumerate([dwell_ms[rows] // 2, dwell_ms[rows]]):
            fields = {"dwell_seconds": so_far / 1000, **self._target(rows, position)}
            events.append(self._events("dwell", f"{tag}{beat}", rows, time[rows] + so_far, **fields))
        return events

    def _target(self, rows: np.ndarray, position: np.ndarray) -> dict[str, pa.Array]:
        page = pa.array(["", "p2"]).take(self.facts.paged[rows].astype(int))
        document = self._document(rows, self.arm[rows], position[rows])
        return {"search_id": join(self.search_ids.take(rows), page), "doc_id": document}

    def _prefix(self, rows: np.ndarray, letters: int) -> pa.Array:
        return pc.utf8_slice_codeunits(self.queries.take(rows), 0, letters)

    def _page(self, rows: np.ndarray, page: int) -> dict[str, Any]:
        return {
            "query": self.queries.take(rows),
            "results": self._results(rows, self.arm[rows], page),
            "result_count": ~self.facts.zero_results[rows] * (2 * PAGE_SIZE + 5_000 // (1 + self.facts.topic[rows])),
            "page": np.full(len(rows), page),
        }

    def _results(self, rows: np.ndarray, arm: np.ndarray, page: int) -> pa.Array:
        lengths = PAGE_SIZE * ~self.facts.zero_results[rows]
        position = np.arange(lengths.sum()) % PAGE_SIZE + 1 + (page - 1) * PAGE_SIZE
        documents = self._document(np.repeat(rows, lengths), np.repeat(arm, lengths), position)
        return pa.ListArray.from_arrays(np.concatenate([[0], np.cumsum(lengths)]), documents)

    def _document(self, rows: np.ndarray, arm: np.ndarray, position: np.ndarray) -> pa.Array:
        """On a triggered query, each arm turns the control's page round by a different number of places."""
        page, place = np.divmod(position - 1, PAGE_SIZE)
        turn = (self.facts.triggered & self.during)[rows] * np.where(arm, 1 + (arm + 1) % (PAGE_SIZE - 1), 0)
        query = self.facts.topic[rows] * len(REFINEMENTS) + self.facts.refinement[rows]
        named = (self.facts.refinement[rows] == 0) & (query_changes(self.scenario, arm, self.facts.topic[rows]) != 0)
        place = np.where(named & (turn > 0), _RESHUFFLED[place], (place + turn) % PAGE_SIZE)
        return self.documents.take((query * 31 + (page * PAGE_SIZE + place) * 211) % _DOCUMENTS)

    def _exposure(self, rows: np.ndarray) -> dict[str, pa.Array]:
        variant = self.variants.take(self.arm[rows])
        return {"experiment": pa.repeat(self.scenario.experiment, len(rows)), "variant": variant}

    def _trigger(self, rows: np.ndarray) -> dict[str, Any]:
        if self.scenario.trigger_log is None:
            return {}
        if self.scenario.trigger_log == "flag":
            return {**self._exposure(rows), "triggered": self.facts.triggered[rows]}
        arms = len(self.variants)
        arm = np.tile(np.arange(arms), len(rows))
        rankings = maps(arms, self.variants.take(arm), self._results(np.repeat(rows, arms), arm, 1))
        return {**self._exposure(rows), "rankings": rankings}

    def _attributes(self, rows: np.ndarray) -> pa.Array:
        user = self.facts.user[rows]
        values = pa.concat_arrays(
            [pa.array(list(shares)).take(getattr(self.users, name)[user]) for name, shares in ATTRIBUTES.items()]
        )
        row, name = np.divmod(np.arange(len(values)), len(ATTRIBUTES))
        return maps(len(ATTRIBUTES), pa.array(list(ATTRIBUTES)).take(name), values.take(name * len(rows) + row))


def join(*parts: str | np.ndarray | pa.Array) -> pa.Array:
    texts = (pa.array(part).cast(pa.string()) if isinstance(part, np.ndarray) else part for part in parts)
    return pc.binary_join_element_wise(*texts, "")


def maps(size: int, keys: pa.Array, values: pa.Array) -> pa.Array:
    return pa.MapArray.from_arrays(np.arange(0, len(keys) + 1, size), keys, values)
