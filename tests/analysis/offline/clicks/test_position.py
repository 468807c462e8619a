import numpy as np
import pytest

from analysis.offline.clicks.counts import Counts
from analysis.offline.clicks.position import fit_curve


def curve_of(cells):
    """Each cell is a pair, a rank from 0, times shown and clicks."""
    pair, rank, shown, clicks = np.array(cells).T
    return fit_curve(Counts(pair, rank, {"shown": 1.0 * shown, "clicks": 1.0 * clicks}))


def test_one_result_at_two_ranks_gives_the_ratio_of_its_rates():
    curve = curve_of([(0, 0, 1000, 400), (0, 1, 500, 100), (1, 0, 9000, 9000)])
    assert curve.known() == pytest.approx([1, 0.5])
    # The textbook standard error of the log of a ratio of two Poisson rates.
    assert curve.log_error[1] == pytest.approx((1 / 400 + 1 / 100) ** 0.5)


def test_it_converges_along_a_chain_of_rare_swaps():
    # Exact counts for examination 1 / rank. Each result is shown one rank lower once in a thousand times.
    cells = [
        (pair, pair + lower, shown, shown // (pair + 2) // (pair + lower + 1))
        for pair in range(9)
        for lower, shown in enumerate([2520**2 * 1000, 2520**2])
    ]
    assert curve_of(cells).known() == pytest.approx(1 / np.arange(1, 11), abs=1e-5)


def test_ranks_that_only_trade_results_among_themselves_are_unknown():
    cells = [(pair, rank, 1000, 300) for pair, ranks in enumerate([(0, 1), (2, 3)]) for rank in ranks]
    assert curve_of(cells).known() == [1, pytest.approx(1), None, None]


@pytest.mark.parametrize("clicks", [0, 2])
def test_a_handful_of_moves_is_not_enough(clicks):
    assert curve_of([(0, 0, 1000, 400), (0, 1, 10, clicks), (1, 1, 1000, 100)]).known() == [1, None]
