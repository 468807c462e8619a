from datetime import datetime

from django.utils import timezone

from analysis import tasks
from analysis.data_health.services import ONLY, ask_if_changed, current_job
from analysis.models import DataHealth
from ingest import inbox
from ingest.models import InboxBatch
from tests.analysis.live_experiment import ago, send

API = "/api/v1/data-health"


def test_the_page_goes_from_empty_to_full(analyst_client):
    assert "No events yet" in analyst_client.get("/data/").text
    send()
    inbox.accept([{"type": "<b>view</b>", "user_id": "u", "timestamp": ago(days=4).isoformat()}])
    assert "Counting the events" in analyst_client.post("/data/refresh/", follow=True).text
    tasks.measure_data(ONLY)
    assert analyst_client.get("/data/live/?shown=0&waits").headers["HX-Refresh"] == "true"
    assert "Show the newer report" in analyst_client.get("/data/live/?shown=0").text
    page = analyst_client.get("/data/?by=nonsense").text
    assert "<strong>35.0%</strong>" in page  # Users 0, 3, ... 39 are satisfied: 14 of 40.
    assert "&lt;b&gt;view" in page
    assert "<b>view" not in page


def test_freshness_is_newer_than_the_report(api):
    admin = api("admin")
    send()
    assert admin.post(API).status_code == 202
    tasks.measure_data(ONLY)
    before = timezone.now().replace(microsecond=0)
    DataHealth.objects.update(checked_at=ago(hours=1))
    send([99])
    reply = admin.get(API).json()
    assert (reply["state"], reply["report"]["events"], reply["freshness"]["waiting_batches"]) == ("idle", 54, 1)
    assert datetime.fromisoformat(reply["freshness"]["last_received"]) >= before
    assert reply["freshness"]["last_stored"]["click"]
    assert reply["freshness"]["last_stored"]["dwell"] is None


def test_a_stalled_inbox_is_pointed_out(analyst_client):
    send()
    assert "not reaching the store" not in analyst_client.get("/data/live/").text
    InboxBatch.objects.update(received_at=ago(minutes=5))
    assert "not reaching the store" in analyst_client.get("/data/live/").text


def test_the_schedule_asks_only_when_the_store_has_changed_and_after_a_rest(db):
    def asks():
        inbox.drain()
        ask_if_changed()
        return current_job().state == "queued"

    assert not asks()
    send()
    assert asks()
    tasks.measure_data(ONLY)
    DataHealth.objects.update(checked_at=ago(days=1))
    assert not asks()
    send([99])
    DataHealth.objects.update(checked_at=ago(minutes=10), seconds=60)
    assert not asks()
    DataHealth.objects.update(seconds=1)
    assert asks()


def test_viewers_read_and_only_admin_keys_use_the_api(signed_in, api):
    viewer = signed_in("viewer")
    assert (viewer.get("/data/").status_code, viewer.post("/data/refresh/").status_code) == (200, 403)
    assert api("server").get(API).status_code == 403
