from datetime import UTC, datetime

import pytest
from django.core.exceptions import ValidationError

from assignment.definition import validate
from tests.assignment.bodies import body, rule, variants

pytestmark = pytest.mark.django_db


def with_params(params):
    return [{"key": "a", "weight": 1, "params": params}, {"key": "b", "weight": 1}]


@pytest.mark.parametrize(
    ("changes", "path", "cause"),
    [
        ({"key": ""}, "key", "required"),
        ({"key": "a/b"}, "key", "letters"),
        ({"key": ".."}, "key", "letters"),
        ({"hypothesis": "a\0"}, "hypothesis", "NUL"),
        ({"trafic": 5}, "trafic", "no such field"),
        ({"variants": variants(1)}, "variants", "2 to 20"),
        ({"variants": variants(*[1] * 21)}, "variants", "2 to 20"),
        ({"variants": variants(1) * 2}, "variants.1.key", "Another variant"),
        ({"variants": variants(1, 0)}, "variants.1.weight", "greater than 0"),
        ({"variants": variants(1, float("inf"))}, "variants.1.weight", "finite"),
        ({"variants": variants(999, 1), "traffic": 1}, "variants.1.weight", "none of the 10,000 buckets"),
        ({"variants": with_params([1])}, "variants.0.params", "object"),
        ({"variants": with_params({"x": float("nan")})}, "variants.0.params", "JSON"),
        ({"traffic": 101}, "traffic", "100"),
        ({"primary_metric": "ctr"}, "primary_metric", "no metric"),
        ({"primary_metric": "click_rate"}, "primary_metric", "no better direction"),
        ({"guardrails": [{"metric": "click_rate"}]}, "guardrails.0.metric", "no better direction"),
        ({"guardrails": [{"metric": "latency_p95"}]}, "guardrails.0.margin", "Only rates"),
        ({"guardrails": [{"metric": "return_rate", "margin": 2}]}, "guardrails.0.margin", "0.01"),
        ({"guardrails": [{"metric": "return_rate", "margin": -0.1}]}, "guardrails.0.margin", "greater than 0"),
        ({"guardrails": [{"metric": "return_rate"}] * 2}, "guardrails.1.metric", "already"),
        ({"mde": 1}, "mde", "0.01"),
        ({"planned_users": 10.5}, "planned_users", "whole"),
        ({"thresholds": {"word_overlap": 50}}, "thresholds.word_overlap", "equal to 1"),
        ({"thresholds": {"gap": 5}}, "thresholds.gap", "no such field"),
        ({"trigger": {"kind": "clicks"}}, "trigger.kind", "rankings"),
        ({"trigger": {"kind": "rankings", "k": 0}}, "trigger.k", "1"),
        ({"trigger": {"kind": "flag", "condition": {"a": 1}}}, "trigger.condition", "Only"),
        ({"trigger": rule({})}, "trigger.condition", "at least one"),
        ({"trigger": rule({"query_words": "two"})}, "trigger.condition", "number"),
        ({"trigger": rule({"query": {"$in": ["Red  Shoes"]}})}, "trigger.condition", "“red shoes”"),
        ({"trigger": rule({"query": {"$regex": "^iPhone"}})}, "trigger.condition", "lower case"),
        ({"started_at": "last week"}, "started_at", "such as"),
        ({"started_at": "2999-01-01"}, "started_at", "future"),
        ({"stopped_at": "2024-01-01"}, "stopped_at", "start too"),
        ({"started_at": "2024-02-01", "stopped_at": "2024-01-01"}, "stopped_at", "after the start"),
    ],
)
def test_an_error_names_its_field_and_cause(changes, path, cause):
    with pytest.raises(ValidationError) as caught:
        validate(body(**changes))
    assert list(caught.value.message_dict) == [path]
    assert cause in caught.value.messages[0]


def test_omitted_guardrails_are_the_defaults_and_an_empty_list_is_none():
    expected = ["session_success_rate", "reformulation_rate", "abandonment_rate", "zero_results_rate"]
    assert [guardrail.metric for guardrail in validate(body()).guardrails] == expected
    assert validate(body(guardrails=[])).guardrails == []


@pytest.mark.parametrize("moment", ["2024-03-01", "2024-03-01 00:00", "2024-03-01T01:00:00+01:00", 1709251200])
def test_a_start_is_read_in_utc(moment):
    assert validate(body(started_at=moment)).started_at == datetime(2024, 3, 1, tzinfo=UTC)


@pytest.mark.parametrize("pattern", [r"^\S+\D$", "[A-Za-z]", r"\p{Han}", "(?i)iPhone"])
def test_capitals_in_a_patterns_syntax_are_allowed(pattern):
    assert validate(body(trigger=rule({"query": {"$regex": pattern}}))).trigger.kind == "rule"
