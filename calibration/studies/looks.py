"""Whether looking again and again at returning users, with no effect, finds one more than 5% of the time."""

from dataclasses import dataclass

import numpy as np

from analysis.result import MetricRow, Result
from analysis.stats.estimates import ALPHA
from analysis.stats.sequential import ONE_LOOK
from calibration.suite import Claim, Study
from calibration.world import PRIMARY, World

USERS = 2_000
DIFFERS = Claim("A difference in the primary metric is declared", most=ALPHA)
ACTS = Claim("Ships or stops", most=ALPHA)
INVALID = Claim("Called invalid", most=0.01)
PEEKING = Claim("A wrong method: p < 0.05 at any look", most=ALPHA, false=True)


@dataclass(frozen=True)
class NoEffect:
    title: str
    world: World
    planned_users: int | None
    hours: int = 24
    # Without them a look takes a fraction of the time, and only the primary metric is on trial.
    guardrails: bool = False

    def run(self, rng: np.random.Generator) -> dict[Claim, bool]:
        fields = {} if self.guardrails else {"metrics": (PRIMARY,), "guardrails": ()}
        plan = self.world.plan(planned_users=self.planned_users, mde=0.06, whole_weeks=self.world.days >= 7, **fields)
        results = list(self.world.watch(self.world.draw(USERS, rng), plan, self.hours))
        decisions, rows = {result.verdicts["treatment"].decision for result in results}, list(map(_primary, results))
        outcomes = {
            DIFFERS: any(row.significant for row in rows),
            ACTS: bool(decisions & {"ship", "stop"}),
            INVALID: "invalid" in decisions,
        }
        if not self.planned_users:
            # Here no plan's end freezes the rows, so every look counts.
            outcomes[PEEKING] = any(abs(r.delta) > ONE_LOOK * r.std_error for r in rows if r.delta and r.std_error)
        return outcomes


def _primary(result: Result) -> MetricRow:
    return next(row for row in result.metrics if row.role == "primary")


_UNTRIGGERED = World(days=28, trigger=False)

STUDIES: list[Study] = [
    NoEffect("No effect: 28 daily looks, a plan and the default guardrails", World(days=28), USERS, guardrails=True),
    NoEffect("No effect: 28 daily looks and no plan", _UNTRIGGERED, None),
    NoEffect("No effect: 28 daily looks, long past a plan of half the users", _UNTRIGGERED, USERS // 2),
    NoEffect("No effect: 72 hourly refreshes, with a plan", _UNTRIGGERED._replace(days=3), USERS, hours=1),
]
