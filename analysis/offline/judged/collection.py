"""Qrels and runs with their ids numbered alike, so that they can be matched as arrays."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analysis.offline.judged.derived import from_clicks
from ingest.errors import InputError

# A pair of a query and a document is one number: the query's times this, plus the document's.
STRIDE = 2**32


@dataclass(frozen=True)
class Pairs:
    """Qrels, whose values are grades, or a run, whose values are ranks. The keys ascend."""

    keys: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, keys: np.ndarray, values: np.ndarray) -> Self:
        order = np.argsort(keys, kind="stable")
        return cls(keys[order], values[order].astype(np.int64))

    @property
    def queries(self) -> np.ndarray:
        return self.keys // STRIDE

    def where(self, kept: np.ndarray | slice) -> Self:
        return replace(self, keys=self.keys[kept], values=self.values[kept])

    def top(self, depth: int) -> Self:
        return self.where(self.values <= depth)

    def of_queries(self, start: int, stop: int) -> Self:
        return self.where(slice(*np.searchsorted(self.keys, [start * STRIDE, stop * STRIDE])))

    def look_up(self, keys: np.ndarray) -> np.ndarray:
        """The value of each key, or NaN."""
        if not len(self.keys):
            return np.full(len(keys), np.nan)
        places = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[places] == keys, self.values[places], np.nan)


@dataclass(frozen=True)
class Collection:
    # The judged queries, which have the first numbers.
    queries: list[str]
    qrels: Pairs
    runs: dict[str, Pairs]
    # Each run as its rank column orders it.
    stated: dict[str, Pairs]
    from_clicks: bool

    def judged(self, run: Pairs) -> Pairs:
        return run.of_queries(0, len(self.queries))

    def missing(self, name: str) -> list[str]:
        return [self.queries[at] for at in np.setdiff1d(np.arange(len(self.queries)), self.runs[name].top(1).queries)]


def collect(qrels: pa.Table, runs: Mapping[str, pa.Table]) -> Collection:
    tables = [qrels, *runs.values()]
    queries, docs = (
        pc.dictionary_encode(pa.concat_tables(table.select([name]) for table in tables)[name]).combine_chunks()
        for name in ("query", "doc_id")
    )
    keys = queries.indices.to_numpy().astype(np.int64) * STRIDE + docs.indices.to_numpy()
    judged, *ranked = np.split(keys, np.cumsum([len(table) for table in tables[:-1]]))
    scored, stated = {}, {}
    for (name, run), own in zip(runs.items(), ranked, strict=True):
        # The qrels' ids were numbered first.
        for column, noun, number in (("query", "query", np.floor_divide), ("doc_id", "document", np.mod)):
            if number(own, STRIDE).min() > number(judged, STRIDE).max():
                raise InputError(
                    f"No {noun} id in the run {name} is in the qrels, so it cannot be scored. The run has "
                    f"{examples(pc.unique(run[column])[:4].to_pylist())} and the qrels have "
                    f"{examples(pc.unique(qrels[column])[:4].to_pylist())}. Ids must match exactly, as text."
                )
        _refuse_respelled(name, run, qrels)
        scored[name] = Pairs.of(own, run["rank"].to_numpy())
        agree = run["rank"].equals(run["stated_rank"])
        stated[name] = scored[name] if agree else Pairs.of(own, run["stated_rank"].to_numpy())
    names = queries.dictionary[: judged.max() // STRIDE + 1].to_pylist()
    return Collection(names, Pairs.of(judged, qrels["grade"].to_numpy()), scored, stated, from_clicks(qrels))


def _refuse_respelled(name: str, run: pa.Table, qrels: pa.Table) -> None:
    """With 001 for 1, only the longer ids match. The rest would score zero, and decide the verdict."""
    own, judged = (set(pc.unique(table["query"]).to_pylist()) for table in (run, qrels))
    missing = {_loosely(query): query for query in sorted(judged - own)}
    for query in sorted(own - judged):
        if alike := missing.get(_loosely(query)):
            raise InputError(
                f"The run {name} has the query {examples([query])} where the qrels have {examples([alike])}. "
                "Ids must match exactly, as text."
            )


def _loosely(query: str) -> str:
    return re.sub(r"(?<!\d)0+(?=\d)", "", query).casefold()


def examples(ids: list[str]) -> str:
    return ", ".join(f'"{each:.60}"' for each in ids[:3]) + (", …" if len(ids) > 3 else "")
