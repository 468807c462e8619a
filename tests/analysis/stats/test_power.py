import math

import numpy as np
import pytest
from scipy import stats

from analysis.stats import power
from analysis.stats.power import Design, Hurdle

Z = stats.norm.ppf(0.975) + stats.norm.ppf(0.8)


@pytest.mark.parametrize(("change", "each"), [(0.02, 9_489), (0.01, 37_824), (0.005, 151_005), (0.002, 942_643)])
def test_sizes_from_a_rate_of_40_percent(change, each):
    """Worked out from n = (z(0.975) + z(0.8))² (σ²_A + σ²_B) / Δ²."""
    assert round(power.users_needed([power.rate_hurdle("m", 0.4, change)], Design()) / 2) == each


def test_the_rule_of_thumb_is_a_little_generous():
    """16 σ² / Δ² (Kohavi et al., 2009) is 38,400 a group, and Φ(0.01 / √(0.4819 / 38,400) - 1.96) is 0.806."""
    assert power.chance([power.rate_hurdle("m", 0.4, 0.01)], 2 * 38_400, Design()) == pytest.approx(0.806, abs=0.001)


def test_pairing_at_a_correlation_of_0_8_needs_a_fifth():
    plain = power.rate_hurdle("m", 0.4, 0.01)
    assert power.users_needed([power.paired(plain, 0.8)], Design()) / 2 == pytest.approx(37_824 / 5, abs=1)


@pytest.mark.parametrize(("split", "factor"), [((1, 1), 4), ((90, 10), 100 / 9), ((2, 1, 1), 6), ((5, 4, 1), 12)])
def test_unequal_splits_cost_the_sum_of_the_inverse_shares(split, factor):
    needed = power.users_needed([Hurdle("m", 0.1, 2)], Design(split, inflation=1.05))
    assert needed == pytest.approx(1.05 * factor * 2 * Z**2 / 0.1**2)


def test_the_effect_for_users_inverts_the_formula():
    found = power.effect_found(lambda effect: [Hurdle("m", effect, 2)], 10_000, Design(), most=100)
    assert found == pytest.approx(Z * math.sqrt(8 / 10_000))


def test_no_effect_makes_up_for_a_margin_that_is_too_tight():
    assert power.effect_found(lambda e: [Hurdle("m", e, 1), Hurdle("g", 1e-4, 1)], 10_000, Design(), most=1) is None


@pytest.mark.parametrize("correlations", [(0, 0), (0.8, 0.5), (-0.6, 0.95)])
def test_the_joint_chance_matches_random_draws(correlations):
    hurdles = [Hurdle("m", 0.06, 1), *(Hurdle("g", 0.07, 1.2, correlation=each) for each in correlations)]
    first, *own = np.random.default_rng(1).standard_normal((3, 400_000))
    errors = [first, *(r * first + math.sqrt(1 - r * r) * noise for r, noise in zip(correlations, own, strict=True))]
    cleared = [h.distance / math.sqrt(4 * h.variance / 10_000) + e > 1.96 for h, e in zip(hurdles, errors, strict=True)]
    assert power.chance(hurdles, 10_000, Design()) == pytest.approx(np.all(cleared, axis=0).mean(), abs=0.004)
