"""Targeting conditions, compiled to functions. Types are strict, as in GrowthBook: 1 is neither "1" nor true."""

import operator
import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from numbers import Real
from typing import Any

Attributes = Mapping[str, Any]
Matcher = Callable[[Attributes], bool]
_Test = Callable[[Any], bool]

_ORDERS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


def compile_condition(condition: Mapping[str, Any]) -> Matcher:
    """Whether attributes meet every clause. An operator that this version does not know matches nobody."""
    clauses = [
        _clause(field, op, operand)
        for field, tests in condition.items()
        for op, operand in (tests if isinstance(tests, dict) else {"$eq": tests}).items()
    ]

    def every(attributes: Attributes) -> bool:
        for clause in clauses:  # noqa: SIM110  `all` over a generator takes twice as long.
            if not clause(attributes):
                return False
        return True

    return clauses[0] if len(clauses) == 1 else every


def _clause(field: str, op: str, operand: Any) -> Matcher:
    test = _test(op, operand)
    if "." in field:
        path = field.split(".")
        return lambda attributes: test(_follow(attributes, path))
    if op not in ("$eq", "$in"):
        return lambda attributes: test(attributes.get(field))
    # Text against a set of texts is nearly all targeting, and needs no second call.
    texts = frozenset(value for value in (operand if op == "$in" else [operand]) if isinstance(value, str))
    return lambda attributes: value in texts if type(value := attributes.get(field)) is str else test(value)


def _follow(value: Any, path: list[str]) -> Any:
    for name in path:
        if isinstance(value, list | tuple):
            value = {"length": len(value)} | {str(index): item for index, item in enumerate(value)}
        value = value.get(name) if isinstance(value, Mapping) else None
    return value


def _test(op: str, operand: Any) -> _Test:
    if op in ("$ne", "$nin"):
        opposite = _test("$eq" if op == "$ne" else "$in", operand)
        return lambda value: not opposite(value)
    if op == "$eq":
        expected = _typed(operand)
        return lambda value: _typed(value) == expected
    if op == "$in":
        return _one_of(operand)
    if op == "$exists":
        return lambda value: (value is not None) == bool(operand)
    if op == "$regex":
        return _matches(operand)
    return _ordered(_ORDERS[op], operand) if op in _ORDERS else lambda value: False


def _typed(value: Any) -> tuple[type | None, Any]:
    """The value with its JSON type, because Python holds that True equals 1. What is no scalar equals nothing."""
    if isinstance(value, str):
        return str, value
    if value is None or isinstance(value, bool):
        return type(value), value
    if isinstance(value, int | float):
        return float, value
    return (float, float(value)) if isinstance(value, Real | Decimal) else (None, object())


def _one_of(operands: list[Any]) -> _Test:
    allowed = frozenset(map(_typed, operands))

    def test(value: Any) -> bool:
        if isinstance(value, list | tuple):
            return not allowed.isdisjoint(map(_typed, value))
        return _typed(value) in allowed

    return test


def _ordered(compare: Callable[[Any, Any], bool], operand: Any) -> _Test:
    if isinstance(operand, str):
        units = _code_units(operand)
        return lambda value: isinstance(value, str) and compare(_code_units(value), units)

    def test(value: Any) -> bool:
        kind, number = _typed(value)
        return kind is float and compare(number, operand)

    return test


def _code_units(text: str) -> bytes:
    """Bytes that sort as JavaScript sorts the text."""
    return text.encode("utf-16-be", "surrogatepass")


def _matches(pattern: str) -> _Test:
    try:
        search = re.compile(pattern).search
    except re.error:
        return lambda value: False
    return lambda value: isinstance(value, str) and search(value) is not None
