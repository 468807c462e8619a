"""The pairs of rankers that the methods are tried on, each with its own queries and users."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tiebreak.simulator.browsing import Visits, draw_visits, popularity
from tiebreak.simulator.corpus import Corpus, Ranker, best_first, draw_corpus
from tiebreak.simulator.interleaved import RETURNING
from tiebreak.simulator.scenario import Scenario

QRELS, RUNS = "qrels.txt", {"stem": "bm25_stem.run", "nostem": "bm25_nostem.run"}
# By grade. Grades 4 to 1 are Cleverdon's codes 1 to 4.
_ATTRACTIVENESS, _IRRELEVANT = {4: 0.9, 3: 0.9, 2: 0.6, 1: 0.3}, 0.05
# Any nearer in true clicks, and "the better ranker" says little.
_LEAST_GAP = 0.02


class Case(NamedTuple):
    # Its first ranker is the better one, by true clicks a search.
    corpus: Corpus
    visits: Visits


class Cranfield(NamedTuple):
    """By query and document, over the documents in either run."""

    attractiveness: np.ndarray
    # By run first. A document that a run lacks ranks after all that it has.
    ranks: np.ndarray

    @classmethod
    def read(cls, folder: Path) -> "Cranfield":
        grades = {(query, document): int(grade) for query, _, document, grade in _rows(folder / QRELS)}
        found: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(lambda: [np.nan] * len(RUNS)))
        for run, name in enumerate(RUNS.values()):
            for query, _, document, rank, _, _ in _rows(folder / name):
                found[query][document][run] = int(rank)
        shape = len(found), max(map(len, found.values()))
        attractiveness, ranks = np.zeros(shape), np.full((*shape, len(RUNS)), np.nan)
        for row, (query, documents) in enumerate(found.items()):
            ranks[row, : len(documents)] = list(documents.values())
            judged = (grades.get((query, document), 0) for document in documents)
            attractiveness[row, : len(documents)] = [_ATTRACTIVENESS.get(grade, _IRRELEVANT) for grade in judged]
        ranks = np.moveaxis(ranks, 2, 0)
        padding = np.isnan(ranks).all(axis=0)
        return cls(attractiveness, np.where(padding, 1e9, np.nan_to_num(ranks, nan=np.nanmax(ranks) + 1)))

    def reference(self, users: int, differing: bool, rng: np.random.Generator) -> Case:
        """The two runs as they are."""
        corpus = Corpus(self.attractiveness[None], dict(zip(RUNS, map(best_first, -self.ranks), strict=True)), np.inf)
        return Case(corpus, _one_search_each(corpus, users, differing, rng))

    def derived(self, users: int, differing: bool, rng: np.random.Generator) -> Case:
        """Two blends of the runs' log ranks, each with some noise, on a bootstrap sample of the queries."""
        while True:
            queries = rng.choice(len(self.attractiveness), len(self.attractiveness))
            rankings = {name: self._blend(rng)[queries] for name in "ab"}
            if corpus := _better_first(Corpus(self.attractiveness[None, queries], rankings, np.inf)):
                return Case(corpus, _one_search_each(corpus, users, differing, rng))

    def _blend(self, rng: np.random.Generator) -> np.ndarray:
        share, noise = rng.random(), rng.uniform(0, 0.6)
        first, second = np.log(self.ranks)
        return best_first(rng.normal(0, noise, first.shape) - share * first - (1 - share) * second)


def returning(users: int, rng: np.random.Generator) -> Case:
    """Two rankers of random quality and likeness, and two weeks of the simulator's users."""
    queries = RETURNING.distinct_queries
    while True:
        quirk = rng.uniform(0.1, 0.6)
        rankers = [Ranker(name, rng.uniform(0.6, 1.2), quirk * rng.uniform(0.5, 1.5)) for name in "ab"]
        if corpus := _better_first(draw_corpus(queries, rankers, rng), popularity(queries)):
            return Case(corpus, draw_visits(Scenario(users=users, traffic=RETURNING), queries, rng))


def _better_first(corpus: Corpus, shares: np.ndarray | None = None) -> Corpus | None:
    (low, worse), (high, better) = sorted((corpus.quality(name, shares), name) for name in corpus.rankings)
    ordered = corpus._replace(rankings={name: corpus.rankings[name] for name in (better, worse)})
    return ordered if high > low * (1 + _LEAST_GAP) else None


def _one_search_each(corpus: Corpus, users: int, differing: bool, rng: np.random.Generator) -> Visits:
    """Users who differ have a gamma factor, of mean 1 and variance 2, on their chances of a click."""
    user, zeros = np.arange(users), np.zeros(users, np.int64)
    eagerness = rng.gamma(1 / 2, 2, users) if differing else np.ones(users)
    return Visits(user, zeros, user % corpus.queries, zeros, eagerness)


def _rows(path: Path) -> list[list[str]]:
    return [line.split() for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]
