"""A plan and its traffic, turned into the hurdles that a real win must clear."""

from dataclasses import dataclass, replace
from functools import cache, cached_property

from analysis.planning.profile import Profile, Spread, Spreads, verdict_scope
from analysis.planning.question import Question
from analysis.result import Scope, Subset
from analysis.stats import power
from analysis.stats.power import Design, Hurdle
from assignment.metrics import Metric
from assignment.plan import Plan
from ingest.errors import InputError

# The verdict's own rules, which cannot be imported without SciPy. A test holds the two together.
ALPHA, RATE_MARGIN, ENOUGH_USERS, ENOUGH_WITH_EVENT = 0.05, 0.01, 300, 100
# The cost of looking hardly changes with the number of looks past the first week's.
LOOKS = 28
# With a baseline and the users of one week, the users of w weeks are taken to be w ** GROWTH times as many.
GROWTH = 0.7
MINIMUM = "minimum"


@dataclass(frozen=True)
class Model:
    plan: Plan
    question: Question
    # None when planning from a baseline.
    profile: Profile | None
    # The percentage of all users who take part.
    traffic: float = 100

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        return {metric.key: metric for metric in self.plan.metrics}

    @property
    def primary(self) -> Metric:
        return self.metrics[self.plan.primary_metric]

    @cached_property
    def design(self) -> Design:
        wanted = self.question.power
        return Design(list(self.plan.split.values()), ALPHA, wanted, 1 if self.plan.plain else inflation(wanted))

    @property
    def knows_days(self) -> bool:
        return bool(self.profile or self.question.weekly_users)

    def users(self, days: float) -> float:
        """The experiment's unique users after these days."""
        everyone = self.profile.users(days) if self.profile else (self.question.weekly_users or 0) * _growth(days)
        return everyone * self.traffic / 100

    def spreads(self, days: float) -> Spreads:
        return self.profile.spreads(days) if self.profile else self._assumed

    def scope(self, spreads: Spreads) -> Scope:
        """That of the verdict's row, which the effect is stated in."""
        scope = verdict_scope(spreads, self.primary.key)
        if scope is None:
            raise InputError(f"{self.primary.label} is not logged in the history, or never varies. Give a baseline.")
        if scope == "all" and self.plan.trigger:
            raise InputError("Too few searches in the history trigger, so there is nothing to plan from.")
        return scope

    def largest_effect(self, days: float) -> float:
        spreads = self.spreads(days)
        spread = spreads[self.scope(spreads)][self.primary.key]
        if self.primary.unit != "rate":
            return 100 * spread.plain**0.5
        return spread.value if self.primary.better == "lower" else 1 - spread.value

    def hurdles(self, effect: float, days: float) -> list[Hurdle]:
        """A win in the verdict's scope, then safety. The guardrails are taken not to move."""
        spreads = self.spreads(days)
        scope = self.scope(spreads)
        hurdles = [self.win(effect, spreads, scope, adjusted=not self.plan.plain)]
        if self.plan.plain:
            return hurdles
        guarded = spreads["user" if self.plan.trigger else "all"]
        margins = {guardrail.metric: guardrail.margin for guardrail in self.plan.guardrails}
        own_margin = margins.pop(self.primary.key, None) or effect
        if scope == "search" and self.profile:
            gain = self.diluted(effect, spreads, "user")
            hurdles.append(self._safety(self.primary.key, own_margin + gain, guarded))
            if "later" in spreads:
                hurdles.append(self._not_offset(own_margin, gain, spreads))
        default = effect if self.primary.unit == "rate" else RATE_MARGIN
        return hurdles + [self._safety(key, margins[key] or default, guarded) for key in margins if key in guarded]

    def win(self, effect: float, spreads: Spreads, scope: Scope, adjusted: bool) -> Hurdle:
        """Finding, in any scope, the change that is `effect` in the verdict's."""
        spread, distance = spreads[scope][self.primary.key], self.diluted(effect, spreads, scope)
        comparisons = 1 if self.plan.plain else len(self.plan.split) - 1
        hurdle = Hurdle(
            self.primary.key, distance, spread.adjusted if adjusted else spread.plain, comparisons=comparisons
        )
        if self.profile or self.question.std:
            return hurdle
        rate = power.rate_hurdle(hurdle.name, spread.value, distance * _sign(self.primary))
        return replace(hurdle, treated_variance=(rate.treated_variance or 0) / spread.reach)

    def diluted(self, effect: float, spreads: Spreads, scope: Scope) -> float:
        """The effect in a wider scope. A quantile's cannot be spread, so it counts for nothing there."""
        own = self.scope(spreads)
        if self.primary.quantile and scope != own:
            return 0
        return effect * spreads[own][self.primary.key].weight / spreads[scope][self.primary.key].weight

    def fewest_users(self, days: float) -> float:
        """Below this, an arm has too few analysed users for a verdict."""
        if self.plan.plain:
            return len(self.plan.split)
        spreads, split = self.spreads(days), self.design.split
        spread = spreads[self.scope(spreads)][self.primary.key]
        with_event = _surely(ENOUGH_WITH_EVENT) / spread.with_event if self.primary.unit == "rate" else 0
        return max(_surely(ENOUGH_USERS) / spread.reach, with_event) * sum(split) / min(split)

    def chance(self, effect: float, users: float, days: float) -> float:
        return power.chance(self.hurdles(effect, days), users, self.design) if users >= self.fewest_users(days) else 0

    def _safety(self, key: str, distance: float, spreads: dict[str, Spread]) -> Hurdle:
        correlation = spreads[key].correlation * _sign(self.metrics[key]) * _sign(self.primary)
        name = f"{key}:safety" if key == self.primary.key else key
        return Hurdle(name, distance, spreads[key].adjusted, correlation=correlation)

    def _not_offset(self, margin: float, gain: float, spreads: Spreads) -> Hurdle:
        """A gain in scope `user`, or else the later, untriggered searches shown safe."""
        key, split = self.primary.key, self.design.split
        net_gain = replace(self._safety(key, gain, spreads["user"]), name=f"{key}:later")
        if key not in spreads["later"]:
            return net_gain
        fewest = ENOUGH_WITH_EVENT / spreads["later"][key].with_event * sum(split) / min(split)
        return replace(net_gain, otherwise=replace(self._safety(key, margin, spreads["later"]), fewest_users=fewest))

    @cached_property
    def _assumed(self) -> Spreads:
        """One search a user. A rate with a margin of its own is taken to be as noisy as a rate can be."""
        baseline, variance = self.question.baseline or 0, self._assumed_variance()
        strict = [g.metric for g in self.plan.guardrails if g.margin and self.metrics[g.metric].unit == "rate"]
        known = dict.fromkeys(strict, (0.5, 0.25)) | {self.primary.key: (baseline, variance)}
        rate = self.question.trigger_rate or 1
        shares: dict[Subset, float] = {"all": 1, "user": rate, "search": rate} if self.plan.trigger else {"all": 1}
        return {
            scope: {
                key: Spread(value, noise / share, noise / share, share, share, with_event=share * value)
                for key, (value, noise) in known.items()
            }
            for scope, share in shares.items()
        }

    def _assumed_variance(self) -> float:
        baseline, std = self.question.baseline or 0, self.question.std
        if self.primary.unit == "rate" and not 0 < baseline < 1:
            raise InputError("The baseline of a rate lies between 0 and 1, so write 40% as 0.4.")
        if self.primary.unit != "rate" and not std:
            raise InputError(f"{self.primary.label} is not a rate, so give its standard deviation with the baseline.")
        return std**2 if std else baseline * (1 - baseline)


def _sign(metric: Metric) -> int:
    return -1 if metric.better == "lower" else 1


def _surely(count: int) -> float:
    """What to expect, for chance to leave at least this count."""
    return count + 3 * count**0.5


def _growth(days: float) -> float:
    return (days / 7) ** GROWTH


@cache
def inflation(wanted: float) -> float:
    # Imported here, since a web process that plans nothing has no need of SciPy.
    from analysis.stats.sequential import sample_inflation

    return sample_inflation(LOOKS, ALPHA, wanted)
