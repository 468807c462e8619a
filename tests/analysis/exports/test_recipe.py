"""The manual's recipe, which uses only pandas and SciPy, must give the product's numbers from its exports."""

import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from msgspec.structs import replace

from analysis.exports.formats import write
from analysis.exports.results import result_table
from analysis.exports.users import write_user_sums
from analysis.pipeline import analyse_events
from assignment.metrics import BUILT_IN, EventSum, Metric
from assignment.plan import Plan, Trigger
from tests.analysis.interleaving.logs import fair, plan_of
from tests.analysis.logs import as_files
from tiebreak.simulator.behaviour import simulate
from tiebreak.simulator.events import render
from tiebreak.simulator.logs import records
from tiebreak.simulator.scenario import Scenario

MANUAL = (Path(__file__).parents[3] / "docs" / "exports.md").read_text(encoding="utf-8")
exec(re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1], names := {})
recipe = SimpleNamespace(**names)

REVENUE = Metric("revenue", "Revenue", "", "higher", "number", "events", "users", top=EventSum("purchase", "value"))
PLAN = Plan(
    experiment="simulated",
    split={"control": 1, "treatment": 1},
    trigger=Trigger("flag"),
    metrics=(*BUILT_IN.values(), REVENUE),
)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return as_files(records(render(simulate(Scenario(users=1200), seed=5))), tmp_path_factory.mktemp("log"))


def exported(files, plan, folder, format):
    users, results = folder / f"users.{format}", folder / f"results.{format}"
    write_user_sums(files, plan, users, format, lambda done, step: None)
    write(result_table(analyse_events(files, plan)), results, format)
    return recipe.read(users), recipe.read(results)


def test_the_recipe_gives_the_adjusted_values_and_the_plain_errors(files, tmp_path):
    users, results = exported(files, PLAN, tmp_path, "csv")
    assert set(results.scope) == {"search", "user", "later"}
    assert users[users.scope == "search"]["revenue.numerator"].isna().all()
    for row in results[results.metric != "latency_p95"].itertuples():
        values = recipe.adjusted(users, row.metric, row.scope, np.inf if np.isnan(row.cap) else row.cap)
        assert list(values) == pytest.approx([row.control_value, row.value], rel=1e-7), (row.metric, row.scope)

    plain = analyse_events(files, replace(PLAN, plain=True))
    for row in plain.metrics:
        if row.metric != "latency_p95":
            expected = row.control_value, row.value, row.std_error, row.p_value
            assert recipe.plain(users, row.metric, "control", "treatment") == pytest.approx(expected), row.metric
    everyone = users[users.scope == "all"].sum(numeric_only=True)
    assert everyone["latency_p95.at_most"] / everyone["latency_p95.measured"] == pytest.approx(0.95, abs=0.005)


def test_the_recipe_gives_the_preference_between_rankers(tmp_path):
    visits = [(user, 5000 * at) for user in range(60) for at in range(1 + user % 4)]
    log = [row for user, seconds in visits for row in fair(user, "aab"[user % 3], seconds)]
    users, results = exported(as_files(log, tmp_path), plan_of(), tmp_path, "parquet")
    (pair,) = results.itertuples()
    assert recipe.preference(users, "A", "B") == pytest.approx((pair.credit, pair.std_error))
    assert (users.impressions.sum(), users.wins_a.sum(), users.wins_b.sum()) == (150, 100, 50)


def test_with_no_users_the_file_still_has_its_columns(tmp_path):
    write_user_sums([], replace(PLAN, plain=True), tmp_path / "users.csv", "csv", lambda done, step: None)
    users = recipe.read(tmp_path / "users.csv")
    assert users.empty
    assert {"user_id", "revenue.numerator"} <= set(users)
