"""A forecast in words, for the page and the terminal."""

from dataclasses import dataclass

from analysis.planning.forecast import Forecast
from analysis.planning.model import GROWTH, MINIMUM, Model
from analysis.presentation.numbers import UNITS, count, counted
from assignment.metrics import Metric

WHERE = {"search": "on triggered searches", "user": "among triggered users", "all": "on all traffic"}
DESIGNS = {
    "plain": "Plain A/B test",
    "covariates": "With covariates",
    "user_trigger": "Triggered users",
    "triggered": "Triggered",
    "paired": "Paired, if ρ = {correlation:g}",
}


@dataclass(frozen=True)
class Words:
    headline: str
    answers: list[str]
    notes: list[str]
    # Each design's name, the effect that it sees, its users, and how many times fewer those are.
    designs: list[tuple[str, str, str, str]]


def describe(answer: Forecast, model: Model) -> Words:
    designs = [
        (
            DESIGNS[row.design].format(correlation=model.question.correlation),
            _effect(row.effect, model.primary),
            count(row.users),
            f"{row.times_fewer:,.1f}×",
        )
        for row in answer.designs
    ]
    answers = [_size(answer, model), _reach(answer, model), _binding(answer, model)]
    notes = [_source(answer, model), _days(answer, model), _unplanned(answer, model), _looks(model)]
    return Words(_headline(answer, model), list(filter(None, answers)), list(filter(None, notes)), designs)


def length(days: int) -> str:
    return counted(days, "day{s}") if days % 7 else counted(days // 7, "week{s}")


def _effect(size: float, metric: Metric) -> str:
    factor, _, suffix = UNITS[metric.unit]
    return f"{'−' if metric.better == 'lower' else '+'}{float(f'{size * factor:.3g}'):,g}{suffix}"


def _located(effect: float, overall: float | None, answer: Forecast, metric: Metric) -> str:
    spread = f" ({_effect(overall, metric)} {WHERE['all']})" if overall else ""
    return f"{_effect(effect, metric)} {_where(answer, metric)}{spread}"


def _where(answer: Forecast, metric: Metric) -> str:
    if answer.scope == "search" and metric.denominator.endswith(("sessions", "users")):
        return f"in {metric.denominator.rpartition('_')[2]} with a triggered search"
    return WHERE[answer.scope]


def _headline(answer: Forecast, model: Model) -> str:
    if answer.planned_users:
        time = f", {length(answer.days)}" if answer.days else ", over a year" if model.knows_days else ""
        return f"{count(answer.planned_users)} users{time}"
    reach = answer.detectable
    if not reach or not reach.mde:
        return "Too few users"
    return f"{_effect(reach.mde, model.primary)} " + (
        f"in {length(reach.days)}" if reach.days else f"with {count(reach.users)} users"
    )


def _size(answer: Forecast, model: Model) -> str:
    if not answer.mde:
        return ""
    sizes = set(answer.users.values())
    each = " + ".join(map(count, answer.users.values())) if len(sizes) > 1 else f"{count(sizes.pop())} a variant"
    outcome = "is found" if model.plan.plain else "ships"
    effect = _located(answer.mde, answer.mde_overall, answer, model.primary)
    return f"With {each}, a real {effect} {outcome} {answer.power * 100:g}% of the time."


def _reach(answer: Forecast, model: Model) -> str:
    if (reach := answer.detectable) is None:
        return ""
    given = f"With {count(reach.users)} users" + (f" in {length(reach.days)}" if reach.days else "")
    if reach.mde is None:
        return f"{given}, no effect ships {answer.power * 100:g}% of the time. Allow more, or widen the margins."
    effect = _located(reach.mde, reach.mde_overall, answer, model.primary)
    return f"{given}, you can plan for {effect}, at {answer.power * 100:g}% power."


def _binding(answer: Forecast, model: Model) -> str:
    if answer.binding is None or model.plan.plain:
        return ""
    if answer.binding == MINIMUM:
        return "The size is set by the fewest users that a verdict can rest on."
    if answer.binding == answer.metric:
        return f"The hardest part is showing the gain in {model.primary.label.lower()}."
    key, _, part = answer.binding.partition(":")
    label = model.metrics[key].label.lower()
    triggered = " on later, untriggered searches" if part == "later" else " over all that triggered users do"
    where = triggered if model.plan.trigger else ""
    return f"The hardest part is showing {label} safe{where}. A wider margin for it would need fewer users."


def _source(answer: Forecast, model: Model) -> str:
    factor, suffix, _ = UNITS[model.primary.unit]
    value = f"{answer.baseline * factor:,.4g}{suffix}"
    if answer.history_days is None:
        return f"From a baseline of {value}, with one value a user and no covariates. History gives a closer plan."
    rate = f", which are {answer.trigger_rate:.1%} of all" if answer.trigger_rate else ""
    return f"From the last {length(answer.history_days)} of history: {value} {_where(answer, model.primary)}{rate}."


def _days(answer: Forecast, model: Model) -> str:
    if not answer.extrapolated:
        return ""
    if model.profile:
        return "The days lie outside the windows measured, so they are extrapolated."
    return f"The days are a guess: as users return, two weeks are taken to bring {2**GROWTH:.1f} times those of one."


def _unplanned(answer: Forecast, model: Model) -> str:
    names = ", ".join(model.metrics[key].label.lower() for key in answer.unplanned)
    reason = "no data or no variation" if model.profile else "their noise is unknown without history"
    return names and f"Guardrails not planned for ({reason}): {names}."


def _looks(model: Model) -> str:
    return "" if model.plan.plain else f"Looking daily adds {model.design.inflation - 1:.0%}, which is included."
