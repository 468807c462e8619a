import json
from datetime import UTC, datetime

import numpy as np
import pyarrow.parquet as pq
import pytest
from msgspec.structs import replace

from tests import reference
from tiebreak.simulator.behaviour import simulate, simulate_in_chunks
from tiebreak.simulator.events import render
from tiebreak.simulator.logs import records, write_json_lines, write_parquet
from tiebreak.simulator.scenario import Arm, Effect, Scenario, Traffic
from tiebreak.simulator.sums import user_sums
from tiebreak.simulator.vocabulary import DEPARTMENTS, topics

EVERY_EFFECT = Effect(satisfaction=0.05, clickbait=0.2, giving_up=0.1, spillover=-0.05, latency_ms=30, lost_users=0.2)
SCENARIO = Scenario(users=400, arms=(Arm("a"), Arm("b", EVERY_EFFECT), Arm("c", weight=2)))


@pytest.mark.parametrize(
    "scenario",
    [
        SCENARIO,
        replace(SCENARIO, trigger_log=None, start=datetime(2026, 3, 1, 17, 45, tzinfo=UTC)),
        replace(SCENARIO, users=30, days=1, trigger_log="rankings", traffic=Traffic(returns_per_day=9, history_days=1)),
        replace(SCENARIO, users=1, traffic=Traffic(history_days=0, zero_results=0.999)),
    ],
)
def test_the_reference_recovers_the_behaviour_from_the_events(scenario):
    behaviour = simulate(scenario, seed=1)
    found = reference.user_sums(records(render(behaviour)), "simulated")
    sums, searches = user_sums(behaviour), behaviour.searches
    assert len(found) == len(behaviour.users.number) > 0
    for row, number in enumerate(behaviour.users.number):
        user = found[f"simulated-u{number}"]
        assert user.pop("variant") == scenario.arms[behaviour.users.arm[row]].name
        assert user.pop("latency_ms") == list(searches.latency_ms[(searches.user == row) & (searches.time >= 0)])
        assert user == pytest.approx({name: sums[name][row] for name in user})


def test_the_log_is_as_messy_as_a_real_one():
    events = records(render(simulate(SCENARIO, seed=1)))
    assert {event["type"] for event in events} == {"exposure", "search", "click", "dwell", "purchase"}
    assert {"dwell_seconds" in event for event in events if event["type"] == "click"} == {True, False}
    assert any(event.get("page") == 2 for event in events)
    assert any(len(event.get("query", "")) == 2 for event in events)
    assert len({event["event_id"] for event in events}) == len({json.dumps(event) for event in events}) < len(events)


def test_the_query_alone_decides_the_trigger():
    events = records(render(simulate(SCENARIO, seed=2)))
    flags = {(event["query"], event["triggered"]) for event in events if "triggered" in event}
    assert len(flags) == len(dict(flags))
    assert {flag for _, flag in flags} == {True, False}


def test_rankings_differ_exactly_where_the_flag_would_be_set():
    flagged = records(render(simulate(SCENARIO, seed=2)))
    ranked = records(render(simulate(replace(SCENARIO, trigger_log="rankings"), seed=2)))
    ranked = [event for event in ranked if "rankings" in event]
    differing = {e["search_id"] for e in ranked if len(set(map(tuple, e["rankings"].values()))) > 1}
    assert differing == {event["search_id"] for event in flagged if event.get("triggered") and event["results"]}
    assert all(event["results"] == event["rankings"][event["variant"]] for event in ranked)


def test_a_click_names_the_document_shown_at_its_position():
    events = records(render(simulate(SCENARIO, seed=3)))
    shown = {event["search_id"]: event["results"] for event in events if "results" in event}
    clicks = [event for event in events if event["type"] == "click"]
    assert [shown[c["search_id"]][(c["position"] - 1) % 10] for c in clicks] == [c["doc_id"] for c in clicks] != []


def test_both_file_formats_hold_the_same_seeded_chunks(tmp_path):
    write_parquet(tmp_path / "log.parquet", map(render, simulate_in_chunks(SCENARIO, seed=4, users=150)))
    write_json_lines(tmp_path / "log.jsonl", map(render, simulate_in_chunks(SCENARIO, seed=4, users=150)))
    lines = [json.loads(line) for line in (tmp_path / "log.jsonl").read_text().splitlines()]
    assert lines == records(pq.read_table(tmp_path / "log.parquet"))
    assert len({line["user_id"] for line in lines}) > 2 * 150


def test_queries_are_distinct_and_unlike_those_of_other_departments():
    queries = topics(20_000).to_pylist()
    assert len(set(queries)) == 20_000
    rng = np.random.default_rng(0)
    pairs = [*np.ndindex(56, 56), *rng.integers(0, 616, (1_000, 2)), *rng.integers(0, 20_000, (1_000, 2))]
    pairs = [(queries[a], queries[b]) for a, b in pairs if (a - b) % DEPARTMENTS]
    assert [pair for pair in pairs if reference.similar(*pair, reference.DEFAULTS)] == []
