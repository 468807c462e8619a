"""Expected values come from NumPy's own mean and covariance."""

import numpy as np
import pytest

from analysis.stats.moments import Moments

DATA = np.random.default_rng(1).gamma(2, size=(2, 500))


def test_merged_parts_equal_the_whole():
    merged = Moments.empty("xy") + Moments.of("xy", DATA[:, :130]) + Moments.of("xy", DATA[:, 130:])
    assert merged.means == pytest.approx(DATA.mean(axis=1))
    assert merged.covariance("xy") == pytest.approx(np.cov(DATA))


def test_a_part_can_be_taken_out_again():
    rest = Moments.of("xy", DATA) - Moments.of("xy", DATA[:, :130])
    assert rest.covariance("xy") == pytest.approx(np.cov(DATA[:, 130:]))


def test_a_large_offset_does_not_cancel_the_variance():
    shifted = Moments.of("xy", DATA[:, :200] + 1e9) + Moments.of("xy", DATA[:, 200:] + 1e9)
    assert shifted.covariance("xy") == pytest.approx(np.cov(DATA), abs=1e-5)
