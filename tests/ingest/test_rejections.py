"""Worked cases of events that are rejected, kept and replayed."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone

from accounts.models import AuditEntry
from ingest import inbox, rejections
from ingest.importing import import_files
from ingest.mapping import Mapping
from ingest.models import RejectedEvent, RejectedEvents
from ingest.rejections import keeping, replay
from tests.ingest.events import event, stored

pytestmark = pytest.mark.django_db
URL = "/api/v1/rejections"


def downloaded():
    return "".join(replay.download(replay.waiting())).encode()


def test_a_corrected_download_is_accepted_once(api):
    admin, bad = api("admin"), [event(value="x"), event(value="y", query="\0\ud800")]
    admin.post("/api/v1/events", "\n".join([*map(json.dumps, bad), "{broken"]), "text/plain")
    lines = admin.get(f"{URL}/events").getvalue()
    assert sorted(json.dumps(json.loads(line)["event"]) for line in lines.splitlines()) == sorted(
        map(json.dumps, [*bad, "{broken"])
    )
    fixed = lines.replace(b'"x"', b"5")
    first, second = (admin.post(f"{URL}/events", body, "text/plain").json() for body in (fixed * 2, fixed))
    assert (first["mended"], second["mended"], second["already_mended"]) == (1, 0, 1)
    inbox.drain()
    assert [row["value"] for row in stored()] == [5]
    counts = admin.get(URL).json()
    assert {row["source"] for row in counts} == {"Key admin"}
    assert [sum(row[name] for row in counts) for name in ("count", "mended")] == [3, 1]
    assert rejections.count_between(None) == len(downloaded().splitlines()) == 2


def test_a_retry_takes_what_has_become_valid(api):
    inbox.accept([event(timestamp="2999-01-01T00:00:00Z")])
    admin = api("admin")
    assert list(admin.post(f"{URL}/retry").json()["still_rejected"].values()) == [1]
    RejectedEvent.objects.update(text=json.dumps(event()))  # Stands for the passing of time.
    assert [admin.post(f"{URL}/retry").json()["mended"] for _ in range(2)] == [1, 0]


def test_a_files_row_is_replayed_with_its_mapping(tmp_path):
    (tmp_path / "log.csv").write_text(
        "type,who,timestamp,search_id,doc_id,position\n"
        "click,001,2026-12-07 11:00:00,s,d,0\nclick,007,2026-12-07 11:00:00,s,d,first\n"
    )
    mapping = Mapping(columns={"user_id": "who"}, position_base=0, timezone="Europe/Berlin")
    import_files([tmp_path / "log.csv"], mapping=mapping)
    assert replay.mend(downloaded().replace(b'"first"', b'"0"')).mended == 1
    assert AuditEntry.objects.get(action="events.replay").snapshot == {"accepted": 1}
    inbox.drain()
    ten = datetime(2026, 12, 7, 10, tzinfo=UTC)
    assert sorted((row["user_id"], row["position"], row["timestamp"]) for row in stored()) == [
        ("001", 1, ten),
        ("007", 1, ten),
    ]


@pytest.mark.parametrize("bound", ["GROUP_BYTES", "DAY_BYTES"])
def test_counts_stay_exact_past_the_bounds(monkeypatch, bound):
    monkeypatch.setattr(keeping, bound, 1000)
    for _ in range(3):
        inbox.accept([{}] * 10)
    assert (rejections.count_between(None), RejectedEvent.objects.count()) == (30, 1000 // 202)


def test_old_events_go_and_their_counts_stay():
    inbox.accept([event(value="x")])
    fixed, now = downloaded().replace(b'"x"', b"5"), timezone.now()
    RejectedEvents.objects.update(day=now.date() - timedelta(days=31))
    rejections.expire()
    assert replay.mend(fixed) == replay.Replayed(unknown=1)
    assert [rejections.count_between(now - timedelta(days=days)) for days in (30, 31)] == [0, 1]
    assert rejections.count_between(None, now - timedelta(days=32)) == 0


def test_requests_that_share_a_commit_get_their_own_receipts():
    requests = [inbox._Request([event(), 1], "a"), inbox._Request([], "b"), inbox._Request([2, event(value=3)], "c")]
    a, b, c = inbox._accept_all(requests)
    assert [(each.indexes.tolist(), each.originals) for each in (a, b, c)] == [([0], {1: 1}), ([], {}), ([1], {0: 2})]
    assert c.events["value"].to_pylist() == [3]
    assert dict(RejectedEvents.objects.values_list("source", "count")) == {"a": 1, "c": 1}


@pytest.mark.parametrize("body", [b"", b"[1]", b"{", b'{"id": 5, "event": {}}', b'"id"', b"\x1f\x8bx"])
def test_a_file_that_is_no_download_is_named(api, analyst_client, body):
    assert api("admin").post(f"{URL}/events", body, "text/plain").status_code == 400
    page = analyst_client.post(reverse("ingest:mend_rejections"), {"file": SimpleUploadedFile("a.jsonl", body)})
    assert "Nothing was replayed" in page.text


def test_the_page_shows_text_as_text_and_viewers_cannot_replay(signed_in, api):
    inbox.accept([event(value="<script>")], "<b>")
    viewer = signed_in("viewer")
    page = viewer.get(reverse("ingest:rejections")).text
    assert "&lt;script&gt;" in page
    assert "<b>" not in page
    assert viewer.post(reverse("ingest:retry_rejections")).status_code == 403
    assert api("browser").get(f"{URL}/events").status_code == 403
