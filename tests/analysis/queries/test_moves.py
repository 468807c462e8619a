"""Expected values are counted from the planted logs."""

import io

import msgspec
import numpy as np
import pyarrow as pa
import pytest
from msgspec.structs import replace
from rich.console import Console
from scipy.stats import binom

from analysis.engine import connect
from analysis.pipeline import analyse_events
from analysis.presentation.report import render_report
from analysis.presentation.terminal import print_result
from analysis.queries.gather import gather_queries, query_metric
from analysis.queries.judge import query_moves
from analysis.queries.result import Lists
from analysis.queries.words import moves_of, places
from analysis.result import Result
from assignment.plan import Plan
from tests.analysis.logs import as_files, click, exposure, search

PLAN = Plan(experiment="ranker-v2", split={"control": 1, "b": 1})
MARKUP = "<img src=x>'; [red]"


def typed(query, variant, users, satisfied, results=None, **logged):
    for number in range(users):
        user = f"{query}-{variant}-{number}"
        yield exposure(user, 0, variant, search_id="s", **logged)
        yield search(user, 1, "s", query, results=results(number) if results else None)
        if number < satisfied:
            yield click(user, 5, "s", dwell_seconds=60)


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    rankings = {"control": ["a", "b", "c"], "b": ["c", "a", "<i>"]}
    log = [
        *typed(MARKUP, "control", 50, 10, rankings=rankings),
        *typed(MARKUP, "b", 50, 40),
        *typed("sofa", "control", 30, 27, lambda number: ["x", "y"] if number % 4 else ["odd"]),
        *typed("sofa", "b", 30, 6, lambda number: ["y", "z"]),
        *typed("lamp", "control", 20, 0),
        *typed("lamp", "b", 20, 20),
        *typed("desk", "control", 20, 10),
        *typed("desk", "b", 20, 12),
        *typed("my own name", "control", 10, 10),
        *typed("my own name", "b", 9, 0),
    ]
    return analyse_events(as_files(log, tmp_path_factory.mktemp("log")), PLAN)


def test_planted_gains_and_losses_are_found_the_weightiest_first(result):
    (moves,) = result.queries
    assert (moves.tested, moves.gained, moves.lost) == (4, 2, 1)
    found = [(move.query, move.users, move.control_value, move.value) for move in moves.gains + moves.losses]
    assert found == [(MARKUP, 100, 0.2, 0.8), ("lamp", 40, 0, 1), ("sofa", 60, 0.9, 0.2)]


def test_a_query_of_few_users_is_never_named_and_counts_in_the_tail(result):
    assert b"my own name" not in msgspec.json.encode(result)
    groups = [(group.group, group.queries, round(group.share * 259)) for group in result.queries[0].groups]
    assert groups == [("head", 1, 100), ("torso", 2, 100), ("tail", 2, 59)]
    assert result.queries[0].groups[2].value == pytest.approx(20 / 29)


def test_lists_come_from_rankings_or_else_from_each_arms_commonest(result):
    (moves,) = msgspec.json.decode(msgspec.json.encode(result), type=Result).queries
    assert [move.lists for move in moves.gains + moves.losses] == [
        Lists("rankings", ["a", "b", "c"], ["c", "a", "<i>"]),
        None,
        Lists("results", ["x", "y"], ["y", "z"]),
    ]


def test_each_result_says_how_it_moved():
    before, after = places(Lists("rankings", ["a", "b", "c", "d"], ["c", "a", "new", "d"]))
    assert [place.kind for place in before] == ["same", "out", "same", "same"]
    assert [place.words for place in after] == ["↑ up 2", "↓ down 1", "+ in", ""]


def test_queries_and_documents_stay_text_in_the_report_and_the_terminal(result):
    page, console = render_report(result), Console(file=io.StringIO(), width=200)
    print_result(result, console)
    assert "<bdi>&lt;img src=x&gt;" in page and "<bdi>&lt;i&gt;</bdi>" in page
    assert "Its results were not logged" in page
    assert f"{MARKUP} (+60 pts); lamp (+100 pts)" in console.file.getvalue()


