"""The whole job over HTTP, with real workers."""

import random

import pytest

from tests.end_to_end import worked
from tests.end_to_end.client import Api

VARIANTS = [{"key": "control", "weight": 1}, {"key": "treatment", "weight": 1, "params": {"ranker": "v2"}}]
RATES = {
    "satisfied_click_rate": ("satisfied", "searches"),
    "reformulation_rate": ("reformulated", "searches"),
    "abandonment_rate": ("abandoned", "searches"),
    "good_abandonment_rate": ("good_abandonments", "searches"),
    "click_rate": ("clicked", "searches"),
    "zero_results_rate": ("zero_results", "known_counts"),
    "session_success_rate": ("successful_sessions", "sessions"),
    "searches_per_session": ("searches", "sessions"),
}


def test_from_a_definition_to_the_worked_totals(server, admin):
    service = Api(server, "server")
    admin.call("POST", "/experiments", {"key": worked.KEY, "variants": VARIANTS}, 201)
    assert service.call("POST", "/assign", {"user_id": "new"})["assignments"] == {}
    admin.call("POST", f"/experiments/{worked.KEY}/start")

    reply = service.call("POST", "/assign", {"user_id": "new", "expose": True})
    assert reply["logged"]
    assert service.call("POST", "/assign", {"user_id": "new"})["assignments"] == reply["assignments"]

    log = worked.events()
    first, second = (random.Random(seed).sample(log, len(log)) for seed in (1, 2))
    receipt = service.send([*first[:7], first[0] | {"timestamp": "yesterday"}, *first[7:]])
    (rejection,) = receipt["rejected"]
    assert (receipt["accepted"], rejection["index"]) == (len(log), 7)
    assert "timestamp" in rejection["reason"]
    assert service.send(second) == {"accepted": len(log), "rejected": []}

    result = admin.fresh_results(worked.KEY)
    users = {variant: worked.total(variant, "users") for variant in ("control", "treatment")}
    users[reply["assignments"][worked.KEY]["variant"]] += 1
    assert result["users"] == users
    assert result["srm"]["passed"]
    # The log itself has one search and one click sent twice.
    counts = {"events": 2 * len(log) + 1, "duplicates": len(log) + 2, "rejected": 1}
    assert result["data"].items() >= (counts | {"orphan_clicks": 1, "multi_variant_users": 1}).items()
    rows = {row["metric"]: row for row in result["metrics"]}
    for metric, sums in RATES.items():
        assert [rows[metric]["control_value"], rows[metric]["value"]] == pytest.approx(worked.rates(*sums)), metric
