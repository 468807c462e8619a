import json
import math
import shlex

import ir_measures
import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats

from analysis.offline.judged import evaluate
from ingest.errors import InputError
from tiebreak.cli import main

# The rank of each query's one relevant document, r. RR is one over it.
BEFORE = [2, 3, 4, 2, 3, 1, 4, 2, 3, 4]
AFTER = [1, 1, 2, 1, 1, 1, 1, 3, 1, 2]


def placing(ranks):
    return [[*"abc"[: rank - 1], "r", *"abc"[rank - 1 :]] for rank in ranks]


@pytest.fixture
def files(tmp_path):
    """Qrels from each query's grades, and runs named a, b and c from each query's documents."""

    def write(*runs, grades=None, mark="0"):
        grades = grades or [{"r": 1, "a": 0, "b": 0, "c": 0}] * len(runs[0])
        lines = (f"{query} {mark} {doc} {grade}\n" for query, own in enumerate(grades) for doc, grade in own.items())
        (qrels := tmp_path / "qrels.txt").write_text("".join(lines))
        paths = [tmp_path / f"{name}.run" for name in "abc"[: len(runs)]]
        for path, run in zip(paths, runs, strict=True):
            lines = (f"{q} Q0 {doc} {n} {-n} x\n" for q, docs in enumerate(run) for n, doc in enumerate(docs, 1))
            path.write_text("".join(lines))
        return qrels, paths

    return write


def failed(report):
    return {check.check: check.message for check in report.health if not check.passed}


def test_cranfield(public_data):
    # From trec_eval and SciPy, as published with the data.
    folder = public_data("cranfield")
    names = ["qrels.txt", "bm25_nostem.run", "bm25_stem.run"]
    done = CliRunner().invoke(main, ["offline", *(str(folder / name) for name in names), "--metric", "map", "--json"])
    report = json.loads(done.stdout)
    row, figures = report["metrics"][0], report["comparisons"]["bm25_stem"]
    assert [round(row[key], 6) for key in ("value", "control_value", "p_value")] == [0.29928, 0.270573, 0.000121]
    assert (round(figures["t"], 4), figures["same_top_document"], figures["queries"]) == (3.9133, 154, 225)
    assert report["verdicts"]["bm25_stem"]["outcome"] == "better"


def test_the_paired_test_is_scipys(files):
    report = evaluate(*files(placing(BEFORE), placing(AFTER)), metrics=["RR"])
    before, after = 1 / np.array(BEFORE), 1 / np.array(AFTER)
    expected, (row,), figures = stats.ttest_rel(after, before), report.metrics, report.extra["comparisons"]["b"]
    assert (row.p_value, *row.ci) == pytest.approx((expected.pvalue, *expected.confidence_interval()))
    assert (figures["wins"], figures["losses"], figures["ties"], figures["trigger_rate"]) == (8, 1, 1, 0.9)
    assert figures["correlation"] == pytest.approx(stats.pearsonr(before, after).statistic)
    assert report.verdicts["b"].outcome == "better"


def test_the_planner_takes_the_command_that_is_shown(files):
    command = evaluate(*files(placing(BEFORE), placing(AFTER))).extra["comparisons"]["b"]["power_command"]
    assert "--trigger-rate 0.9 --correlation" in command
    assert CliRunner().invoke(main, [*shlex.split(command)[1:], "--baseline", "0.4"]).exit_code == 0


def test_grades_worked_by_hand(files):
    names = ["nDCG@10", "AP", "RR(rel=2)", "P@10", "nDCG(gains={1:0})"]
    report = evaluate(*files([["x", "a", "r"]], [["r"]], grades=[{"r": 2, "a": 1, "x": -1}]), metrics=names)
    discount = 1 / math.log2(3)
    expected = [(discount + 1) / (2 + discount), (1 / 2 + 2 / 3) / 2, 1 / 3, 0.2, 0.5]
    assert [row.control_value for row in report.metrics] == pytest.approx(expected)
    assert report.verdicts["b"].outcome == "unsupported"
    assert "only one judged query" in report.verdicts["b"].reason


@pytest.mark.parametrize(("plain", "outcome"), [(False, "unclear"), (True, "better")])
def test_several_runs_are_allowed_for(files, plain, outcome):
    # SciPy gives p = 0.037, which Holm's method doubles.
    after = [1, 1, 2, 1, 1, 2, 1, 3, 2, 2]
    report = evaluate(*files(placing(BEFORE), placing(after), placing(after)), metrics=["RR"], plain=plain)
    raw = stats.ttest_rel(1 / np.array(after), 1 / np.array(BEFORE)).pvalue
    assert (report.metrics[0].p_value, report.metrics[0].adjusted_p_value) == pytest.approx((raw, raw * (2 - plain)))
    assert report.verdicts["b"].outcome == outcome


@pytest.mark.parametrize("name", ["Compat(p=0.8)", "RR@2", "Bpref"])
def test_other_measures_match_ir_measures_called_directly(files, name):
    grades = {"r": 1, "s": 1, "a": 0}
    report = evaluate(*files([["a", "r", "x"]], [["r"]], grades=[grades]), metrics=[name])
    measure = ir_measures.parse_measure(name)
    expected = measure.calc_aggregate({"0": grades}, {"0": {"a": 3.0, "r": 2.0, "x": 1.0}})
    assert report.metrics[0].control_value == pytest.approx(expected)