def test_with_nothing_significant_it_says_so(result):
    quiet = replace(result.queries[0], gained=0, lost=0, gains=[], losses=[])
    assert moves_of(replace(result, queries=[quiet]), "b").finding.startswith("No query moved by more than chance")
    assert "Gained most" not in render_report(replace(result, queries=[quiet]))


@pytest.mark.parametrize(
    ("primary", "used"),
    [("first_click_rank",) * 2, *((key, "satisfied_click_rate") for key in ("session_success_rate", "latency_p95"))],
)
def test_a_metric_that_is_not_per_search_gives_way_to_satisfied_clicks(primary, used):
    assert query_metric(replace(PLAN, primary_metric=primary)).key == used


def evidence_of(engine, plan, usr, arm, item, scope="all", **columns):
    """From searches that the rules have already judged."""
    rows = np.arange(len(usr))
    engine.attach_table("counted_searches", pa.table(dict(usr=usr, arm=arm, item=item, srch=rows, ts=rows, **columns)))
    engine.attach_table("arms", pa.table({"variant": list(plan.split), "arm": range(len(plan.split))}))
    engine.run("""
        CREATE OR REPLACE VIEW queries AS SELECT DISTINCT item, 'q' || item AS query_text FROM counted_searches;
        CREATE OR REPLACE VIEW keyed_events AS
        SELECT
            srch, 'search' AS type, 1 AS page, NULL AS experiment, now() AS "timestamp", 10 AS results_shown,
            NULL AS rankings_differ_at, CAST(NULL AS STRUCT(key TEXT, value TEXT[])[]) AS rankings,
            list_transform(range(10), lambda n: 'document-' || n) AS results
        FROM counted_searches
    """)
    return gather_queries(engine, plan, scope)


@pytest.mark.parametrize("share", [0.5, 0.1])
def test_equal_arms_give_false_discoveries_at_no_more_than_the_stated_rate(share):
    """Users repeat a query with much the same outcome, which a test over searches would take for evidence."""
    runs, with_queries, with_groups, rng = 30, 0, 0, np.random.default_rng(1)
    with connect() as engine:
        for _ in range(runs):
            usr = np.repeat(np.arange(4000), rng.geometric(0.3, 4000))
            arm, item, taste = rng.random(4000) < share, 100 ** rng.random(4000), rng.beta(0.2, 0.6, 4000)
            satisfied = rng.random(len(usr)) < taste[usr]
            evidence = evidence_of(engine, PLAN, usr, arm[usr] * 1, item[usr].astype(int), satisfied=satisfied)
            (moves,) = query_moves(evidence, 0.05)
            assert moves.tested > 20
            with_queries += bool(moves.gained or moves.lost)
            with_groups += any(group.significant for group in moves.groups)
    # With no true effect, the false discovery rate is the chance of any discovery.
    assert max(with_queries, with_groups) <= binom.ppf(0.99, runs, 0.05)


def test_a_fall_is_a_gain_where_lower_is_better_and_only_the_scope_counts():
    usr = np.arange(240)
    arm, item, triggered = usr % 2, usr // 120, usr < 120
    with connect() as engine:
        plan, ranks = replace(PLAN, primary_metric="first_click_rank"), 6 - 4 * arm
        evidence = evidence_of(engine, plan, usr, arm, item, "search", first_click_position=ranks, triggered=triggered)
    (moves,) = query_moves(evidence, 0.05)
    assert [(move.query, move.delta) for move in moves.gains] == [("q0", -4)]
    assert not moves.losses
    # The p-value is 2 / C(120, 60), about 2e-35, and an early look may ask for any less.
    assert not query_moves(evidence, 1e-40)[0].gained


def test_twenty_variants_that_move_every_query_keep_the_result_small():
    plan, usr = replace(PLAN, split={f"v{arm}": 1 for arm in range(21)}), np.arange(21 * 40 * 20)
    arm, item = usr % 21, usr // 21 % 40
    with connect() as engine:
        moves = query_moves(evidence_of(engine, plan, usr, arm, item, satisfied=(arm > 0) ^ (item < 20)), 0.05)
    assert {(each.gained, each.lost, len(each.gains), len(each.losses)) for each in moves} == {(20, 20, 2, 2)}
    assert all(move.lists for each in moves for move in each.gains + each.losses)
    assert len(msgspec.json.encode(moves)) < 60_000
