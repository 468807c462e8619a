import numpy as np
import pytest
from msgspec.structs import replace

from analysis.interleaving.gather import gather_credit
from calibration.duels import Duellists
from calibration.planner import stored
from calibration.studies.interleaving import DAYS, OPPOSED
from tiebreak.simulator.interleaved import simulate


def test_the_suite_sees_what_the_sql_finds_in_the_same_log(tmp_path):
    contest = replace(OPPOSED, scenario=replace(OPPOSED.scenario, users=100))
    played = simulate(contest, seed=1)
    files = stored(played.events(), tmp_path)
    [theirs] = gather_credit(files, contest.plan(), None, 0, None, lambda done, step: None).duels
    people = Duellists(played)
    [ours], [mirrored] = (people.gather(np.arange(100) + shift, DAYS).duels for shift in (0, 100))

    names = theirs.moments.names
    assert list(map(ours.moments.total, names)) == pytest.approx(list(map(theirs.moments.total, names)))
    assert ours.moments.covariance(names) == pytest.approx(theirs.moments.covariance(names))
    assert ours.slots == theirs.slots
    assert mirrored.moments.total("credit") == pytest.approx(-theirs.moments.total("credit"))
