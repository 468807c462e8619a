"""Who the simulated users are, and when they visit."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tiebreak.simulator.scenario import Scenario

# Gives a user id's variant.
Assign = Callable[[str], str]

HOUR_MS = 3_600_000
DAY_MS = 24 * HOUR_MS
ATTRIBUTES = {
    "country": {"US": 0.4, "DE": 0.2, "GB": 0.15, "FR": 0.1, "JP": 0.1, "BR": 0.05},
    "device": {"mobile": 0.55, "desktop": 0.38, "tablet": 0.07},
}


class Users(NamedTuple):
    """One row a user. `arm` indexes the scenario's arms, and `country` and `device` the values in ATTRIBUTES."""

    number: np.ndarray
    arm: np.ndarray
    new: np.ndarray
    lapsed: np.ndarray
    activity: np.ndarray
    # The chance of a satisfied click on an ordinary search.
    propensity: np.ndarray
    country: np.ndarray
    device: np.ndarray

    def having(self, attribute: str, value: str) -> np.ndarray:
        return getattr(self, attribute) == list(ATTRIBUTES[attribute]).index(value)


class Sessions(NamedTuple):
    """One row a session, by user and time. Times are milliseconds from the experiment's start; history is negative."""

    user: np.ndarray
    time: np.ndarray
    # Seeds all that happens in the session.
    key: np.ndarray


def id_prefix(scenario: Scenario) -> str:
    """A user's id is this and their number, so that several scenarios can share a store."""
    return f"{scenario.experiment}-u"


def draw_users(scenario: Scenario, numbers: range, rng: np.random.Generator, assign: Assign | None) -> Users:
    size, skew = len(numbers), scenario.traffic.activity_skew
    arm, tenure = _choose([arm.weight for arm in scenario.arms], size, rng), rng.random(size)
    users = Users(
        number=np.arange(numbers.start, numbers.stop),
        arm=arm,
        new=tenure < scenario.traffic.new_users,
        lapsed=tenure >= max(1 - scenario.traffic.lapsed_users, scenario.traffic.new_users),
        activity=rng.lognormal(-(skew**2) / 2, skew, size),
        # Kept off 0 and 1, so that an effect of several points fits every user.
        propensity=0.12 + 0.8 * rng.beta(1.2, 1.2, size),
        **{name: _choose(list(shares.values()), size, rng) for name, shares in ATTRIBUTES.items()},
    )
    if assign:
        places, prefix = {arm.name: place for place, arm in enumerate(scenario.arms)}, id_prefix(scenario)
        users = users._replace(arm=np.array([places[assign(f"{prefix}{number}")] for number in numbers]))
    logged = rng.random(size) >= np.array([arm.effect.lost_users for arm in scenario.arms])[users.arm]
    return Users(*(column[logged] for column in users))


def draw_sessions(scenario: Scenario, users: Users, rng: np.random.Generator) -> Sessions:
    """All but the lapsed users visit during the experiment, and all but the new ones before it.

    A session begins in the first ten minutes of an hour and lasts under twenty, so no two run together.
    """
    hours, history = 24 * scenario.days, 24 * scenario.traffic.history_days
    everyone = np.arange(len(users.number))
    visit = rng.integers(0, hours, len(everyone))
    since = np.where(users.new, visit, -history)
    rate = users.activity * scenario.traffic.returns_per_day / 24
    returning = np.repeat(everyone, rng.poisson(rate * (hours - since)))
    known = everyone[~users.new & (history > 0)]
    user = np.concatenate([everyone, returning, known])
    hour = np.concatenate([visit, rng.integers(since[returning], hours), rng.integers(-history, 0, len(known))])
    slots = np.sort((user * (history + hours) + history + hour)[(hour < 0) | ~users.lapsed[user]])
    user, hour = np.divmod(slots[run_starts(slots)], history + hours)
    time = (hour - history) * HOUR_MS + rng.integers(5_000, 600_000, len(user))
    return Sessions(user, time, rng.integers(0, 2**64, len(user), dtype=np.uint64))


def run_starts(values: np.ndarray) -> np.ndarray:
    """Marks the first of each run of equal values, which must not be negative."""
    return np.diff(values, prepend=-1) != 0


def earliest(user: np.ndarray, time: np.ndarray, users: int) -> np.ndarray:
    """Each user's first time, from rows in order of user and time; infinity for a user with no row."""
    first, times = run_starts(user), np.full(users, np.inf)
    times[user[first]] = time[first]
    return times


def _choose(weights: list[float], size: int, rng: np.random.Generator) -> np.ndarray:
    return np.searchsorted(np.cumsum(weights)[:-1] / sum(weights), rng.random(size), side="right")
