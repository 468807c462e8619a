"""The answers: users and days for an effect, the effect for given days, and how other designs compare."""

import math
from dataclasses import replace
from typing import Literal

from msgspec import structs

from analysis.planning.model import MINIMUM, Model
from analysis.planning.question import MOST_DAYS
from analysis.result import Part, Scope
from analysis.stats import power
from ingest.errors import InputError

DesignName = Literal["plain", "covariates", "user_trigger", "triggered", "paired"]
# The length that is planned for when no effect is given, and the window of variances when only users are.
USUAL_DAYS = 14
CURVE_POINTS = 28


class Reach(Part, frozen=True):
    """The smallest effect that the given days or users can ship. There is none if they are too few."""

    users: int
    days: int | None = None
    mde: float | None = None
    mde_overall: float | None = None


class Alternative(Part, frozen=True):
    """The users for the primary metric alone, with one look, at the same underlying change."""

    design: DesignName
    # That change, as this design sees it.
    effect: float
    users: int
    times_fewer: float


class Point(Part, frozen=True):
    users: int
    power: float
    days: int | None = None


class Forecast(Part, frozen=True, kw_only=True):
    source: Literal["history", "baseline"]
    metric: str
    # Where `baseline` and `mde` are measured: triggered searches, triggered users, or all traffic.
    scope: Scope
    baseline: float
    power: float
    trigger_rate: float | None = None
    history_days: int | None = None
    # Whether any days in the answer lie outside what the history shows.
    extrapolated: bool
    mde: float | None = None
    mde_overall: float | None = None
    planned_users: int | None = None
    users: dict[str, int] = {}
    # Of the smallest variant, if they differ.
    users_per_variant: int | None = None
    # Left out if unknown, or over a year.
    days: int | None = None
    # What asks for the most users: a metric's key, the primary's with ":safety" or ":later", or "minimum".
    binding: str | None = None
    # The guardrails that could not be measured, and so were not planned for.
    unplanned: list[str] = []
    detectable: Reach | None = None
    designs: list[Alternative] = []
    # The chance of shipping, had the plan been of each size.
    curve: list[Point] = []


def forecast(model: Model) -> Forecast:
    """The size for the plan's effect, if it has one, and the effect for the days or users that are asked about."""
    effect, question = model.plan.mde, model.question
    if effect is None:
        reach = _reach(model)
        answer = _overview(model, reach.days or USUAL_DAYS, reach)
        return _explained(answer, model, reach.mde, reach.users, reach.days) if reach.mde else answer
    users, days = _size(model, effect)
    window, by_variant = _window(model, days), _by_variant(model, users)
    answer = _overview(model, window, _reach(model) if question.days or question.users else None)
    sized = structs.replace(
        answer,
        mde=effect,
        mde_overall=_overall(model, effect, window),
        planned_users=sum(by_variant.values()),
        users=by_variant,
        users_per_variant=min(by_variant.values()),
        days=days,
    )
    return _explained(sized, model, effect, users, days)


def _overview(model: Model, days: int, reach: Reach | None) -> Forecast:
    spreads, profile = model.spreads(days), model.profile
    scope = model.scope(spreads)
    guarded = spreads["user" if model.plan.trigger else "all"]
    lengths = [days, (reach and reach.days) or days]
    return Forecast(
        source="history" if profile else "baseline",
        metric=model.primary.key,
        scope=scope,
        baseline=spreads[scope][model.primary.key].value,
        power=model.question.power,
        trigger_rate=_overall(model, 1, days),
        history_days=profile.windows[-1].days if profile else None,
        extrapolated=model.knows_days and not (profile and all(map(profile.covers, lengths))),
        unplanned=[] if model.plan.plain else [g.metric for g in model.plan.guardrails if g.metric not in guarded],
        detectable=reach,
    )


def _explained(answer: Forecast, model: Model, effect: float, users: float, days: int | None) -> Forecast:
    window = _window(model, days) if model.plan.mde else days or USUAL_DAYS
    return structs.replace(
        answer,
        binding=_binding(model, effect, users, window),
        designs=_designs(model, effect, window),
        curve=_curve_by_days(model, effect, days) if days else _curve_by_users(model, effect, users, window),
    )


def _window(model: Model, days: int | None) -> int:
    return days or (MOST_DAYS if model.knows_days else USUAL_DAYS)


