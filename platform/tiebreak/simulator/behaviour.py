"""What simulated users do: one row a search, with its outcome as the metric rules would find it."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from tiebreak.simulator.scenario import Scenario, Traffic
from tiebreak.simulator.users import DAY_MS, Assign, Sessions, Users, draw_sessions, draw_users, earliest
from tiebreak.simulator.vocabulary import DEPARTMENTS, REFINEMENTS, triggered_queries

PAGE_SIZE = 10
# From the end of a dwell to the user's next click.
PAUSE_MS = 2_000
_MOST_SEARCHES = len(REFINEMENTS) // 2
_EXAMINED = np.cumsum(1 / np.arange(1, PAGE_SIZE + 1))


class Searches(NamedTuple):
    """One row a search, by user and time. Times are milliseconds from the experiment's start; history is negative.

    A search has at most one short click (a bounce) and then at most one satisfied click. Position 0 means none.
    """

    user: np.ndarray
    session: np.ndarray
    time: np.ndarray
    # Indexes of the vocabulary's topics and refinements.
    topic: np.ndarray
    refinement: np.ndarray
    triggered: np.ndarray
    zero_results: np.ndarray
    answered: np.ndarray
    paged: np.ndarray
    reformulated: np.ndarray
    bounce_position: np.ndarray
    satisfied_position: np.ndarray
    first_click_ms: np.ndarray
    bounce_ms: np.ndarray
    dwell_ms: np.ndarray
    latency_ms: np.ndarray
    # The value of the purchase that followed, or 0.
    purchase: np.ndarray

    @property
    def day(self) -> np.ndarray:
        return self.time // DAY_MS

    @property
    def bounced(self) -> np.ndarray:
        return self.bounce_position > 0

    @property
    def satisfied(self) -> np.ndarray:
        return self.satisfied_position > 0

    @property
    def clicked(self) -> np.ndarray:
        return self.bounced | self.satisfied

    @property
    def good_abandonment(self) -> np.ndarray:
        return self.answered & ~self.clicked & ~self.reformulated

    @property
    def abandoned(self) -> np.ndarray:
        return ~self.clicked & ~self.good_abandonment

    @property
    def satisfied_click_time(self) -> np.ndarray:
        return self.time + self.first_click_ms + self.bounced * (self.bounce_ms + PAUSE_MS)

    def where(self, rows: np.ndarray) -> "Searches":
        return Searches(*(column[rows] for column in self))


class Behaviour(NamedTuple):
    scenario: Scenario
    users: Users
    searches: Searches

    def first_trigger(self) -> np.ndarray:
        """The time of each user's first triggered search in the experiment, or infinity."""
        rows = self.searches.triggered & (self.searches.time >= 0)
        return earliest(self.searches.user[rows], self.searches.time[rows], len(self.users.number))


def simulate(scenario: Scenario, seed: int, assign: Assign | None = None) -> Behaviour:
    """A whole experiment at once. Variants are drawn by weight unless `assign` gives them."""
    return next(simulate_in_chunks(scenario, seed, assign, scenario.users))


def simulate_in_chunks(
    scenario: Scenario, seed: int, assign: Assign | None = None, users: int = 20_000
) -> Iterator[Behaviour]:
    """An experiment of any size, so many users at a time."""
    for first in range(0, scenario.users, users):
        rng = np.random.default_rng([seed, first])
        people = draw_users(scenario, range(first, min(first + users, scenario.users)), rng, assign)
        sessions = draw_sessions(scenario, people, rng)
        behaviour = _play(scenario, people, sessions, np.full(len(people.number), np.inf))
        if any(arm.effect.spillover for arm in scenario.arms):
            # Nothing up to the first trigger depends on spillover, so a replay finds it at the same time.
            behaviour = _play(scenario, people, sessions, behaviour.first_trigger())
        yield behaviour


