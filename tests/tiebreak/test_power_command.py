import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from tiebreak.cli import main


def power(line):
    return CliRunner().invoke(main, ["power", *line.split()])


def planned(line):
    return json.loads(power(f"{line} --json").stdout)


@pytest.mark.parametrize(("mde", "each"), [(0.02, 9_489), (0.01, 37_824), (0.005, 151_005), (0.002, 942_643)])
def test_the_textbook_sizes(mde, each):
    """Worked out from n = (z(0.975) + z(0.8))² (σ²_A + σ²_B) / Δ²."""
    assert planned(f"--baseline 0.40 --mde {mde} --plain")["users_per_variant"] == each


def test_a_mean_takes_a_standard_deviation():
    """2 × 7.849 × 10² / 1², by the same formula."""
    assert planned("--baseline 25 --std 10 --mde 1 --plain")["users_per_variant"] == 1_570


def test_a_rate_that_should_fall_is_planned_downwards():
    assert planned("--baseline 0.41 --mde 0.01 --plain --primary abandonment_rate")["users_per_variant"] == 37_824


def test_with_a_trigger_the_effect_is_on_triggered_searches():
    found = planned("--baseline 0.4 --mde 0.01 --trigger-rate 0.2 --plain")
    assert (found["users_per_variant"], found["mde_overall"]) == pytest.approx((5 * 37_824, 0.002), rel=1e-4)


def test_the_effect_for_given_users():
    assert planned("--baseline 0.4 --users 75648 --plain")["detectable"]["mde"] == pytest.approx(0.01, rel=1e-4)


@pytest.mark.parametrize("split", ["90,10", "90/10", "90%,10%", "old=9,new=1"])
def test_a_split_however_it_is_typed(split):
    """7.849 × (0.24 / 0.9 + 0.2419 / 0.1) / 0.01² users, a tenth of them treated."""
    assert planned(f"--baseline 0.4 --mde 0.01 --plain --split {split}")["users_per_variant"] == 21_079


def test_event_files_serve_as_history(tmp_path):
    searches = [
        {"type": "search", "user_id": f"u{n}", "search_id": f"s{n}", "query": "a", "timestamp": 1.7e9 + n * 2016}
        for n in range(600)
    ]
    clicks = [search | {"type": "click", "doc_id": "d", "position": 1, "dwell_seconds": 60} for search in searches[::2]]
    (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, searches + clicks)))
    found = planned(f"{tmp_path / 'log.jsonl'} --mde 0.1 --plain")
    # 4 × 0.25 × 7.849 / 0.1² users, at 300 a week.
    assert (found["planned_users"], found["days"]) == (pytest.approx(785, abs=4), 21)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("--baseline 40 --mde 0.01", "40% as 0.4"),
        ("--baseline nan --mde 0.01", "--baseline"),
        ("--baseline 0.4 --mde 1", "one percentage point as 0.01"),
        ("--baseline 0.4 --mde 0", "not a positive number"),
        ("--baseline 0.4 --mde 1e-9", "ten billion"),
        ("--baseline 0.4 --mde 1e-300", "ten billion"),
        ("--baseline 0.4", "smallest effect"),
        ("--baseline 0.4 --days 14", "users of one week"),
        ("--baseline 0.4 --mde 0.01 --split 100", "2 to 20 variants"),
        ("--baseline 0.4 --mde 0.01 --trigger-rate 20", "--trigger-rate"),
        ("--baseline 0.4 --mde 0.01 --traffic 0", "--traffic"),
        ("--baseline 0.4 --mde 0.01 --guardrail latency_p95", "latency_p95=MARGIN"),
        ("--baseline 9 --mde 1 --primary time_to_success", "standard deviation"),
        ("--mde 0.01", "too little history"),
    ],
)
def test_bad_input_gives_one_message(line, words):
    result = power(line)
    assert isinstance(result.exception, SystemExit)
    assert words in result.stderr


def test_a_baseline_needs_neither_django_nor_duckdb():
    code = """
import sys
from tiebreak.cli import main
main(["power", "--baseline", "0.4", "--mde", "0.01"], standalone_mode=False)
assert not {"django", "duckdb", "pyarrow"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
