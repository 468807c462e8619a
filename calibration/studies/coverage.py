"""Whether 95% intervals hold the truth 95% of the time."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import ttest_ind

from analysis.result import Interval
from assignment.metrics import BUILT_IN
from calibration.population import Cohort
from calibration.suite import Claim, Study
from calibration.world import PRIMARY, REVENUE, World
from tiebreak.simulator.scenario import Effect, Traffic

LEVEL = 0.95
# Rates by search, session and user, a mean over searches, a count, a quantile and a sum with a heavy tail.
KINDS = ("session_success_rate", "return_rate", "time_to_first_click", "sessions_per_user", "latency_p95")
METRICS = (PRIMARY, *(BUILT_IN[key] for key in KINDS), REVENUE)
EFFECT = Effect(satisfaction=0.03, latency_ms=10)
SKEWED = Traffic(activity_skew=1.6)


@dataclass(frozen=True)
class Coverage:
    title: str
    world: World
    users: int
    plain: bool = False

    def run(self, rng: np.random.Generator) -> dict[Claim, bool]:
        plan = self.world.plan(metrics=METRICS, guardrails=(), plain=self.plain)
        result, outcomes = self.world.look_once(self.world.draw(self.users, rng), plan), {}
        for row in result.metrics:
            metric = result.definitions[row.metric]
            truth = self.world.truth(metric, row.scope, row.cap)
            # A small arm's skewed amounts per user are given wider intervals on purpose.
            amount = metric.unit != "rate" and metric.denominator == "users"
            most = 1 if amount and len(set(self.world.split)) > 1 else LEVEL
            outcomes[Claim(f"{metric.label}, absolute", LEVEL, most)] = _holds(row.ci, truth.delta)
            relative = row.relative.ci if row.relative else None
            outcomes[Claim(f"{metric.label}, relative", LEVEL, most)] = _holds(relative, truth.relative)
            if row.overall and metric == PRIMARY:
                overall = self.world.truth(metric, "all").delta
                outcomes[Claim(f"{metric.label}, on all traffic", LEVEL, LEVEL)] = _holds(row.overall.ci, overall)
        return outcomes


@dataclass(frozen=True)
class PerSearchTest:
    title = "A wrong method: a t-test that takes searches to be independent"
    world = World(EFFECT, trigger=False)

    def run(self, rng: np.random.Generator) -> dict[Claim, bool]:
        arms = [Cohort(*sample, "all", self.world.end) for sample in self.world.draw(2_000, rng)]
        control, treatment = (arm.values(PRIMARY)[0].astype(float) for arm in arms)
        interval = ttest_ind(treatment, control, equal_var=False).confidence_interval(LEVEL)
        claim = Claim(f"{PRIMARY.label}, absolute", LEVEL, LEVEL, false=True)
        return {claim: _holds(interval, self.world.truth(PRIMARY, "all").delta)}


def _holds(interval: Interval | None, truth: float) -> bool:
    return interval is not None and interval[0] <= truth <= interval[1]


STUDIES: list[Study] = [
    Coverage("Coverage: the plain test, 4,000 users", World(EFFECT, trigger=False), 4_000, plain=True),
    Coverage("Coverage: covariates, 4,000 users", World(EFFECT, trigger=False), 4_000),
    Coverage("Coverage: trigger and covariates, 4,000 users", World(EFFECT), 4_000),
    PerSearchTest(),
    Coverage("Coverage: skewed users, covariates, 300 an arm", World(EFFECT, SKEWED, trigger=False), 600),
    Coverage("Coverage: skewed users, trigger and covariates, 300 triggered an arm", World(EFFECT, SKEWED), 1_300),
    Coverage(
        "Coverage: skewed users, covariates, 90/10 split with 300 in the smaller arm",
        World(EFFECT, SKEWED, split=(0.9, 0.1), trigger=False),
        3_000,
    ),
    Coverage(
        "Coverage: skewed users, trigger and covariates, 90/10 split with 300 triggered in the smaller arm",
        World(EFFECT, SKEWED, split=(0.9, 0.1)),
        6_500,
    ),
]
