import numpy as np
import pytest

from analysis.stats.moments import Moments
from assignment.plan import Trigger
from tests.analysis.evidence import PRIMARY, decision, evidence_of, judged, plan_of, rates, scope

PLAN = plan_of(trigger=Trigger("flag"))
USUAL = {"searches": 10, "flagged_searches": 10, "triggered_searches": 2, "later_searches": 4, "later_satisfied": 2}
QUIET = ("clicks", "inferred_dwells", "orphan_clicks", "known", "earlier_searches", "earlier_satisfied")


def diagnostics(**means):
    noise = np.tile([0.5, 1.5], 500)
    columns = {name: mean * noise for name, mean in (USUAL | means).items()}
    columns["later_satisfied"] = columns["later_satisfied"][::-1]
    return Moments.from_columns({"users": np.ones(1000), **columns, **dict.fromkeys(QUIET, np.zeros(1000))})


def triggered(control=None, treatment=None, user=None, **more):
    return evidence_of(
        scope(500_000, (0.5, 0.504)),
        user=user or scope(250_000, (0.5, 0.508)),
        search=scope(100_000, (0.5, 0.52)),
        diagnostics=[diagnostics(**control or {}), diagnostics(**treatment or {})],
        **{"triggered_users": [100_000, 100_000]} | more,
    )


def test_a_trigger_decides_on_its_searches_and_spreads_the_effect():
    result = judged(triggered(), PLAN)
    row = result.metrics[0]
    assert (decision(result), row.scope, result.trigger_rate) == ("ship", "search", 0.2)
    assert (row.delta, row.user_scope.delta, row.overall.delta) == pytest.approx((0.02, 0.008, 0.004))
    # A fifth of the searches carry five times the effect with five times the variance.
    assert result.savings.trigger == pytest.approx(5, rel=0.01)
    assert "5.0 times as many users" in result.savings.message


def test_harm_in_scope_user_stops_a_win_on_triggered_searches():
    verdict = judged(triggered(user=scope(250_000, (0.5, 0.49))), PLAN).verdicts["b"]
    assert verdict.decision == "stop"
    assert "first triggered search on" in verdict.reason


def test_safety_is_judged_in_scope_user():
    assert decision(judged(triggered(user=scope(2000)), PLAN)) == "keep_running"


@pytest.mark.parametrize(
    ("net", "later", "expected", "words"),
    [
        # The margin is one point. Intervals reach 0.28 points to each side in scope `user`, and 0.44 at 100,000 users.
        (0.5, rates(100_000, 0.5, 0.495), "ship", "improved"),
        (0.5, rates(100_000, 0.5, 0.494), "keep_running", "on later, untriggered searches allows a loss beyond"),
        (0.502, rates(100_000, 0.5, 0.485), "keep_running", "on later, untriggered searches allows a loss beyond"),
        (0.503, rates(100_000, 0.5, 0.485), "ship", "improved"),
        (0.5, rates(400, 0.05, 0.2), "keep_running", "too few later, untriggered searches"),
        (0.5, rates(0, 0, 0), "keep_running", "too few later, untriggered searches"),
        (0.52, rates(0, 0, 0), "ship", "improved"),
    ],
)
def test_a_win_needs_later_searches_shown_safe_or_a_net_gain(net, later, expected, words):
    user = scope(250_000, (0.5, net))
    result = judged(triggered(user=user, later={PRIMARY: later}), PLAN)
    assert decision(result) == expected
    assert words in result.verdicts["b"].reason
    assert [row.later_searches is not None for row in result.metrics] == [True, False]


@pytest.mark.parametrize("moved", [{"triggered_searches": 2.5}, {"later_searches": 5}, {"later_satisfied": 1.5}])
def test_spillover_falls_back_to_scope_user_for_good(moved):
    first = judged(triggered(treatment=moved, day=1), PLAN)
    second = judged(triggered(day=2), PLAN, first)
    assert first.metrics[0].scope == second.metrics[0].scope == "user"
    assert first.monitoring.fallback == second.monitoring.fallback is not None


def test_uneven_flags_fall_back_to_all_traffic_and_are_not_invalid():
    evidence = triggered({"flagged_searches": 0, "triggered_searches": 0}, triggered_users=[0, 100_000])
    result = judged(evidence, PLAN)
    assert (result.metrics[0].scope, decision(result)) == ("all", "ship")
    assert "different shares" in result.monitoring.fallback


def test_a_trigger_is_used_once_it_is_logged():
    nothing = {"flagged_searches": 0, "triggered_searches": 0}
    first = judged(triggered(nothing, nothing, day=1), PLAN)
    assert first.metrics[0].scope == "all"
    assert judged(triggered(day=2), PLAN, first).metrics[0].scope == "search"


def test_unbalanced_triggered_users_are_invalid():
    assert decision(judged(triggered(triggered_users=[100_000, 104_000]), PLAN)) == "invalid"


def only_true(searches):
    return {"flagged_searches": searches, "triggered_searches": searches}


def test_more_triggered_searches_are_not_uneven_logging_where_only_true_is_logged():
    result = judged(triggered(only_true(2), only_true(2.5)), PLAN)
    assert result.metrics[0].scope == "user"
    assert "how many triggered searches" in result.monitoring.fallback


@pytest.mark.parametrize(("searches", "users"), [(0, 0), (1, 60_000)])
def test_an_arm_that_logs_true_for_fewer_users_still_falls_back(searches, users):
    result = judged(triggered(only_true(searches), only_true(2), triggered_users=[users, 100_000]), PLAN)
    assert result.metrics[0].scope == "all"
    assert "different shares" in result.monitoring.fallback


def test_all_traffic_stands_beside_the_trigger_and_claims_nothing():
    everything = judged(triggered(), PLAN).metrics[0].all_traffic
    assert (everything.delta, everything.significant) == (pytest.approx(0.004), False)
