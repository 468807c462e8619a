"""What an interleaving experiment needs, beside an A/B test on the same traffic.

A lead is one ranker's credit less the other's, as a share of both: 0.04 is 52% to 48%.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from msgspec import structs

from analysis.planning.forecast import USUAL_DAYS
from analysis.planning.model import Model
from analysis.planning.profile import Spread
from analysis.planning.question import MOST_DAYS, Question
from analysis.result import Part, Scope
from analysis.stats import power
from analysis.stats.power import Design, Hurdle
from assignment.metrics import BUILT_IN, DEFAULT_PRIMARY
from assignment.plan import Interleaving, Plan, Trigger
from ingest.errors import InputError

DesignName = Literal["interleaving", "ab_triggered", "ab"]
DEFAULT_LEAD = 0.04
# Of the clicks on a search where the rankers differ, the share taken to fall on results that they disagree about.
CONTESTED = 0.5


class Need(Part, frozen=True):
    design: DesignName
    # All searches of the experiment's users, whether the rankers differ on them or not.
    impressions: int
    users: int
    # Before rounding to whole weeks. Left out if unknown, or over a year.
    days: int | None = None


class Outlook(Part, frozen=True, kw_only=True):
    source: Literal["history", "baseline", "running"]
    lead: float
    power: float
    # The rise in the satisfied-click rate, on all traffic, that the lead is assumed to stand for.
    ab_effect: float | None = None
    differing: float | None = None
    knows_days: bool
    extrapolated: bool = False
    # Interleaving first.
    needs: list[Need]


def ab_effect(lead: float, won: float) -> float:
    """`won` is the share of searches that either ranker wins. Each net win is taken to be one more satisfied search."""
    return lead * won


def lead_hurdle(lead: float, variance: float, comparisons: int = 1) -> Hurdle:
    """`variance` is the lead's, times the users. An even split of the users quadruples a hurdle's."""
    return Hurdle("lead", lead, variance / 4, comparisons=comparisons)


def as_ab_test(plan: Plan, question: Question) -> Plan:
    """The A/B test of the same rankers, triggered where they differ, whose profile serves both designs."""
    if question.trigger_rate is None:
        raise InputError("Give the share of searches on which the rankers differ, such as 0.5.")
    if question.days or question.users or question.std:
        raise InputError("Interleaving is planned from a lead to find, not from days, users or a standard deviation.")
    if plan.mde and plan.mde >= 1:
        raise InputError("A lead lies between 0 and 1: write 52% to 48% of the credit as 0.04.")
    return structs.replace(
        plan,
        split=dict.fromkeys(plan.split, 1),
        primary_metric=DEFAULT_PRIMARY,
        guardrails=(),
        metrics=(BUILT_IN[DEFAULT_PRIMARY],),
        trigger=Trigger("flag"),
    )


def outlook(model: Model) -> Outlook:
    """`model` is that of `as_ab_test`."""
    planner = _Planner(
        model, model.question.preference or model.plan.mde or DEFAULT_LEAD, model.plan.interleaving or Interleaving()
    )
    needs = [
        planner.need("interleaving", planner.preference, replace(model.design, split=(1, 1))),
        planner.need("ab_triggered", partial(planner.gain, "search"), model.design),
        planner.need("ab", partial(planner.gain, "all"), model.design),
    ]
    return Outlook(
        source="history" if model.profile else "baseline",
        lead=planner.lead,
        power=model.question.power,
        ab_effect=planner.gain("all", USUAL_DAYS).distance,
        differing=model.question.trigger_rate,
        knows_days=model.knows_days,
        extrapolated=any(need.days and not (model.profile and model.profile.covers(need.days)) for need in needs),
        needs=needs,
    )


@dataclass(frozen=True)
class _Planner:
    model: Model
    lead: float
    merging: Interleaving

    @property
    def owned(self) -> float:
        """Team draft gives every result an owner, even one that the rankers agree about."""
        return 1 if self.merging.method == "team_draft" else CONTESTED

    def preference(self, days: float) -> Hurdle:
        """Each credited click is a coin toss. One user's tosses are taken to be as alike as their searches are."""
        differing, rankers = self._spread("search", days), len(self.model.plan.split)
        credited = differing.value * self.owned * 2 / rankers
        clustering = differing.plain * differing.weight / (differing.value * (1 - differing.value))
        design_effect = 1 + max(clustering - 1, 0) * credited
        pairs = 1 if self.model.plan.plain else math.comb(rankers, 2)
        return lead_hurdle(self.lead, design_effect / (credited * differing.weight), pairs)

    def gain(self, scope: Scope, days: float) -> Hurdle:
        differing = self._spread("search", days)
        effect = min(ab_effect(self.lead, differing.value * self.owned), 1 - differing.value)
        return self.model.win(effect, self.model.spreads(days), scope, adjusted=not self.model.plan.plain)

    def need(self, name: DesignName, hurdle: Callable[[float], Hurdle], design: Design) -> Need:
        model = self.model

        def users(days: float) -> float:
            return max(power.users_needed([hurdle(days)], design), model.fewest_users(days))

        # Shorter windows were not measured, so within the shortest the searches are taken to come evenly.
        shortest = model.profile.windows[0].days if model.profile else 1
        crossing = None
        if model.knows_days:
            crossing = power.smallest(lambda days: model.users(days) >= users(days), shortest, MOST_DAYS)
        window = crossing or (MOST_DAYS if model.knows_days else USUAL_DAYS)
        if (needed := users(window)) >= 1e10:
            raise InputError("That would take over ten billion users. Plan for a larger lead.")
        days = crossing and max(crossing * min(needed / model.users(crossing), 1), 1e-3)
        arrived = max(needed, model.users(days)) if days and model.profile else needed
        impressions = needed * self._spread("all", window).weight
        return Need(name, math.ceil(impressions), math.ceil(arrived), math.ceil(round(days, 6)) if days else None)

    def _spread(self, scope: Scope, days: float) -> Spread:
        spreads = self.model.spreads(days)
        if self.model.scope(spreads) != "search":
            raise InputError("The rankers differ on too few searches in the history to plan from.")
        return spreads[scope][DEFAULT_PRIMARY]
