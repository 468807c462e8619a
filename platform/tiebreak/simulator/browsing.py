"""Who searches a corpus for what, and what they do with any page that they are shown (a position-based model)."""

from typing import NamedTuple

import numpy as np

from tiebreak.simulator.corpus import EXAMINATION, Corpus
from tiebreak.simulator.scenario import Scenario
from tiebreak.simulator.users import draw_sessions, draw_users


class Visits(NamedTuple):
    """One row a search, by user and time. Times are milliseconds from the experiment's start."""

    user: np.ndarray
    time: np.ndarray
    query: np.ndarray
    taste: np.ndarray
    # Multiplies every attractiveness. Its mean is 1.
    eagerness: np.ndarray


class Clicks(NamedTuple):
    """By search and rank."""

    clicked: np.ndarray
    satisfied: np.ndarray
    # These are 0 where there was no click, or no purchase.
    dwell_ms: np.ndarray
    purchase: np.ndarray


def popularity(queries: int) -> np.ndarray:
    """Each query's share of the searches: Zipf's law, with the very top flattened."""
    weights = 1 / (10 + np.arange(queries))
    return weights / weights.sum()


def draw_visits(scenario: Scenario, queries: int, rng: np.random.Generator) -> Visits:
    """The scenario's users, who make one search a visit. Each has a favourite query that they come back to."""
    users = draw_users(scenario, range(scenario.users), rng, None)
    sessions = draw_sessions(scenario, users, rng)
    user, time = (column[sessions.time >= 0] for column in (sessions.user, sessions.time))
    favourite, fresh = (rng.choice(queries, size, p=popularity(queries)) for size in (scenario.users, len(user)))
    query = np.where(rng.random(len(user)) < scenario.traffic.favourite_query, favourite[user], fresh)
    eagerness = users.propensity / users.propensity.mean()
    return Visits(user, time, query, rng.integers(0, 2, scenario.users)[user], eagerness[user])


def browse(corpus: Corpus, visits: Visits, shown: np.ndarray, rng: np.random.Generator, purchase: float = 0) -> Clicks:
    """The more attractive a result is, the likelier a click on it satisfies."""
    attractiveness = _attractiveness(corpus, visits, shown)
    clicked = rng.random(shown.shape) < click_chances(corpus, visits, shown)
    satisfied = clicked & (rng.random(shown.shape) < 0.4 + 0.5 * attractiveness)
    dwell_ms, value = np.zeros(shown.shape, np.int64), np.zeros(shown.shape)
    dwell_ms[clicked] = rng.integers(3_000, 20_000, clicked.sum())
    dwell_ms[satisfied] = rng.integers(32_000, 90_000, satisfied.sum())
    bought = satisfied & (rng.random(shown.shape) < purchase)
    value[bought] = np.round(1 + rng.lognormal(np.log(30), 1.3, bought.sum()), 2)
    return Clicks(clicked, satisfied, dwell_ms, value)


def click_chances(corpus: Corpus, visits: Visits, shown: np.ndarray) -> np.ndarray:
    """By search and rank. A result is looked at with the chance 1 / rank."""
    appeal = np.minimum(_attractiveness(corpus, visits, shown) * visits.eagerness[:, None], corpus.ceiling)
    return np.minimum(EXAMINATION * appeal, 1)


def _attractiveness(corpus: Corpus, visits: Visits, shown: np.ndarray) -> np.ndarray:
    return corpus.attractiveness[visits.taste[:, None], visits.query[:, None], shown]
