import threading
from concurrent.futures import ThreadPoolExecutor

import pyarrow.parquet as pq
import pytest
from django.db import OperationalError

from assignment import services
from assignment.models import Experiment
from assignment.serving import exposures
from ingest import inbox, store
from tests.assignment.bodies import body

# Exposures are written on another thread, which sees only what is committed.
pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def assign(api):
    exposures._stalled.clear()
    services.start_experiment(services.create_experiment(body(), None), None)
    # Under this seed, "u1" is in bucket 2739 and "123" in 7542: see the vectors in tests/sdk/test_hashing.py.
    Experiment.objects.update(seed="0123456789abcdef")
    client = api("server")
    return lambda **data: client.post("/api/v1/assign", data, content_type="application/json")


def test_a_user_gets_the_variant_of_their_bucket(assign):
    assert assign(user_id="u1").json() == {
        "assignments": {"ranker": {"variant": "control", "bucket": 2739, "params": {}}}
    }
    expected = {"assignments": {"ranker": {"variant": "b", "bucket": 7542, "params": {"ranker": "v2"}}}}
    assert assign(user_id=123).json() == assign(user_id="123").json() == expected


def test_a_plain_assignment_makes_no_query(assign, django_assert_num_queries):
    assign(user_id="loads the definitions")
    with django_assert_num_queries(0):
        assert assign(user_id="u1", attributes={"country": "DE"}).json()["assignments"]


def test_only_experiments_running_here_assign(assign):
    services.create_experiment(body(key="draft"), None)
    services.create_experiment(body(key="elsewhere", started_at="2024-01-01"), None)
    assert list(assign(user_id="u1").json()["assignments"]) == ["ranker"]
    assert assign(user_id="u1", experiments=["elsewhere", "unknown"]).json()["assignments"] == {}
    services.stop_experiment(Experiment.objects.get(key="ranker"), None)
    assert assign(user_id="u1").json()["assignments"] == {}


@pytest.mark.parametrize(
    ("data", "field"),
    [
        ({}, "user_id"),
        ({"user_id": ""}, "user_id"),
        ({"user_id": None}, "user_id"),
        ({"user_id": True}, "user_id"),
        ({"user_id": "u", "exposed": True}, "exposed"),
        ({"user_id": "u", "attributes": {"geo": {"country": "DE"}}}, "attributes"),
    ],
)
def test_a_bad_request_names_its_field(assign, data, field):
    reply = assign(**data)
    assert (reply.status_code, list(reply.json()["fields"])) == (422, [field])


def test_a_browser_key_cannot_assign(api):
    assert api("browser").post("/api/v1/assign", {"user_id": "u"}, content_type="application/json").status_code == 403


def test_only_expose_logs_an_exposure(assign, monkeypatch):
    monkeypatch.setattr(exposures, "WAIT_SECONDS", 30)
    assign(user_id="u1")
    assert assign(user_id=123, attributes={"country": "DE"}, expose=True).json()["logged"] is True
    inbox.drain()
    stored = pq.read_table(store.current().files, columns=["type", "user_id", "experiment", "variant", "attributes"])
    assert [list(row.values()) for row in stored.to_pylist()] == [
        ["exposure", "123", "ranker", "b", [("country", "DE")]]
    ]


def test_it_answers_when_the_inbox_fails(assign, monkeypatch):
    def fail(events):
        raise OperationalError("database is locked")

    monkeypatch.setattr(inbox, "accept", fail)
    reply = assign(user_id="u1", expose=True).json()
    assert (reply["assignments"]["ranker"]["variant"], reply["logged"]) == ("control", False)


def test_it_answers_when_the_inbox_is_slow(assign, monkeypatch):
    answered = threading.Event()
    monkeypatch.setattr(inbox, "accept", lambda events: answered.wait())
    monkeypatch.setattr(exposures, "WAIT_SECONDS", 0.05)
    monkeypatch.setattr(exposures, "_writers", writers := ThreadPoolExecutor())
    reply = assign(user_id="u1", expose=True).json()
    answered.set()
    writers.shutdown()
    assert (reply["assignments"]["ranker"]["variant"], reply["logged"]) == ("control", False)


def test_a_full_backlog_refuses_writes_until_it_clears(assign, monkeypatch):
    room = threading.Semaphore(0)
    monkeypatch.setattr(exposures, "_room", room)
    monkeypatch.setattr(exposures, "WAIT_SECONDS", 30)
    assert assign(user_id="u1", expose=True).json()["logged"] is False
    room.release()
    assert [assign(user_id="u1", expose=True).json()["logged"] for _ in range(2)] == [True, True]
