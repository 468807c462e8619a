"""Expected ranges are worked out from 10,000 buckets."""

import pytest

from accounts.models import AuditEntry
from assignment import running
from assignment.models import Experiment
from tests.assignment.bodies import body, variants
from tiebreak_sdk import Definitions, bucket

USERS = [f"u{number}" for number in range(300)]


@pytest.fixture
def call(api):
    client = api("admin")

    def send(method, path, data=None, status=None):
        reply = getattr(client, method)(f"/api/v1/{path}", data, content_type="application/json")
        assert reply.status_code == status if status else reply.status_code < 300, reply.text
        return reply.json() if reply.content else None

    return send


@pytest.fixture
def start(call):
    def create_and_start(key="e", status=None, **changes):
        call("post", "experiments", body(key=key, **changes))
        return call("post", f"experiments/{key}/start", status=status)

    return create_and_start


def plan(key="e"):
    return Experiment.objects.get(key=key).analysis_plan()


def assigned(key="e", attributes=None):
    definitions = Definitions(running.document())
    return {user: variant for user in USERS if (variant := definitions.assign(key, user, attributes).variant)}


def test_a_ramp_keeps_the_phase_and_records_the_split_before_it(call, start):
    start(traffic=20)
    ramped = call("patch", "experiments/e", {"traffic": 50})
    assert (ramped["phase"], ramped["buckets"]) == (1, {"control": [0, 2500], "b": [5000, 7500]})
    assert [ramp.split for ramp in plan().ramps] == [{"control": 1000, "b": 1000}]
    assert plan().split == {"control": 2500, "b": 2500}


def test_new_weights_start_a_phase_and_keep_users_where_they_can(call, start):
    start(traffic=10)
    call("patch", "experiments/e", {"traffic": 20})
    changed = call("patch", "experiments/e", {"variants": [{"key": "control", "weight": 1}, {"key": "b", "weight": 3}]})
    # b's slot now starts at 2,500, but its users stay where they were.
    assert changed["buckets"] == {"control": [0, 500], "b": [5000, 6500]}
    assert changed["variants"][1]["params"] == {"ranker": "v2"}
    assert (plan().phase, plan().ramps, plan().split) == (2, (), {"control": 500, "b": 1500})
    assert plan().phase_started_at > plan().started_at
    assert call("patch", "experiments/e", {"traffic": 100})["buckets"] == {"control": [0, 2500], "b": [2500, 10_000]}


@pytest.mark.parametrize(
    ("changes", "phase"),
    [
        ({"traffic": 49}, 2),
        ({"targeting": None}, 2),
        ({"targeting": {"beta": 1}}, 2),
        ({"targeting": {"beta": {"$eq": True}}}, 1),
        ({"variants": variants(30, 30)}, 1),
    ],
)
def test_only_a_change_to_what_users_get_starts_a_phase(call, start, changes, phase):
    start(traffic=50, variants=variants(1, 1), targeting={"beta": True})
    assert call("patch", "experiments/e", changes)["phase"] == phase


def test_dropping_an_arm(call, start):
    start(variants=variants(2, 1, 1), traffic=50)
    call("patch", "experiments/e", {"traffic": 100})
    assert "control" in call("post", "experiments/e/drop", {"variant": "v0"}, 422)["error"]
    dropped = call("patch", "experiments/e", {"variants": variants(2, 0, 1)})
    assert (dropped["phase"], dropped["buckets"]) == (1, {"v0": [0, 5000], "v1": [0, 0], "v2": [7500, 10_000]})
    assert (plan().dropped, plan().split, plan().ramps[0].split) == (
        ("v1",),
        {"v0": 5000, "v2": 2500},
        {"v0": 2500, "v2": 1250},
    )
    assert "Two variants" in call("post", "experiments/e/drop", {"variant": "v2"}, 422)["error"]
    assert "come back" in call("patch", "experiments/e", {"variants": variants(2, 5, 1)}, 422)["error"]
    refilled = call("patch", "experiments/e", {"variants": variants(1, 0, 1)})
    assert (refilled["phase"], refilled["buckets"]["v2"]) == (2, [5000, 10_000])


@pytest.mark.parametrize(
    "changes",
    [
        {"variants": variants(1, 1, 1)},
        {"variants": variants(1)},
        {"variants": variants(1, -1)},
        {"variants": "many"},
        {"variants": [{"key": "v0"}, {"key": "v1", "params": {"a": 1}}]},
        {"traffic": 0},
        {"traffic": 0.001},
        {"layer": "ranking"},
        {"kind": "holdout"},
        {"targeting": {"a.b": 1}},
        {"overrides": {"u": "v9"}},
    ],
)
def test_a_refused_change_changes_nothing(call, start, changes):
    call("post", "layers", {"key": "ranking"})
    before = start(variants=variants(1, 1))
    assert call("patch", "experiments/e", changes, 422)["fields"]
    assert call("get", "experiments/e") == before


