import gzip
import json

import pytest
from django.db import OperationalError
from django.utils import timezone

from accounts.keys import create_key
from ingest import inbox, limits
from ingest.models import InboxBatch
from tests.ingest.events import AT, event, stored

URL = "/api/v1/events"
EVENTS = [event(), event(value=float("nan")), event(user_id="u2")]
ARRAY = json.dumps(EVENTS).encode()
LINES = "\n".join(map(json.dumps, EVENTS)).encode()


@pytest.fixture
def post(api):
    client = api("server")
    return lambda body, content_type="application/json": client.generic("POST", URL, body, content_type)


@pytest.mark.parametrize("content_type", ["application/json", "text/plain", "application/x-www-form-urlencoded"])
@pytest.mark.parametrize("body", [ARRAY, LINES, gzip.compress(LINES)], ids=["array", "lines", "gzip"])
def test_good_events_are_kept_and_the_bad_one_named(post, body, content_type):
    response = post(body, content_type)
    assert response.status_code == 202
    assert response.json() == {"accepted": 2, "rejected": [{"index": 1, "reason": "value must be a finite number"}]}
    inbox.drain()
    assert [row["user_id"] for row in stored()] == ["u1", "u2"]


def test_a_body_may_pass_djangos_own_limit(post):
    assert post(ARRAY + b" " * 3 * limits.MB).json()["accepted"] == 2


@pytest.mark.parametrize("limit", ["REQUEST_BYTES", "DECOMPRESSED_BYTES", "BATCH_EVENTS"])
def test_past_a_limit_nothing_is_stored(post, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)
    assert (post(gzip.compress(ARRAY)).status_code, InboxBatch.objects.count()) == (413, 0)


@pytest.mark.parametrize("body", [b" ", b"[{", b"[" * 100_000, gzip.compress(ARRAY)[:-9]], ids=len)
def test_an_unreadable_body_is_a_400(post, body):
    assert post(body).status_code == 400


def test_a_failing_database_asks_for_a_retry(post, monkeypatch):
    def fail(**_):
        raise OperationalError("database or disk is full")

    monkeypatch.setattr(InboxBatch.objects, "create", fail)
    response = post(ARRAY)
    assert (response.status_code, response["Retry-After"]) == (503, "5")


def test_a_browser_can_post_from_another_origin(db, client):
    origin = {"Origin": "https://shop.example"}
    replies = [
        client.options(URL, headers=origin),
        client.post(f"{URL}?key={create_key('site', 'browser')}", LINES, "text/plain", headers=origin),
        client.post(f"{URL}?key=unknown", LINES, "text/plain", headers=origin),
    ]
    assert [reply.status_code for reply in replies] == [204, 202, 401]
    assert {reply["Access-Control-Allow-Origin"] for reply in replies} == {"https://shop.example"}


def test_a_client_key_may_not_post(api):
    assert api("client").post(URL, ARRAY, "application/json").status_code == 403


def test_unknown_fields_may_nest_as_deep_as_documented(post):
    body = json.dumps([event(extra=None)]).replace("null", "[" * (limits.NESTING - 1) + "]" * (limits.NESTING - 1))
    assert post(body).json()["accepted"] == 1


def test_stamp_gives_the_time_of_arrival_only_to_events_without_one(api):
    before, untimed = timezone.now(), {"type": "purchase", "user_id": "u1"}
    reply = api("browser").post(f"{URL}?stamp=true", [untimed, event(), 7], "application/json")
    assert reply.json()["rejected"] == [{"index": 2, "reason": "an event must be a JSON object"}]
    inbox.drain()
    stamped, given = (row["timestamp"] for row in stored())
    assert before <= stamped <= timezone.now()
    assert given == AT
