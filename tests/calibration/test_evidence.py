import numpy as np
import pytest

from analysis.pipeline import gather_evidence
from assignment.metrics import BUILT_IN
from calibration.evidence import Sample, gather
from calibration.planner import stored
from calibration.population import Population
from calibration.world import REVENUE, World
from tiebreak.simulator.behaviour import simulate
from tiebreak.simulator.events import render
from tiebreak.simulator.scenario import Arm, Effect, Scenario, Traffic
from tiebreak.simulator.users import DAY_MS

EFFECT = Effect(satisfaction=0.05, giving_up=0.1, spillover=-0.05, latency_ms=30)
SCENARIO = Scenario(
    users=1_200, arms=(Arm("control"), Arm("treatment", EFFECT)), traffic=Traffic(history_days=21, purchase=0.3)
)


def assert_equal(found, expected, names):
    assert found.count == expected.count
    # The exposure is logged a second before the first search, which moves the days left in the fifth digit.
    assert list(map(found.mean, names)) == pytest.approx(list(map(expected.mean, names)), rel=1e-4)
    assert found.covariance(names) == pytest.approx(expected.covariance(names), rel=1e-3, abs=1e-4)


@pytest.mark.parametrize(("trigger", "plain", "days"), [(True, False, 14), (False, False, 9), (True, True, 14)])
def test_the_suite_sees_what_the_sql_finds_in_the_same_log(tmp_path, trigger, plain, days):
    behaviour = simulate(SCENARIO, seed=1)
    # One huge purchase, so that there is something to cap.
    behaviour.searches.purchase[np.argmax(behaviour.searches.purchase * (behaviour.searches.day == 0))] = 50_000
    logged = behaviour._replace(searches=behaviour.searches.where(behaviour.searches.time < days * DAY_MS))
    plan = World(trigger=trigger).plan(metrics=(*BUILT_IN.values(), REVENUE), plain=plain)
    expected = gather_evidence(stored(render(logged), tmp_path), plan)

    people = Population(behaviour)
    samples = [Sample(people, np.flatnonzero(behaviour.users.arm == arm)) for arm in (0, 1)]
    found = gather(samples, plan, int(logged.searches.time.max()) + 1)

    assert (found.users, found.triggered_users) == (expected.users, expected.triggered_users)
    assert {s: set(m) for s, m in found.observed.items()} == {s: set(m) for s, m in expected.observed.items()}
    assert (expected.observed["all"]["revenue"].cap is None) == plain
    for scope, metrics in expected.observed.items():
        for key, theirs in metrics.items():
            ours = found.observed[scope][key]
            assert (ours.users_with_event, ours.cap) == (theirs.users_with_event, pytest.approx(theirs.cap))
            for arm in (0, 1):
                # While a trigger holds, scope `all` decides nothing, and the SQL spares itself its covariates.
                spared = scope == "all" and trigger and not plain
                assert theirs.moments[arm].names == ours.moments[arm].names[: 2 if spared else None]
                assert_equal(ours.moments[arm], theirs.moments[arm], theirs.moments[arm].names)
                if theirs.quantiles:
                    assert vars(ours.quantiles[arm]) == pytest.approx(vars(theirs.quantiles[arm]))
    for ours, theirs in zip(found.diagnostics, expected.diagnostics, strict=True):
        assert ours.names == theirs.names
        assert_equal(ours, theirs, [name for name in theirs.names if name != "inferred_dwells"])