class _Dice:
    """Random numbers that depend only on a session's key, the step and the order of the calls (SplitMix64).

    A session therefore has the same luck in every arm, which lets a true effect be measured with little noise.
    """

    def __init__(self, keys: np.ndarray, step: int) -> None:
        self._keys, self._calls = keys, count(1 + 100 * step)

    def uniform(self) -> np.ndarray:
        bits = self._keys + np.uint64(next(self._calls) * 0x9E3779B97F4A7C15 % 2**64)
        bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9
        bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB
        return ((bits >> 32).view(np.int64) + 0.5) / 2**32

    def chance(self, probability: float | np.ndarray) -> np.ndarray:
        return self.uniform() < probability

    def milliseconds(self, least_seconds: float, most_seconds: float) -> np.ndarray:
        return (1000 * (least_seconds + (most_seconds - least_seconds) * self.uniform() ** 2)).astype(np.int64)

    def lognormal(self, median: float, sigma: float) -> np.ndarray:
        return median * np.exp(sigma * ndtri(self.uniform()))

    def position(self) -> np.ndarray:
        """A place on the page, in proportion to 1 / rank."""
        return 1 + np.searchsorted(_EXAMINED, self.uniform() * _EXAMINED[-1])


class _Intents(NamedTuple):
    """The sessions that are about to make another search, and what their last one was."""

    session: np.ndarray
    user: np.ndarray
    time: np.ndarray
    topic: np.ndarray
    retrying: np.ndarray


class _Doses(NamedTuple):
    """The arm, how strongly each session or search feels it, and so the `Effect` fields of the other names."""

    arm: np.ndarray
    strength: np.ndarray
    satisfaction: np.ndarray
    clickbait: np.ndarray
    giving_up: np.ndarray
    spillover: np.ndarray
    latency_ms: np.ndarray


def query_changes(scenario: Scenario, arm: np.ndarray, topic: np.ndarray) -> np.ndarray:
    """What `Effect.queries` adds to the chance of satisfaction, for searches in a topic's first wording."""
    changes = np.zeros(len(topic))
    for place, each in enumerate(scenario.arms):
        for query, change in each.effect.queries:
            known = triggered_queries(max(scenario.traffic.distinct_queries, 2 * DEPARTMENTS))
            if query not in known:
                raise ValueError(f"{query!r} is not a triggered query. The commonest are {list(known)[:8]}.")
            changes[(arm == place) & (topic == known[query])] += change
    return changes


def _play(scenario: Scenario, users: Users, sessions: Sessions, first_trigger: np.ndarray) -> Behaviour:
    """Plays all the sessions side by side, a search at a time."""
    size, doses = len(sessions.user), _doses(scenario, users, sessions)
    department = (sessions.key % DEPARTMENTS).astype(np.int64)
    intents = _Intents(np.arange(size), sessions.user, sessions.time, department, np.zeros(size, bool))
    steps = []
    for step in range(_MOST_SEARCHES):
        dice = _Dice(sessions.key[intents.session], step)
        dose = _Doses(*(column[intents.session] for column in doses))
        dose = dose._replace(spillover=dose.spillover * (intents.time > first_trigger[intents.user]))
        searches = _search(scenario, intents, users.propensity[intents.user], dose, dice, step)
        steps.append(searches)
        intents = _carry_on(searches, dice)
    played = Searches(*map(np.concatenate, zip(*steps, strict=True)))
    return Behaviour(scenario, users, played.where(np.argsort(played.session, kind="stable")))


def _doses(scenario: Scenario, users: Users, sessions: Sessions) -> _Doses:
    effects, during = [arm.effect for arm in scenario.arms], sessions.time >= 0
    exposed_at = earliest(sessions.user[during], sessions.time[during], len(users.number))
    days = np.maximum(sessions.time - exposed_at[sessions.user], 0) / DAY_MS
    reached = np.ones(len(users.number), bool)
    for place, effect in enumerate(effects):
        if effect.segment:
            reached &= (users.arm != place) | users.having(*effect.segment)
    arm = users.arm[sessions.user]
    half_life = np.array([effect.half_life_days for effect in effects])[arm]
    strength = (during & reached[sessions.user]) * np.exp2(-days / half_life)
    felt = (strength * np.array([getattr(e, name) for e in effects])[arm] for name in _Doses._fields[2:])
    return _Doses(arm, strength, *felt)


