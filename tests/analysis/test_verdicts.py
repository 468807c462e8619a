import pytest
from msgspec.structs import replace
from scipy.stats import ttest_ind_from_stats

from analysis.evidence import Observed
from analysis.result import DataCounts
from assignment.metrics import BUILT_IN
from tests.analysis.evidence import GUARD, PRIMARY, arm, decision, evidence_of, judged, plan_of, rates, scope

# Standard errors of 0.002.
USERS = 125_000
WIN = (0.5, 0.52)


@pytest.mark.parametrize(
    ("found", "expected", "words"),
    [
        (scope(USERS, WIN), "ship", "improved: +2.00 pts (+1.61 to +2.39). Every guardrail is shown safe"),
        (scope(USERS), "no_gain", "0.56 pts would have been detected"),
        (scope(USERS, (0.5, 0.48)), "stop", "Satisfied clicks got worse"),
        (scope(USERS, WIN, guard=(0.5, 0.49)), "stop", "Session success got worse"),
        (scope(5000, (0.5, 0.55)), "keep_running", "Session success is not shown safe"),
        (scope(USERS, WIN, guard=(0, 0)), "ship", "Not checked"),
        (scope(USERS, WIN, guard=Observed([arm(USERS, 0, 0, 0)] * 2, [0, 0])), "ship", "Not checked"),
        (
            scope(USERS, WIN, guard=Observed([arm(USERS, 0.5, 0.25), arm(USERS, 0, 0, 0)], [USERS // 2, 0])),
            "keep_running",
            "no session has been counted in b",
        ),
        (scope(USERS, WIN, guard=(0.01, 0)), "stop", "Session success got worse"),
        (scope(USERS, WIN, guard=(1, 0)), "keep_running", "variance is zero"),
        (scope(299, (0.4, 0.8), guard=(0.4, 0.8)), "keep_running", "approximate until"),
        (scope(300, (0.4, 0.8), guard=(0.4, 0.8)), "ship", "improved"),
        (scope(900, (0.1, 0.3), guard=(0.4, 0.8)), "keep_running", "100 of them"),
        (scope(12, (0.9, 0.1)), "no_gain", "With so few users"),
        (scope(60, (0.8, 0.2)), "stop", "got worse"),
        (scope([10_000, 11_000], WIN), "invalid", "expected shares"),
    ],
)
def test_the_verdict_of_a_file(found, expected, words):
    verdict = judged(evidence_of(found)).verdicts["b"]
    assert verdict.decision == expected
    assert words in verdict.reason


@pytest.mark.parametrize(("mixed", "expected"), [(2500, "ship"), (2600, "invalid")])
def test_users_in_several_variants(mixed, expected):
    assert decision(judged(evidence_of(scope(USERS, WIN), data=DataCounts(multi_variant_users=mixed)))) == expected


def test_holm_over_variants():
    # z = 2.1, so p = 0.036 alone and 0.071 as the better of two.
    assert decision(judged(evidence_of(scope(USERS, (0.5, 0.5042))))) == "ship"
    result = judged(evidence_of(scope(USERS, (0.5, 0.5042, 0.5))), plan_of(split=dict.fromkeys("abc", 1)))
    assert decision(result) == "no_gain"
    assert result.metrics[0].adjusted_p_value == pytest.approx(0.0715, abs=0.001)
    assert "could still be chance" in result.verdicts["b"].reason


def test_holm_over_harms_which_the_plain_analysis_leaves_out():
    evidence = evidence_of(scope(USERS, WIN, guard=(0.5, 0.4958)))
    assert decision(judged(evidence)) == "ship"
    assert decision(judged(evidence, plan_of(plain=True))) == "stop"


def test_secondary_metrics_control_false_discoveries_and_never_decide():
    found = scope(USERS, WIN, return_rate=(0.5, 0.4), click_rate=(0.5, 0.5042), abandonment_rate=(0.5, 0.5))
    result = judged(evidence_of(found), plan_of("return_rate", "click_rate", "abandonment_rate"))
    assert decision(result) == "ship"
    assert [row.significant for row in result.metrics[2:]] == [True, False, False]


def test_plain_is_welch_even_when_live():
    row = judged(evidence_of(scope(400, (0.4, 0.5)), day=2), plan_of(plain=True, planned_users=9000)).metrics[0]
    expected = ttest_ind_from_stats(0.4, 0.24**0.5, 400, 0.5, 0.5, 400, equal_var=False)
    assert row.p_value == pytest.approx(expected.pvalue)


def test_a_rare_event_missing_from_a_small_arm_is_no_harm():
    # All 20 events fall among 90% of the users with probability 0.9 ** 20 = 0.12. Welch's z would be 4.5.
    found = scope([1000, 9000], zero_results_rate=(0, 20 / 9000))
    result = judged(evidence_of(found), plan_of("zero_results_rate", split={"a": 1, "b": 9}))
    assert result.metrics[2].p_value > 0.1


def test_clickbait_is_flagged():
    result = judged(evidence_of(scope(USERS, (0.5, 0.48), click_rate=(0.6, 0.63))), plan_of("click_rate"))
    assert "click more but are satisfied less" in result.verdicts["b"].reason
    assert [check.passed for check in result.health if check.check == "clickbait"] == [False]


def test_default_margins():
    evidence = evidence_of(scope(USERS))
    assert [row.margin for row in judged(evidence).metrics] == [0.01, 0.01]
    assert [row.margin for row in judged(evidence, plan_of(mde=0.03)).metrics] == [0.03, 0.03]
    in_seconds = (replace(BUILT_IN[PRIMARY], unit="seconds"), BUILT_IN[GUARD])
    assert [row.margin for row in judged(evidence, plan_of(mde=5, metrics=in_seconds)).metrics] == [5, 0.01]


def test_a_tables_metric_ships_with_no_margin():
    plan = plan_of(metrics=(replace(BUILT_IN[PRIMARY], unit="number"),), guardrails=())
    assert decision(judged(evidence_of(scope(USERS, WIN)), plan)) == "ship"


@pytest.mark.parametrize("day", [None, 3])
@pytest.mark.parametrize("planned", [None, 10])
@pytest.mark.parametrize(
    ("primary", "reason"),
    [
        (rates([5, 0], 0.4, 0), "b has no users"),
        (rates([0, 0], 0, 0), "a has no users"),
        (rates([5, 1], 0.4, 1), "only one user"),
        (rates(5, 1, 1), "variance is zero"),
        (Observed([arm(5, 0, 0, 0)] * 2, [0, 0]), "no search has been counted"),
        (Observed([arm(5, 1, float("inf"))] * 2, [5, 5]), "too large"),
    ],
)
def test_what_cannot_be_computed_has_a_reason(primary, reason, day, planned):
    found = scope(5, guard=(0.4, 0.4)) | {PRIMARY: primary}
    result = judged(evidence_of(found, day), plan_of(planned_users=planned))
    assert reason in result.metrics[0].unavailable
    assert decision(result) == "keep_running"
    assert reason in result.verdicts["b"].reason


def test_a_zero_baseline_has_no_relative_change():
    row = judged(evidence_of(scope(1000, (0, 0.1)))).metrics[0]
    assert (row.delta, row.relative, row.relative_unavailable) == (0.1, None, "the control's value is zero")
