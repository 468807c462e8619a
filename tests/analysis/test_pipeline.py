"""The rules from events to sums. Expected values are worked out from docs/metrics.md."""

import csv
import random

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace
from scipy import stats

from analysis.pipeline import analyse_events, user_sums
from assignment.plan import Plan, Thresholds
from tests.analysis.logs import CASES, as_files, at, click, event, exposure, search, worked_log

PLAN = Plan(experiment="ranker-v2", split={"control": 1, "treatment": 1})
HOUR, DAY = 3600, 86400


@pytest.fixture
def sums(tmp_path):
    def compute(events, plan=PLAN, cutoff=None):
        return {row["user_id"]: row for row in user_sums(as_files(events, tmp_path), plan, cutoff).to_pylist()}

    return compute


@pytest.mark.parametrize("copies", [1, 2])
@pytest.mark.parametrize("seed", [None, 1, 2])
def test_the_worked_log_gives_each_users_sums_in_any_order_and_sent_twice(sums, copies, seed):
    events = worked_log() * copies
    if seed:
        random.Random(seed).shuffle(events)
    found = sums(events)
    with (CASES / "search-log.expected.csv").open(encoding="utf-8") as file:
        expected = [row for row in csv.DictReader(file) if row["variant"]]
    assert set(found) == {row["user_id"] for row in expected}
    for row in expected:
        user, variant, why = row.pop("user_id"), row.pop("variant"), row.pop("why")
        assert found[user]["variant"] == variant
        assert {name: found[user][name] for name in row} == {name: int(n) for name, n in row.items()}, why


def test_what_was_set_aside_is_counted(tmp_path):
    log = worked_log()
    data = analyse_events(as_files(log * 2, tmp_path), PLAN, rejected=3).data
    # The log itself has one search and one click sent twice.
    assert (data.events, data.duplicates) == (2 * len(log), len(log) + 2)
    assert (data.orphan_clicks, data.multi_variant_users, data.rejected) == (1, 1, 3)


def test_times_and_ranks(sums):
    found = sums([
        exposure("u"),
        search("u", 10, "a", "sofa", results=["d1", "d2", "d3", "d4"]),
        click("u", 14, "a", "d4", dwell_seconds=2),
        click("u", 20, "a", "d2", dwell_seconds=60),
        search("u", 100, "b", "lamp", results=["d1", "d2"]),
    ])["u"]  # fmt: skip
    assert (found["first_click_seconds"], found["success_seconds"]) == (4, 10)
    assert (found["first_click_ranks"], found["reciprocal_ranks"], found["ranked_searches"]) == (4, 0.5, 2)
    assert (found["results_clicked"], found["results_shown"]) == (2, 6)


def test_results_seen_again_after_back_count_once(sums):
    found = sums([
        exposure("u"),
        search("u", 1, "a", "sofa", results=["d1", "d2"]),
        click("u", 3, "a", "d1"),
        search("u", 9, "b", "sofa", results=["d3", "d4"], page=2),
        search("u", 20, "c", "sofa", results=["d1", "d2"]),
        click("u", 25, "c", "d1"),
    ])["u"]  # fmt: skip
    assert (found["searches"], found["results_shown"], found["results_clicked"]) == (1, 4, 1)


def test_the_earliest_event_with_an_id_wins_even_across_users(sums):
    log = [exposure("u"), exposure("v"), search("v", 5, "b", "x", event_id="e"), search("u", 4, "a", "y", event_id="e")]
    assert [row["searches"] for row in sums(log).values()] == [1, 0]


def test_a_live_result_leaves_out_open_sessions_but_keeps_their_users(sums, tmp_path):
    log = [exposure("u"), search("u", 1, "a", "sofa"), search("u", 2 * HOUR, "b", "lamp"), exposure("v")]
    log += [search("v", HOUR + 600, "c", "sofa"), click("v", 2 * HOUR - 1200, "c")]
    cutoff = at(2 * HOUR + 60)
    assert [row["searches"] for row in sums(log, cutoff=cutoff).values()] == [1, 0]
    result = analyse_events(as_files(log, tmp_path), PLAN, cutoff=cutoff)
    assert (result.users["control"], result.data.open_sessions) == (2, 2)


def test_nothing_after_the_stop_counts_except_the_clicks_of_earlier_searches(sums):
    log = [exposure("u"), search("u", 1, "a", "sofa"), click("u", 70, "a"), search("u", 200, "b", "lamp")]
    log += [exposure("u", 300, "treatment"), exposure("late", 100)]
    found = sums(log, replace(PLAN, stopped_at=at(60)))
    assert [(user, row["searches"], row["satisfied"]) for user, row in found.items()] == [("u", 1, 1)]


@pytest.mark.parametrize(("elsewhere", "users"), [(True, []), (False, ["u"])])
def test_an_exposure_before_the_start_counts_only_when_tiebreak_assigned_it(sums, elsewhere, users):
    assert list(sums([exposure("u")], replace(PLAN, started_at=at(5), assigned_elsewhere=elsewhere))) == users


def test_thresholds_come_from_the_plan(sums):
    log = [exposure("u"), search("u", 1, "a", "sofa"), click("u", 2, "a", dwell_seconds=12), search("u", 99, "b", "x")]
    found = sums(log, replace(PLAN, thresholds=Thresholds(satisfied_seconds=10, session_gap_seconds=60)))["u"]
    assert (found["satisfied"], found["sessions"]) == (1, 2)


def test_a_variant_outside_the_plan_is_left_out_and_counted(tmp_path):
    result = analyse_events(as_files([exposure("u"), exposure("v", variant="Treatment")], tmp_path), PLAN)
    assert (result.users, result.data.unknown_variant_users) == ({"control": 1, "treatment": 0}, 1)


def test_no_events_give_reasons_and_no_numbers():
    result = analyse_events([], PLAN)
    assert all(row.unavailable and row.delta is None for row in result.metrics)
    assert result.verdicts["treatment"].decision != "ship"
    assert b"NaN" not in msgspec.json.encode(result)


def test_each_day_of_the_trend_equals_welchs_test_on_the_users_so_far(tmp_path):
    rng = np.random.default_rng(5)
    first_day, visits = rng.integers(0, 3, 60), rng.random((60, 4)) < 0.6
    visits &= np.arange(4) >= first_day[:, None]
    log = [exposure(f"u{u}", int(first_day[u]) * DAY, ("control", "treatment")[u % 2]) for u in range(60)]
    log += [search(f"u{u}", int(day) * DAY + 1, f"s{day}", "sofa") for u, day in zip(*np.nonzero(visits), strict=True)]
    log.append(event("purchase", "u1", 5, value=3))
    result = analyse_events(as_files(log, tmp_path), replace(PLAN, primary_metric="sessions_per_user", plain=True))
    points = [point for point in result.trend if point.metric == "sessions_per_user"]
    assert len(points) == 4
    for day, point in enumerate(points):
        so_far, exposed, treated = visits[:, : day + 1].sum(axis=1), first_day <= day, np.arange(60) % 2 == 1
        test = stats.ttest_ind(so_far[exposed & treated], so_far[exposed & ~treated], equal_var=False)
        assert point.ci == pytest.approx(tuple(test.confidence_interval()))
