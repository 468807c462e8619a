"""When a running plan will be filled."""

import math

from analysis.planning.profile import Profile
from analysis.planning.question import MOST_DAYS
from analysis.stats.power import smallest
from assignment.plan import Plan

# Users accumulate alike whatever is measured, so every experiment shares this plan's profile.
ANY_PLAN = Plan(experiment="", split={})


def days_to_fill(elapsed: float, times: float, profile: Profile | None) -> float | None:
    """From the start, until there are `times` the users of the first `elapsed` days. None past a year from then.

    With no profile they grow in a straight line, which is as fast as unique users can.
    """
    if times <= 1:
        return elapsed
    if profile is None:
        return elapsed * times if elapsed * (times - 1) <= MOST_DAYS else None
    wanted = profile.users(elapsed) * times
    return smallest(lambda days: profile.users(days) >= wanted, elapsed, elapsed + MOST_DAYS)


def last_day(plan: Plan, filled: float) -> int:
    """A plan runs on to the end of the day, or of the week, in which it is filled."""
    step = 7 if plan.whole_weeks else 1
    return step * math.ceil(filled / step)
