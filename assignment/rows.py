"""Formsets whose rows are added and removed in the browser, and the one that edits a condition."""

import csv
import io
import json
import re
from contextlib import suppress
from typing import Any

import msgspec
from django import forms

from assignment import conditions
from assignment.conditions import LIST_OPERATORS, OPERATORS, ORDER_OPERATORS, Clause

_ABSENT = "absent"
_LIST_ITEM = re.compile(r'\s*("(?:[^"\\]|\\.)*"\s*(?=,|$)|[^,]+)')


class Row(forms.Form):
    def is_blank(self) -> bool:
        return not any(field.data for field in self)


class Rows(forms.BaseFormSet):
    """Render it with assignment/rows.html."""

    def get_form_kwargs(self, index: int | None) -> dict[str, Any]:
        # Django would skip the cleaning of an added row that still holds its defaults.
        return super().get_form_kwargs(index) | ({} if index is None else {"empty_permitted": False})

    def filled(self) -> list[Any]:
        self.is_valid()
        return [row for row in self.forms if not row.is_blank()]


class ClauseRow(Row):
    field = forms.CharField(required=False, widget=forms.TextInput({"list": "condition-fields"}))
    op = forms.ChoiceField(label="Operator", choices=[*OPERATORS.items(), (_ABSENT, "is absent")])
    value = forms.CharField(required=False, strip=False)

    def is_blank(self) -> bool:
        return not (self["field"].data or self["value"].data)


class _ConditionRows(Rows):
    def condition(self, number_fields: tuple[str, ...] = ()) -> dict[str, dict[str, Any]]:
        """The condition that the rows spell. A row that spells no clause gets an error and is left out."""
        condition: dict[str, dict[str, Any]] = {}
        for row in self.filled():
            if row.errors or (clause := self._clause(row, number_fields)) is None:
                continue
            if clause.op in condition.get(clause.field, {}):
                row.add_error("op", "Another row tests this field with this operator. Combine the two.")
            else:
                condition.setdefault(clause.field, {})[clause.op] = clause.value
        return condition

    def _clause(self, row: forms.Form, number_fields: tuple[str, ...]) -> Clause | None:
        field, op, text = (row.cleaned_data[name] for name in ("field", "op", "value"))
        if not field:
            row.add_error("field", "This is required.")
            return None
        if op in ("$exists", _ABSENT):
            return Clause(field, "$exists", op == "$exists")
        if not text.strip():
            row.add_error("value", "This is required.")
            return None
        if op == "$regex":
            return Clause(field, op, text)
        return Clause(field, op, self._read(text, op, numeric=field in number_fields or op in ORDER_OPERATORS))

    def _read(self, text: str, op: str, numeric: bool) -> Any:
        read = _number_or_text if numeric else str
        if op in LIST_OPERATORS:
            items = [item.strip() for line in csv.reader(text.splitlines(), skipinitialspace=True) for item in line]
            return [read(item) for item in items if item]
        return read(text.strip())


class _AttributeRow(ClauseRow):
    # Without the list that offers a search's fields.
    field = forms.CharField(label="Attribute", required=False)


class _TargetingRows(_ConditionRows):
    """Clients compare types strictly, so here 7 is a number, true is a boolean, and "7" in quotes is text."""

    def _read(self, text: str, op: str, numeric: bool) -> Any:
        if op in LIST_OPERATORS:
            return [_literal(item.strip()) for item in _LIST_ITEM.findall(text) if item.strip()]
        return _literal(text.strip())


ConditionRows: Any = forms.formset_factory(ClauseRow, _ConditionRows, extra=0, max_num=conditions.MAX_CLAUSES)
TargetingRows: Any = forms.formset_factory(_AttributeRow, _TargetingRows, extra=0, max_num=conditions.MAX_CLAUSES)


def condition_initial(condition: dict[str, Any]) -> list[dict[str, str]]:
    """The `initial` of ConditionRows."""
    return [_row_initial(clause, _as_csv(clause)) for clause in conditions.parse(condition)]


def targeting_initial(condition: dict[str, Any] | None) -> list[dict[str, str]]:
    """The `initial` of TargetingRows."""
    return [
        _row_initial(clause, clause.value if clause.op == "$regex" else ", ".join(map(_as_literal, clause.values)))
        for clause in conditions.parse(condition or {})
    ]


def _row_initial(clause: Clause, value: str) -> dict[str, str]:
    if clause.op == "$exists":
        return {"field": clause.field, "op": clause.op if clause.value else _ABSENT}
    return {"field": clause.field, "op": clause.op, "value": value}


def _as_csv(clause: Clause) -> str:
    texts = [value if isinstance(value, str) else str(value).lower() for value in clause.values]
    if clause.op not in LIST_OPERATORS:
        return texts[0]
    csv.writer(line := io.StringIO(), lineterminator="").writerow(texts)
    return line.getvalue()


def _literal(text: str) -> Any:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(text, type=str | int | float)
    return text


def _as_literal(value: Any) -> str:
    plain = isinstance(value, str) and re.fullmatch(r'[^\s,"]+( [^\s,"]+)*', value) and _literal(value) == value
    return value if plain else json.dumps(value, ensure_ascii=False)


def _number_or_text(text: str) -> float | str:
    try:
        number = float(text)
    except ValueError:
        return text
    return int(number) if number.is_integer() else number
