import numpy as np
import pytest

from analysis.comparisons import Arms
from analysis.evidence import Observed
from analysis.stats.observations import observe
from assignment.metrics import Metric
from assignment.plan import Plan

REVENUE = Metric("revenue", "Revenue", "", "higher", "number", "revenue", "users")


@pytest.mark.parametrize(("users", "plain", "pooled"), [(300, False, True), (300, True, False), (2_700, False, False)])
def test_a_small_arm_that_missed_the_big_spenders_borrows_their_variance(users, plain, pooled):
    control, treatment = np.resize([0.0, 0, 0, 10, 100], 2_700), np.resize([0.0, 0, 0, 10, 10], users)
    moments = [observe(arm, np.ones(len(arm)), {}, None) for arm in (control, treatment)]
    plan = Plan(experiment="e", split={"control": 1, "treatment": 1}, plain=plain)
    effect = Arms(plan, REVENUE, Observed(moments, [1_080, users * 2 // 5]), "users").effect(1)
    # Welch's standard error, with the small arm's variance replaced by the two arms' weighted mean.
    big, small = control.var(ddof=1), treatment.var(ddof=1)
    small = 0.9 * big + 0.1 * small if pooled else small
    assert effect.std_error == pytest.approx((big / 2_700 + small / users) ** 0.5)


@pytest.mark.parametrize(("plain", "factor"), [(True, 1), (False, 1 + 8 / 99)])
def test_unequal_denominators_raise_the_variance(plain, factor):
    # Half have no searches and half have 2, so the squared variation is 100 / 99, over 100 users.
    searches, satisfied = np.resize([0.0, 2], 100), np.resize([0.0, 0, 0, 2], 100)
    observed = Observed([observe(satisfied, searches, {}, None)] * 2, [25, 25])
    plan = Plan(experiment="e", split={"control": 1, "treatment": 1}, plain=plain)
    # The residuals are 0 or ±1, so each arm's variance by the delta method is 50 / 99 / 100.
    assert Arms(plan, REVENUE, observed, "users").effect(1).std_error == pytest.approx((factor / 99) ** 0.5)
