import pytest

from analysis import tasks
from tests.analysis.live_experiment import send, started

URL = "/api/v1/experiments/ranker"


def test_a_client_can_tell_when_its_refresh_is_done(api):
    admin, experiment = api("admin"), started()
    send()
    reply = admin.post(f"{URL}/refresh")
    assert (reply.status_code, reply.json()["request"], reply.json()["state"]) == (202, 1, "queued")
    assert admin.get(f"{URL}/results").status_code == 404
    tasks.refresh_experiment(experiment.pk)
    assert admin.get(f"{URL}/refresh").json()["done"] == 1
    results = admin.get(f"{URL}/results").json()
    assert results["snapshot"]["request"] == 1
    assert results["users"] == {"control": 20, "bm25": 20}
    # Users 0, 6, ... 36 are the control's satisfied ones: 7 of 20.
    assert results["metrics"][0]["control_value"] == pytest.approx(0.35)


def test_drafts_and_unknown_keys_are_refused(api):
    admin = api("admin")
    assert admin.post(f"{URL}/refresh").status_code == 404
    started(started_at=None)
    assert admin.post(f"{URL}/refresh").status_code == 409
    assert admin.get(f"{URL}/results").status_code == 404


@pytest.mark.parametrize(("method", "path"), [("post", "refresh"), ("get", "refresh"), ("get", "results")])
def test_only_admin_keys_are_let_in(api, client, method, path):
    started()
    assert getattr(client, method)(f"{URL}/{path}").status_code == 401
    assert getattr(api("server"), method)(f"{URL}/{path}").status_code == 403
