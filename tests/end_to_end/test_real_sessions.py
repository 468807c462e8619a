"""An A/A test on the real queries and clicks of the TREC 2014 Session track (Carterette, Kanoulas, Hall and Clough).

The data, by way of CHIANGEL/GraphCM, has no times or arms, so those are simulated. Each session is one user.
"""

import json
import random
from collections import defaultdict
from datetime import UTC, datetime, timedelta

import msgspec
import numpy as np
import pytest

from analysis.files.logs import analyse_logs
from analysis.files.options import Options
from assignment.metrics import BUILT_IN, HEADLINE
from tests import reference

ARMS = ("a", "b")
START = datetime(2024, 3, 1, tzinfo=UTC)


@pytest.fixture
def sessions(public_data):
    pages = defaultdict(list)
    for line in (public_data("trec-session-2014") / "pages.jsonl").read_text(encoding="utf-8").splitlines():
        page = json.loads(line)
        pages[f"{page['split']}-{page['session']}"].append(page)
    return pages


def events_of(user, pages, key, rng):
    time = START + timedelta(days=rng.uniform(0, 14))

    def event(kind, **fields):
        nonlocal time
        time += timedelta(seconds=rng.randint(3, 90))
        return {"type": kind, "user_id": user, "timestamp": time.isoformat(timespec="seconds"), **fields}

    yield event("exposure", experiment=key, variant=rng.choice(ARMS))
    for number, page in enumerate(pages):
        search_id, results = f"{user}-{number}", list(map(str, page["results"]))
        yield event("search", search_id=search_id, query=page["query"], results=results)
        for position, (doc_id, clicked) in enumerate(zip(results, page["clicks"], strict=True), 1):
            if clicked:
                yield event("click", search_id=search_id, doc_id=doc_id, position=position)


def run(admin, key, sessions):
    rng = random.Random(2014)
    events = [event for user, pages in sessions.items() for event in events_of(user, pages, key, rng)]
    variants = [{"key": arm, "weight": 1} for arm in ARMS]
    admin.call("POST", "/experiments", {"key": key, "variants": variants, "started_at": START.isoformat()}, 201)
    assert admin.send(events) == {"accepted": len(events), "rejected": []}
    result = admin.fresh_results(key)
    return events, result, {row["metric"]: row for row in result["metrics"]}


def ratio_and_variance(users, metric):
    """By linearising the ratio (Deng, Knoblich and Lu, 2018)."""
    top, bottom = (np.array([user[name] for user in users]) for name in (metric.numerator, metric.denominator))
    ratio = top.sum() / bottom.sum()
    return ratio, np.var((top - ratio * bottom) / bottom.mean(), ddof=1) / len(users)


def reference_arms(events, key):
    sums = reference.user_sums(events, key).values()
    return {arm: [user for user in sums if user["variant"] == arm] for arm in ARMS}


def assert_matches(row, arms):
    metric = BUILT_IN[row["metric"]]
    (a, variance_a), (b, variance_b) = (ratio_and_variance(users, metric) for users in arms.values())
    assert (row["control_value"], row["value"]) == pytest.approx((a, b)), metric.key
    assert row.get("std_error", 0) == pytest.approx((variance_a + variance_b) ** 0.5), metric.key


def test_a_random_split_matches_the_reference_and_finds_no_effect(sessions, admin, tmp_path):
    events, result, rows = run(admin, "sessions", sessions)
    arms = reference_arms(events, "sessions")
    assert result["users"] == {arm: len(users) for arm, users in arms.items()}
    assert sum(result["users"].values()) == 1253
    assert result["srm"]["passed"]
    # The server adjusts its values by covariates, so the exact check is of the plain analysis of the same events.
    (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, events)))
    plain = analyse_logs([tmp_path / "log.jsonl"], Options(plain=True), lambda *step: None)
    for row in msgspec.to_builtins(plain.metrics):
        if row["metric"] != "latency_p95":  # The data has no latencies.
            assert_matches(row, arms)
            served = rows[row["metric"]]
            assert (served["control_count"], served["count"]) == (row["control_count"], row["count"])
            assert served["delta"] == pytest.approx(row["delta"], abs=row.get("std_error", 0) / 2)
    # The three metrics share the 5% chance of a false alarm.
    assert min(rows[key]["p_value"] for key in HEADLINE) > 0.05 / len(HEADLINE)


def test_page_by_page_it_gives_the_data_sets_own_click_figures(sessions, admin):
    # Those figures count pages, while a query repeated in a session is one search. So here each page is a user.
    pages = {f"{user}-{number}": [page] for user, own in sessions.items() for number, page in enumerate(own)}
    *_, rows = run(admin, "pages", pages)
    for key, figure in {"click_rate": 0.281424, "mean_reciprocal_rank": 0.184822}.items():
        row = rows[key]
        assert row["control_count"] + row["count"] == 3596
        pooled = np.average([row["control_value"], row["value"]], weights=[row["control_count"], row["count"]])
        assert pooled == pytest.approx(figure, abs=5e-7)
