import shutil

import pandas as pd
import pytest

from assignment.metrics import BUILT_IN
from tests.analysis.logs import CASES
from tests.tiebreak.test_analyze_command import LOG, analyze


def test_the_worked_log_exports_its_worked_sums(tmp_path):
    users, results = tmp_path / "users.CSV", tmp_path / "results.parquet"
    assert analyze(LOG, "--export-users", users, "--export-results", results).exit_code == 0
    found = pd.read_csv(users, index_col="user_id")
    expected = pd.read_csv(CASES / "search-log.expected.csv", index_col="user_id").dropna().sort_index()
    assert found.variant.to_dict() == expected.variant.to_dict()
    for metric in BUILT_IN.values():
        for side in ("numerator", "denominator"):
            if (column := getattr(metric, side)) in expected:
                assert found[f"{metric.key}.{side}"].to_dict() == expected[column].to_dict(), metric.key
    assert set(pd.read_parquet(results).metric) == set(BUILT_IN)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--export-users out.xlsx", ".csv or .parquet"),
        ("--export-results log.csv", "name a new file"),
        ("--export-results out.csv --export-users out.csv", "name a new file"),
        ("--export-users out.csv --variant a --metric b", "is for event logs"),
    ],
)
def test_a_wrong_target_is_refused_before_anything_is_written(tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    shutil.copy(LOG, "log.csv")
    assert message in analyze("log.csv", *options.split()).stderr
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [LOG.read_bytes()]
