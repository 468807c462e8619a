"""The requests are those of ubi.js in opensearch-project/user-behavior-insights: one document in an array."""

import json

import pytest
from django.db import OperationalError
from django.test import Client

from accounts.keys import create_key
from ingest import inbox
from ingest.mapping import ubi
from ingest.rejections import replay
from tests.ingest.events import stored
from tests.ingest.mapping.documents import ubi_event, ubi_query

pytestmark = pytest.mark.django_db
HEADERS = {"Accept": "application/json", "Origin": "https://shop.example"}


def post(path, *documents, **headers):
    client = Client(enforce_csrf_checks=True, headers=HEADERS | headers)
    return client.post(path, json.dumps(documents), content_type="application/json")


@pytest.fixture
def base():
    return f"/ubi/{create_key('shop', 'browser')}"


def test_a_query_and_its_click_reach_the_store(base):
    query = ubi_query(query_attributes={"experiment": "ranker-v2", "variant": "b", "country": "DE"})
    for reply in (post(f"{base}/ubi_queries", query), post(f"{base}/ubi_events", ubi_event())):
        assert (reply.status_code, reply.json()) == (202, {"accepted": 1, "rejected": [], "skipped": {}})
        assert reply["Access-Control-Allow-Origin"] == "*"
    inbox.drain()
    search, click = sorted(stored(), key=lambda event: event["timestamp"])
    assert (search["type"], search["user_id"], search["experiment"], search["variant"]) == (
        "search",
        "u1",
        "ranker-v2",
        "b",
    )
    assert dict(search["attributes"]) == {"country": "DE", "application": "shop"}
    assert (click["type"], click["search_id"], click["doc_id"]) == ("click", "q1", "b")


def test_the_receipt_accounts_for_every_document(base):
    reply = post(f"{base}/ubi_queries", ubi_query(request={"size": 0}), ubi_query(client_id=None), ubi_query())
    assert reply.json() == {
        "accepted": 1,
        "rejected": [{"index": 1, "reason": "client_id is required in a UBI query"}],
        "skipped": {ubi.FACET_CALL: 1},
    }


def test_a_rejected_document_can_be_mended_as_it_was_sent(base):
    post(f"{base}/ubi_queries", ubi_query(timestamp="yesterday"))
    (line,) = replay.download(replay.waiting())
    assert replay.mend(line.replace("yesterday", "2026-12-07T10:00:00Z").encode()).mended == 1
    inbox.drain()
    assert [event["query"] for event in stored()] == ["shoes"]


def test_a_browser_may_ask_first_with_no_key(client):
    reply = client.options("/ubi_events", headers=HEADERS | {"Access-Control-Request-Headers": "content-type"})
    assert (reply.status_code, reply["Access-Control-Allow-Headers"]) == (204, "Authorization, *")


def test_a_key_goes_in_a_header_or_if_it_is_a_browsers_in_the_address():
    browser, server, reader = (create_key(role, role) for role in ("browser", "server", "client"))
    assert post("/ubi_events", ubi_event(), Authorization=f"Bearer {server}").status_code == 202
    assert post(f"/ubi_events?key={browser}", ubi_event()).status_code == 202
    assert post(f"/ubi/{server}/ubi_events", ubi_event()).status_code == 403
    assert post("/ubi_events", ubi_event(), Authorization=f"Bearer {reader}").status_code == 403
    assert post("/ubi/tb_unknown/ubi_events", ubi_event()).status_code == 401
    refused = post("/ubi_events", ubi_event())
    assert (refused.status_code, refused["Access-Control-Allow-Origin"]) == (401, "*")


def test_a_body_that_is_not_json_is_refused(base, client):
    reply = client.post(f"{base}/ubi_events", b"[{", content_type="application/json")
    assert reply.status_code == 400 and "not valid JSON" in reply.json()["error"]


def test_nothing_is_acknowledged_while_the_database_is_away(base, monkeypatch):
    def away(checked):
        raise OperationalError

    monkeypatch.setattr(inbox, "put", away)
    reply = post(f"{base}/ubi_events", ubi_event())
    assert (reply.status_code, reply["Retry-After"]) == (503, "5")
