import json

import pytest

from analysis import tasks
from analysis.exports.services import remove_expired, request_export
from analysis.models import Export
from analysis.refresh import refresh_of
from ingest import inbox, store
from ingest.importing import import_files
from ingest.rejections import replay
from tests.analysis.live_experiment import ago, refreshed, send, started
from tests.analysis.uploads.browsing import work
from tests.ingest.events import event, stored

pytestmark = pytest.mark.django_db


def imported(tmp_path, events):
    (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, events)))
    return import_files([tmp_path / "log.jsonl"]).record


def test_events_that_also_came_another_way_stay(api, tmp_path):
    inbox.accept([event()])
    record, admin = imported(tmp_path, [event(), event(user_id="other")]), api("admin")
    inbox.drain()
    assert api("server").post(f"/api/v1/imports/{record.pk}/undo").status_code == 403
    assert admin.post(f"/api/v1/imports/{record.pk}/undo").json()["state"] == "undoing"
    work()
    assert admin.post(f"/api/v1/imports/{record.pk}/undo").json()["state"] == "undone"
    assert [row["user_id"] for row in stored()] == [event()["user_id"]]
    assert [(each["state"], each["accepted"]) for each in admin.get("/api/v1/imports").json()] == [("undone", 2)]


def test_a_frozen_result_loses_the_events_and_an_untouched_one_is_left_alone(api, tmp_path):
    experiment, other = started(planned_users=40, whole_weeks=False), started("other")
    send()
    send(range(100, 140), key="other")
    click = {"type": "click", "doc_id": "d", "position": 1, "dwell_seconds": 60, "timestamp": ago(days=5).isoformat()}
    record = imported(tmp_path, [click | {"user_id": f"u{n}", "search_id": f"s{n}"} for n in range(1, 20, 2)])
    assert refreshed(experiment).latest.result().monitoring.ended_at
    send([200], key="other", when=ago(days=1))
    send([41], when=ago(days=1))
    frozen, untouched = refreshed(experiment).latest.result(), refreshed(other).latest
    api("admin").post(f"/api/v1/imports/{record.pk}/undo")
    work()
    # Of the odd users, 7 are multiples of three. The import gave a click to 7 more of the 20; user 41 came later.
    assert frozen.metrics[0].value == pytest.approx(14 / 20)
    assert refresh_of(experiment).latest.result().metrics[0].value == pytest.approx(7 / 21)
    assert (refresh_of(other).latest, store.files_in(record.folder)) == (untouched, [])


@pytest.mark.parametrize("good", [[], [event(user_id="good")]])
def test_replayed_rows_and_prepared_exports_go_too(api, tmp_path, settings, good, django_capture_on_commit_callbacks):
    settings.EXPORT_DIR, experiment = tmp_path / "exports", started()
    record = imported(tmp_path, [*good, event(value="wrong")])
    send()
    replay.mend("".join(replay.download(replay.waiting())).replace('"wrong"', "5").encode())
    export = request_export(refreshed(experiment).latest, "csv", None)
    tasks.export_users(export.pk)
    before = [row for row in stored() if row["type"] != "purchase"]
    assert export.path.exists()
    assert 5 in [row["value"] for row in stored()]
    api("admin").post(f"/api/v1/imports/{record.pk}/undo")
    with django_capture_on_commit_callbacks() as callbacks:
        work()
    next(callback for callback in callbacks if callback is remove_expired)()
    assert stored() == before
    assert (Export.objects.count(), export.path.exists()) == (0, False)
