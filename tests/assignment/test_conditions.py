import pytest

from assignment.conditions import Clause, parse


def test_fields_and_operators_become_clauses():
    assert parse({"country": "DE", "age": {"$gte": 18, "$lt": 65}, "plan": {"$in": ["a", 2]}}) == [
        Clause("country", "$eq", "DE"),
        Clause("age", "$gte", 18),
        Clause("age", "$lt", 65),
        Clause("plan", "$in", ["a", 2]),
    ]


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ("country = DE", "is an object"),
        ({"$or": []}, "not supported"),
        ({"": 1}, "needs a name"),
        ({"a": {}}, "give a value"),
        ({"a": {"$like": "x"}}, "not an operator"),
        ({"a": ["x"]}, r"use \$in"),
        ({"a": None}, "exists"),
        ({"a": {"$gt": float("nan")}}, "one text or number"),
        ({"a": {"$in": "x"}}, "takes a list"),
        ({"a": {"$nin": []}}, "takes a list"),
        ({"a": {"$exists": "yes"}}, "true or false"),
        ({"a": {"$regex": "("}}, "missing"),
        ({"a": {"$regex": "x(?=y)"}}, "look-around"),
        ({str(n): n for n in range(51)}, "at most 50"),
    ],
)
def test_a_bad_condition_names_its_cause(condition, cause):
    with pytest.raises(ValueError, match=cause):
        parse(condition)
