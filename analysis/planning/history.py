"""Profiling stored events, by running pretend experiments over their last weeks."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from analysis.cohort import select_history
from analysis.engine import Engine
from analysis.evidence import Observed
from analysis.gather import Sums
from analysis.pipeline import searches_of
from analysis.planning.profile import Profile, Spread, Spreads, Window, verdict_scope, with_savings_of
from analysis.result import Subset
from analysis.searches import Progress, microseconds
from analysis.stats.adjustment import adjusted
from analysis.stats.estimates import ratio
from analysis.stats.moments import Floats
from analysis.sums import metrics_in
from assignment.plan import Plan

WEEKS = (1, 2, 3, 4, 6, 8, 12)
FEWEST_USERS = 30
# Metrics' correlations are taken over this many random groups of users.
GROUPS = 200
BUILDING_SHARE = 0.4


def measure(
    files: Sequence[str], plan: Plan, trigger_rate: float | None, on_progress: Progress, scratch: Path | None = None
) -> Profile | None:
    """None with under two days of searches, or too few users."""
    if not files:
        return None
    with searches_of(
        files, plan.thresholds, scratch, lambda fraction, step: on_progress(BUILDING_SHARE * fraction, step)
    ) as engine:
        end, span = _extent(engine)
        lengths = _lengths(span)
        windows: list[Window] = []
        for index, days in enumerate(lengths):
            on_progress(BUILDING_SHARE + (1 - BUILDING_SHARE) * index / len(lengths), f"Measuring {days} days")
            select_history(engine, plan, end - timedelta(days), end, trigger_rate)
            [(users,)] = engine.rows("SELECT count(*) FROM users")
            if users >= FEWEST_USERS:
                window = Window(days, users, _spreads(engine, plan, users))
                # With no week before it a window has no covariates, but the real experiment will have them.
                windows.append(with_savings_of(windows[-1], window) if windows and span - days < 7 else window)
    return Profile(windows) if len(windows) > 1 else None


def _extent(engine: Engine) -> tuple[datetime, int]:
    """The end of the history and its length in days, leaving out the few searches that a wrong clock has strayed."""
    now = datetime.now(UTC)
    sql = "SELECT quantile_disc(ts, [0.001, 0.999]) FROM search_facts WHERE ts <= $now"
    [(bounds,)] = engine.rows(sql, {"now": microseconds(now)})
    start, end = (datetime.fromtimestamp(bound / 1e6, UTC) for bound in bounds) if bounds else (now, now)
    return end + timedelta(seconds=1), round((end - start) / timedelta(days=1))


def _lengths(span: int) -> list[int]:
    whole = [7 * weeks for weeks in WEEKS if 7 * weeks <= span]
    if len(whole) > 1:
        return whole
    longest = min(span, 7)
    return [longest // 2, longest] if longest > 1 else []


def _spreads(engine: Engine, plan: Plan, users: int) -> Spreads:
    sums = Sums(engine, plan)
    scopes: list[Subset] = ["all", "user", "search"] if plan.trigger else ["all"]
    if plan.trigger and metrics_in(plan, "later"):
        scopes.append("later")
    spreads: Spreads = {
        scope: {key: spread for key, seen in sums.observed(scope, arms=1).items() if (spread := _spread(seen, users))}
        for scope in scopes
    }
    if deciding := verdict_scope(spreads, plan.primary_metric):
        guarded = [scope for scope in scopes if scope in ("user", "later")] or scopes
        grouped = {scope: sums.ratios(scope, f"usr % {GROUPS}", GROUPS) for scope in {deciding, *guarded}}
        # A quantile has no group moments, and is taken to move with nothing.
        if primary := grouped[deciding].get(plan.primary_metric):
            spreads |= {scope: _correlated(spreads[scope], grouped[scope], _errors(primary)) for scope in guarded}
    return spreads


def _correlated(spreads: dict[str, Spread], grouped: dict[str, Observed], primary: Floats) -> dict[str, Spread]:
    return {
        key: replace(spread, correlation=_correlation(primary, _errors(grouped[key]))) if key in grouped else spread
        for key, spread in spreads.items()
    }


def _spread(observed: Observed, users: int) -> Spread | None:
    """None for a metric that is not logged or never varies."""
    [moments] = observed.moments
    plain = observed.quantiles[0] if observed.quantiles else ratio(moments, "numerator", "denominator")
    if plain is None or not plain.variance:
        return None
    best = None if observed.quantiles else adjusted([moments])[0]
    return Spread(
        value=plain.value,
        plain=plain.variance * users,
        adjusted=((best and best.variance) or plain.variance) * users,
        weight=moments.total("denominator") / users,
        reach=moments.count / users,
        with_event=max(observed.users_with_event[0], 1) / users,
    )


def _errors(observed: Observed) -> Floats:
    """What each group adds to the error of a ratio."""
    top, bottom = np.array([[group.total(side) for group in observed.moments] for side in ("numerator", "denominator")])
    return top - bottom * top.sum() / bottom.sum()


def _correlation(first: Floats, second: Floats) -> float:
    size = np.linalg.norm(first) * np.linalg.norm(second)
    return float(first @ second / size) if size else 0.0
