"""The SQL gives the same per-user sums as the plain-Python reference, on logs made to sit on the rules' edges."""

import random
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from analysis import pipeline
from assignment.plan import Plan, Thresholds
from tests import reference
from tests.analysis.logs import as_files, at, click, event, exposure, search
from tiebreak.simulator.behaviour import simulate
from tiebreak.simulator.events import render
from tiebreak.simulator.logs import records
from tiebreak.simulator.scenario import Scenario

# Each threshold, and a millisecond to one side of it.
GAPS = [0, 0, 0.5, 1, 2, 2.001, 5, 29.999, 30, 300, 300.001, 1800, 1800.001, 50_400]
QUERIES = [
    "red",
    "red shoes",
    "RED  Shoes",
    "ｒｅｄ",
    "shoes blue",
    "rod",
    "a b c",
    "a x y z",
    "東京タワー",
    "東京タワ一",
    "é",
]
DOCS = ["d1", "d2", "d3"]
SPLIT = {"control": 1, "treatment": 1}
OTHER_THRESHOLDS = Thresholds(300, 1, 5, 30, word_overlap=1, edit_share=0.2)


def some(rng, **choices):
    return {name: rng.choice(values) for name, values in choices.items() if rng.random() < 0.5}


def awkward_event(rng, user, time, ids):
    kind = rng.choices(["search", "click", "dwell"], [5, 4, 1])[0]
    if kind == "search":
        ids.append(rng.choice(ids) if rng.random() < 0.1 else f"s{rng.randrange(1000)}")
        lists = [DOCS, DOCS[::-1], ["d4", "d1"], []]
        fields = some(rng, results=lists, result_count=[0, 7], page=[1, 2], answered=[True], latency_ms=[5, 80])
        return search(user, time, ids[-1], rng.choice(QUERIES[: rng.choice([3, None])]), **fields)
    target = rng.choice([ids[-1], ids[-1], rng.choice(ids)])
    if kind == "dwell":
        return event("dwell", user, time, search_id=target, doc_id=rng.choice(DOCS), dwell_seconds=rng.choice([4, 30]))
    fields = some(rng, position=[1, 2, 12], dwell_seconds=[0, 29.999, 30])
    return click(user, time - rng.choice([0, 0, 0, 3]), target, rng.choice(DOCS), **fields)


def awkward_user(rng, user):
    events, times, ids, taken = [], [0], ["unknown"], set()
    for _ in range(rng.randrange(9)):
        times.append(round(times[-1] + rng.choice(GAPS), 3))
        made = awkward_event(rng, user, times[-1], ids)
        # No rule says which wins of two different rows with one search id and time.
        if (key := (made["type"], made["timestamp"], made["search_id"])) not in taken:
            taken.add(key)
            events.append(made | some(rng, event_id=[f"{user}:{len(events)}"]))
    variant = rng.choice(["control", "treatment"])
    events.append(exposure(user, rng.choice([0, rng.choice(times)]), variant, **some(rng, search_id=ids)))
    if rng.random() < 0.1:
        events.append(exposure(user, times[-1] + 1, rng.choice(["control", "treatment"])))
    return events


def awkward_log(rng, users):
    events = [event for number in range(users) for event in awkward_user(rng, f"ü{number}")]
    resent = rng.sample(events, len(events) // 5)
    events += [e | some(rng, timestamp=[at(99_999).isoformat()]) if "event_id" in e else e for e in resent]
    return rng.sample(events, len(events))


def disagreements(events, plan, cutoff=None):
    """By user, each sum as (SQL, reference). Latencies are no sum, so only their count is compared."""
    with TemporaryDirectory() as folder:
        table = pipeline.user_sums(as_files(events, Path(folder)), plan, cutoff)
    found = {row["user_id"]: row for row in table.to_pylist()}
    expected = reference.user_sums(events, plan.experiment, plan.thresholds, cutoff, plan.stopped_at)
    assert found.keys() == expected.keys()
    differences = {
        user: {
            name: (found[user][name], value)
            for name, value in sums.items()
            if name != "latency_ms" and found[user][name] != pytest.approx(value)
        }
        for user, sums in expected.items()
    }
    return {user: sums for user, sums in differences.items() if sums}


# An analysis costs about the same for one user as for hundreds, so each example has many, and none is shrunk.
@settings(max_examples=6, derandomize=True, deadline=None, phases=[Phase.generate])
@given(
    seed=st.integers(0, 2**32),
    thresholds=st.sampled_from([Thresholds(), OTHER_THRESHOLDS]),
    cutoff_and_stop=st.sampled_from([(None, None), (at(2_100), None), (at(52_200), None), (None, at(300))]),
)
def test_awkward_logs(seed, thresholds, cutoff_and_stop):
    cutoff, stopped_at = cutoff_and_stop
    plan = Plan(experiment="ranker-v2", split=SPLIT, thresholds=thresholds, stopped_at=stopped_at)
    assert disagreements(awkward_log(random.Random(seed), users=300), plan, cutoff) == {}


def test_simulated_traffic():
    events = records(render(simulate(Scenario(users=300), seed=1)))
    assert disagreements(events, Plan(experiment="simulated", split=SPLIT)) == {}


@pytest.mark.xfail(strict=True, reason="the SQL goes back to a named search only if that is no keystroke")
def test_a_late_exposure_that_names_a_keystroke_counts_the_finished_query():
    events = [search("u", 0, "a", "re"), search("u", 0.2, "b", "red"), exposure("u", 0.3, search_id="a")]
    assert disagreements(events, Plan(experiment="ranker-v2", split=SPLIT)) == {}


@pytest.mark.xfail(strict=True, reason="the SQL judges whether a session is open by its counted searches alone")
def test_a_session_that_goes_on_past_the_stop_is_still_open():
    events = [exposure("u"), search("u", 2, "a", "sofa"), search("u", 1_000, "b", "kettle")]
    plan = Plan(experiment="ranker-v2", split=SPLIT, stopped_at=at(300))
    assert disagreements(events, plan, cutoff=at(2_100)) == {}
