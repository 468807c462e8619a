"""What interleaving needs and saves, from an experiment's own results."""

import math
from typing import NamedTuple

from analysis.interleaving.result import Merging, Preference
from analysis.planning.interleaving import DEFAULT_LEAD, DesignName, Need, Outlook, ab_effect, lead_hurdle
from analysis.planning.model import ALPHA, ENOUGH_USERS, inflation
from analysis.planning.question import MOST_DAYS
from analysis.result import Result
from analysis.stats.power import NORMAL, Design, Hurdle, users_needed

POWER = 0.8
# The standard errors that a 95% confidence sequence reaches where it is narrowest.
ALWAYS_VALID = 3.04


class Saving(NamedTuple):
    """How many times the users an A/B test needs to be as sure as interleaving, at the effects that each measured."""

    ranker: str
    # None if the A/B test found no clear effect, or the opposite one.
    times: float | None
    # At the largest gain in the A/B test's interval.
    at_least: float | None
    disagrees: bool = False


def outlook_so_far(result: Result, lead: float | None) -> Outlook | None:
    """For the planned lead or, with none, the one that was found. The noisiest pair with the incumbent sets it."""
    pairs = [pair for pair in result.interleaving if pair.std_error and result.control in (pair.a, pair.b)]
    if not (pairs and (merging := result.merging) and merging.users >= ENOUGH_USERS) or merging.differing == 0:
        return None
    pair = max(pairs, key=lambda pair: pair.std_error or 0)
    lead = lead or min((abs(each.credit) for each in pairs if each.preferred and each.credit), default=DEFAULT_LEAD)
    design, rankers = Design(inflation=_cost_of_looks(result)), len(result.verdicts) + 1
    variance = (pair.std_error or 0) ** 2 * merging.users
    users: dict[DesignName, float] = {
        "interleaving": users_needed([lead_hurdle(lead, variance, len(result.interleaving))], design)
    }
    if effect := _ab_effect(lead, pair, merging, rankers):
        gain = Hurdle("gain", effect, merging.satisfied_variance or 0, comparisons=rankers - 1)
        users["ab"] = users_needed([gain], Design([1] * rankers, inflation=design.inflation))
    if math.isinf(max(users.values())):
        return None
    days = result.monitoring.days if result.monitoring.days >= 1 else None
    return Outlook(
        source="running",
        lead=lead,
        power=POWER,
        ab_effect=effect,
        differing=merging.differing,
        knows_days=days is not None,
        needs=[_need(name, max(count, ENOUGH_USERS) / merging.users, merging, days) for name, count in users.items()],
    )


def savings(interleaved: Result, tested: Result) -> list[Saving]:
    """For each ranker that was preferred to the incumbent, and then had a valid A/B test against it."""
    leads = {
        pair.preferred: abs(pair.credit) / pair.std_error
        for pair in interleaved.interleaving
        if pair.credit and pair.std_error and pair.preferred and tested.control in (pair.a, pair.b)
    }
    found = []
    for row in tested.metrics:
        if row.role != "primary" or row.variant not in leads or tested.verdicts[row.variant].decision == "invalid":
            continue
        if row.delta is None or row.approximate or not (row.ci and row.std_error and interleaved.merging):
            continue
        sign = -1 if tested.definitions[row.metric].better == "lower" else 1
        gain, largest = sign * row.delta, max(sign * bound for bound in row.ci)
        # The users that a design needs go as its users over the square of its z.
        users = tested.users[tested.control] + tested.users[row.variant]
        scale = users / interleaved.merging.users * (leads[row.variant] * row.std_error) ** 2
        times = scale / gain**2 if row.significant and gain > 0 else None
        found.append(
            Saving(row.variant, times, scale / largest**2 if largest > 0 else None, row.significant and gain < 0)
        )
    return found


def _ab_effect(lead: float, pair: Preference, merging: Merging, rankers: int) -> float | None:
    """Only satisfied clicks on results that have an owner can stand for satisfied searches."""
    if merging.credit != "satisfied_click" or merging.method == "pairwise_preference" or not merging.satisfied_variance:
        return None
    won = (pair.wins_a + pair.wins_b) / pair.impressions * rankers / 2
    return min(ab_effect(lead, won), 1 - (merging.satisfied_rate or 0))


def _cost_of_looks(result: Result) -> float:
    if result.monitoring.method == "always_valid":
        return ((ALWAYS_VALID + NORMAL.inv_cdf(POWER)) / (NORMAL.inv_cdf(1 - ALPHA / 2) + NORMAL.inv_cdf(POWER))) ** 2
    return inflation(POWER) if result.monitoring.method == "group_sequential" else 1


def _need(name: DesignName, times: float, merging: Merging, days: float | None) -> Need:
    """`times` the data so far, at its pace."""
    length = math.ceil(times * days) if days and times * days <= MOST_DAYS else None
    return Need(name, math.ceil(times * merging.impressions), math.ceil(times * merging.users), length)
