"""What planning needs to know of the traffic: how users accumulate, and how noisy each metric is."""

import bisect
import math
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from analysis.result import Scope, Subset


class Spread(Struct, frozen=True):
    """One metric in one scope. Its sizes are per exposed user, triggered or not."""

    value: float
    # The variance of the estimate times the users: without covariates, and with them.
    plain: float
    adjusted: float
    # The metric's denominator, the share of the users who are in the scope, and the share who have its event there.
    weight: float = 1
    reach: float = 1
    with_event: float = 1
    # With the primary metric's estimate, in the verdict's scope.
    correlation: float = 0


Spreads = dict[Subset, dict[str, Spread]]


class Window(Struct, frozen=True):
    """An experiment of this length on all the traffic."""

    days: int
    users: int
    spreads: Spreads


class Profile(Struct, frozen=True):
    """At least two windows, from the shortest. Between and beyond them, sizes follow a power of the days."""

    windows: list[Window]

    def covers(self, days: float) -> bool:
        return self.windows[0].days <= days <= self.windows[-1].days

    def users(self, days: float) -> float:
        near, far, step = self._around(days)
        # However traffic has moved lately, unique users neither shrink nor outgrow the days.
        growth = min(max(far.users / near.users, 1), far.days / near.days)
        return far.users * growth ** (step - 1) if step > 1 else near.users * growth**step

    def spreads(self, days: float) -> Spreads:
        near, far, step = self._around(days)
        if step < 0:
            return near.spreads
        blend = _blend if step <= 1 else _extend
        return _pairwise(near.spreads, far.spreads, lambda a, b: blend(a, b, step))

    def _around(self, days: float) -> tuple[Window, Window, float]:
        """The nearest two windows, and where the days lie on a log scale with those at 0 and 1."""
        index = bisect.bisect_left(self.windows, days, 1, len(self.windows) - 1, key=lambda window: window.days)
        near, far = self.windows[index - 1], self.windows[index]
        return near, far, math.log(days / near.days) / math.log(far.days / near.days)


def verdict_scope(spreads: Spreads, metric: str) -> Scope | None:
    """The narrowest scope in which the metric is known."""
    narrowest_first: tuple[Scope, ...] = ("search", "user", "all")
    return next((scope for scope in narrowest_first if metric in spreads.get(scope, {})), None)


def with_savings_of(shorter: Window, window: Window) -> Window:
    """The window with covariates saving the share that they save in a shorter one."""
    spreads = _pairwise(
        shorter.spreads, window.spreads, lambda a, b: replace(b, adjusted=b.plain * a.adjusted / a.plain)
    )
    return replace(window, spreads=spreads)


def _pairwise(near: Spreads, far: Spreads, join: Callable[[Spread, Spread], Spread]) -> Spreads:
    return {
        scope: {key: join(near.get(scope, {}).get(key, spread), spread) for key, spread in metrics.items()}
        for scope, metrics in far.items()
    }


def _blend(near: Spread, far: Spread, step: float) -> Spread:
    names = ("plain", "adjusted", "weight", "reach", "with_event")
    sizes = {name: (getattr(near, name), getattr(far, name)) for name in names}
    return replace(far, **{name: a * (b / a) ** step for name, (a, b) in sizes.items()})


def _extend(near: Spread, far: Spread, step: float) -> Spread:
    """Past the history, a variance that was rising goes on rising, and one that was falling is held."""
    factor = max(far.plain / near.plain, 1) ** (step - 1)
    return replace(far, plain=far.plain * factor, adjusted=far.adjusted * factor)
