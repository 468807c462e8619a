import numpy as np
import pytest
from scipy.stats import false_discovery_control

from analysis.stats.multiplicity import false_discovery, holm


def test_holm_on_a_worked_case():
    # Sorted, times 4, 3, 2 and 1: 0.02, 0.03, 0.06 and 0.04, which may not fall below 0.06.
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.6, 0.7]) == [1, 1]


def test_false_discovery_equals_scipy():
    p_values = np.random.default_rng(0).random(30) ** 3
    assert false_discovery(list(p_values)) == pytest.approx(false_discovery_control(p_values))


def test_no_comparisons():
    assert holm([]) == false_discovery([]) == []
