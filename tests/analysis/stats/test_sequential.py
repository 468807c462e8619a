import numpy as np
import pytest
from scipy.stats import norm

from analysis.stats.estimates import Effect
from analysis.stats.sequential import BEST_SIZE, always_valid, next_look, sample_inflation, widened

PATHS = 20_000
# Three binomial standard errors of a 5% rate.
SLACK = 3 * (0.05 * 0.95 / PATHS) ** 0.5


def boundaries(spent, information, alpha=0.05):
    look, found = None, []
    for share, amount in zip(spent, information, strict=True):
        look = next_look(look, share, amount, alpha)
        found.append(look.boundary)
    return np.array(found)


def z_paths(looks, drift=0.0):
    steps = np.random.default_rng(1).standard_normal((PATHS, looks), dtype=np.float32) + drift / looks**0.5
    return steps.cumsum(axis=1) / np.sqrt(np.arange(1, looks + 1))


# The usual tables of Lan-DeMets O'Brien-Fleming boundaries, two-sided at 5% with equally spaced looks.
@pytest.mark.parametrize(
    "published", [[1.960], [2.963, 1.969], [4.333, 2.963, 2.359, 2.014], [4.877, 3.357, 2.680, 2.290, 2.031]]
)
def test_published_boundaries(published):
    shares = np.arange(1, len(published) + 1) / len(published)
    assert boundaries(shares, shares) == pytest.approx(published, abs=0.002)


@pytest.mark.parametrize(("looks", "saturation"), [(28, 1), (28, 0.5), (336, 1)])
def test_all_of_alpha_is_spent_and_no_more(looks, saturation):
    information = np.arange(1, looks + 1) / looks
    crossed = abs(z_paths(looks)) > boundaries(information**saturation, information)
    assert crossed.any(axis=1).mean() == pytest.approx(0.05, abs=SLACK)


def test_a_widened_p_value_holds_at_a_stricter_level():
    shares = np.arange(1, 29) / 28
    crossed = abs(z_paths(28)) > boundaries(shares, shares) * norm.isf(0.005) / norm.isf(0.025)
    assert 0.002 < crossed.any(axis=1).mean() < 0.01


def test_a_widened_effect_is_significant_just_past_the_boundary():
    effect = widened(Effect(3.0, 1.0, 1e9), 3.0)
    assert effect.p_value == pytest.approx(0.05)
    assert effect.interval() == pytest.approx((0, 6), abs=1e-6)


def test_a_confidence_sequence_survives_every_look():
    critical = np.array([always_valid(look / 2) for look in range(1, 301)])
    assert 0.02 < (abs(z_paths(300)) > critical).any(axis=1).mean() < 0.05
    assert always_valid(BEST_SIZE) < min(always_valid(7), always_valid(9.5))


def test_the_inflated_sample_has_the_planned_power():
    shares, inflation = np.arange(1, 29) / 28, sample_inflation(28, 0.05, 0.8)
    paths = z_paths(28, drift=(norm.isf(0.025) + norm.ppf(0.8)) * inflation**0.5)
    assert (paths > boundaries(shares, shares, 0.048)).any(axis=1).mean() == pytest.approx(0.8, abs=0.01)
    assert 1 < inflation < 1.1
