"""What a trigger rule may say about a search, beyond being a well-formed condition."""

import re
from typing import Any

from assignment.conditions import Clause, parse
from tiebreak_sdk.interleaving import normalise_query

NUMBER_FIELDS = ("query_words", "query_length")
QUERY_FIELDS = ("query", *NUMBER_FIELDS)

# The parts of a pattern in which a capital is not a letter to find: escapes, classes, group names.
_PATTERN_SYNTAX = re.compile(r"\\[pPx]\{[^}]*\}|\\[pP].|\\x..|\\.|\[[^\]]*\]|\(\?P?<\w+>")


def checked(condition: dict[str, Any]) -> dict[str, Any]:
    for clause in parse(condition):
        check_rule(clause)
    return condition


def check_rule(clause: Clause) -> None:
    """Refuses a clause that no search could match, since the plan cannot be mended once it is frozen."""
    if clause.op == "$exists":
        return
    if clause.field in NUMBER_FIELDS and not all(type(value) in (int, float) for value in clause.values):
        raise ValueError(f"{clause.field} is a number, so compare it with a number.")
    if clause.field == "query":
        for value in clause.values:
            _check_query(clause.op, value)


def _check_query(op: str, value: object) -> None:
    if not isinstance(value, str):
        raise ValueError("query is text. For its size, use query_words or query_length.")
    if op == "$regex":
        letters = _PATTERN_SYNTAX.sub("", value)
        if letters != letters.lower() and "(?i" not in value:
            raise ValueError("Queries are compared in lower case, so write the pattern in lower case.")
    elif value != (normal := normalise_query(value)):
        raise ValueError(f"Queries are compared in lower case with single spaces, so write “{normal}”.")
