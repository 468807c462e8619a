"""Phases, ramps, pauses, dropped arms and overrides in the analysis. Expected values are worked out."""

import pytest
from msgspec.structs import replace

from analysis.pipeline import analyse_events, gather_evidence, user_sums
from assignment.plan import Plan, Ramp
from tests.analysis.logs import as_files, at, click, exposure, search

PLAN = Plan(experiment="ranker-v2", split={"control": 5000, "treatment": 5000}, started_at=at(0))
SECOND_PHASE = replace(PLAN, phase=2, phase_started_at=at(86400))
HOUR, DAY = 3600, 86400


def visit(user, seconds, variant, satisfied):
    name = f"s{seconds}"
    log = [exposure(user, seconds, variant), search(user, seconds + 1, name, "sofa")]
    return [*log, click(user, seconds + 2, name)] if satisfied else log


def test_a_new_phase_raises_no_alarm_and_shows_no_effect_where_pooling_would(tmp_path):
    # At 90/10 four searches in five satisfy, and at 50/50 one in five, in both arms. 400 users move to the treatment.
    log = [e for u in range(1000) for e in visit(f"u{u}", 0, "control" if u < 900 else "treatment", u % 5 > 0)]
    log += [e for u in range(1000) for e in visit(f"u{u}", 2 * DAY, "control" if u < 500 else "treatment", u % 5 == 0)]
    files = as_files(log, tmp_path)
    result = analyse_events(files, SECOND_PHASE)
    assert (result.phase, result.users, result.srm.passed) == (2, {"control": 500, "treatment": 500}, True)
    assert result.data.multi_variant_users == 0
    assert (result.metrics[0].control_value, result.metrics[0].value) == pytest.approx((0.2, 0.2))
    assert analyse_events(files, PLAN).verdicts["treatment"].decision == "invalid"


def test_an_earlier_phase_is_no_history(tmp_path):
    log = [
        search("u", -DAY, "old", "lamp"),
        *visit("u", HOUR, "treatment", True),
        *visit("u", 2 * DAY, "control", True),
    ]
    evidence = gather_evidence(as_files(log, tmp_path), SECOND_PHASE)
    assert evidence.diagnostics[0].total("earlier_searches") == 1


def test_expected_shares_follow_the_buckets_at_each_users_first_exposure(tmp_path):
    log = [exposure(f"early{u}") for u in range(30)] + [exposure(f"late{u}", DAY) for u in range(10)]
    plan = replace(PLAN, ramps=(Ramp(at(HOUR), {"control": 2, "treatment": 1}),))
    assert analyse_events(as_files(log, tmp_path), plan).srm.expected["control"] == pytest.approx((20 + 5) / 40)


def test_sessions_during_a_pause_do_not_count(tmp_path):
    log = [e for hour in (0, 2, 4, 6) for e in visit("u", hour * HOUR, "control", True)]
    plan = replace(PLAN, pauses=((at(HOUR), at(3 * HOUR)), (at(5 * HOUR), None)))
    assert user_sums(as_files(log, tmp_path), plan)["searches"].to_pylist() == [2]


def test_overridden_users_and_dropped_arms_are_left_out_without_an_alarm(tmp_path):
    log = [exposure("u"), exposure("qa"), exposure("qa", 5, "treatment"), exposure("v", variant="gone")]
    result = analyse_events(as_files(log, tmp_path), replace(PLAN, dropped=("gone",), excluded_users=("qa", "absent")))
    assert result.users == {"control": 1, "treatment": 0}
    assert (result.data.overridden_users, result.data.multi_variant_users, result.data.unknown_variant_users) == (
        1,
        0,
        0,
    )
