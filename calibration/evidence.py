"""The evidence that the SQL would gather, straight from behaviour. A test holds the two equal."""

from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

import numpy as np

from analysis.evidence import Evidence, Observed
from analysis.stats import capping, quantiles
from analysis.stats.estimates import Estimate
from analysis.stats.moments import Floats, Moments
from analysis.stats.observations import observe
from analysis.sums import SEARCH_SUMS, metrics_in, subsets_of
from assignment.metrics import BUILT_IN, DEFAULT_PRIMARY, Metric
from assignment.plan import Plan
from calibration.population import Cohort, Population

_SIDES = ("numerator", "denominator")
_UNSIMULATED = ("inferred_dwells", "orphan_clicks", "zero_positions")


class Sample(NamedTuple):
    """One arm's users, as places in a population."""

    population: Population
    users: np.ndarray


def gather(samples: Sequence[Sample], plan: Plan, until: int, live: bool = False) -> Evidence:
    """All up to so many milliseconds from the start. It leaves out the breakdowns, on which no verdict depends."""
    triggered = plan.trigger is not None and not plan.plain
    cohorts = {scope: [Cohort(*sample, scope, until) for sample in samples] for scope in subsets_of(plan)}
    start = samples[0].population.behaviour.scenario.start
    end = start + timedelta(milliseconds=until)
    return Evidence(
        users=[len(cohort.users) for cohort in cohorts["all"]],
        triggered_users=[len(cohort.users) for cohort in cohorts["user"]] if triggered else None,
        observed={
            scope: {m.key: _observed(arms, m, plan.plain) for m in metrics_in(plan, scope)}
            for scope, arms in cohorts.items()
        },
        cutoff=end if live else None,
        first_exposure=start,
        last_event=end,
        diagnostics=[
            _diagnostics(sample.population, cohort, until, triggered)
            for sample, cohort in zip(samples, cohorts["all"], strict=True)
        ],
    )


def _observed(arms: Sequence[Cohort], metric: Metric, plain: bool) -> Observed:
    if metric.quantile:
        below, found = zip(*(_quantile(*arm.values(metric), metric.quantile) for arm in arms), strict=True)
        return Observed(list(below), [moments.count for moments in below], list(found))
    tops = [arm.sums(metric)(metric.numerator) for arm in arms]
    cappable = not plain and metric.unit != "rate" and metric.denominator == "users"
    cap = _cap(np.concatenate(tops)) if cappable else None
    moments = [
        observe(top, arm.sums(metric)(metric.denominator), {} if plain else _adjust_by(arm, metric), cap)
        for top, arm in zip(tops, arms, strict=True)
    ]
    return Observed(moments, [int(np.count_nonzero(top > 0)) for top in tops], cap=cap)


def _adjust_by(arm: Cohort, metric: Metric) -> dict[str, Floats]:
    if metric.top:
        return arm.covariates | {"past_numerator": arm.history(f"earlier_{metric.numerator}")}
    sides = {"past_numerator": metric.numerator, "past_denominator": metric.denominator}
    return arm.covariates | {side: arm.history(f"past_{name}") for side, name in sides.items() if name in SEARCH_SUMS}


def _cap(values: Floats) -> float | None:
    sizes = np.sort(np.abs(values[values != 0]))[::-1]
    return capping.choose_cap(sizes[: capping.tail_size(len(sizes))], len(sizes), sizes @ sizes)


def _quantile(values: Floats, owner: np.ndarray, p: float) -> tuple[Moments, Estimate | None]:
    if not len(values):
        return Moments.empty(_SIDES), None
    centre = float(np.quantile(values, p))
    below = Moments.of(_SIDES, [np.bincount(owner, values <= centre), np.bincount(owner)])
    ranks = quantiles.bracket(below, p)
    return below, quantiles.estimate(centre, ranks and tuple(np.quantile(values, ranks)), below.count)


def _diagnostics(population: Population, exposed: Cohort, until: int, triggered: bool) -> Moments:
    metric, nothing = BUILT_IN[DEFAULT_PRIMARY], np.zeros(len(exposed.users))
    everything = exposed.sums(metric)
    since, hits = (
        population.ledger(scope, metric).sums(exposed.users, until) if triggered else lambda name: nothing
        for scope in ("user", "search")
    )
    return Moments.from_columns(
        {
            "users": nothing + 1,
            "searches": everything("searches"),
            "clicks": everything("results_clicked"),
            **dict.fromkeys(_UNSIMULATED, nothing),
            "known": exposed.history("earlier_searches") > 0,
            **{name: exposed.history(name) for name in ("earlier_searches", "earlier_satisfied")},
            "flagged_searches": everything("searches") * triggered,
            "triggered_searches": hits("searches"),
            **{f"later_{name}": since(name) - hits(name) for name in ("searches", "satisfied")},
        }
    )
