import numpy as np
import pytest
from scipy.stats import pearsonr

from analysis.stats.agreement import SUMS, correlation, with_and_without
from analysis.stats.moments import Moments


def per_user(x, y):
    """From one row a user."""
    return Moments.of(SUMS, [column.sum(axis=1) for column in (np.ones_like(x), x, y, x * x, y * y, x * y)])


def test_with_one_normal_pair_a_user_it_is_scipys():
    x, noise = np.random.default_rng(1).normal(3, 1, (2, 20_000, 1))
    found, expected = correlation(per_user(x, x + noise)), pearsonr(x.ravel(), (x + noise).ravel())
    assert found.value == pytest.approx(expected.statistic)
    assert found.interval == pytest.approx(tuple(expected.confidence_interval()), abs=3e-4)


def test_the_interval_covers_clustered_pairs_where_scipys_does_not():
    """A user's level is shared by x and y, and is half the variance of each: the correlation is 0.5."""
    rng, clustered, naive = np.random.default_rng(2), [], []
    for _ in range(400):
        x, y = rng.normal(size=(300, 1)) + rng.normal(size=(2, 300, 20))
        intervals = correlation(per_user(x, y)).interval, pearsonr(x.ravel(), y.ravel()).confidence_interval()
        for hits, (low, high) in zip((clustered, naive), intervals, strict=True):
            hits.append(low < 0.5 < high)
    assert np.mean(clustered) == pytest.approx(0.95, abs=3 * np.sqrt(0.95 * 0.05 / 400))
    assert np.mean(naive) < 0.75


def test_too_little_gives_a_reason():
    x = np.arange(80.0).reshape(40, 2)
    assert "fewer than 30" in correlation(per_user(x[:5], x[:5])).reason
    assert "rating never varies" in correlation(per_user(x, np.full_like(x, 0.1))).reason


def test_mean_ratings_are_only_for_a_yes_or_no():
    y = np.array([[5.0, 2], [4, 1]])
    assert with_and_without(per_user(np.array([[1.0, 0], [1, 0]]), y)) == pytest.approx((4.5, 1.5))
    assert with_and_without(per_user(np.array([[0.5, 0], [1, 0]]), y)) is None
