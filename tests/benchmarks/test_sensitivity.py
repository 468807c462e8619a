import pytest

from benchmarks.sensitivity import needed
from calibration.population import Population
from tiebreak.simulator.behaviour import simulate
from tiebreak.simulator.scenario import Scenario


def test_the_designs_save_about_what_a_separate_regression_finds():
    # From numpy.linalg.lstsq on the per-user residuals of 60,000 users of another seed.
    expected = {"CUPED": 1.31, "User": 1.70, "User + CUPED to trigger": 2.33, "Search": 9.64, "Default": 11.46}
    users = needed(Population(simulate(Scenario(users=40_000), seed=0)))
    assert {design: users["Plain"] / users[design] for design in expected} == pytest.approx(expected, rel=0.06)
