import numpy as np
import pytest
from scipy.stats import binom, fisher_exact

from analysis.stats.fisher import fisher_p


def p_of(*table):
    return fisher_p(*np.array(table, float)[:, None])[0]


@pytest.mark.parametrize(
    "table", [(3, 4, 1, 4), (0, 19, 1, 1), (10, 10, 0, 10), (30, 900, 9, 40), (200_000, 500_000, 201_500, 500_000)]
)
def test_it_is_twice_scipys_one_sided_test(table):
    a, size_a, b, size_b = table
    cells = [[a, size_a - a], [b, size_b - b]]
    expected = 2 * min(fisher_exact(cells, alternative=side).pvalue for side in ("less", "greater"))
    assert p_of(*table) == pytest.approx(expected, rel=1e-6)


def test_parts_of_a_hit_are_rounded_against_a_difference():
    assert p_of(2.1, 10, 8.9, 10) == p_of(3, 10, 8, 10)
    assert p_of(4.9, 10, 5.1, 10) == p_of(0, 5, 0, 9) == 1


@pytest.mark.parametrize(("sizes", "rate"), [((10, 10), 0.5), ((190, 10), 0.03), ((5, 95), 0.9)])
def test_the_error_rate_holds_far_into_the_tail_for_small_and_uneven_arms(sizes, rate):
    a, b = (grid.ravel() for grid in np.meshgrid(*(np.arange(size + 1.0) for size in sizes)))
    chances = binom.pmf(a, sizes[0], rate) * binom.pmf(b, sizes[1], rate)
    p_values = fisher_p(a, np.full_like(a, sizes[0]), b, np.full_like(b, sizes[1]))
    for alpha in (0.05, 1e-3, 1e-5):
        assert chances[p_values <= alpha].sum() <= alpha