def _size(model: Model, effect: float) -> tuple[float, int | None]:
    if model.primary.unit == "rate" and effect >= (most := model.largest_effect(USUAL_DAYS)):
        raise InputError(f"This rate can improve by less than {most:.3g}. Write one percentage point as 0.01.")
    crossing = _crossing(model, effect) if model.knows_days else None
    step = 7 if model.plan.whole_weeks else 1
    days = step * math.ceil(round(crossing, 6) / step) if crossing else None
    window = _window(model, days)
    users = max(power.users_needed(model.hurdles(effect, window), model.design), model.fewest_users(window))
    if users >= 1e10:
        raise InputError("That would take over ten billion users. Plan for a larger effect or wider margins.")
    # A shorter window is noisier, so the plan must not be filled by an earlier week's users.
    return max(users, model.users(crossing)) if crossing and crossing > step else users, days


def _crossing(model: Model, effect: float) -> float | None:
    return power.smallest(
        lambda days: model.chance(effect, model.users(days), days) >= model.design.power, 1, MOST_DAYS
    )


def _by_variant(model: Model, users: float) -> dict[str, int]:
    total = sum(model.plan.split.values())
    return {variant: max(round(users * share / total), 1) for variant, share in model.plan.split.items()}


def _reach(model: Model) -> Reach:
    question = model.question
    if question.days and question.users:
        raise InputError("Give days or users, not both.")
    if not question.users and not model.knows_days:
        wanted = "To count days" if question.days else "Give the smallest effect worth finding. Or, to find it"
        raise InputError(f"{wanted} from a baseline, give the users of one week.")
    days = None if question.users else question.days or USUAL_DAYS
    window = days or USUAL_DAYS
    users = question.users or model.users(window)
    effect = power.effect_found(lambda e: model.hurdles(e, window), users, model.design, model.largest_effect(window))
    effect = effect if users >= model.fewest_users(window) else None
    return Reach(users=round(users), days=days, mde=effect, mde_overall=_overall(model, effect, window))


def _overall(model: Model, effect: float | None, days: int) -> float | None:
    return (model.diluted(effect, model.spreads(days), "all") or None) if effect and model.plan.trigger else None


def _binding(model: Model, effect: float, users: float, days: int) -> str:
    hurdles = model.hurdles(effect, days)
    if power.users_needed(hurdles, model.design) < 0.999 * model.fewest_users(days):
        return MINIMUM
    return power.binding(hurdles, users, model.design).name


def _designs(model: Model, effect: float, days: int) -> list[Alternative]:
    if model.primary.quantile:
        return []
    spreads = model.spreads(days)
    plain = model.win(effect, spreads, "all", adjusted=False)
    hurdles: dict[DesignName, power.Hurdle] = {"plain": plain}
    if model.profile:
        hurdles["covariates"] = model.win(effect, spreads, "all", adjusted=True)
    if model.profile and model.scope(spreads) == "search":
        hurdles["user_trigger"] = model.win(effect, spreads, "user", adjusted=True)
    if model.plan.trigger:
        hurdles["triggered"] = model.win(effect, spreads, model.scope(spreads), adjusted=True)
    hurdles["paired"] = power.paired(plain, model.question.correlation)
    one_look = replace(model.design, inflation=1)
    users = {name: power.users_needed([hurdle], one_look) for name, hurdle in hurdles.items()}
    if math.isinf(max(users.values())):
        return []
    return [
        Alternative(name, hurdles[name].distance, sum(_by_variant(model, count).values()), users["plain"] / count)
        for name, count in users.items()
    ]


def _curve_by_users(model: Model, effect: float, users: float, window: int) -> list[Point]:
    sizes = [2 * users * step / CURVE_POINTS for step in range(1, CURVE_POINTS + 1)]
    return [Point(round(size), model.chance(effect, size, window)) for size in sizes]


def _curve_by_days(model: Model, effect: float, days: int) -> list[Point]:
    last = min(max(2 * days, USUAL_DAYS), MOST_DAYS)
    lengths = sorted({days, *(math.ceil(last * step / CURVE_POINTS) for step in range(1, CURVE_POINTS + 1))})
    return [Point(round(model.users(day)), model.chance(effect, model.users(day), day), day) for day in lengths]
