import pytest

from benchmarks.sensitivity import needed
from calibration.population import Population
from tiebreak.simulator.behaviour import simulate
from tiebreak.simulator.scenario import Scenario


def test_the_designs_save_what_a_separate_regression_finds():
    # From numpy.linalg.lstsq on the per-user residuals of these same users.
    expected = {"CUPED": 1.31, "User": 1.70, "Search": 9.64, "Default": 11.46}
    users = needed(Population(simulate(Scenario(users=60_000), seed=1)))
    assert {design: users["Plain"] / users[design] for design in expected} == pytest.approx(expected, rel=0.01)
