import numpy as np
import pytest

from analysis.stats.observations import History, covariates, observe


def test_covariates_of_a_known_user_and_a_new_one():
    # Worked out: 4 searches weigh 1 / (4 + 4), and 2 sessions with 5 days left give (2 + 1) * 5.
    found = covariates(History(*np.array([[4.0, 0], [3, 0], [2, 0], [2, 0], [5, 5]])))
    assert {name: list(values) for name, values in found.items()} == {
        "experience": [0.5, 0],
        "clicked_share": [0.375, 0],
        "satisfied_share": [0.25, 0],
        "activity": [15, 5],
        "experience_by_activity": [7.5, 0],
        "clicked_share_by_activity": [5.625, 0],
        "satisfied_share_by_activity": [3.75, 0],
    }


@pytest.mark.parametrize(("cap", "total"), [(None, 901), (10, 1)])
def test_a_cap_holds_the_numerator_and_its_past_on_both_sides(cap, total):
    values = np.array([1.0, 1000, -100])
    moments = observe(values, values, {"past_numerator": values, "other": values}, cap)
    assert moments.names == ("numerator", "denominator", "past_numerator", "other")
    assert list(map(moments.total, moments.names)) == pytest.approx([total, 901, total, 901])
