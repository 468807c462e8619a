"""Queries whose documents each have their own attractiveness, and rankers of known quality."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from scipy.special import expit

from tiebreak.simulator.behaviour import PAGE_SIZE

EXAMINATION = 1 / np.arange(1, PAGE_SIZE + 1)
_CANDIDATES = 40


class Ranker(Struct, frozen=True):
    """It sorts by relevance (standard normal) plus errors with these standard deviations."""

    name: str
    # An error that all rankers make alike, each to its own degree. Less of it is a better ranker.
    error: float = 1
    # An error of its own, which sets its lists apart.
    quirk: float = 0.3
    # How far it favours what the first taste likes or, if negative, the second.
    leaning: float = 0


class Corpus(NamedTuple):
    """Documents are numbered within their query."""

    # By taste, query and document: the chance that an ordinary user clicks it once they have looked at it.
    attractiveness: np.ndarray
    # By ranker: a page of documents for each query.
    rankings: dict[str, np.ndarray]
    # The most that a user's eagerness can make of an attractiveness. Above 1, eager users also look further down.
    ceiling: float = 1

    @property
    def queries(self) -> int:
        return self.attractiveness.shape[1]

    def quality(self, ranker: str, popularity: np.ndarray | None = None) -> float:
        """The true clicks a search for ordinary users shown this ranker alone. Queries count alike by default."""
        shown = np.take_along_axis(self.attractiveness.mean(axis=0), self.rankings[ranker], axis=1)
        return float(np.average(shown @ EXAMINATION, weights=popularity))


def draw_corpus(queries: int, rankers: Sequence[Ranker], rng: np.random.Generator, tastes: float = 0) -> Corpus:
    """With `tastes`, documents have a style that counts for one half of the users and against for the other."""
    relevance, style, error = rng.standard_normal((3, queries, _CANDIDATES))
    appeal = np.stack([relevance + tastes * style, relevance - tastes * style])
    scores = {
        each.name: relevance + each.error * error + each.leaning * style + rng.normal(0, each.quirk, error.shape)
        for each in rankers
    }
    return Corpus(expit(1.3 * appeal - 2.8), {name: best_first(score) for name, score in scores.items()})


def best_first(scores: np.ndarray) -> np.ndarray:
    """A page for each row of scores."""
    return np.argsort(-scores, axis=1, kind="stable")[:, :PAGE_SIZE]