def _search(
    scenario: Scenario, intents: _Intents, propensity: np.ndarray, dose: _Doses, dice: _Dice, step: int
) -> Searches:
    traffic = scenario.traffic
    triggered = dice.chance(traffic.trigger_rate)
    found = ~dice.chance(traffic.zero_results)
    if scenario.trigger_log == "rankings":
        triggered &= found
    answered = found & dice.chance(traffic.answered)
    paged = found & dice.chance(0.05)
    appeal = propensity * np.where(answered, 0.5, 1) * np.where(intents.retrying, 0.8, 1)
    lured = triggered & dice.chance(dose.clickbait)
    luck = dice.uniform()
    bounced = found & (lured | dice.chance(0.4 * appeal))
    informed = answered & ~bounced & dice.chance(0.8)
    retries = dice.chance(traffic.retry - triggered * dose.giving_up) & (step + 1 < _MOST_SEARCHES)
    position = dice.position() + PAGE_SIZE * paged
    bounce_position = bounced * (dice.position() + PAGE_SIZE * paged)
    topic = np.where(intents.retrying, intents.topic, _new_topic(traffic, intents.topic, triggered, dice))
    own = ~intents.retrying * dose.strength * query_changes(scenario, dose.arm, topic)
    # Only a search with results can feel the change, which is stated over all of them.
    change = np.where(triggered, dose.satisfaction + own, dose.spillover) / (1 - traffic.zero_results)
    satisfied = found & ~lured & (luck < appeal + change)
    satisfied_position = satisfied * position
    return Searches(
        user=intents.user,
        session=intents.session,
        time=intents.time,
        topic=topic,
        refinement=intents.retrying * (2 * step + triggered),
        triggered=triggered,
        zero_results=~found,
        answered=answered,
        paged=paged,
        reformulated=~satisfied & ~informed & retries,
        bounce_position=bounce_position * (bounce_position != satisfied_position),
        satisfied_position=satisfied_position,
        first_click_ms=dice.milliseconds(3, 15) + 5_000 * paged,
        bounce_ms=dice.milliseconds(3, 20),
        dwell_ms=dice.milliseconds(32, 90),
        latency_ms=np.round(dice.lognormal(traffic.median_latency_ms, 0.5) + dose.latency_ms, 1),
        purchase=(satisfied & dice.chance(traffic.purchase)) * np.round(1 + dice.lognormal(30, 1.3), 2),
    )


def _new_topic(traffic: Traffic, previous: np.ndarray, triggered: np.ndarray, dice: _Dice) -> np.ndarray:
    """A Zipf draw from another department. Triggered queries are a pool of their own, so the text decides the flag."""
    ranks = max(traffic.distinct_queries // (2 * DEPARTMENTS), 1)
    rank = ((ranks + 1) ** dice.uniform()).astype(np.int64) - 1
    department = (previous + 1 + (dice.uniform() * (DEPARTMENTS - 1)).astype(np.int64)) % DEPARTMENTS
    return (2 * rank + triggered) * DEPARTMENTS + department


def _carry_on(searches: Searches, dice: _Dice) -> _Intents:
    """The sessions that go on, to a retry or to another need."""
    time = searches.satisfied_click_time + searches.satisfied * searches.dwell_ms + dice.milliseconds(4, 12)
    going = np.flatnonzero(searches.reformulated | dice.chance(0.25))
    columns = (searches.session, searches.user, time, searches.topic, searches.reformulated)
    return _Intents(*(column[going] for column in columns))
