import json

import numpy as np
import pandas as pd
import pytest
import tea_tasting as tt
from click.testing import CliRunner

from tests.analysis.logs import CASES, exposure, worked_log
from tiebreak.cli import main

LOG = CASES / "search-log.jsonl"


def analyze(*arguments):
    return CliRunner().invoke(main, ["analyze", *map(str, arguments)], catch_exceptions=False)


def result_of(*arguments):
    outcome = analyze(*arguments, "--json")
    assert outcome.exit_code == 0, outcome.output
    result = json.loads(outcome.stdout)
    return result, {row["metric"]: row for row in result["metrics"]}


@pytest.fixture
def table(tmp_path):
    def write(text):
        (tmp_path / "users.csv").write_text(text)
        return tmp_path / "users.csv"

    return write


def test_cookie_cats_gives_the_answers_of_pandas_and_scipy(public_data):
    metrics = ["--metric=retention_7", "--metric=retention_1", "--metric=sum_gamerounds"]
    result, rows = result_of(public_data("cookie-cats/cookie_cats.csv"), "--variant=version", *metrics, "--plain")
    assert result["users"] == {"gate_30": 44700, "gate_40": 45489}
    assert result["srm"]["p_value"] == pytest.approx(0.008608, abs=5e-7)
    week, rounds = rows["retention_7"], rows["sum_gamerounds"]
    expected = [0.190201, 0.182000, -0.013282, -0.003121, 0.001557]
    assert [week["control_value"], week["value"], *week["ci"], week["p_value"]] == pytest.approx(expected, abs=5e-7)
    assert rows["retention_1"]["p_value"] == pytest.approx(0.07441, abs=5e-6)
    assert [rounds["control_value"], rounds["value"], rounds["p_value"]] == pytest.approx(
        [52.4563, 51.2988, 0.3759], abs=5e-5
    )


def test_an_event_log_gives_the_totals_of_the_worked_cases():
    result, rows = result_of(LOG, "--plain")
    # Totals of the columns of search-log.expected.csv.
    assert result["users"] == {"control": 12, "treatment": 12}
    satisfied = rows["satisfied_click_rate"]
    assert (satisfied["control_value"], satisfied["value"]) == pytest.approx((7 / 17, 3 / 16))
    assert "latency" in rows["latency_p95"]["unavailable"]


def test_the_terminal_and_the_report_show_the_result(tmp_path):
    # One user in 25 saw both variants, which would make the result invalid and hide its effects.
    log = tmp_path / "log.jsonl"
    log.write_text("\n".join(json.dumps(event) for event in worked_log() if event["user_id"] != "both-variants"))
    outcome = analyze(log, "--plain", "--html", tmp_path / "report.html")
    # 7 of 17 and 3 of 16 searches, in whole percentages since the interval is tens of points wide.
    assert "41% 19%" in " ".join(outcome.stdout.split())
    assert "Satisfied clicks" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_rows_are_summed_per_user_and_a_user_in_two_variants_is_left_out(table):
    path = table("id,arm,clicks,searches\n1,a,1,2\n1,a,2,2\n01,a,0,4\n2,b,1,1\n3,b,1,3\n4,a,9,9\n4,b,9,9\n")
    result, rows = result_of(path, "--variant=arm", "--user=id", "--metric=clicks", "--metric=clicks/searches")
    assert (result["users"], result["data"]["multi_variant_users"]) == ({"a": 2, "b": 2}, 1)
    assert (rows["clicks"]["control_value"], rows["clicks/searches"]["control_value"]) == (1.5, 3 / 8)


def test_an_empty_cell_is_no_zero(table):
    result, rows = result_of(table("arm,spend\na,4\na,\na,6\nb,1\nb,2\n,7\n"), "--variant=arm", "--metric=spend")
    assert (rows["spend"]["control_value"], result["users"]["a"], result["data"]["rejected"]) == (5, 3, 1)
    assert any("1 in spend" in check["message"] for check in result["health"] if not check["passed"])


@pytest.mark.parametrize(("split", "passed"), [([], False), (["--split", "new=10,old=90"], True)])
def test_a_sample_ratio_mismatch_makes_the_result_invalid(table, split, passed):
    path = table("arm,x\n" + "old,1\nold,0\n" * 450 + "new,1\nnew,0\n" * 50)
    result, _ = result_of(path, "--variant=arm", "--metric=x", *split)
    assert (result["control"], result["srm"]["passed"]) == ("old", passed)
    assert (result["verdicts"]["new"]["decision"] == "invalid") is not passed


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--experiment", "other"], "'ranker-v2'"),
        (["--control", "nobody"], "'treatment'"),
        (["--primary", "happiness"], "satisfied_click_rate"),
        (["--split", "control=1,b=1"], "no share for 'treatment'"),
        (["--split", "control=half"], "control=90,b=10"),
        (["--variant", "variant"], "--metric"),
    ],
)
def test_a_bad_option_names_its_cause(arguments, cause):
    outcome = analyze(LOG, *arguments)
    assert outcome.exit_code != 0
    assert cause in outcome.stderr


@pytest.mark.parametrize(
    ("events", "cause"),
    [
        ([{"type": "search", "user_id": "u", "timestamp": "soon"}], "timestamp"),
        ([exposure("u")], "only variant"),
        ([exposure("u"), exposure("v") | {"experiment": "other"}], "--experiment"),
    ],
)
def test_a_log_that_cannot_be_compared_says_why(tmp_path, events, cause):
    (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, events)))
    outcome = analyze(tmp_path / "log.jsonl")
    assert outcome.exit_code == 1
    assert cause in outcome.stderr


def covariate_table(table, leak):
    rng = np.random.default_rng(6)
    arm, before = rng.integers(0, 2, 4000), rng.normal(10, 2, 4000)
    frame = pd.DataFrame(
        {"arm": arm, "after": before + rng.normal(0, 1, 4000) + 0.5 * arm, "before": before + leak * arm}
    )
    return frame, table(frame.to_csv(index=False))


def test_one_covariate_agrees_with_tea_tastings_cuped(table):
    frame, path = covariate_table(table, leak=0)
    expected = tt.Experiment({"after": tt.Mean("after", "before")}, variant="arm").analyze(frame)["after"]
    _, rows = result_of(path, "--variant=arm", "--metric=after", "--covariate=before")
    assert rows["after"]["ci"] == pytest.approx(
        [expected.effect_size_ci_lower, expected.effect_size_ci_upper], rel=0.005
    )


def test_a_covariate_that_the_treatment_moved_is_not_used(table):
    frame, path = covariate_table(table, leak=0.5)
    result, rows = result_of(path, "--variant=arm", "--metric=after", "--covariate=before")
    assert rows["after"]["delta"] == pytest.approx(frame.groupby("arm")["after"].mean().diff()[1])
    assert [check["check"] for check in result["health"] if not check["passed"]] == ["covariate"]


def test_rows_of_one_user_give_no_verdict_until_the_user_is_named(table):
    # 44 against 56 of 100 users is no clear gain (p = 0.09), but looks like one when each is counted 30 times.
    rows = [f"{arm}{u},{arm},{int(u < wins)}\n" for arm, wins in (("control", 44), ("new", 56)) for u in range(100)]
    arguments = table("User ID,arm,x\n" + "".join(rows) * 30), "--variant=arm", "--metric=x"
    verdict = result_of(*arguments)[0]["verdicts"]["new"]
    assert verdict["decision"] == "keep_running"
    assert "--user user_id" in verdict["reason"]
    assert result_of(*arguments, "--user=user_id")[0]["verdicts"]["new"]["decision"] == "no_gain"