def test_a_layer_gives_out_unused_buckets_first_and_takes_them_back(call, start):
    call("post", "layers", {"key": "ranking"})
    assert start("a", layer="ranking", traffic=30)["buckets"] == {"control": [0, 5000], "b": [5000, 10_000]}
    start("b", layer="ranking", traffic=20)
    assert call("patch", "experiments/a", {"traffic": 40})["layer_buckets"] == [[0, 3000], [5000, 6000]]
    assert "room for 40%" in start("c", 409, layer="ranking", traffic=50)["error"]
    call("post", "experiments/b/stop")
    assert call("post", "experiments/c/start")["layer_buckets"] == [[3000, 4000], [6000, 10_000]]
    assert call("patch", "experiments/a", {"traffic": 30})["layer_buckets"] == [[0, 3000]]
    layer = call("get", "layers/ranking")
    assert (layer["free"], layer["free_traffic"], list(layer["experiments"])) == ([[4000, 6000]], 20, ["a", "c"])
    call("delete", "layers/ranking", status=409)
    call("post", "layers", {"key": "ranking"}, 422)


def test_a_holdout_covers_only_experiments_that_start_while_it_runs(call, start):
    start("old")
    seed = start("h", kind="holdout", variants=variants(20, 80))["seed"]
    start("new", overrides={"tester": "b"})
    start("h2", 409, kind="holdout", variants=variants(5, 95))
    call("post", "experiments/h/pause", status=409)
    call("patch", "experiments/h", {"variants": variants(1, 1)}, 422)
    rest = {user for user in USERS if bucket(seed, user) >= 2000}
    assert (len(assigned("old")), set(assigned("new"))) == (300, rest)
    assert (plan("h").split, plan("h").excluded_users) == ({"v0": 2000, "v1": 8000}, ("tester",))
    call("post", "experiments/new/rollout", {"variant": "b"})
    assert assigned("new") == dict.fromkeys(rest, "b")
    call("post", "experiments/h/stop")
    call("post", "experiments/h2/start")
    assert assigned("new") == dict.fromkeys(USERS, "b")


def test_overrides_work_in_a_draft_and_exclude_their_users_for_good(call):
    call("post", "experiments", body(key="e"))
    assert running.document()["experiments"] == []
    call("put", "experiments/e/overrides/u7", {"variant": "b"})
    assert assigned() == {"u7": "b"}
    call("delete", "experiments/e/overrides/u7")
    call("post", "experiments/e/start")
    call("put", "experiments/e/overrides/qa/1", {"variant": "b"})
    call("post", "experiments/e/rollout", {"variant": "b"})
    call("put", "experiments/e/overrides/u8", {"variant": "control"})
    assert (assigned()["u8"], plan().excluded_users) == ("control", ("qa/1", "u7"))


def test_pausing_rolling_out_and_back_are_served_dated_and_audited(call, start):
    start(traffic=50)
    before, times = assigned(), [running.document()["updated_at"]]
    for step, data, state, expected in [
        ("pause", None, "paused", {}),
        ("resume", None, "running", before),
        ("rollout", {"variant": "b"}, "rolled_out", dict.fromkeys(USERS, "b")),
        ("rollback", None, "stopped", {}),
    ]:
        assert (call("post", f"experiments/e/{step}", data)["state"], assigned()) == (state, expected)
        call("post", f"experiments/e/{step}", data, 409)
        times.append(running.document()["updated_at"])
    assert times == sorted(set(times))
    ((paused, resumed),) = plan().pauses
    assert plan().started_at < paused < resumed < plan().stopped_at
    actions = AuditEntry.objects.filter(target="e").values_list("action", flat=True)
    assert [action.split(".")[1] for action in actions][2:] == ["pause", "resume", "stop", "roll_out", "roll_back"]


def test_explaining(call, start):
    seed = start(targeting={"country": "DE"})["seed"]
    start("h", kind="holdout", variants=variants(1, 1))
    found = call("post", "explain", {"user_id": 7, "attributes": {"country": "DE"}})["experiments"]
    assert found["e"]["steps"][-1]["bucket"] == bucket(seed, "7")
    assert found["e"]["variant"] == ("control" if bucket(seed, "7") < 5000 else "b")
    assert found["h"]["variant"] in ("v0", "v1")
    found = call("post", "explain", {"user_id": "u", "experiments": ["e", "gone"]})["experiments"]
    assert (found["e"]["reason"], found["gone"]["reason"]) == ("targeting", "unknown")
    assert "user_id" in call("post", "explain", {"user_id": " "}, 422)["fields"]