def test_a_missing_query_is_reported_and_scores_zero(files):
    report = evaluate(*files(placing([1] * 4), placing([1] * 3)), metrics=["RR"])
    assert (report.metrics[0].value, report.extra["missing_queries"]) == (0.75, {"a": [], "b": ["3"]})
    assert "b has no results for 1 of the 4" in failed(report)["missing_queries"]


def test_identical_runs(files):
    qrels, (run,) = files(placing(BEFORE))
    report = evaluate(qrels, [run, run])
    assert "identical" in report.verdicts["a (2)"].reason
    assert all(row.unavailable and row.p_value is None for row in report.metrics)


def test_three_queries_give_no_verdict(files):
    report = evaluate(*files(placing([3, 4, 4]), placing([1, 1, 1])), metrics=["RR"])
    assert report.metrics[0].p_value < 0.01
    assert report.verdicts["b"].outcome == "unsupported"


def test_no_verdict_when_scores_run_against_ranks(files):
    qrels, runs = files(placing(AFTER), placing(AFTER))
    runs[1].write_text(runs[1].read_text().replace("-", ""))
    report = evaluate(qrels, runs)
    assert "ordered by score or by the rank column" in report.verdicts["b"].reason
    assert "result_order" in failed(report)


@pytest.mark.parametrize(
    ("noise", "pooled", "zeros", "outcome"),
    [(1, 1, True, "unsupported"), (1, 1, False, "unsupported"), (3, 2, True, "worse")],
)
def test_a_run_outside_the_pool_is_not_called_worse(files, noise, pooled, zeros, outcome):
    """Simulated: with noise 1 the two rankers are equally good."""
    random = np.random.default_rng(1)
    quality = random.normal(size=(60, 80))
    runs = [np.argsort(-quality - spread * random.normal(size=quality.shape))[:, :10] for spread in (1, noise)]
    truth = np.digitize(quality, [1, 2])
    pools = np.hstack(runs[:pooled])
    grades = [{doc: truth[q, doc] for doc in pool if zeros or truth[q, doc]} for q, pool in enumerate(pools)]
    report = evaluate(*files(*runs, grades=grades))
    assert report.metrics[0].ci[1] < 0
    assert report.verdicts["b"].outcome == outcome
    assert report.metrics[0].significant == (outcome == "worse")


def test_the_unjudged_share(files):
    report = evaluate(*files([["r", "a"], ["r", "b"]], [["r", "x", "y"], ["z", "y"]]), k=2)
    assert report.extra["unjudged"] == {"a": 0, "b": 0.75}


def test_qrels_from_clicks_say_so_and_match_by_text(files):
    qrels, runs = files([["a", "r%20x"]], [["r%20x"]], grades=[{"r%20x": 4, "a": 0}], mark="clicks")
    qrels.with_name("qrels.txt.queries.jsonl").write_text('{"_id": "0", "text": "red shoes"}\n')
    runs[1].write_text("query,doc_id,rank\nred shoes,r x,1\n")
    report = evaluate(qrels, runs, metrics=["RR"])
    assert report.tables[0].rows == [["red shoes", "0.500", "1.000", "+0.500"]]
    assert "derived from clicks" in failed(report)["derived_from_clicks"]


@pytest.mark.parametrize(("line", "noun"), [("q0 Q0 r 1 1 x", "query"), ("0 Q0 R 1 1 x", "document")])
def test_ids_that_do_not_match(files, line, noun):
    qrels, runs = files([["r"]], [["r"]])
    runs[1].write_text(line)
    with pytest.raises(InputError, match=f"No {noun} id in the run b is in the qrels"):
        evaluate(qrels, runs)


@pytest.mark.parametrize("name", ["P", "P@0", "AP(rel=0)", "fame", "nDCG@", "nDCG(gains={1:0.5})"])
def test_a_bad_measure(files, name):
    with pytest.raises(InputError, match=r"not a measure|must be"):
        evaluate(*files([["r"]], [["r"]]), metrics=[name])


def test_the_terminal_and_the_html_report(files, tmp_path):
    qrels, runs = files(placing(BEFORE), placing(AFTER))
    renamed = runs[1].rename(tmp_path / "[red]b.run")
    done = CliRunner().invoke(main, ["offline", *map(str, [qrels, runs[0], renamed, "--html", tmp_path / "r.html"])])
    assert "BETTER  [red]b: nDCG@10 is higher" in done.stdout
    assert "8 won, 1 lost, 1 tied" in done.stdout
    assert "8 won, 1 lost, 1 tied" in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize("respelled", ["q01", "Q1"])
def test_a_query_id_spelled_another_way_is_refused_rather_than_scored_zero(tmp_path, respelled):
    (tmp_path / "qrels").write_text("q1 0 d 1\nq10 0 d 1\n")
    for name, first in (("a", "q1"), ("b", respelled)):
        (tmp_path / name).write_text(f"{first} Q0 d 1 2.0 {name}\nq10 Q0 d 1 2.0 {name}\n")
    with pytest.raises(InputError, match=f'run b has the query "{respelled}" where the qrels have "q1"'):
        evaluate(tmp_path / "qrels", [tmp_path / "a", tmp_path / "b"])
