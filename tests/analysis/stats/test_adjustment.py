import numpy as np
import pyarrow as pa
import pytest
import tea_tasting

from analysis.stats.adjustment import adjusted, unadjusted
from analysis.stats.estimates import difference, relative_interval
from analysis.stats.moments import Moments


def users(rng, count, lift=1.0):
    """Skewed activity, and rates with mean 0.4 before the lift."""
    activity, rate = rng.lognormal(0, 0.8, count), rng.beta(2, 3, count)
    earlier, searches = rng.poisson(4 * activity), 1 + rng.poisson(3 * activity)
    return {
        "numerator": rng.binomial(searches, rate * lift),
        "denominator": searches,
        "satisfied": rng.binomial(earlier, rate),
        "searches": earlier,
    }


def moments(arms):
    return [Moments.from_columns(arm) for arm in arms]


@pytest.mark.parametrize("is_ratio", [False, True])
def test_one_covariate_agrees_with_tea_tasting(is_ratio):
    rng = np.random.default_rng(0)
    arms = [users(rng, 5000), users(rng, 5000, 0.97)]
    for arm in arms:
        del arm["searches"]
        arm["denominator"] = arm["denominator"] if is_ratio else np.ones(5000)
    table = pa.concat_tables([pa.table({**arm, "variant": [place] * 5000}) for place, arm in enumerate(arms)])
    metric = tea_tasting.RatioOfMeans("numerator", "denominator", "satisfied")
    expected = tea_tasting.Experiment(metric=metric).analyze(table)["metric"]
    control, treatment = adjusted(moments(arms))
    assert (control.value, treatment.value) == pytest.approx((expected.control, expected.treatment), rel=2e-4)
    interval = expected.effect_size_ci_lower, expected.effect_size_ci_upper
    effect = difference(control, treatment)
    assert effect.interval() == pytest.approx(interval, abs=0.01 * effect.std_error)


def test_collinear_and_constant_covariates_and_their_units_change_nothing():
    rng = np.random.default_rng(1)
    arms = [users(rng, 1000), users(rng, 1000)]
    padded = [
        {
            **arm,
            "searches": arm["searches"] * 1e9,
            "sum": arm["searches"] + arm["satisfied"],
            "same": np.full(1000, 0.1),
        }
        for arm in arms
    ]
    for expected, found in zip(adjusted(moments(arms)), adjusted(moments(padded)), strict=True):
        assert (found.value, found.variance) == pytest.approx((expected.value, expected.variance))


def test_few_users_and_an_arm_with_no_events_are_not_adjusted():
    rng = np.random.default_rng(2)
    for arms in ([users(rng, 20), users(rng, 900)], [users(rng, 500), users(rng, 500, lift=0)]):
        assert adjusted(moments(arms)) == unadjusted(moments(arms))


def test_an_empty_arm_leaves_the_others_adjusted():
    rng = np.random.default_rng(3)
    arms = moments([users(rng, 500), users(rng, 500)])
    assert adjusted([*arms, Moments.empty(arms[0].names)]) == [*adjusted(arms), None]


@pytest.mark.parametrize("sizes", [(300, 300), (2700, 300)])
def test_intervals_cover(sizes):
    rng, covered = np.random.default_rng(4), []
    for _ in range(600):
        pair = adjusted(moments([users(rng, sizes[0]), users(rng, sizes[1], 0.8)]))
        (low, high), (least, most) = difference(*pair).interval(), relative_interval(*pair)
        covered.append((low < -0.08 < high, least < -0.2 < most))
    assert np.mean(covered, axis=0) == pytest.approx(0.95, abs=0.027)


def test_the_relative_interval_allows_for_the_shared_centre():
    """History explains nearly everything and the effect is large, so the centre's error is most of the ratio's."""
    rng, covered = np.random.default_rng(5), []
    for _ in range(600):
        arms = [
            {"numerator": past + effect + rng.normal(0, 0.2, 300), "denominator": np.ones(300), "past": past}
            for past, effect in zip(rng.normal(5, 3, (2, 300)), (0, 5), strict=True)
        ]
        low, high = relative_interval(*adjusted(moments(arms)))
        covered.append(low < 1 < high)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.027)
