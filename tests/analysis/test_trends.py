"""Worked cases of 50 users an arm, who are exposed on different days."""

import pytest
from msgspec.structs import replace

from analysis.pipeline import analyse_events
from analysis.presentation import figures
from analysis.presentation.effects import Effect
from assignment.metrics import BUILT_IN
from assignment.plan import Plan
from tests.analysis import results
from tests.analysis.logs import as_files, click, search

DAY = 86_400
RATE = BUILT_IN["satisfied_click_rate"]


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    """All search at exposure and two days on. Half of b click first time round; half of a click twice both times."""
    log = []
    for number in range(50):
        for variant in "ab":
            user = f"{variant}{number}"
            for age in (0, 2):
                start = (number % 5 + age) * DAY
                log.append(search(user, start, f"s{age}", "sofa", experiment="e", variant=variant))
                places = ([1, 40] if variant == "a" else [2] * (age == 0)) * (number % 2)
                log += [click(user, start + at, f"s{age}", f"d{at}", position=at, dwell_seconds=60) for at in places]
    plan = Plan(experiment="e", split={"a": 1, "b": 1}, metrics=(RATE,), guardrails=())
    return analyse_events(as_files(log, tmp_path_factory.mktemp("logs")), plan)


def test_days_count_from_each_users_own_exposure(result):
    assert [(point.age, point.delta) for point in result.since_exposure] == [(0, 0), (2, pytest.approx(-0.5))]
    # Two days share the 5%, so z is 2.241. Each arm's variance is 0.25 / 49.
    assert result.since_exposure[0].ci[1] == pytest.approx(2.241 * (0.5 / 49) ** 0.5, rel=0.02)


def test_every_click_has_its_position_and_intervals_count_users(result):
    rates = {(rate.variant, rate.position): rate for rate in result.positions if rate.value}
    assert {key: rate.value for key, rate in rates.items()} == {("a", 1): 0.5, ("a", 11): 0.5, ("b", 2): 0.25}
    # A user's two searches are alike, so 100 searches are worth 50.
    assert rates["a", 1].ci[1] - 0.5 == pytest.approx(1.96 * (0.25 / 49) ** 0.5, rel=0.001)


def test_a_huge_first_band_does_not_set_the_axis():
    first, *rest = results.trend("b")
    effect = Effect(results.row(RATE.key, 0.4, 0.012, 0.006), RATE, [replace(first, delta=0.3, ci=(-0.5, 1.1)), *rest])
    # From zero to the second day's 2.1 points, and a tenth more at each end.
    assert figures.trend(effect)["layout"]["yaxis"]["range"] == pytest.approx([-0.21, 2.31])
