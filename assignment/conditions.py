"""Conditions, in the Mongo-style subset that GrowthBook's SDKs evaluate. Free of Django."""

import math
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

OPERATORS = {
    "$eq": "is",
    "$ne": "is not",
    "$in": "is one of",
    "$nin": "is none of",
    "$gt": "is more than",
    "$gte": "is at least",
    "$lt": "is less than",
    "$lte": "is at most",
    "$regex": "matches",
    "$exists": "is present",
}
LIST_OPERATORS = ("$in", "$nin")
ORDER_OPERATORS = ("$gt", "$gte", "$lt", "$lte")
MAX_CLAUSES = 50
MAX_VALUES = 10_000


class Clause(NamedTuple):
    field: str
    # A key of OPERATORS, with its dollar sign.
    op: str
    value: Any

    @property
    def values(self) -> list[Any]:
        return self.value if self.op in LIST_OPERATORS else [self.value]

    def __str__(self) -> str:
        if self.op == "$exists":
            return f"{self.field} is {'present' if self.value else 'absent'}"
        shown = (f"“{value}”" if isinstance(value, str) else str(value).lower() for value in self.values)
        return f"{self.field} {OPERATORS[self.op]} {', '.join(shown)}"


def parse(condition: object) -> list[Clause]:
    """The clauses that must all hold. Raises ValueError with a message for whoever wrote the condition."""
    if not isinstance(condition, dict):
        raise ValueError('A condition is an object, such as {"country": "DE"}.')
    clauses = [clause for field, test in condition.items() for clause in _clauses(field, test)]
    if len(clauses) > MAX_CLAUSES:
        raise ValueError(f"A condition can have at most {MAX_CLAUSES} clauses.")
    for clause in clauses:
        check(clause)
    return clauses


def check(clause: Clause) -> None:
    field, op, value = clause
    if op not in OPERATORS:
        raise ValueError(f"{field}: {op} is not an operator. Use one of {', '.join(OPERATORS)}.")
    if op == "$exists":
        if not isinstance(value, bool):
            raise ValueError(f"{field}: $exists takes true or false.")
    elif op == "$regex":
        _check_pattern(field, value)
    elif op in LIST_OPERATORS:
        if not (isinstance(value, list) and 0 < len(value) <= MAX_VALUES and all(map(_is_scalar, value))):
            raise ValueError(f"{field}: {op} takes a list of 1 to {MAX_VALUES:,} texts or numbers.")
    elif not _is_scalar(value) or (op in ORDER_OPERATORS and isinstance(value, bool)):
        raise ValueError(f"{field}: {op} takes one text or number. For several use $in, and for none $exists.")


def _clauses(field: object, test: object) -> list[Clause]:
    if not isinstance(field, str) or not field.strip():
        raise ValueError("A condition's field needs a name.")
    if field.startswith("$"):
        raise ValueError(f"{field} is not supported. Name the fields to test; all of them must match.")
    if test == {}:
        raise ValueError(f"{field}: give a value or an operator.")
    tests = test if isinstance(test, dict) else {"$eq": test}
    return [Clause(field, op, value) for op, value in tests.items()]


def _is_scalar(value: object) -> bool:
    return isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))


def _check_pattern(field: str, pattern: object) -> None:
    if not isinstance(pattern, str) or not pattern:
        raise ValueError(f"{field}: $regex takes a pattern as text.")
    try:
        # Arrow uses RE2, as the SQL engine does. Python's `re` accepts patterns that would fail every analysis.
        pc.match_substring_regex(pa.array([""]), pattern)
    except pa.ArrowInvalid as error:
        raise ValueError(f"{field}: {error}. Patterns are RE2, with no look-around or back-references.") from None
