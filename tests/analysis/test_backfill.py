"""A plan of 40 users ends on 7 December, with one search each. Every count below follows from the users sent."""

import pytest

from analysis.pipeline import analyse_events
from assignment.metrics import BUILT_IN
from assignment.plan import Plan
from tests.analysis.logs import as_files, at, click, search

DAY = 86_400
METRICS = (BUILT_IN["satisfied_click_rate"],)
PLAN = Plan(experiment="e", split={"a": 1, "b": 1}, metrics=METRICS, guardrails=(), planned_users=40, whole_weeks=False)


def searches(users, seconds=0):
    return [search(f"u{user}", seconds, "s", "sofa", experiment="e", variant="ab"[user % 2]) for user in users]


def clicks(users):
    return [click(f"u{user}", 5, "s", dwell_seconds=60) for user in users]


FIRST = searches(range(200)) + clicks(range(0, 200, 5))
AFTERWARDS = searches(range(1000, 1100), 3 * DAY)


@pytest.fixture(scope="module")
def refresh(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    return lambda log, day, previous=None: analyse_events(
        as_files(log, folder), PLAN, cutoff=at(day * DAY), previous=previous
    )


@pytest.fixture(scope="module")
def ended(refresh):
    result = refresh(FIRST, 10)
    assert result.monitoring.ended_at == at(DAY / 2)
    return result


def test_later_days_and_a_straggler_leave_the_verdict_frozen(refresh, ended):
    later = refresh(FIRST + AFTERWARDS + searches([201]), 11, ended)
    assert (later.metrics, later.verdicts) == (ended.metrics, ended.verdicts)


@pytest.mark.parametrize(
    ("late", "count", "value"), [(searches(range(200, 400)), 200, 0.1), (clicks(range(1, 200, 10)), 100, 0.4)]
)
def test_a_backfill_counts_up_to_the_end_and_freezes_again(refresh, ended, late, count, value):
    whole = refresh(FIRST + AFTERWARDS + late, 11, ended)
    assert (whole.metrics[0].count, whole.metrics[0].value) == (count, pytest.approx(value))
    assert (whole.monitoring.ended_at, whole.monitoring.reworked) == (ended.monitoring.ended_at, True)
    assert refresh(FIRST + AFTERWARDS + late + searches([2000], 4 * DAY), 12, whole).metrics == whole.metrics


def test_a_plan_whose_data_is_undone_has_not_ended(refresh, ended):
    result = refresh(searches(range(20)) + clicks(range(0, 20, 5)), 11, ended)
    assert (result.metrics[0].count, result.monitoring.ended_at) == (10, None)
