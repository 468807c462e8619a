from typing import Any

from django import forms
from django.http import QueryDict

from assignment.custom.definition import MetricDefinition
from assignment.fields import EditForm, NumberField, choice, text
from assignment.rows import ConditionRows, condition_initial
from assignment.triggers import NUMBER_FIELDS

_KINDS = [
    ("conversion", "Conversion: the share of users with the event"),
    ("count", "Count: events per user"),
    ("sum", "Sum: total value per user"),
    ("ratio", "Ratio: per search, session or another event"),
    ("quantile", "Quantile: a percentile of the events' values"),
]
_PER = [("searches", "Searches"), ("sessions", "Sessions"), ("users", "Exposed users"), ("events", "A count of events")]


class MetricForm(EditForm):
    key = text("Key", "Its name in the API. It cannot change.", placeholder="purchase_rate", autocomplete="off")
    label = text("Name", "Its name on pages.", placeholder="Optional")
    notes = forms.CharField(required=False, widget=forms.Textarea({"rows": 2, "placeholder": "Optional"}))
    kind = choice("Kind", _KINDS)
    event = text("Event type", "The type that you log, in the same letter case.", placeholder="purchase")
    measure = choice("Add up", [("count", "The number of events"), ("value", "Their value")])
    per = choice("Divide by", _PER)
    per_event = text("Event type to divide by", placeholder="add_to_cart")
    quantile = NumberField("Quantile", "0.5 is the median, and 0.95 the 95th percentile.")
    window_hours = NumberField("Attribution window, hours", "From each user's first exposure.", "No limit")
    better = choice(
        "Better is",
        [("higher", "Higher"), ("lower", "Lower"), ("neither", "Neither")],
        "With neither, it is reported but cannot decide.",
    )
    # These hold the errors that concern a whole list of rows.
    condition = forms.CharField(required=False)
    per_condition = forms.CharField(required=False)

    def __init__(self, data: QueryDict | None, definition: dict[str, Any]) -> None:
        super().__init__(data, initial=definition, label_suffix="")
        self.fields["key"].disabled = bool(definition)
        self.rows, self.per_rows = (
            ConditionRows(data, prefix=prefix, initial=condition_initial(definition.get(name) or {}))
            for prefix, name in (("where", "condition"), ("per-where", "per_condition"))
        )

    def definition(self) -> dict[str, Any]:
        """Without what was typed into the fields that the chosen kind hides."""
        typed = super().definition()
        definition = {name: typed.get(name) or None for name in MetricDefinition.model_fields}
        definition |= {name: typed.get(name, "") for name in ("key", "event", "notes")}
        definition["condition"] = self.rows.condition(NUMBER_FIELDS)
        if definition["kind"] != "quantile":
            definition["quantile"] = None
        if definition["kind"] != "ratio":
            definition |= {"measure": None, "per": None}
        if definition["per"] == "events":
            return definition | {"per_condition": self.per_rows.condition(NUMBER_FIELDS)}
        return definition | {"per_event": None, "per_condition": None}

    def has_errors(self) -> bool:
        return bool(self.errors or self.rows.total_error_count() or self.per_rows.total_error_count())
