"""Expected values come from SciPy and tea-tasting."""

import numpy as np
import pyarrow as pa
import pytest
import tea_tasting as tt
from scipy import stats

from analysis.stats.estimates import Unavailable, difference, ratio, relative_interval
from analysis.stats.moments import Moments
from analysis.stats.sample_ratio import sample_ratio_p


def estimate(top, bottom=None):
    return ratio(Moments.of("xn", [top, np.ones(len(top)) if bottom is None else bottom]), "x", "n")


def test_a_mean_is_welchs_test():
    rng = np.random.default_rng(1)
    control, treatment = rng.gamma(2, size=40), rng.gamma(3, size=400)
    expected = stats.ttest_ind(treatment, control, equal_var=False)
    effect = difference(estimate(control), estimate(treatment))
    assert effect.p_value == pytest.approx(expected.pvalue)
    assert effect.interval() == pytest.approx(tuple(expected.confidence_interval()))


def test_a_ratio_equals_tea_tastings():
    rng = np.random.default_rng(2)
    arm, searches = rng.integers(0, 2, 900), rng.poisson(rng.gamma(1, 4, 900))
    clicks = rng.binomial(searches, rng.beta(2, 3, 900))
    table = pa.table({"variant": arm, "clicks": clicks, "searches": searches})
    expected = tt.Experiment(rate=tt.RatioOfMeans("clicks", "searches")).analyze(table)["rate"]
    control, treatment = (estimate(clicks[arm == which], searches[arm == which]) for which in (0, 1))
    effect = difference(control, treatment)
    assert effect.p_value == pytest.approx(expected.pvalue)
    assert effect.interval() == pytest.approx((expected.effect_size_ci_lower, expected.effect_size_ci_upper))
    relative = (expected.rel_effect_size_ci_lower, expected.rel_effect_size_ci_upper)
    assert relative_interval(control, treatment) == pytest.approx(relative)


def test_what_cannot_be_computed_has_no_number():
    assert estimate([]) is None
    assert estimate([0, 0], [0, 0]) is None
    assert "one user" in difference(estimate([1]), estimate([1, 2])).reason
    assert "variance is zero" in difference(estimate([0.1] * 7), estimate([0.3] * 9)).reason
    assert isinstance(difference(estimate([1, 2, 7], [3, 6, 21]), estimate([1, 5], [3, 15])), Unavailable)
    assert relative_interval(estimate([0, 0]), estimate([1, 2])) is None


def test_the_sample_ratio_is_pearsons_test_and_counts_an_empty_arm():
    assert sample_ratio_p([905, 95], [90, 10]) == pytest.approx(stats.chisquare([905, 95], [900, 100]).pvalue)
    assert sample_ratio_p([30, 30, 0], [1, 1, 1]) == pytest.approx(stats.chisquare([30, 30, 0]).pvalue)
    assert sample_ratio_p([0, 0], [1, 1]) is None
