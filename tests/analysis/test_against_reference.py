"""The SQL gives the same per-user sums as the plain-Python reference, on logs made to sit on the rules' edges."""

import random
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from analysis import engine, pipeline, shards
from analysis.files.spool import spool
from assignment.plan import Plan, Thresholds
from ingest.files import read_events
from tests import reference
from tests.analysis.logs import as_files, at, click, event, exposure, search
from tiebreak.simulator.behaviour import simulate
from tiebreak.simulator.events import render
from tiebreak.simulator.logs import records, write_parquet
from tiebreak.simulator.scenario import Scenario
from tiebreak.simulator.sums import user_sums
from tiebreak.simulator.users import id_prefix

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
        lists = [DOCS, DOCS[::-1], ["d4", "d1"], ["d1", "d5"], []]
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
@settings(max_examples=6, derandomize=True, deadline=None, phases=[Phase.explicit, Phase.generate])
@example(seed=1, thresholds=Thresholds(), cutoff=at(2_100), stopped_at=at(300))
@given(
    seed=st.integers(0, 2**32),
    thresholds=st.sampled_from([Thresholds(), OTHER_THRESHOLDS]),
    cutoff=st.sampled_from([None, at(2_100), at(52_200)]),
    stopped_at=st.sampled_from([None, at(300)]),
)
def test_awkward_logs(seed, thresholds, cutoff, stopped_at):
    plan = Plan(experiment="ranker-v2", split=SPLIT, thresholds=thresholds, stopped_at=stopped_at)
    assert disagreements(awkward_log(random.Random(seed), users=300), plan, cutoff) == {}


def test_awkward_logs_in_several_shards(monkeypatch):
    monkeypatch.setattr(shards, "SHARD_ROWS", 300)
    assert disagreements(awkward_log(random.Random(2), users=300), Plan(experiment="ranker-v2", split=SPLIT)) == {}


def test_copies_at_one_time_are_decided_by_search_id_and_then_doc_id():
    events = []
    for user in map(str, range(20)):
        first, second = f"a{user}", f"b{user}"
        events += [
            exposure(user),
            search(user, 1, second, "kettle", event_id=f"s{user}"),
            search(user, 1, first, "sofa", event_id=f"s{user}"),
            click(user, 1, first, event_id=f"s{user}"),
            click(user, 5, second, "d0", position=3, event_id=f"c{user}"),
            click(user, 5, first, f"d2{user}", position=1, event_id=f"c{user}"),
            click(user, 5, first, f"d1{user}", position=2, event_id=f"c{user}"),
        ]
    assert {sums["first_click_ranks"] for sums in reference.user_sums(events, "ranker-v2").values()} == {2}
    assert disagreements(events, Plan(experiment="ranker-v2", split=SPLIT)) == {}


def test_order_survives_row_groups_threads_and_spilling(tmp_path, monkeypatch):
    """The windows rely on the order of stored rows. The expected sums come from the simulator, with no events."""
    monkeypatch.setattr(engine, "MEMORY_LIMIT", "64MB")
    monkeypatch.setattr(shards, "SHARD_ROWS", 10**9)
    scenario = Scenario(users=20_000)
    behaviour = simulate(scenario, seed=2)
    events = render(behaviour)
    write_parquet(tmp_path / "log.parquet", [events])
    files, *_ = spool(read_events([tmp_path / "log.parquet"]), tmp_path)
    found = pipeline.user_sums(files, Plan(experiment="simulated", split=SPLIT)).to_pydict()
    row_of = {f"{id_prefix(scenario)}{number}": row for row, number in enumerate(behaviour.users.number)}
    rows = [row_of[user] for user in found["user_id"]]
    expected = user_sums(behaviour)
    assert len(rows) == expected["users"].sum()
    for name in expected.keys() - {"purchases", "revenue"}:
        assert np.allclose(found[name], expected[name][rows]), name


def test_simulated_traffic():
    events = records(render(simulate(Scenario(users=300), seed=1)))
    assert disagreements(events, Plan(experiment="simulated", split=SPLIT)) == {}


def test_a_late_exposure_that_names_a_keystroke_counts_the_finished_query():
    events = [search("u", 0, "a", "re"), search("u", 0.2, "b", "red"), exposure("u", 0.3, search_id="a")]
    assert disagreements(events, Plan(experiment="ranker-v2", split=SPLIT)) == {}


def test_a_session_that_goes_on_past_the_stop_is_still_open():
    events = [exposure("u"), search("u", 2, "a", "sofa"), search("u", 1_000, "b", "kettle")]
    plan = Plan(experiment="ranker-v2", split=SPLIT, stopped_at=at(300))
    assert disagreements(events, plan, cutoff=at(2_100)) == {}
