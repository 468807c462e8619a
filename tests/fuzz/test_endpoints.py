"""No request gives a 500, and whatever is acknowledged can be stored. The test client raises a view's exceptions."""

import json
from uuid import UUID

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest import inbox
from ingest.models import InboxBatch, RejectedEvent, RejectedEvents
from ingest.rejections import replay
from tests.fuzz import inputs
from tests.fuzz.inputs import fuzz
from tests.ingest.events import event

REFUSALS = (400, 413)


@pytest.fixture
def post(api):
    client = api("admin")
    return lambda path, body: client.post(path, body, content_type="application/json")


@pytest.mark.parametrize(
    ("path", "kind"), [("/api/v1/events", "own"), ("/api/v1/events?stamp=true", "own"), ("/ubi_events", "ubi")]
)
def test_posted_events(post, path, kind):
    @fuzz(20)
    @given(inputs.files(kind))
    def send(body):
        reply = post(path, body)
        assert reply.status_code in (202, *REFUSALS)
        assert ("accepted" if reply.status_code == 202 else "error") in reply.json()

    send()
    inbox.drain()
    assert not InboxBatch.objects.exists()
    assert all("event" in json.loads(line) for line in replay.download(replay.waiting()))
    assert post("/api/v1/rejections/retry", b"").status_code == 200


def test_mended_events(post):
    post("/api/v1/events", json.dumps([event(timestamp="never")]))
    key = UUID(int=6)

    @fuzz(25)
    @given(st.data())
    def send(data):
        RejectedEvent.objects.update(key=key, mended_at=None)
        RejectedEvents.objects.update(mended=0)
        lines = inputs.as_lines({"id": str(key), "event": row} for row in data.draw(inputs.records("own")))
        assert post("/api/v1/rejections/events", data.draw(inputs.packed(lines))).status_code in (200, *REFUSALS)

    send()
