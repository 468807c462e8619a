"""Each case plants one cause of a mismatch, which the message must name."""

from datetime import UTC, date, datetime

import pytest

from analysis.evidence import Evidence
from analysis.health import checks, sample_ratio
from assignment.plan import Plan

PLAN = Plan(experiment="e", split={"old": 1, "new": 1})
EVEN, SHORT = [5000, 5020], [5000, 4000]


def examine(users, triggered=True, **fields):
    evidence = Evidence(users=users, observed={}, **fields)
    srm = sample_ratio(evidence, PLAN, triggered)
    return srm, checks(evidence, PLAN, srm, "all")[0]


def days(*counts):
    by_day = {date(2026, 3, day): each for day, each in enumerate(counts, 1)}
    return {"users": [sum(arm) for arm in zip(*counts, strict=True)], "users_by_day": by_day}


def test_a_mismatch_names_the_arms_and_never_a_zero_p_value():
    srm, check = examine([90_000, 10_000])
    assert not srm.passed
    assert (check.check, check.passed) == ("sample_ratio", False)
    assert "old 90,000, new 10,000, where 50% / 50% was expected (p < 0.000001)" in check.message


def test_a_file_fails_where_a_running_experiment_only_warns():
    # Worked out: chi-square is 350² / 10,000 = 12.25, so p = 0.00047.
    assert not examine([5175, 4825])[0].passed
    srm, check = examine([5175, 4825], cutoff=datetime(2026, 3, 1, tzinfo=UTC))
    assert srm.passed
    assert (check.check, check.passed) == ("sample_ratio_drift", False)
    assert "p = 0.00047" in check.message


def test_triggered_users_are_tested_only_when_asked():
    srm, check = examine(EVEN, triggered_users=[2000, 1500])
    assert not srm.passed
    assert "triggered users: old 2,000, new 1,500" in check.message
    assert examine(EVEN, triggered=False, triggered_users=[2000, 1500])[0].passed


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"users": [500, 0]}, "Nobody counts in new"),
        (days(EVEN, SHORT, EVEN, EVEN), "first exposed on 2026-03-02 (old 5,000, new 4,000)"),
        (days(EVEN, EVEN, SHORT, SHORT, SHORT), "first exposed from 2026-03-03 on"),
        (days(SHORT, SHORT, EVEN, EVEN), "first exposed up to 2026-03-02"),
        (days(SHORT, SHORT, SHORT), "No one day"),
        (
            {"users": [10_000, 9020], "users_by_segment": {("device", "desktop"): EVEN, ("device", "mobile"): SHORT}},
            "with device = mobile",
        ),
        (
            {"users": SHORT, "users_by_step": {"exposed": [5050, 5060], "one variant": EVEN, "no bots": SHORT}},
            "“no bots”, which removed old 0, new 1,020",
        ),
    ],
)
def test_the_message_points_at_the_cause(fields, words):
    assert words in examine(**fields)[1].message


def test_only_a_mismatch_is_broken_down():
    assert examine(**days(EVEN, EVEN))[0].breakdown == []
    first, second = examine(**days(EVEN, SHORT))[0].breakdown
    assert (second.by, second.label, second.users) == ("day", "2026-03-02", {"old": 5000, "new": 4000})
    assert second.p_value < 0.001 < first.p_value
