import json

import numpy as np
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from pytest import approx

from analysis.offline.replay import rankings
from analysis.offline.replay.ranking_report import RECIPROCAL, judge_ranking
from analysis.offline.replay.reranking import Curves, Log, Reranking, Results, Searches, fit_curves
from calibration.searchers import ab_test
from ingest.errors import InputError
from tests.analysis.logs import as_files, click, search
from tiebreak.cli import main
from tiebreak.simulator.vocabulary import topics

APPEAL = np.array([0.1, 0.3, 0.6, 0.5])
WORKED = [
    search("u1", 0, "s1", "Red  Shoes", results=["a", "b", "c"]),
    click("u1", 5, "s1", "c"),
    search("u2", 0, "s2", "red shoes", results=["b", "a", "c"]),
    click("u2", 5, "s2", "a"),
    search("u3", 0, "s3", "hats", results=["h", "i", "j"]),
    click("u3", 5, "s3", "h"),
    search("u4", 0, "s4", "red shoes", results=[]),
]


def one_query(pages, candidate, users=4000, seed=0):
    """Each user sees one of the pages, and looks at a rank with the chance 1 / rank."""
    shown = [pages[user % len(pages)] for user in range(users)]
    length, pair = np.array(list(map(len, shown))), np.concatenate(shown)
    rank = np.concatenate(list(map(np.arange, length)))
    clicked = np.random.default_rng(seed).random(len(pair)) < APPEAL[pair] / (rank + 1)
    return Log(
        Searches(np.arange(users), np.zeros(users, int), length),
        Results(np.repeat(np.arange(users), length), pair, rank, clicked),
        np.array([candidate.index(doc) if doc in candidate else -1 for doc in range(len(APPEAL))]),
        np.array([len(candidate)]),
    )


def run_file(folder, query, docs):
    (path := folder / "new.run").write_text("".join(f"{query} Q0 {d} {n} {-n} x\n" for n, d in enumerate(docs, 1)))
    return path


@pytest.mark.parametrize(
    "text", ["id\tquery\n7\tRED shoes\n", '7,"red shoes"\r\n', "7:red shoes", '{"_id": "7", "text": "red shoes"}\n']
)
def test_a_log_worked_by_hand(tmp_path, text):
    (named := tmp_path / "topics.txt").write_text(text)
    report = rankings(as_files(WORKED, tmp_path), run_file(tmp_path, 7, "cza"), topics=named, examination=RECIPROCAL)
    # In three searches, c moves from rank 3 to 1 and a from 2 to 3.
    assert (report.metrics[0].value, report.metrics[0].control_value) == approx(((3 + 2 / 3) / 3, 2 / 3))
    assert report.extra["coverage"] == 3 / 4
    # z in two searches, and the whole page of the one that found nothing.
    assert report.extra["unshown_share"] == approx(5 / 9)
    assert report.extra["unshown_bound"] == approx((2 / 2 + 1 + 1 / 2 + 1 / 3) / 3)
    assert report.verdicts["new"].outcome == "unsupported"


def test_a_run_that_matches_nothing_is_refused(tmp_path):
    with pytest.raises(InputError, match="give a topics file"):
        rankings(as_files(WORKED, tmp_path), run_file(tmp_path, 7, "abc"))


def test_searches_without_results_are_refused(tmp_path):
    with pytest.raises(InputError, match="No search lists its results"):
        rankings(as_files([search("u", 0, "s", "hats")], tmp_path), run_file(tmp_path, "hats", "abc"))


@pytest.mark.parametrize(
    ("pages", "candidate", "examination", "outcome"),
    [
        ([[0, 1, 2]], [2, 1, 0], RECIPROCAL, "better"),
        ([[2, 1, 0]], [0, 1, 2], RECIPROCAL, "worse"),
        # One ranker cannot tell the examination, and two can.
        ([[0, 1, 2]], [2, 1, 0], None, "unsupported"),
        ([[0, 1, 2], [1, 2, 0]], [2, 1, 0], None, "better"),
        # The unshown result 3 truly makes the first of these a gain. It cannot undo the other two.
        ([[1, 0, 2]], [3, 1, 0], RECIPROCAL, "unsupported"),
        ([[0, 1, 2]], [2, 1, 3], RECIPROCAL, "better"),
        ([[2, 1, 0]], [0, 1, 3], RECIPROCAL, "worse"),
        # Neither a longer list than the page nor a shorter one is a change.
        ([[0, 1], [0, 1, 2]], [0, 1, 2, 3], RECIPROCAL, "unclear"),
        ([[0, 1, 2]], [0, 1], RECIPROCAL, "unclear"),
    ],
)
def test_verdicts(pages, candidate, examination, outcome):
    report = judge_ranking(one_query(pages, candidate), "new", examination)
    assert report.verdicts["new"].outcome == outcome
    assert report.metrics[0].significant == (outcome in ("better", "worse"))


def test_a_result_that_one_arm_showed_counts_for_every_search():
    row = judge_ranking(one_query([[0, 1, 2], [0, 1, 3]], [2, 3, 1], 20_000), "new", RECIPROCAL).metrics[0]
    assert row.value == approx(0.6 + 0.5 / 2 + 0.3 / 3, abs=0.04)


def test_a_curve_fitted_from_few_swaps_widens_the_interval():
    log = one_query([[0, 1, 2]] * 19 + [[1, 2, 0]] * 2, [2, 1, 0], 10_000)
    fitted = fit_curves(log)
    logged, new = Reranking(log, fitted).estimates()
    as_if_known, same = Reranking(log, Curves(fitted.examination)).estimates()
    assert (new - logged).effect().std_error > 1.5 * (same - as_if_known).effect().std_error


def test_the_command_fits_the_examination_of_an_ab_test(tmp_path):
    pages = ab_test(15_000, 20, seed=0)
    pq.write_table(pages.log(), log := tmp_path / "log.parquet")
    # The first arm's own lists, turned upside down.
    lists = dict(zip(*(each[pages.visits.user % 2 == 0] for each in (pages.visits.query, pages.shown)), strict=True))
    text = topics(20).to_pylist()
    rows = (f"{text[q]},q{q}-d{d},{n}\n" for q, docs in lists.items() for n, d in enumerate(docs[::-1], 1))
    (run := tmp_path / "reversed.csv").write_text("query,doc_id,rank\n" + "".join(rows))
    report = json.loads(CliRunner().invoke(main, ["replay", str(log), "--run", str(run), "--json"]).stdout)
    assert report["examination_source"] == "fitted"
    assert report["examination"] == approx(RECIPROCAL[:10], abs=0.06)
    assert report["verdicts"]["reversed"]["outcome"] == "worse"
