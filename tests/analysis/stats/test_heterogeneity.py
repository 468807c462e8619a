import numpy as np
import pytest
from scipy import stats

from analysis.stats.heterogeneity import cochran_q_p, ratio_gap, same_ratio_p
from analysis.stats.moments import Moments


def test_cochrans_q_on_a_worked_case():
    # Weights 1, 1 and 2 give the mean 3, and Q = 4 + 0 + 2.
    assert cochran_q_p([1, 3, 4], [1, 1, 0.5]) == pytest.approx(stats.chi2.sf(6, 2))
    assert cochran_q_p([1], [1]) is None


def test_equal_proportions_agree_with_scipys_contingency_test():
    table = [[30, 8970], [0, 1000], [9, 991]]
    arms = [Moments.from_columns({"x": np.repeat([1, 0], row), "n": np.ones(sum(row))}) for row in table]
    assert same_ratio_p(arms, "x", "n") == pytest.approx(stats.chi2_contingency(table).pvalue, rel=0.001)


def test_the_gap_between_two_means_is_scipys_paired_comparison():
    a, noise = np.random.default_rng(0).normal(size=(2, 50))
    b, ones = a + noise, np.ones(50)
    gap = ratio_gap(Moments.from_columns({"a": a, "b": b, "m": ones, "n": ones}), ("a", "m"), ("b", "n"))
    assert gap.value / gap.variance**0.5 == pytest.approx(stats.ttest_rel(a, b).statistic)
