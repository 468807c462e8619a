from datetime import timedelta

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace

from analysis.evidence import Observed
from analysis.result import DataCounts
from tests.analysis import asos
from tests.analysis.evidence import PRIMARY, START, arm, decision, evidence_of, judged, plan_of, scope

DAILY = 10_000
WIN = (0.5, 0.55)


def run(plan, days, primary=(0.5, 0.5), result=None):
    results = []
    for day in days:
        result = judged(evidence_of(scope(round(DAILY * day), primary), day), plan, result)
        results.append(result)
    return results


def at(day):
    return START + timedelta(days=day)


@pytest.mark.parametrize(("whole_weeks", "last_day"), [(True, 14), (False, 9)])
def test_the_plan_ends_with_its_users(whole_weeks, last_day):
    results = run(plan_of(planned_users=18 * DAILY, whole_weeks=whole_weeks), range(1, last_day + 1))
    assert [decision(result) for result in results] == ["keep_running"] * (last_day - 1) + ["no_gain"]
    assert results[-1].monitoring.ended_at == at(last_day)
    assert 1.96 < results[-1].monitoring.critical < 2.4


def test_verdicts_and_effects_freeze_unless_the_data_proves_invalid():
    plan = plan_of(planned_users=14 * DAILY)
    final = run(plan, range(1, 8))[-1]
    later = run(plan, [8, 14], WIN, final)[-1]
    assert (later.verdicts, later.metrics) == (final.verdicts, final.metrics)
    assert decision(judged(evidence_of(scope([150_000, 160_000]), 15), plan, later)) == "invalid"


@pytest.mark.parametrize("planned", [None, 56 * DAILY])
def test_a_win_waits_for_a_whole_week_but_harm_does_not(planned):
    plan = plan_of(planned_users=planned, mde=0.02)
    results = run(plan, range(1, 8), WIN)
    assert [decision(result) for result in results[-2:]] == ["keep_running", "ship"]
    assert "whole week" in results[-2].verdicts["b"].reason
    assert decision(run(plan, [0.1], (0.5, 0.35))[0]) == "stop"


@pytest.mark.parametrize("planned", [None, 56 * DAILY])
def test_a_refresh_of_the_same_data_changes_nothing(planned):
    plan = plan_of(planned_users=planned)
    last = run(plan, range(1, 17), (0.5, 0.503))[-1]
    assert run(plan, [16], (0.5, 0.503), last) == [last]
    assert judged(evidence_of(scope(16 * DAILY, (0.5, 0.503)), 16.5), plan, last).metrics == last.metrics


def test_hourly_refreshes_keep_a_bounded_state():
    results = run(plan_of(planned_users=14 * DAILY), [hour / 24 for hour in range(1, 169)])
    assert max(len(msgspec.json.encode(result.monitoring)) for result in results) < 1000
    assert max(result.monitoring.critical for result in results) < 5


@pytest.mark.parametrize("visits_a_day", [0.03, 0.15, 0.5])
def test_returning_users_cost_neither_errors_nor_a_tenth_more_data(visits_a_day):
    """The z of each day is drawn from its exact covariance, for users whose own rates have a deviation of 0.2."""
    rng = np.random.default_rng(0)
    searches = 2.0 * rng.poisson(rng.lognormal(0, 1, (20_000, 1)) * visits_a_day, (20_000, 28)).cumsum(axis=1)
    totals, users = searches.sum(axis=0), (searches > 0).sum(axis=0).tolist()
    plan, result, critical = plan_of(planned_users=2 * users[-1]), None, []
    for day, (count, total) in enumerate(zip(users, totals, strict=True), 1):
        observed = Observed([arm(count, total / count / 2, 1, total / count)] * 2, [count] * 2)
        result = judged(evidence_of(scope(count, guard=observed) | {PRIMARY: observed}, day), plan, result)
        critical.append(result.monitoring.critical)
    covariance = (0.04 * searches.T @ searches + 0.2 * np.minimum.outer(totals, totals)) / np.outer(totals, totals)
    errors = np.sqrt(covariance.diagonal())
    z = rng.multivariate_normal(np.zeros(28), covariance, 40_000) / errors
    assert (abs(z) > critical).any(axis=1).mean() < 0.05
    assert (z + 2.8016 * 1.1**0.5 * errors[-1] / errors > critical)[:, 6:].any(axis=1).mean() > 0.8


def test_stopping_on_a_lucky_day_is_no_win():
    # z = 2.4 halfway, where the boundary is near 3.
    lucky = (0.5, 0.5 + 2.4 * (0.5 / (14 * DAILY)) ** 0.5)
    plan = plan_of(planned_users=56 * DAILY)
    stopped = run(replace(plan, stopped_at=at(14)), [14], lucky, run(plan, range(1, 14))[-1])[0]
    assert decision(stopped) == "no_gain"
    assert stopped.metrics[0].ci[0] < 0
    assert "stopped with 280,000 of the 560,000" in stopped.verdicts["b"].reason


