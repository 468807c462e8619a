"""Assignment, definitions and the logging helpers, against a mock of the server."""

import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import numpy as np
import pytest

from ingest.validation import check_records
from tests.live import wait_for
from tests.sdk.documents import document, experiment
from tiebreak_sdk import Client, outbox


def sent(sdk, mock):
    """The events so far, which the server's own check accepts, without their ids and times."""
    assert sdk.flush()
    assert check_records(mock.events).rejected == []
    assert len({event["event_id"] for event in mock.events}) == len(mock.events)
    assert all(abs(event["timestamp"] - time.time()) < 600 for event in mock.events)
    return [{name: event[name] for name in event.keys() - {"event_id", "timestamp"}} for event in mock.events]


def exposure(variant="a", experiment="ranker", user_id="u1", **fields):
    return {"type": "exposure", "user_id": user_id, "experiment": experiment, "variant": variant, **fields}


def test_assign_logs_once_with_the_attributes_of_that_moment_and_peek_never(sdk, mock):
    attributes = {"country": "DE"}
    assert sdk.peek("ranker", 123).params == {"name": "b"}
    assert [sdk.assign("ranker", "u1", attributes).variant for _ in range(3)] == ["a"] * 3
    assert sdk.assign("unknown", "u1").variant is None
    attributes["country"] = "FR"
    assert sent(sdk, mock) == [exposure(attributes={"country": "DE"})]


def test_both_sides_of_the_holdout_are_logged_once_and_overrides_never(connect, mock):
    mock.document = document(experiment(overrides={"qa": "b"}), experiment("other"), holdout_end=5000)
    sdk = connect()
    for key, user in ("ranker", "u1"), ("other", "u1"), ("ranker", "qa"), ("ranker", 123), ("other", "123"):
        sdk.assign(key, user)
    rest = [exposure(variant, key, "123") for variant, key in [("rest", "global"), ("b", "ranker"), ("b", "other")]]
    assert sent(sdk, mock) == [exposure("held", "global"), *rest]


def test_a_new_phase_gets_fresh_exposures(sdk, mock):
    sdk.assign("ranker", "u1")
    mock.document = document(experiment(ranges={"a": [0, 9000], "b": [9000, 10_000]}))
    wait_for(lambda: sdk.peek("ranker", 123).variant == "a")
    sdk.assign("ranker", "u1")
    assert sent(sdk, mock) == [exposure()] * 2


@pytest.mark.parametrize(("limit", "value"), [("REMEMBER_SECONDS", 0), ("MAX_REMEMBERED", 1)])
def test_the_memory_of_exposures_expires_and_is_bounded(sdk, mock, monkeypatch, limit, value):
    monkeypatch.setattr(outbox, limit, value)
    for user in "u1", "123", "u1":
        sdk.assign("ranker", user)
    assert [event["user_id"] for event in sent(sdk, mock)] == ["u1", "123", "u1"]


def test_unchanged_definitions_are_not_sent_again(sdk, mock):
    wait_for(lambda: len(mock.fetches) >= 3)
    assert mock.fetches[:3] == [200, 304, 304]


@pytest.mark.parametrize("outage", [(500, {}), (200, "<html>"), (200, {"experiments": [{}]}), (302, {})])
def test_the_last_definitions_outlive_an_outage(sdk, mock, caplog, outage):
    mock.outage, before = outage, len(mock.fetches)
    wait_for(lambda: len(mock.fetches) > before + 3)
    assert sdk.assign("ranker", "u1").variant == "a"
    assert caplog.text.count("Could not fetch definitions") == 1
    mock.document, mock.outage = document(experiment(state="paused")), None
    wait_for(lambda: sdk.peek("ranker", "u1").reason == "paused")


def test_it_starts_while_the_server_hangs_and_catches_up(connect, mock):
    mock.answering.clear()
    sdk = connect(timeout=0.05)
    assert (sdk.ready, sdk.assign("ranker", "u1").variant) == (False, None)
    sdk.log_search("u1", "shoes")
    assert not sdk.flush()
    mock.answering.set()
    wait_for(lambda: sdk.ready and sdk.stats.sent == 1)
    assert sdk.peek("ranker", "u1").variant == "a"


def test_it_starts_when_nothing_listens(connect, mock, caplog):
    mock.shutdown()
    mock.server_close()
    assert connect().assign("ranker", "u1").reason == "unknown"
    assert "ConnectionRefusedError" in caplog.text


def test_a_wrong_key_is_explained_and_never_shown(connect, caplog):
    caplog.set_level("DEBUG")
    sdk = connect(key="tb_wrong")
    sdk.log_search("u1", "shoes")
    wait_for(lambda: sdk.flush(0) or "Could not send" in caplog.text)
    assert "the key is unknown or revoked" in caplog.text
    assert "tb_wrong" not in caplog.text + repr(sdk)


