"""A simulated interleaving experiment, whose lists the SDK merges. `simulate(Contest(), seed).events()` is its log."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from msgspec import Struct

from assignment.plan import Interleaving, Plan
from tiebreak.simulator.behaviour import PAGE_SIZE
from tiebreak.simulator.browsing import Visits, browse, draw_visits
from tiebreak.simulator.corpus import Corpus, Ranker, draw_corpus
from tiebreak.simulator.events import maps
from tiebreak.simulator.pages import Pages, id_lists, paged
from tiebreak.simulator.scenario import Scenario, Traffic
from tiebreak_sdk import interleave

NO_OWNER = -1
RETURNING = Traffic(history_days=0, returns_per_day=0.3, distinct_queries=2_000)


class Contest(Struct, frozen=True, kw_only=True):
    """By default the challenger is the better ranker."""

    # The users and their traffic. Its arms play no part.
    scenario: Scenario = Scenario(users=2_000, traffic=RETURNING)
    rankers: tuple[Ranker, ...] = (Ranker("incumbent"), Ranker("challenger", error=0.6))
    interleaving: Interleaving = Interleaving()
    # How far the users' tastes are opposed: at 1, style counts as much as relevance.
    tastes: float = 0

    def plan(self) -> Plan:
        split = {ranker.name: 1.0 for ranker in self.rankers}
        return Plan(experiment=self.scenario.experiment, split=split, interleaving=self.interleaving)


class Interleaved(NamedTuple):
    contest: Contest
    corpus: Corpus
    pages: Pages
    # By search and rank: the owner's place among the rankers, or NO_OWNER.
    teams: np.ndarray

    def events(self) -> pa.Table:
        query, names = self.pages.visits.query, pa.array(list(self.corpus.rankings))
        lists = np.stack(list(self.corpus.rankings.values()), axis=1)[query]
        rankers = names.take(np.tile(np.arange(len(names)), len(query)))
        exposures = self.pages.events(
            "exposure",
            np.arange(len(query)),
            experiment=pa.repeat(self.contest.scenario.experiment, len(query)),
            method=pa.repeat(self.contest.interleaving.method, len(query)),
            teams=paged(names.take(pa.array(self.teams.ravel(), mask=self.teams.ravel() == NO_OWNER))),
            results=id_lists(query, self.pages.shown),
            rankings=maps(len(names), rankers, id_lists(np.repeat(query, len(names)), lists)),
        )
        return self.pages.log(exposures)


def simulate(contest: Contest, seed: int) -> Interleaved:
    rng, scenario = np.random.default_rng(seed), contest.scenario
    corpus = draw_corpus(scenario.traffic.distinct_queries, contest.rankers, rng, contest.tastes)
    visits = draw_visits(scenario, corpus.queries, rng)
    shown, teams = merge(corpus, visits, contest.interleaving, seed)
    clicks = browse(corpus, visits, shown, rng, scenario.traffic.purchase)
    return Interleaved(contest, corpus, Pages(scenario, visits, shown, clicks), teams)


def merge(corpus: Corpus, visits: Visits, interleaving: Interleaving, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The documents shown and their owners, by search and rank. A user who repeats a query gets the same list."""
    asked, rows = np.unique(visits.user * corpus.queries + visits.query, return_inverse=True)
    pages = zip(*(ranking.astype(str).tolist() for ranking in corpus.rankings.values()), strict=True)
    lists = [dict(zip(corpus.rankings, page, strict=True)) for page in pages]
    places = {None: NO_OWNER} | {name: place for place, name in enumerate(corpus.rankings)}
    shown, teams = np.empty((2, len(asked), PAGE_SIZE), np.int64)
    for row, key in enumerate(asked.tolist()):
        merged = interleave(lists[key % corpus.queries], PAGE_SIZE, f"{seed}:{key}", interleaving.method)
        shown[row], teams[row] = list(map(int, merged.results)), [places[team] for team in merged.teams]
    return shown[rows], teams[rows]
