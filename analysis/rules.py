"""Conditions as SQL over `keyed_events`. Users' names and values are bound, never written into the SQL."""

from typing import Any

from assignment.conditions import Clause, parse

QUERY_FIELDS = {
    "query": "query_text",
    "query_words": "CASE WHEN query_text = '' THEN 0 ELSE len(string_split(query_text, ' ')) END",
    "query_length": "length(query_text)",
}
COMPARISONS = {"$gt": ">", "$gte": ">=", "$lt": "<", "$lte": "<="}


def condition_sql(condition: dict[str, Any] | None, values: dict[str, Any]) -> str:
    """An expression that is never null. Its parameters are added to `values`."""
    return " AND ".join(_clause_sql(clause, values) for clause in parse(condition or {})) or "true"


def bind(value: Any, values: dict[str, Any]) -> str:
    name = f"value_{len(values)}"
    values[name] = value
    return f"${name}"


def _clause_sql(clause: Clause, values: dict[str, Any]) -> str:
    if clause.field in QUERY_FIELDS:
        text = f"CAST({QUERY_FIELDS[clause.field]} AS VARCHAR)"
    else:
        text = f"list_filter(attributes, lambda entry: entry.key = {bind(clause.field, values)})[1].value"
    number = f"TRY_CAST({text} AS DOUBLE)"
    if clause.op == "$exists":
        return f"{text} IS {'NOT ' if clause.value else ''}NULL"
    if clause.op == "$regex":
        return f"coalesce(regexp_matches({text}, {bind(clause.value, values)}), false)"
    if clause.op in COMPARISONS:
        field = text if isinstance(clause.value, str) else number
        return f"coalesce({field} {COMPARISONS[clause.op]} {bind(clause.value, values)}, false)"
    # Attributes are stored as text, with true and false in lower case.
    texts = [str(value).lower() if isinstance(value, bool) else value for value in clause.values]
    tests = [
        f"coalesce({field} IN (SELECT unnest({bind(wanted, values)})), false)"
        for field, wanted in (
            (text, [value for value in texts if isinstance(value, str)]),
            (number, [float(value) for value in texts if not isinstance(value, str)]),
        )
        if wanted
    ]
    return f"{'NOT ' if clause.op in ('$ne', '$nin') else ''}({' OR '.join(tests)})"
