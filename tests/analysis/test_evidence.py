"""What the SQL hands to the statistics. Expected values are worked out, or are the simulator's own sums."""

import numpy as np
import pytest
from msgspec.structs import replace

from analysis.breakdowns import OTHER
from analysis.pipeline import gather_evidence
from assignment.metrics import BUILT_IN, EventSum, Metric
from assignment.plan import Plan, Trigger
from tests.analysis.logs import as_files, at, click, event, exposure, search
from tiebreak.simulator.behaviour import simulate
from tiebreak.simulator.events import render
from tiebreak.simulator.logs import records
from tiebreak.simulator.scenario import Arm, Effect, Scenario
from tiebreak.simulator.sums import user_sums
from tiebreak.simulator.truth import rows_in_scope

PLAN = Plan(experiment="ranker-v2", split={"control": 1, "treatment": 1})
FLAGGED = replace(PLAN, trigger=Trigger("flag"))
RATE, HOUR, DAY = "satisfied_click_rate", 3600, 86400


@pytest.fixture
def gather(tmp_path):
    return lambda events, plan=PLAN: gather_evidence(as_files(events, tmp_path), plan)


def totals(evidence, scope, metric=RATE):
    moments = evidence.observed[scope][metric].moments[0]
    return pytest.approx((moments.total("numerator"), moments.total("denominator")))


@pytest.mark.parametrize("kind", ["flag", "rankings"])
def test_every_metric_in_every_scope_equals_the_simulators_sums(gather, kind):
    behaviour = simulate(Scenario(experiment="ranker-v2", users=400, trigger_log=kind), seed=3)
    evidence = gather(records(render(behaviour)), replace(PLAN, trigger=Trigger(kind)))
    for scope, observed in evidence.observed.items():
        inside = (behaviour.users.arm == 1) & (np.isfinite(behaviour.first_trigger()) | (scope == "all"))
        for metric in [BUILT_IN[PLAN.primary_metric]] if scope == "later" else BUILT_IN.values():
            rows = rows_in_scope(behaviour, scope, metric)
            if metric.quantile:
                values = behaviour.searches.latency_ms[rows & inside[behaviour.searches.user]]
                assert observed[metric.key].quantiles[1].value == pytest.approx(np.quantile(values, 0.95))
                continue
            sums, found = user_sums(behaviour, rows), observed[metric.key].moments[1]
            expected = np.array([sums[metric.numerator][inside], sums[metric.denominator][inside]])
            assert found.means[:2] == pytest.approx(expected.mean(axis=1)), (scope, metric.key)
            assert found.covariance(found.names[:2]) == pytest.approx(np.cov(expected)), (scope, metric.key)


def test_no_covariate_moves_when_the_same_users_get_a_drastic_treatment(gather):
    def covariates(effect):
        behaviour = simulate(Scenario(experiment="ranker-v2", users=300, arms=(Arm("control", effect),)), seed=4)
        # A last search fixes the end of the data, which the treatment could otherwise shift.
        log = [*records(render(behaviour)), search("nobody", 0, "last", "x")]
        # All traffic has covariates only where it decides.
        observed = gather(log, FLAGGED).observed | gather(log, PLAN).observed
        return [observed[scope][RATE].moments[0].means for scope in ("all", "user", "search")]

    for usual, treated in zip(covariates(Effect()), covariates(Effect(clickbait=0.9, giving_up=0.4)), strict=True):
        assert treated[0] < 0.95 * usual[0]
        assert len(usual) > 4
        assert treated[2:] == pytest.approx(usual[2:])


def test_going_back_to_an_earlier_result_after_the_exposure_is_no_history(gather):
    before = [search("u", 0, "a", "sofa"), exposure("u", 60), search("u", 61, "b", "lamp")]
    moments = [gather(log).observed["all"][RATE].moments[0] for log in (before, [*before, click("u", 90, "a")])]
    assert moments[0].means[2:] == pytest.approx(moments[1].means[2:])


def test_a_folded_search_takes_its_first_rows_trigger_and_keystrokes_never_trigger(gather):
    rows = [(1, "a", "la", True), (2, "b", "lamp", False), (20, "c", "lamp", True), (60, "d", "sofa", True)]
    rows += [(70, "e", "sofa", False), (99, "f", "desk", None)]
    log = [
        search("u", t, s, query, experiment="ranker-v2", variant="control", triggered=flag)
        for t, s, query, flag in rows
    ]
    evidence = gather(log, FLAGGED)
    assert [totals(evidence, scope) for scope in ("all", "user", "search")] == [(0, 3), (0, 2), (0, 1)]
    assert [evidence.diagnostics[0].total(name) for name in ("flagged_searches", "later_searches")] == [2, 1]


@pytest.mark.parametrize(("k", "triggered"), [(2, 0), (3, 1)])
def test_rankings_trigger_when_their_top_k_differ(gather, k, triggered):
    rankings = {"control": ["a", "b", "c"], "treatment": ["a", "b", "d"]}
    log = [exposure("u", search_id="s", rankings=rankings), search("u", 1, "s", "sofa")]
    assert gather(log, replace(PLAN, trigger=Trigger("rankings", k))).triggered_users == [triggered, 0]