def test_a_malformed_address_or_key_is_refused_at_once(mock):
    for url, key in ("127.0.0.1", mock.key), (mock.url, None), (mock.url, ""), (mock.url, "tb_se\ncret"):
        with pytest.raises(ValueError, match="must be") as refusal:
            Client(url, key)
        assert "tb_se" not in str(refusal.value)


def test_an_address_and_key_as_people_paste_them(connect, mock):
    assert connect(f"{mock.url}/api/v1/", f"{mock.key}\n").ready


@pytest.mark.parametrize("user_id", [None, "", " "])
def test_a_missing_user_id_raises_in_assignment_and_drops_an_event(sdk, mock, caplog, user_id):
    for call in sdk.assign, sdk.peek:
        with pytest.raises(ValueError, match="user id"):
            call("ranker", user_id)
    sdk.log_search(user_id, "shoes")
    assert (sent(sdk, mock), sdk.stats.dropped) == ([], 1)
    assert "Dropped 1 events: A user id" in caplog.text


def test_the_helpers_write_the_documented_events(sdk, mock):
    rankings = {"a": ["d1", "d2"], "b": ["d2", "d1"]}
    found = sdk.log_search("u1", "", ["d1", "d2"], page=1, assignment=sdk.peek("ranker", "u1"), rankings=rankings)
    sdk.log_click("u1", found, "d2", position=2)
    sdk.log_dwell("u1", found, "d2", 31.5)
    sdk.log_event("u1", "purchase", value=0)
    assert sdk.log_search("u1", "hat", search_id=0, assignment=sdk.peek("ranker", "u1"), triggered=False) == 0
    ids = {"user_id": "u1", "search_id": found}
    assert sent(sdk, mock) == [
        exposure(search_id=found, rankings=rankings),
        {"type": "search", "query": "", "results": ["d1", "d2"], "page": 1, **ids},
        {"type": "click", "doc_id": "d2", "position": 2, **ids},
        {"type": "dwell", "doc_id": "d2", "dwell_seconds": 31.5, **ids},
        {"type": "purchase", "user_id": "u1", "value": 0},
        exposure(search_id=0, triggered=False),
        {"type": "search", "user_id": "u1", "search_id": 0, "query": "hat"},
    ]
    assert found != sdk.log_search("u1", "")


def test_a_held_out_users_search_is_no_exposure_to_the_experiment(connect, mock):
    mock.document = document(experiment(), holdout_end=5000)
    sdk = connect()
    sdk.log_search("u1", "shoes", assignment=sdk.peek("ranker", "u1"), triggered=True)
    assert [event.get("experiment") for event in sent(sdk, mock)] == ["global", None]


def test_values_as_applications_hold_them(sdk, mock):
    name = uuid.UUID(int=1)
    odd = {"tags": ["a"], "nan": float("nan"), "thing": object(), "long": "x" * 20_000, "none": None}
    attributes = odd | {"age": np.int64(3), "team": name, 7: True}
    sdk.assign("ranker", "u1", attributes)
    sdk.assign("ranker", 123, "not a mapping")
    sdk.log_search("u1", "a\ud800\nb", np.array([4, 5]), latency_ms=float("nan"), search_id=name)
    sdk.log_search("u1", "q", (doc for doc in [name, b"d2"]), latency_ms=Decimal("1.5"), attributes=5)
    first, second, search, other = sent(sdk, mock)
    assert first["attributes"] == {"age": 3, "team": str(name), "7": True}
    assert second == exposure("b", user_id="123")
    assert search == {"type": "search", "user_id": "u1", "query": "a?\nb", "results": [4, 5], "search_id": str(name)}
    assert other["results"] == [str(name), "d2"]


def test_what_cannot_be_written_is_dropped_alone(sdk, mock, caplog):
    loop = []
    loop.append(loop)
    for results in [object()], loop, (1 / 0 for _ in "x"):
        sdk.log_search("u1", "bad", results)
    sdk.log_search("u1", "good", rankings={"a": []})
    sdk.log_search("u1", "good", assignment=sdk.peek("ranker", "u1"), rankings={"a": [object()]})
    assert [event["query"] for event in sent(sdk, mock)] == ["good"] * 2
    assert sdk.stats.dropped == 5
    assert "needs the assignment" in caplog.text
    assert "cannot be written as JSON" in caplog.text


def test_threads_lose_and_repeat_nothing(sdk, mock):
    def work(thread):
        for user in range(500):
            sdk.assign("ranker", user)
            sdk.log_event(user, "ping", value=thread)
            if user % 100 == 0:
                sdk.flush(0)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    events = [(event["user_id"], event.get("value", -1)) for event in sent(sdk, mock)]
    assert sorted(events) == sorted((str(user), value) for user in range(500) for value in range(-1, 8))
    assert sdk.stats == (0, 4500, 0, 0)
