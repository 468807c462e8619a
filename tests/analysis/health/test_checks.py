"""Each case plants one fault in simulated users, and that check alone must fail."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from msgspec.structs import replace

from analysis.evidence import Evidence
from analysis.health import checks, sample_ratio
from analysis.result import DataCounts
from analysis.stats.moments import Moments
from assignment.plan import Plan

PLAN = Plan(experiment="e", split={"old": 1, "new": 1})
NOW = datetime(2026, 3, 9, tzinfo=UTC)


def failed(plan=PLAN, users=(4950, 4950), **fields):
    evidence = Evidence(users=list(users), observed={}, **fields)
    found = checks(evidence, plan, sample_ratio(evidence, plan, False), "all")
    return [check.check for check in found if not check.passed]


def diagnostics(rng, users=4950, known=0.65, orphans=0.01, inferred=0.3):
    activity, seen = rng.lognormal(0, 1.1, users), rng.random(users) < known
    clicks, earlier = rng.poisson(2 * activity), seen * (1 + rng.poisson(3 * activity))
    columns = {
        "users": np.ones(users),
        "clicks": clicks,
        "orphan_clicks": rng.poisson(orphans * clicks),
        "inferred_dwells": rng.binomial(clicks, inferred),
        "known": seen,
        "earlier_searches": earlier,
        "earlier_satisfied": rng.binomial(earlier, rng.beta(2, 3, users)),
    }
    return Moments.from_columns(columns)


def ageing(rng, early, late):
    columns = {}
    for age, lift in (("early", early), ("late", late)):
        columns[f"{age}_denominator"] = searches = rng.poisson(3, 4950)
        columns[f"{age}_numerator"] = rng.binomial(searches, 0.4 + lift)
    return Moments.from_columns(columns)


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ({"multi_variant_users": 100}, []),
        ({"multi_variant_users": 101}, ["multiple_variants"]),
        ({"unknown_variant_users": 3}, ["unknown_variants"]),
        ({"events": 990, "rejected": 10}, []),
        ({"events": 980, "rejected": 20}, ["rejected_events"]),
        ({"bots": 20}, []),
        ({"bots": 1000}, ["bots"]),
    ],
)
def test_what_was_left_out(counts, expected):
    assert failed(data=DataCounts(**counts)) == expected


def test_only_a_running_experiment_can_be_stale():
    old = NOW - timedelta(hours=25)
    assert failed(cutoff=NOW, last_event=old) == ["stale_data"]
    assert failed(cutoff=NOW, last_event=NOW - timedelta(hours=23)) == []
    assert failed(last_event=old) == []
    assert failed(replace(PLAN, stopped_at=old), cutoff=NOW, last_event=old) == []


@pytest.mark.parametrize(
    ("fault", "check"),
    [
        ({"known": 0.72}, "imbalance_before_exposure"),
        ({"orphans": 0.04}, "orphan_clicks"),
        ({"inferred": 0.35}, "inferred_dwell"),
    ],
)
def test_arms_that_differ_in_logging_or_history(fault, check):
    rng = np.random.default_rng(0)
    assert failed(diagnostics=[diagnostics(rng), diagnostics(rng, **fault)]) == [check]


@pytest.mark.parametrize(
    ("early", "late", "fades"), [(0.06, 0, True), (-0.06, 0, True), (0.06, 0.06, False), (0.03, 0.1, False)]
)
def test_only_an_effect_that_shrinks_is_fading(early, late, fades):
    rng = np.random.default_rng(0)
    arms = [ageing(rng, 0, 0), ageing(rng, early, late)]
    assert failed(ageing={"all": {PLAN.primary_metric: arms}}) == ["fading_effect"] * fades


def test_healthy_experiments_rarely_warn_even_with_a_small_arm():
    rng, plan = np.random.default_rng(0), replace(PLAN, split={"old": 9, "new": 1})
    runs = [failed(plan, (2700, 300), diagnostics=[diagnostics(rng, 2700), diagnostics(rng, 300)]) for _ in range(500)]
    # Five tests at 0.001 warn 2.5 times in 500; more than 9 has a chance under 0.001.
    assert sum(map(bool, runs)) <= 9