@pytest.mark.parametrize(
    ("condition", "searches"),
    [
        ({"query": "red sofa"}, 1),
        ({"query": {"$regex": "^(red|o'b)"}}, 2),
        ({"query_words": {"$gte": 2}, "query_length": {"$lt": 9}}, 1),
        ({"device": {"$in": ["mobile", "tv"]}}, 1),
        ({"device": {"$ne": "mobile"}}, 2),
        ({"device": {"$exists": False}}, 1),
        ({"age": {"$gt": 9}}, 1),
        ({"age": 10.0, "member": True}, 1),
        ({"'); DROP TABLE users; --": "$value_0"}, 0),
    ],
)
def test_a_rule_triggers_the_searches_that_meet_it(gather, condition, searches):
    log = [
        exposure("u"),
        search("u", 10, "a", "Red  Sofa", attributes={"device": "mobile", "age": 10, "member": True}),
        search("u", 20, "b", "o'brien novels", attributes={"device": "desktop", "age": "unknown"}),
        search("u", 30, "c", "lamp"),
    ]
    assert totals(gather(log, replace(PLAN, trigger=Trigger("rule", condition=condition))), "search") == (0, searches)


@pytest.mark.parametrize(("plain", "users", "bots"), [(False, 30, 1), (True, 31, 0)])
def test_a_bot_is_removed_whole_unless_the_analysis_is_plain(gather, plain, users, bots):
    log = [each for u in range(30) for each in (exposure(f"u{u}"), search(f"u{u}", 1, "a", "sofa"))]
    log += [exposure("bot"), *(search("bot", 3 * n, f"s{n}", f"{n * 7919} item") for n in range(150))]
    evidence = gather(log, replace(PLAN, plain=plain))
    assert (evidence.users[0], evidence.data.bots, evidence.users_by_step["exposed"][0]) == (users, bots, 31)


def test_segments_use_the_attributes_at_first_exposure(gather):
    log = [exposure(f"u{u}", attributes={"plan": "free", "id": u, "site": "x"}) for u in range(3)]
    log += [exposure("v", attributes={"site": "x"}), exposure("v", HOUR, attributes={"plan": "paid"})]
    log += [search("u0", 5, "a", "sofa", attributes={"plan": "paid"})]
    assert gather(log).users_by_segment == {("plan", "free"): [3, 0], ("plan", OTHER): [1, 0]}


def custom(top, bottom="users", **fields):
    other = {"denominator": "events", "bottom": bottom} if isinstance(bottom, EventSum) else {"denominator": bottom}
    return Metric("m", "M", "", "higher", "number", "events", top=top, **other, **fields)


PURCHASES = [
    exposure("u"),
    exposure("idle"),
    search("u", 1, "a", "sofa"),
    event("purchase", "u", -HOUR, value=1000),
    *[event("purchase", "u", 60, value=10, attributes={"kind": "sofa"})] * 2,
    event("purchase", "u", 60, value=10, attributes={"kind": "lamp"}),
    event("purchase", "u", 2 * DAY, value=5),
    event("basket", "u", 30),
    event("purchase", "stranger", 60, value=77),
]


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        (custom(EventSum("purchase", "any")), (1, 2)),
        (custom(EventSum("purchase", "count")), (3, 2)),
        (custom(EventSum("purchase", "value")), (25, 2)),
        (custom(EventSum("purchase", "value"), window_hours=24), (20, 2)),
        (custom(EventSum("purchase", "count", {"kind": "lamp"})), (1, 2)),
        (custom(EventSum("purchase", "value"), "searches"), (25, 1)),
        (custom(EventSum("purchase", "count"), EventSum("basket", "count")), (3, 1)),
    ],
)
def test_an_analysts_metric_counts_each_event_once_from_the_first_exposure(gather, metric, expected):
    assert totals(gather(PURCHASES, replace(PLAN, metrics=(metric,), primary_metric="m")), "all", "m") == expected


def test_an_analysts_quantile_is_over_single_events(gather):
    metric = custom(EventSum("purchase", "value"), EventSum("purchase", "count"), quantile=0.25)
    evidence = gather(PURCHASES, replace(PLAN, metrics=(metric,), primary_metric="m"))
    assert evidence.observed["all"]["m"].quantiles[0].value == 7.5


def test_one_huge_spender_is_capped_at_a_threshold_from_both_arms(gather):
    arms = ["control", "treatment"] * 100
    log = [exposure(f"u{u}", variant=arm) for u, arm in enumerate(arms)]
    log += [event("purchase", f"u{u}", 9, value=u + 1 if u else 1e6) for u in range(200)]
    plan = replace(PLAN, metrics=(custom(EventSum("purchase", "value")),), primary_metric="m")
    evidence = gather(log, plan)
    assert evidence.observed["all"]["m"].cap == 200
    assert totals(evidence, "all", "m") == (200 + sum(range(3, 200, 2)), 100)
    assert gather(log, replace(plan, plain=True)).observed["all"]["m"].cap is None


def test_a_quantiles_standard_error_matches_a_bootstrap_over_users(gather):
    rng = np.random.default_rng(8)
    latency = rng.lognormal(5, 0.5, (1500, 1)) * rng.lognormal(0, 0.2, (1500, 6))
    log = [exposure(f"u{u}") for u in range(1500)]
    log += [search(f"u{u}", 1 + n * HOUR, f"s{n}", "x", latency_ms=float(ms)) for (u, n), ms in np.ndenumerate(latency)]
    found = gather(log).observed["all"]["latency_p95"].quantiles[0].variance ** 0.5
    by_user = np.std([np.quantile(latency[rng.integers(0, 1500, 1500)], 0.95) for _ in range(400)])
    by_search = np.std([np.quantile(rng.choice(latency.ravel(), 9000), 0.95) for _ in range(400)])
    assert found == pytest.approx(by_user, rel=0.2)
    assert found > 1.4 * by_search


def test_a_slow_clock_does_not_move_the_start(gather):
    events = [exposure(user, user * 60) for user in range(200)]
    assert gather([*events, exposure("slow", -30 * DAY)]).first_exposure == at(0)