@pytest.mark.parametrize("planned", [None, 14 * DAILY])
def test_an_import_after_the_stop_is_judged_whole(planned):
    plan = plan_of(planned_users=planned, stopped_at=at(7))
    empty = judged(evidence_of(scope(0), 50), plan)
    partial = judged(evidence_of(scope(DAILY), 51, last_event=at(1)), plan, empty)
    whole = judged(evidence_of(scope(7 * DAILY, WIN), 52, last_event=at(7)), plan, partial)
    assert [decision(result) for result in (empty, partial, whole)] == ["no_gain", "no_gain", "ship"]


def test_late_events_complete_the_final_look():
    plan = plan_of(planned_users=14 * DAILY, stopped_at=at(7))
    final = run(plan, range(1, 8))[-1]
    late = judged(evidence_of(scope(7 * DAILY + 500), 7.5), plan, final)
    assert late.monitoring.critical == final.monitoring.critical
    assert late.metrics[0].count == 7 * DAILY + 500


def test_days_without_data_make_no_week():
    assert decision(judged(evidence_of(scope(100_000, WIN), 30, last_event=at(2)))) == "keep_running"


@pytest.mark.parametrize(
    ("pause", "expected"), [((1, 7), "keep_running"), ((1, None), "keep_running"), ((1, 2), "ship")]
)
def test_a_pause_is_no_part_of_the_week(pause, expected):
    plan = plan_of(pauses=(tuple(day and at(day) for day in pause),))
    assert decision(judged(evidence_of(scope(100_000, WIN), 8), plan)) == expected


@pytest.mark.parametrize(("hours_short", "expected"), [(1 / 3600, "ship"), (3, "ship"), (12, "no_gain")])
def test_a_stop_just_short_of_the_week_makes_a_week(hours_short, expected):
    plan = plan_of(stopped_at=at(7 - hours_short / 24))
    assert decision(judged(evidence_of(scope(100_000, WIN), 30), plan)) == expected


@pytest.mark.parametrize(("day", "stopped_at"), [(14, None), (90, None), (8, at(7))])
def test_a_small_experiment_first_seen_late_is_not_tuned_for_years_ahead(day, stopped_at):
    """The effect is four standard errors, and the narrowest sequence is 3.04 wide."""
    evidence = evidence_of(scope(2000, (0.5, 0.5 + 4 * (0.5 / 2000) ** 0.5)), day)
    result = judged(evidence, plan_of(stopped_at=stopped_at))
    assert result.monitoring.critical == pytest.approx(3.04, abs=0.05)
    assert result.metrics[0].significant


def test_the_detectable_effect_allows_for_the_other_variants():
    """Ten comparisons: (z(1 - 0.05 / 20) + z(0.8)) * sqrt(0.5 / 5000) = (2.807 + 0.842) * 0.01."""
    result = judged(evidence_of(scope(5000, (0.5,) * 11)), plan_of(split=dict.fromkeys("abcdefghijk", 1)))
    assert "A true change of 3.6 pts" in result.verdicts["b"].reason


def test_a_plan_does_not_end_on_open_sessions():
    evidence = evidence_of(scope(DAILY), 0.01, data=DataCounts(open_sessions=DAILY))
    assert judged(evidence, plan_of(planned_users=2 * DAILY, whole_weeks=False)).monitoring.ended_at is None


def test_a_sequence_is_tuned_once_for_the_planned_effect():
    # 80% power past 3.04 standard errors needs 0.5 * (3.88 / 0.01) ** 2 = 75,000 users an arm.
    results = run(plan_of(mde=0.01), [1, 3, 7.5, 20])
    assert len({result.monitoring.tuning for result in results}) == 1
    assert min(results, key=lambda result: result.monitoring.critical) is results[2]


def test_trend_bands_are_wider_than_one_looks():
    days = {at(day).date(): scope(DAILY * day)[PRIMARY].moments for day in (1, 2)}
    evidence = evidence_of(scope(2 * DAILY), 2, daily={"all": {PRIMARY: days}})
    assert judged(evidence, plan_of(plain=True)).trend[1].ci[1] == pytest.approx(1.96 * 0.005, rel=0.01)
    assert judged(evidence).trend[1].ci[1] == pytest.approx(3.04 * 0.005, rel=0.01)


def test_every_asos_series(public_data):
    """The first, middle and last look of each. The data's own notes give 105 with p < 0.05 at the last."""
    series = asos.read(public_data("asos") / "asos_digital_experiments_dataset.csv")
    found = asos.count_significant([[looks[0], looks[len(looks) // 2], looks[-1]] for looks in series])
    assert found["plain", "last look"] == 105
    assert 0 < found["always valid", "last look"] < found["group sequential", "last look"] <= 105
