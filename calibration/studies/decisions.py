"""Whether an experiment that is planned and watched as the defaults have it ends in the right verdict."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from msgspec.structs import replace

from analysis.result import Decision
from analysis.stats.estimates import ALPHA
from assignment.plan import Plan
from calibration.planner import planned
from calibration.suite import Claim, Study
from calibration.world import PRIMARY, World
from tiebreak.simulator.scenario import Effect

POWER, POINTS = 0.8, 0.03
WIN = World(Effect(satisfaction=0.06), days=7)
GIVING_UP = World(Effect(giving_up=0.4), days=7)


@dataclass(frozen=True)
class Decides:
    """Looks daily, and acts on the first verdict. The plan is for the effect in WIN, which is also the margin."""

    title: str
    world: World
    claims: dict[Decision, Claim]
    # Without them a look is quicker, and a harmful variant has fewer ways to be caught.
    guardrails: bool = True

    def run(self, rng: np.random.Generator) -> dict[Claim, bool]:
        plan = _plan(self.guardrails)
        results = self.world.watch(self.world.draw(plan.planned_users or 0, rng), plan)
        decisions = (result.verdicts["treatment"].decision for result in results)
        first = next((decision for decision in decisions if decision != "keep_running"), None)
        return {claim: first == decision for decision, claim in self.claims.items()}


@dataclass(frozen=True)
class Power:
    """The primary metric alone, in one look."""

    title: str
    world: World

    def run(self, rng: np.random.Generator) -> dict[Claim, bool]:
        plan = _plain_plan(self.world)
        [row] = self.world.look_once(self.world.draw(plan.planned_users or 0, rng), plan).metrics
        return {Claim("The effect is found", POWER, POWER, POINTS): row.significant}


@cache
def _plan(guardrails: bool) -> Plan:
    plan = planned(WIN, WIN.plan(mde=WIN.truth(PRIMARY, "search").delta))
    return plan if guardrails else replace(plan, metrics=(PRIMARY,), guardrails=())


@cache
def _plain_plan(world: World) -> Plan:
    mde = world.truth(PRIMARY, "all").delta
    return planned(world, world.plan(mde=mde, metrics=(PRIMARY,), guardrails=(), plain=True))


def _spillover(loss: float) -> World:
    return World(Effect(satisfaction=WIN.effect.satisfaction, spillover=-loss), days=WIN.days)


_UNEQUAL = World(Effect(satisfaction=0.06, spillover=0.06), days=7, split=(0.9, 0.1), trigger=False)
_RARELY_SHIPS: dict[Decision, Claim] = {"ship": Claim("Ships", most=ALPHA), "stop": Claim("Stopped")}

STUDIES: list[Study] = [
    Power("Power: the plain test with a 90/10 split, planned for 80%", _UNEQUAL),
    Decides(
        "Power: a real win with a trigger, daily looks and the default guardrails, planned for 80%",
        WIN,
        {"ship": Claim("Ships", POWER, POWER, POINTS), "stop": Claim("Stopped", most=ALPHA)},
    ),
    Decides(
        "Harm: a ranker that makes people give up",
        GIVING_UP,
        {"ship": Claim("Ships", most=ALPHA), "stop": Claim("Stopped", least=POWER)},
    ),
    Decides(
        "Harm: later, untriggered searches lose enough to put scope `user` past the margin",
        _spillover(0.155),
        _RARELY_SHIPS,
        False,
    ),
    Decides("Harm: later, untriggered searches lose just over the margin", _spillover(0.065), _RARELY_SHIPS, False),
    Decides(
        "Harm: later, untriggered searches lose half the margin",
        _spillover(0.03),
        {"ship": Claim("Ships"), "stop": Claim("Stopped")},
        False,
    ),
]
