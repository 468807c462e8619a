from datetime import timedelta

import numpy as np
import pytest
from django.utils import timezone

from analysis.validation import services, tasks
from assignment.custom.services import create_metric, update_metric
from assignment.models import CustomMetric
from ingest import inbox

pytestmark = pytest.mark.django_db
USERS, SEARCHES = 1500, 2


def simulate():
    """Half the searches satisfy, and are rated 2 points higher under unit noise: a correlation of the root of 1/2."""
    rng, start, events = np.random.default_rng(5), timezone.now() - timedelta(days=9), []
    for user, number in np.ndindex(USERS, SEARCHES):
        when = start + timedelta(days=3 * number + rng.random())
        ids = {"user_id": f"u{user}", "search_id": f"s{number}", "timestamp": when.isoformat()}
        later = ids | {"timestamp": (when + timedelta(minutes=2)).isoformat()}
        events.append(ids | {"type": "search", "query": "shoes", "latency_ms": rng.lognormal(5, 0.5)})
        if satisfied := rng.random() < 0.5:
            events.append(ids | {"type": "click", "doc_id": "d", "position": 1, "dwell_seconds": 60})
        rating = later | {"type": "rating", "value": 2 + 2 * satisfied + rng.normal()}
        events += [ids | {"type": "rating", "value": 100}, rating, rating]
        if user < 12 and number == 0:
            events.append(later | {"type": "refund"})
    for first in range(0, len(events), 5000):
        assert not inbox.accept(events[first : first + 5000]).rejected
    create_metric({"key": "refunded", "kind": "conversion", "event": "refund", "better": "lower"}, None)


def test_the_checks_tell_sound_metrics_from_a_rare_one(analyst_client, monkeypatch):
    simulate()
    create_metric({"key": "low_rating", "kind": "quantile", "event": "rating", "quantile": 0.3}, None)
    keys = (
        "satisfied_click_rate",
        "session_success_rate",
        "zero_results_rate",
        "latency_p95",
        "refunded",
        "low_rating",
    )
    few = {key: services.catalogue()[key] for key in keys}
    monkeypatch.setattr(services, "catalogue", lambda: few)
    assert "Waiting for a worker" in analyst_client.post("/metric-checks/run/", follow=True).text
    tasks.check_metrics(services.ONLY)

    job = services.current_checks()
    assert job.error == ""
    rows = {row.metric: row for row in job.report().metrics}
    assert [tests.status for tests in rows["satisfied_click_rate"].aa] == ["ok", "ok"]
    assert rows["latency_p95"].aa[0].status == rows["low_rating"].aa[0].status == "ok"
    assert rows["zero_results_rate"].aa[0].status == "unavailable"
    assert rows["refunded"].aa[1].status == "too_few"
    for key, unit in (("satisfied_click_rate", "searches"), ("session_success_rate", "sessions")):
        found = rows[key].agreement
        assert (found.unit, found.pairs) == (unit, pytest.approx(USERS * SEARCHES, abs=3))
        assert found.correlation == pytest.approx(0.5**0.5, abs=0.03)
        assert (found.rating_with, found.rating_without) == pytest.approx((4, 2), abs=0.1)
    assert rows["latency_p95"].agreement.correlation == pytest.approx(0, abs=0.06)
    assert rows["refunded"].agreement.pairs == USERS

    assert analyst_client.get("/metric-checks/progress/").headers["HX-Refresh"] == "true"
    update_metric(CustomMetric.objects.get(key="refunded"), {"window_hours": 1}, None)
    page = analyst_client.get("/metric-checks/")
    assert (page.context["rows"][0][0].label, page.context["failing"]) == ("Refunded", [])
    assert "Refunded" in page.context["unchecked"]
    assert "Agrees" in page.text


def test_with_no_events_the_report_says_so(api, signed_in):
    admin, viewer = api("admin"), signed_in("viewer")
    assert admin.get("/api/v1/metric-checks").json()["report"] is None
    assert admin.post("/api/v1/metric-checks").json()["state"] == "queued"
    tasks.check_metrics(services.ONLY)
    assert "found 0" in admin.get("/api/v1/metric-checks").json()["report"]["unavailable"]
    assert "Too little data" in viewer.get("/metric-checks/").text
    assert viewer.post("/metric-checks/run/").status_code == 403
