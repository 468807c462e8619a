import pytest

from tiebreak.simulator.behaviour import simulate
from tiebreak.simulator.events import render
from tiebreak.simulator.scenario import Arm, Effect, Scenario, Traffic


def scenario(*queries, users=8_000):
    arms = (Arm("control"), Arm("b", Effect(queries=queries)))
    return Scenario(arms=arms, users=users, traffic=Traffic(trigger_rate=0.8, distinct_queries=8))


def test_an_effect_falls_on_the_named_queries_alone():
    _, users, searches = simulate(scenario(("table", 0.2), ("toaster", -0.1)), seed=1)
    first, treated = (searches.time >= 0) & (searches.refinement == 0), users.arm[searches.user] == 1
    # Topics 4 to 7 are table, jacket, laptop and toaster. A difference has a standard error of about 0.016.
    for topic, change in {4: 0.2, 5: 0, 6: 0, 7: -0.1}.items():
        before, after = (searches.satisfied[first & (searches.topic == topic) & arm] for arm in (~treated, treated))
        assert after.mean() - before.mean() == pytest.approx(change, abs=0.05)


def test_the_arm_brings_new_results_to_a_named_query():
    events = render(simulate(scenario(("table", 0.2), users=200), seed=1)).to_pylist()
    shown = {row["variant"]: set(row["results"]) for row in events if row["query"] == "table" and row["triggered"]}
    assert len(shown["b"] - shown["control"]) == 2


def test_a_query_that_no_arm_changes_is_refused():
    with pytest.raises(ValueError, match="'sofa' is not a triggered query"):
        simulate(scenario(("sofa", 0.2), users=10), seed=1)
