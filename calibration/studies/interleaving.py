"""Whether interleaving finds a preference more than 5% of the time where people as a whole have none."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from msgspec.structs import replace

from analysis.interleaving.judge import judge
from analysis.result import Result
from analysis.stats.estimates import ALPHA
from assignment.plan import Interleaving
from calibration.duels import Duellists
from calibration.studies.looks import INVALID
from calibration.suite import Claim, Study
from tiebreak.simulator.corpus import Ranker
from tiebreak.simulator.interleaved import RETURNING, Contest, simulate
from tiebreak.simulator.scenario import Scenario

USERS, DAYS = 1_000, 28
PREFERS = Claim("A preference is declared", most=ALPHA)
PREFERS_ONCE = PREFERS._replace(least=ALPHA)
SIGN_TEST = Claim("A wrong method: the sign test over impressions", most=ALPHA, false=True)

_HEAVY = Scenario(users=5_000, days=DAYS, traffic=replace(RETURNING, activity_skew=1.6, favourite_query=0.6))
SAME = Contest(
    scenario=_HEAVY, rankers=(Ranker("a", quirk=0), Ranker("b", quirk=0)), interleaving=Interleaving("team_draft")
)
OPPOSED = Contest(scenario=_HEAVY, rankers=(Ranker("a", leaning=0.5), Ranker("b", leaning=-0.5)), tastes=1)


@dataclass(frozen=True)
class NoPreference:
    title: str
    contest: Contest
    daily: bool = False
    planned_users: int | None = None

    def run(self, rng: np.random.Generator) -> dict[Claim, bool]:
        people = _population(self.contest)
        # Everyone's mirror image is as likely as they are, so the true preference is exactly none.
        users = np.sort(rng.integers(2 * people.size, size=USERS))
        plan = replace(self.contest.plan(), started_at=self.contest.scenario.start, planned_users=self.planned_users)
        results: list[Result] = []
        for day in range(1, DAYS + 1) if self.daily else [DAYS]:
            results.append(judge(people.gather(users, day, self.daily), plan, results[-1] if results else None))
        pairs = [pair for result in results for pair in result.interleaving]
        return {
            PREFERS if self.daily else PREFERS_ONCE: any(pair.preferred for pair in pairs),
            INVALID: any(result.verdicts["b"].decision == "invalid" for result in results),
            SIGN_TEST: any(pair.sign_test_p is not None and pair.sign_test_p < ALPHA for pair in pairs),
        }


@cache
def _population(contest: Contest) -> Duellists:
    return Duellists(simulate(contest, seed=0))


STUDIES: list[Study] = [
    NoPreference("Interleaving, A/A with heavy users who repeat queries: one look", SAME),
    NoPreference("Interleaving, A/A with heavy users who repeat queries: 28 daily looks and no plan", SAME, True),
    NoPreference("Interleaving, users of opposite tastes: one look", OPPOSED),
    NoPreference("Interleaving, users of opposite tastes: 28 daily looks, with a plan", OPPOSED, True, USERS),
]
