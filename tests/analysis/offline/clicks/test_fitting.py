import json
import math
from collections import Counter

import ir_measures
import numpy as np
import pytest
from click.testing import CliRunner
from scipy.stats import bernoulli, spearmanr

from analysis.engine import connect
from analysis.offline.clicks import fit, models
from calibration.searchers import RANKERS, ab_test
from ingest.errors import InputError
from tests.analysis.logs import as_files, click, search
from tiebreak.cli import main
from tiebreak.simulator.corpus import draw_corpus
from tiebreak.simulator.logs import write_parquet


def run(*arguments):
    return CliRunner().invoke(main, ["clicks", "fit", *map(str, arguments)])


def log_of(pages, folder):
    write_parquet(folder / "log.parquet", [pages.log()])
    return folder / "log.parquet"


def page(user, number, query, results, clicks):
    # An hour apart, so that no page is folded into another.
    yield search(user, 3600 * number, str(number), query, results=results)
    for rank in np.flatnonzero(clicks):
        yield click(user, 3600 * number + 1 + int(rank), str(number), results[rank])


def failed(report):
    return [check.check for check in report.health if not check.passed]


def test_the_command_recovers_the_simulated_curve_and_attractiveness(tmp_path):
    result = run(log_of(ab_test(60_000, 500, seed=0), tmp_path), "--json", "--qrels", tmp_path / "out")
    found = json.loads(result.stdout)
    assert found["examination"][0] == 1
    assert found["examination"] == pytest.approx(1 / np.arange(1, 11), abs=0.03)
    assert found["log_likelihood"] > found["baseline_log_likelihood"]
    truth = draw_corpus(500, RANKERS, np.random.default_rng(0)).attractiveness[0]
    qrels = list(ir_measures.read_trec_qrels(str(tmp_path / "out")))
    true = [truth[tuple(map(int, qrel.doc_id[1:].split("-d")))] for qrel in qrels]
    assert spearmanr(true, [qrel.relevance for qrel in qrels]).statistic > 0.7
    assert {qrel.iteration for qrel in qrels} == {"clicks"}


def test_one_fixed_ranker_gives_no_curve_and_no_qrels(tmp_path):
    result = run(log_of(ab_test(3_000, 50, 0, RANKERS[:1]), tmp_path), "--json", "--qrels", tmp_path / "out")
    found = json.loads(result.stdout)
    assert found["examination"] == [1] + [None] * 9
    assert "cannot separate position from relevance" in found["health"][0]["message"]
    assert list(found["charts"][0]["series"]) == ["Raw click rate"]
    assert result.exit_code == 1
    assert "No qrels were written" in result.stderr
    assert not (tmp_path / "out").exists()


def test_qrels_have_ids_without_spaces_and_no_query_of_few_users(tmp_path):
    events = [event for n in range(30) for event in page(f"u{n}", 0, "Red shoes", ["a b", "c"], [0, 1])]
    events += [event for n in range(30) for event in page("one", n + 1, "my own name", ["a", "c"], [0, 1])]
    fit(as_files(events, tmp_path), "sdbn", qrels=tmp_path / "out")
    query = json.loads((tmp_path / "out.queries.jsonl").read_text())
    assert query["text"] == "red shoes"
    assert (tmp_path / "out").read_text() == f"{query['_id']} clicks c 4\n{query['_id']} clicks a%20b 0\n"


def test_the_cascade_likelihood_matches_a_worked_case():
    # Of 30,000 users, 1/2 click nothing, 1/4 only the first result, 1/8 only the second and 1/8 both.
    with connect() as engine:
        engine.run("""
            CREATE TABLE keyed_shown AS
            SELECT usr, usr AS head, rank, rank AS pair,
                CASE rank WHEN 1 THEN usr % 8 IN (4, 5, 7) ELSE usr % 8 IN (6, 7) END AS clicked
            FROM range(30000) AS users(usr), range(1, 3) AS ranks(rank)
        """)
        fitted = models.simplified_dbn(engine)
    first, satisfies, second = 3 / 8, 2 / 3, 2 / 6
    chances = {
        (1 - first) * (1 - second): 1 / 2,
        first * (satisfies + (1 - satisfies) * (1 - second)): 1 / 4,
        (1 - first) * second: 1 / 8,
        first * (1 - satisfies) * second: 1 / 8,
    }
    assert fitted.attractiveness == pytest.approx([first, second], abs=1e-3)
    assert fitted.examination == pytest.approx([1, 6 / 8])
    expected = sum(share * math.log(chance) for chance, share in chances.items())
    assert fitted.log_likelihood / 6000 == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("events", "cause"),
    [
        ([search("u", 0, "s", "q"), click("u", 1, "s")], "No search has `results`"),
        ([search("u", 0, "s", "q", results=["a"]), click("u", 1, "s", "other")], "No click has"),
    ],
)
def test_a_log_with_nothing_to_fit_is_refused(events, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        fit(as_files(events, tmp_path), "pbm")


@pytest.mark.parametrize("model", ["pbm", "sdbn"])
def test_one_search_is_reported_as_too_little(model, tmp_path):
    report = fit(as_files(list(page("u", 0, "q", ["a", "b"], [0, 1])), tmp_path), model)
    assert (report.extra["log_likelihood"], failed(report)) == (None, ["separation"])


def test_with_no_file_it_reads_the_store(db):
    assert "No events are stored" in run().stderr


def test_an_output_may_not_replace_the_log(tmp_path):
    (log := tmp_path / "log.jsonl").write_text("{}")
    assert run(log, "--qrels", log).exit_code == 2


@pytest.mark.parametrize("model", ["pbm", "sdbn"])
def test_real_sessions(model, public_data, tmp_path):
    """The TREC 2014 Session track (Carterette, Kanoulas, Hall and Clough), by way of CHIANGEL/GraphCM."""
    events, numbers = [], Counter()
    for line in (public_data("trec-session-2014") / "pages.jsonl").read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        user = f"{row['split']}-{row['session']}"
        numbers[user] += 1
        events += page(user, numbers[user], row["query"], list(map(str, row["results"])), row["clicks"])
    report = fit(as_files(events, tmp_path), model)
    # The data set's own figures.
    assert report.extra["searches"] == 3596
    assert report.extra["click_rate"][::9] == pytest.approx([0.1357, 0.0108], abs=2e-4)
    assert failed(report) == ["separation"]
    # Worked from the data set's click rates alone, which a fifth of the users should come near.
    rates = np.array(report.extra["click_rate"])
    assert report.extra["baseline_log_likelihood"] == pytest.approx(-bernoulli.entropy(rates).mean(), abs=0.03)
    assert report.extra["log_likelihood"] == pytest.approx(report.extra["baseline_log_likelihood"], abs=0.02)
