import itertools
import json
import shutil
import subprocess
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest
from growthbook.core import evalCondition

from assignment import conditions
from tests.sdk.documents import document, experiment
from tiebreak_sdk import Definitions
from tiebreak_sdk.targeting import compile_condition

ROOT = Path(__file__).parents[2]
SCALARS = ["", "DE", "de", "1", "10", "9", "true", "é", "\xa0", "\uffff", "🙂", 0, 1, 1.0, 1.5, 10, -3, True, False]
VALUES = [
    *SCALARS,
    None,
    float("nan"),
    [],
    ["DE"],
    [1, "x"],
    [True],
    [["DE"]],
    {"b": "DE"},
    Decimal("1.5"),
    np.int64(1),
]
TESTS = [
    *SCALARS,
    *({op: operand} for op in ("$eq", "$ne", "$gt", "$gte", "$lt", "$lte") for operand in SCALARS),
    *({op: list(pair)} for op in ("$in", "$nin") for pair in itertools.combinations(SCALARS, 2)),
    *({"$regex": pattern} for pattern in ("^D", "e$", r"\d+", r"\s", "(?i)de", r"\pL")),
    {"$exists": True},
    {"$exists": False},
    {"$gt": 0, "$lt": 10},
]


def is_supported(condition):
    try:
        conditions.parse(condition)
    except ValueError:
        return False
    return True


def test_growthbooks_published_cases(public_data):
    cases = json.loads((public_data("growthbook") / "cases.json").read_text())["evalCondition"]
    applicable = [case[:4] for case in cases if is_supported(case[1])]
    assert len(applicable) >= 49
    wrong = [name for name, condition, given, expected in applicable if compile_condition(condition)(given) != expected]
    # These three convert between types. GrowthBook's own SDKs no longer do, as the next two tests confirm.
    assert wrong == [
        "missing attribute with comparison operators",
        "comparing numbers and strings",
        "comparing numbers and strings - v2",
    ]


@pytest.mark.parametrize("field", ["a", "a.b", "a.0", "a.length"])
def test_every_operator_and_type_agrees_with_growthbooks_python_sdk(field):
    users = [{}, *({"a": value} for value in VALUES)]
    for condition in filter(is_supported, ({field: test} for test in TESTS)):
        matches = compile_condition(condition)
        assert [matches(user) for user in users] == [evalCondition(user, condition) for user in users], condition


def test_every_operator_and_type_agrees_with_growthbooks_javascript_sdk():
    if not (shutil.which("node") and (ROOT / "node_modules" / "@growthbook").exists()):
        pytest.skip("needs Node and `npm install`")
    users = [{}, *({"a": value} for value in [*SCALARS, None, [], ["DE"], [1, "x"], [True], {"b": "DE"}])]
    # JavaScript has no inline flags.
    tests = [test for test in TESTS if test != {"$regex": "(?i)de"}]
    cases = list(filter(is_supported, ({field: test} for field in ("a", "a.b", "a.0") for test in tests)))
    script = """
        const {evalCondition} = require("@growthbook/growthbook");
        const [cases, users] = JSON.parse(require("fs").readFileSync(0, "utf8"));
        console.log(JSON.stringify(cases.map(condition => users.map(user => evalCondition(user, condition)))));
    """
    theirs = subprocess.check_output(["node", "-e", script], input=json.dumps([cases, users]), text=True, cwd=ROOT)
    for condition, expected in zip(cases, json.loads(theirs), strict=True):
        assert list(map(compile_condition(condition), users)) == expected, condition


def test_all_clauses_must_hold():
    matches = compile_condition({"country": "DE", "age": {"$gte": 18}})
    users = {"country": "DE", "age": 18}, {"country": "DE", "age": 17}, {"age": 18}
    assert [matches(user) for user in users] == [True, False, False]


def test_an_unknown_operator_matches_nobody():
    assert not compile_condition({"a": {"$near": 1}})({"a": 1})


@pytest.mark.parametrize("attributes", ["DE", 7, [1], np.array([1, 2]), {"country": object()}, {"country": {"DE"}}])
def test_odd_attributes_fail_targeting_without_raising(attributes):
    definitions = Definitions(document(experiment(targeting={"country": "DE"})))
    assert definitions.assign("ranker", "u1", attributes).reason == "targeting"
