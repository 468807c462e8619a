"""Simulated users of an A/B test of two rankers, who look at each rank with the chance 1 / rank."""

import numpy as np

from tiebreak.simulator.browsing import Visits, browse, popularity
from tiebreak.simulator.corpus import Ranker, draw_corpus
from tiebreak.simulator.pages import Pages
from tiebreak.simulator.scenario import Scenario

RANKERS = (Ranker("a", quirk=0.6), Ranker("b", quirk=0.6))
SEARCHES_EACH = 5
HOUR_MS = 3_600_000


def ab_test(searches: int, queries: int, seed: int, rankers: tuple[Ranker, ...] = RANKERS) -> Pages:
    rng = np.random.default_rng(seed)
    corpus = draw_corpus(queries, rankers, rng)
    user, visit = np.divmod(np.arange(searches), SEARCHES_EACH)
    query = rng.choice(queries, searches, p=popularity(queries))
    eagerness = rng.uniform(0.5, 1.5, user[-1] + 1)[user]
    visits = Visits(user, visit * HOUR_MS + user % HOUR_MS, query, np.zeros_like(user), eagerness)
    shown = np.stack(list(corpus.rankings.values()))[user % len(rankers), query]
    return Pages(Scenario(), visits, shown, browse(corpus, visits, shown, rng))
