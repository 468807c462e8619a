"""Many simulated users under one arm, from which experiments draw their own, with replacement.

The population is then the whole truth, so its values are the ones that intervals must cover, with no error left.
"""

from collections.abc import Callable
from functools import cache, cached_property, lru_cache

import numpy as np

from analysis.gather import EARLIER
from analysis.result import Subset
from analysis.stats.moments import Floats
from analysis.stats.observations import History, covariates
from analysis.sums import HISTORY_DAYS
from assignment.metrics import Metric
from tiebreak.simulator.behaviour import Behaviour, simulate
from tiebreak.simulator.scenario import Arm, Effect, Scenario, Traffic
from tiebreak.simulator.sums import summands, user_sums
from tiebreak.simulator.truth import rows_in_scope, unit_of
from tiebreak.simulator.users import DAY_MS, earliest

SIZE = 60_000
TRIGGERED: tuple[Subset, ...] = ("user", "search", "later")
HISTORY_MS = HISTORY_DAYS * DAY_MS
# Longer than any experiment, so that one integer orders searches by user and then by time.
_STRIDE_MS = 1_000 * DAY_MS

# Gives a sum's value for each user, by its name.
Sums = Callable[[str], Floats]


class Ledger:
    """Running totals over some searches, which give any user's sums at any whole hour, when no session is open."""

    def __init__(self, behaviour: Behaviour, counted: np.ndarray) -> None:
        self._rows = np.flatnonzero(counted)
        self._keys = behaviour.searches.user[self._rows] * _STRIDE_MS + behaviour.searches.time[self._rows]
        starts = np.arange(len(behaviour.users.number)) * _STRIDE_MS
        self._firsts = np.searchsorted(self._keys, starts)
        self._running = {
            name: np.append(0.0, np.cumsum(part)) for name, part in summands(behaviour, self._rows).items()
        }
        # Every experiment looks at the same times.
        self._ends = cache(lambda until: np.searchsorted(self._keys, starts + until))

    def sums(self, users: np.ndarray, until: int) -> Sums:
        first, end = self._span(users, until)
        return lambda name: self._running[name].take(end) - self._running[name].take(first)

    def searches(self, users: np.ndarray, until: int) -> tuple[np.ndarray, np.ndarray]:
        """Each counted search's row in the behaviour, and its user's place in `users`."""
        first, end = self._span(users, until)
        owner = np.repeat(np.arange(len(users)), end - first)
        return self._rows[np.arange(len(owner)) + (end - np.cumsum(end - first))[owner]], owner

    def _span(self, users: np.ndarray, until: int) -> tuple[np.ndarray, np.ndarray]:
        return self._firsts[users], self._ends(until)[users]


class Population:
    def __init__(self, behaviour: Behaviour) -> None:
        self.behaviour = behaviour
        self.size, self.end = len(behaviour.users.number), behaviour.scenario.days * DAY_MS
        searches, during = behaviour.searches, behaviour.searches.time >= 0
        exposure, trigger = earliest(searches.user[during], searches.time[during], self.size), behaviour.first_trigger()
        self.entry: dict[Subset, Floats] = {"all": exposure, **dict.fromkeys(TRIGGERED, trigger)}
        self.history: dict[Subset, dict[str, Floats]] = {"all": self._before(exposure)}
        self.history |= dict.fromkeys(TRIGGERED, self._before(trigger))
        self._ledgers: dict[tuple[Subset, str | None], Ledger] = {}

    def ledger(self, scope: Subset, metric: Metric) -> Ledger:
        key = scope, unit_of(metric, scope)
        if key not in self._ledgers:
            self._ledgers[key] = Ledger(self.behaviour, rows_in_scope(self.behaviour, scope, metric))
        return self._ledgers[key]

    def _before(self, entry: Floats) -> dict[str, Floats]:
        """`earlier_*` is all that came before the entry, and `past_*` leaves out the session in progress."""
        searches = self.behaviour.searches
        ahead = entry[searches.user] - searches.time
        earlier = (ahead > 0) & (ahead <= HISTORY_MS)
        finished = earlier & ~np.isin(searches.session, searches.session[ahead == 0])
        return {
            f"{prefix}_{name}": values
            for prefix, rows in (("earlier", earlier), ("past", finished))
            for name, values in user_sums(self.behaviour, rows).items()
        }


class Cohort:
    """Those of some users who have entered a scope by a time, and what they have done in it."""

    def __init__(self, population: Population, users: np.ndarray, scope: Subset, until: int) -> None:
        self._population, self._scope, self._until = population, scope, until
        self.users = users[population.entry[scope][users] < until]
        self._sums = cache(lambda ledger: cache(ledger.sums(self.users, until)))

    def sums(self, metric: Metric) -> Sums:
        return self._sums(self._population.ledger(self._scope, metric))

    def history(self, name: str) -> Floats:
        return self._population.history[self._scope][name].take(self.users)

    def values(self, metric: Metric) -> tuple[Floats, np.ndarray]:
        """A quantile's single values, and the user of each."""
        rows, owner = self._population.ledger(self._scope, metric).searches(self.users, self._until)
        return getattr(self._population.behaviour.searches, metric.numerator)[rows], owner

    @cached_property
    def covariates(self) -> dict[str, Floats]:
        days_left = (self._until - self._population.entry[self._scope][self.users]) / DAY_MS
        searches, clicked, satisfied, sessions = map(self.history, EARLIER)
        return covariates(History(searches, clicked, satisfied, sessions, days_left))


@lru_cache(maxsize=3)
def population(traffic: Traffic, effect: Effect, days: int, size: int = SIZE) -> Population:
    """Every effect meets the same users with the same luck, so their histories are alike, as randomising makes them."""
    return Population(simulate(Scenario(arms=(Arm("alone", effect),), users=size, days=days, traffic=traffic), seed=0))
