from io import BytesIO
from pathlib import Path

import pandas as pd
import pytest

from accounts.models import AuditEntry
from analysis import tasks
from analysis.exports.services import remove_expired
from analysis.models import Export
from tests.analysis.live_experiment import ago, refreshed, send, started

URL = "/api/v1/experiments/ranker"


@pytest.fixture
def snapshot(db):
    experiment = started()
    send()
    send([40], when=ago(minutes=1))
    return refreshed(experiment).latest


def content(reply):
    assert reply.status_code == 200
    return BytesIO(b"".join(reply.streaming_content))


def test_an_export_is_of_its_snapshot_whatever_came_later(api, snapshot):
    admin = api("admin")
    send(range(100, 120))
    refreshed(snapshot.experiment)
    asked = admin.post(f"{URL}/exports?format=parquet&snapshot={snapshot.pk}").json()
    assert admin.get(f"/api/v1/exports/{asked['id']}/file").status_code == 409
    tasks.export_users(asked["id"])
    assert admin.get(f"/api/v1/exports/{asked['id']}").json()["ready"]
    users = pd.read_parquet(content(admin.get(f"/api/v1/exports/{asked['id']}/file")))
    sums = users.groupby("variant")[["satisfied_click_rate.numerator", "satisfied_click_rate.denominator"]].sum()
    # One user in three is satisfied. User 40 counts, but their session was open at the cutoff.
    assert (len(users), sums.to_numpy().tolist()) == (41, [[7, 20], [7, 20]])
    results = pd.read_csv(content(admin.get(f"{URL}/results/file?snapshot={snapshot.pk}")))
    assert results.loc[0, ["control_value", "count"]].tolist() == pytest.approx([0.35, 20])
    assert AuditEntry.objects.get(action="export.request").actor == "key:admin"


def test_a_frozen_result_exports_the_sums_that_it_was_frozen_on(api):
    experiment = started(planned_users=40, whole_weeks=False)
    send()
    assert refreshed(experiment).latest.result().monitoring.ended_at
    send(range(100, 120), when=ago(days=1))
    result = refreshed(experiment).latest.result()
    assert (result.users["bm25"], result.metrics[0].count) == (30, 20)
    tasks.export_users(api("admin").post(f"{URL}/exports").json()["id"])
    assert pd.read_csv(Export.objects.get().path)["satisfied_click_rate.denominator"].sum() == 40


def test_an_analyst_prepares_and_downloads_a_file_until_it_expires(analyst_client, snapshot):
    state = f"/snapshots/{snapshot.pk}/users/csv/"
    assert state in analyst_client.get("/experiments/ranker/results/").text
    assert "Prepare CSV" in analyst_client.get(state).text
    assert "Waiting for a worker" in analyst_client.post(f"{state}prepare/").text
    export = Export.objects.get()
    tasks.export_users(export.pk)
    remove_expired()
    assert "Download CSV" in analyst_client.post(f"{state}prepare/").text
    reply = analyst_client.get(f"/exports/{export.pk}/")
    assert reply["Content-Disposition"] == f'attachment; filename="ranker-{snapshot.pk}-users.csv"'
    assert len(pd.read_csv(content(reply))) == 41
    Export.objects.update(expires_at=ago(seconds=1))
    assert analyst_client.get(f"/exports/{export.pk}/").status_code == 404
    remove_expired()
    assert not list(export.path.parent.iterdir())


def test_events_that_are_gone_give_a_message_and_no_file(api, snapshot, settings):
    admin = api("admin")
    next(Path(settings.EVENT_STORE).glob("*.parquet")).unlink()
    tasks.export_users(pk := admin.post(f"{URL}/exports").json()["id"])
    assert "no longer has the events" in admin.get(f"/api/v1/exports/{pk}/file").json()["error"]


def test_who_and_what_is_refused(signed_in, api, snapshot):
    viewer, admin, server = signed_in("viewer"), api("admin"), api("server")
    pk = admin.post(f"{URL}/exports").json()["id"]
    assert viewer.get(f"/snapshots/{snapshot.pk}/results.parquet").status_code == 200
    refused = [viewer.post(f"/snapshots/{snapshot.pk}/users/csv/prepare/"), viewer.get(f"/exports/{pk}/")]
    refused += [server.post(f"{URL}/exports"), server.get(f"/api/v1/exports/{pk}/file")]
    assert {reply.status_code for reply in refused} == {403}
    assert viewer.get(f"/snapshots/{snapshot.pk}/results.xlsx").status_code == 404
    assert admin.post(f"{URL}/exports?format=xlsx").status_code == 422
    assert admin.post(f"{URL}/exports?snapshot={10**30}").status_code == 404
