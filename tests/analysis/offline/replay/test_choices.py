import json

import numpy as np
import pytest
from click.testing import CliRunner
from pytest import approx
from scipy import stats

from tiebreak.cli import main

COLUMNS = ["--action", "a", "--reward", "r", "--propensity", "p", "--target", "t"]
MODEL = ["--predicted", "m", "--target-predicted", "mt"]
# The weights are 2, 0, 2 and 2.
WORKED = "u,a,r,p,t,m,mt\nx,A,1,.5,1,.5,.5\nx,B,1,.5,0,.2,.5\ny,A,0,.5,1,.5,.5\nz,A,1,.5,1,.25,.25\n"


@pytest.fixture
def replay(tmp_path):
    def run(text, *options, fails=False):
        (path := tmp_path / "log.csv").write_text(text)
        done = CliRunner().invoke(main, ["replay", str(path), *COLUMNS, *options, "--json"], catch_exceptions=False)
        assert bool(done.exit_code) == fails, done.output
        return done.stderr if fails else json.loads(done.stdout)

    return run


def rows(report):
    return {row["metric"]: row for row in report["metrics"]}


def uniform_log(size, target):
    """Action 0 earns 0.4 and action 1 earns 0.2."""
    rng = np.random.default_rng(0)
    action = rng.integers(2, size=size)
    reward = rng.random(size) < 0.4 - 0.2 * action
    return "a,r,p,t\n" + "".join(f"{a},{r:d},0.5,{target[a]}\n" for a, r in zip(action, reward.tolist(), strict=True))


def test_the_four_estimates_of_a_case_worked_by_hand(replay):
    found = rows(replay(WORKED, *MODEL))
    expected = {"replay": 2 / 3, "ips": 4 / 4, "snips": 4 / 6, "dr": (1.5 + 0.5 - 0.5 + 1.75) / 4}
    assert {key: row["value"] for key, row in found.items()} == approx(expected)
    assert found["ips"]["control_value"] == 0.75


def test_the_change_is_scipys_paired_test(replay):
    row, expected = rows(replay(WORKED))["ips"], stats.ttest_rel([2, 0, 0, 2], [1, 1, 0, 1])
    assert (row["p_value"], *row["ci"]) == approx((expected.pvalue, *expected.confidence_interval()))


def test_a_users_repeated_rows_add_no_certainty(replay):
    once, often = (rows(replay(WORKED + WORKED.partition("\n")[2] * more, "--user", "u")) for more in (0, 9))
    assert often["snips"]["ci"] == approx(once["snips"]["ci"])


def test_the_published_answers_for_the_open_bandit_data(public_data):
    log = str(public_data("open-bandit") / "bts_men.csv")
    columns = "--action item_id --reward click --propensity propensity_score --target uniform_probability"
    report = json.loads(CliRunner().invoke(main, ["replay", log, *columns.split(), "--json"]).stdout)
    assert [rows(report)[key]["value"] for key in ("ips", "snips")] == approx([0.0030086, 0.0031894], abs=5e-8)
    assert round(report["effective_sample_size"]) == 656
    assert "uniformly random" in rows(report)["replay"]["unavailable"]


@pytest.mark.parametrize(
    ("size", "target", "outcome", "failed"),
    [
        (2000, (1, 0), "better", []),
        (2000, (0, 1), "worse", []),
        (2000, (0.5, 0.5), "unclear", []),
        (100, (1, 0), "unsupported", ["effective_sample_size"]),
        # A third of its choices are of an action that was never logged.
        (2000, (0.67, 0), "unsupported", ["support"]),
        (2000, (0, 0), "unsupported", ["support", "effective_sample_size"]),
    ],
)
def test_a_verdict_needs_size_and_support(replay, size, target, outcome, failed):
    report = replay(uniform_log(size, target))
    assert report["verdicts"]["target"]["outcome"] == outcome
    assert [check["check"] for check in report["health"] if not check["passed"]] == failed
    assert rows(report)["snips"].get("significant", False) == (outcome in ("better", "worse"))


def test_replay_needs_a_deterministic_policy(replay):
    assert "deterministic" in rows(replay(uniform_log(20, (0.7, 0.3))))["replay"]["unavailable"]


@pytest.mark.parametrize("text", ["a,r,p,t\nA,1,1,1\n", "a,r,p,t\nA,0,.5,1\nB,0,.5,0\n"])
def test_a_log_with_no_variance_has_no_interval(replay, text):
    assert "variance" in rows(replay(text))["ips"]["unavailable"]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("B,1,0,1", "column p: 0 cannot be"),
        ("B,1,45,1", "column p: 45 cannot be"),
        ("B,1,.5,-0.1", "column t: -0.1 is not a probability"),
        ("B,,.5,1", "column r: the cell is empty"),
        (",1,.5,1", "column a: the cell is empty"),
        ("B,1e200,.5,1", "column r: 1e+200 is too large"),
    ],
)
def test_a_bad_cell_is_refused_with_its_row_in_the_file(replay, row, message):
    assert f"row 5, {message}" in replay(f"My log\na,r,p,t\nA,1,.5,1\n,,,\n{row}\n", fails=True)


def test_half_a_model_is_refused(replay):
    assert "needs both" in replay(WORKED, *MODEL[:2], fails=True)
