"""Traffic, what a treatment does to it, and the true values that follow."""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from analysis.judge import judge
from analysis.result import Result, Scope
from assignment.metrics import BUILT_IN, DEFAULT_GUARDRAILS, DEFAULT_PRIMARY, EventSum, Metric
from assignment.plan import Plan, Trigger
from calibration.evidence import Sample, gather
from calibration.population import Cohort, Population, population
from tiebreak.simulator.scenario import Effect, Scenario, Traffic
from tiebreak.simulator.truth import Truth
from tiebreak.simulator.users import DAY_MS, HOUR_MS

PRIMARY = BUILT_IN[DEFAULT_PRIMARY]
DECIDING = tuple(BUILT_IN[key] for key in (DEFAULT_PRIMARY, *DEFAULT_GUARDRAILS))
REVENUE = Metric(
    "revenue",
    "Revenue",
    "A user's purchases.",
    "higher",
    "number",
    "revenue",
    "users",
    top=EventSum("purchase", "value"),
)


class World(NamedTuple):
    effect: Effect = Effect()
    traffic: Traffic = Traffic()
    days: int = 14
    split: tuple[float, float] = (0.5, 0.5)
    trigger: bool = True

    @property
    def populations(self) -> list[Population]:
        return [population(self.traffic, effect, self.days) for effect in (Effect(), self.effect)]

    @property
    def end(self) -> int:
        return self.days * DAY_MS

    @property
    def scope(self) -> Scope:
        return "search" if self.trigger else "all"

    def plan(self, **fields: Any) -> Plan:
        """The default plan, without the secondary metrics, which cost time and decide nothing."""
        defaults: dict[str, Any] = {"metrics": DECIDING, "trigger": Trigger("flag") if self.trigger else None}
        split = dict(zip(("control", "treatment"), self.split, strict=True))
        return Plan(experiment=Scenario().experiment, split=split, started_at=Scenario().start, **defaults | fields)

    def draw(self, users: int, rng: np.random.Generator) -> list[Sample]:
        """One experiment's users, who arrive all through the days. Sorted, they are faster to look up."""
        sizes = zip(self.populations, rng.multinomial(users, self.split), strict=True)
        return [Sample(people, np.sort(rng.integers(people.size, size=size))) for people, size in sizes]

    def look_once(self, samples: list[Sample], plan: Plan) -> Result:
        return judge(gather(samples, plan, self.end), plan)

    def watch(self, samples: list[Sample], plan: Plan, hours: int = 24) -> Iterator[Result]:
        """The result of each refresh of a live experiment."""
        result = None
        for until in range(hours * HOUR_MS, self.end + 1, hours * HOUR_MS):
            result = judge(gather(samples, plan, until, live=True), plan, result)
            yield result

    def truth(self, metric: Metric, scope: Scope, cap: float | None = None) -> Truth:
        """At the end. A capped metric's interval is for the capped values."""
        return _truth(self, metric, scope) if cap is None else _ratios(_sides(self, metric, scope), cap)


@cache
def _truth(world: World, metric: Metric, scope: Scope) -> Truth:
    if metric.quantile:
        return Truth(*(float(np.quantile(arm.values(metric)[0], metric.quantile)) for arm in _everyone(world, scope)))
    return _ratios(_sides(world, metric, scope), np.inf)


@cache
def _sides(world: World, metric: Metric, scope: Scope) -> list[tuple[np.ndarray, float]]:
    """In each arm, the numerators other than zero and the denominator's total."""
    sides = (map(arm.sums(metric), (metric.numerator, metric.denominator)) for arm in _everyone(world, scope))
    return [(top[top != 0], bottom.sum()) for top, bottom in sides]


def _ratios(sides: list[tuple[np.ndarray, float]], cap: float) -> Truth:
    return Truth(*(float(top.clip(-cap, cap).sum() / bottom) for top, bottom in sides))


def _everyone(world: World, scope: Scope) -> list[Cohort]:
    return [Cohort(people, np.arange(people.size), scope, world.end) for people in world.populations]
