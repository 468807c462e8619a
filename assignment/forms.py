"""The experiment form. It only collects text: `definition.validate` judges it, as it does the API's body."""

import json
from typing import Any

import msgspec
from django import forms
from django.core.exceptions import ValidationError
from django.http import QueryDict

from assignment import plan
from assignment.definition import MAX_VARIANTS
from assignment.metrics import BUILT_IN, DEFAULT_GUARDRAILS, DEFAULT_PRIMARY
from assignment.rows import ConditionRows, Row, Rows, condition_initial
from assignment.triggers import NUMBER_FIELDS

NEW: dict[str, Any] = {
    "variants": [{"key": "control", "weight": 50}, {"key": "treatment", "weight": 50}],
    "traffic": 100,
    "primary_metric": DEFAULT_PRIMARY,
    "guardrails": [{"metric": key} for key in DEFAULT_GUARDRAILS],
    "trigger": None,
    "thresholds": {},
}
THRESHOLDS = {
    "session_gap_seconds": ("Session gap, seconds", "A longer pause starts a new session."),
    "typing_seconds": ("Typing window, seconds", "A prefix that is retyped this fast is a keystroke."),
    "satisfied_seconds": ("Satisfied dwell, seconds", "A click satisfies after this long on the result."),
    "reformulation_seconds": ("Reformulation window, seconds", "A similar search this soon is a retry."),
    "word_overlap": ("Word overlap", "Queries are similar when they share this part of their words…"),
    "edit_share": ("Edit distance", "…or differ in at most this part of their characters."),
}
_DEFAULT_THRESHOLDS = msgspec.structs.asdict(plan.Thresholds())
_METRICS = [(metric.key, metric.label) for metric in BUILT_IN.values() if metric.better != "neither"]
_UNITS = {"seconds": " (s)", "milliseconds": " (ms)"}
_TRIGGERS = [
    ("", "All searches"),
    ("rankings", "Searches where the variants' top results differ"),
    ("flag", "Searches that the service logs as triggered"),
    ("rule", "Searches that match a rule"),
]


class _NumberField(forms.CharField):
    def __init__(self, label: str, help_text: str = "", placeholder: str = "") -> None:
        widget = forms.TextInput({"inputmode": "decimal", "placeholder": placeholder, "autocomplete": "off"})
        super().__init__(label=label, help_text=help_text, required=False, widget=widget)

    def prepare_value(self, value: Any) -> Any:
        return int(value) if isinstance(value, float) and value.is_integer() else value


def _text(label: str, help_text: str = "", **attrs: str) -> forms.CharField:
    return forms.CharField(label=label, help_text=help_text, required=False, widget=forms.TextInput(attrs))


def _moment(label: str) -> forms.CharField:
    return forms.CharField(label=label, required=False, widget=forms.TextInput({"type": "datetime-local"}))


def _choice(label: str, choices: list[tuple[str, str]], help_text: str = "") -> forms.CharField:
    return forms.CharField(label=label, help_text=help_text, required=False, widget=forms.Select(choices=choices))


class VariantRow(Row):
    key = _text("Key")
    weight = _NumberField("Weight")
    params = _text("Parameters (JSON)", placeholder='Optional: {"ranker": "v2"}', spellcheck="false")

    def clean_params(self) -> Any:
        try:
            return json.loads(self.cleaned_data["params"] or "{}")
        except (ValueError, RecursionError):
            raise ValidationError('Should be JSON with double quotes, such as {"ranker": "v2"}.') from None


class GuardrailRow(Row):
    metric = _choice(
        "Metric",
        [("", "Choose a metric"), *((key, label + _UNITS.get(BUILT_IN[key].unit, "")) for key, label in _METRICS)],
    )
    margin = _NumberField("Margin", placeholder="Default")


VariantRows: Any = forms.formset_factory(VariantRow, Rows, extra=0, max_num=MAX_VARIANTS)
GuardrailRows: Any = forms.formset_factory(GuardrailRow, Rows, extra=0, max_num=len(_METRICS))


class HypothesisForm(forms.Form):
    hypothesis = forms.CharField(
        required=False,
        help_text="What you changed, and what you expect it to do. You can edit this at any time.",
        widget=forms.Textarea({"rows": 3}),
    )

    def definition(self) -> dict[str, Any]:
        self.is_valid()
        return dict(self.cleaned_data)

    def has_errors(self) -> bool:
        return bool(self.errors)

    def show(self, error: ValidationError) -> None:
        """Puts each of the validation's messages beside the field that its path names."""
        for path, messages in error.message_dict.items():
            form, name = self._locate(path)
            if name not in form.fields:
                form.add_error(None, messages)
            elif not form.has_error(name):
                form.add_error(name, messages)

    def _locate(self, path: str) -> tuple[forms.Form, str]:
        return self, path


class ExperimentForm(HypothesisForm):
    key = _text("Key", "The name that your code and your events use.", placeholder="ranker-v2", autocomplete="off")
    traffic = _NumberField("Traffic, %", "The share of all users who take part.")
    primary_metric = _choice("Primary metric", _METRICS, "The one metric that must improve for a variant to ship.")
    mde = _NumberField(
        "Smallest effect worth finding", "In the metric's units: 0.01 is one point of a rate.", "Optional"
    )
    planned_users = _NumberField("Planned users", "In all variants together.", "Optional")
    trigger_kind = _choice("The change can affect", _TRIGGERS)
    trigger_k = _NumberField("Results to compare", "Log each variant's ranking with every search.")
    started_at = _moment("Assigned elsewhere since (UTC)")
    stopped_at = _moment("Until (UTC), if it has ended")
    # These hold the errors that concern a whole list of rows.
    variants = forms.CharField(required=False)
    guardrails = forms.CharField(required=False)
    trigger_condition = forms.CharField(required=False)

    def __init__(self, data: QueryDict | None, definition: dict[str, Any]) -> None:
        super().__init__(data, initial=_initial(definition), label_suffix="")
        for name, (label, help_text) in THRESHOLDS.items():
            self.fields[f"thresholds_{name}"] = _NumberField(label, help_text, f"{_DEFAULT_THRESHOLDS[name]:.4g}")
        variants = [variant | {"params": _params_text(variant.get("params"))} for variant in definition["variants"]]
        clauses = condition_initial((definition["trigger"] or {}).get("condition") or {}) or [{}]
        self.variant_rows = VariantRows(data, prefix="variants", initial=variants)
        self.guardrail_rows = GuardrailRows(data, prefix="guardrails", initial=definition["guardrails"])
        self.rule_rows = ConditionRows(data, prefix="rule", initial=clauses)

    def threshold_fields(self) -> list[forms.BoundField]:
        return [self[f"thresholds_{name}"] for name in THRESHOLDS]

    def advanced_in_use(self) -> bool:
        return any(
            field.value() or field.errors
            for field in [*self.threshold_fields(), self["started_at"], self["stopped_at"]]
        )

    def definition(self) -> dict[str, Any]:
        typed = super().definition()
        return {
            **{name: typed.get(name, "") for name in ("key", "hypothesis", "traffic", "primary_metric")},
            **{name: typed.get(name) or None for name in ("mde", "planned_users", "started_at", "stopped_at")},
            "variants": [_given(row.cleaned_data) for row in self.variant_rows.filled()],
            "guardrails": [_given(row.cleaned_data) for row in self.guardrail_rows.filled()],
            "trigger": self._trigger(typed.get("trigger_kind")),
            "thresholds": _given({name: typed.get(f"thresholds_{name}", "") for name in THRESHOLDS}),
        }

    def has_errors(self) -> bool:
        formsets = [self.variant_rows, self.guardrail_rows, self.rule_rows]
        return bool(self.errors) or any(rows.total_error_count() for rows in formsets)

    def _trigger(self, kind: str | None) -> dict[str, Any] | None:
        if kind == "rankings":
            return _given({"kind": kind, "k": self.cleaned_data.get("trigger_k", "")})
        if kind == "rule":
            return {"kind": kind, "condition": self.rule_rows.condition(NUMBER_FIELDS)}
        return {"kind": kind} if kind else None

    def _locate(self, path: str) -> tuple[forms.Form, str]:
        match path.split("."):
            case ["variants", index, name, *_]:
                return self.variant_rows.filled()[int(index)], name
            case ["guardrails", index, name, *_]:
                return self.guardrail_rows.filled()[int(index)], name
            case parts:
                return self, "_".join(parts[:2])


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value != ""}


def _params_text(params: dict[str, Any] | None) -> str:
    return json.dumps(params, ensure_ascii=False) if params else ""


def _initial(definition: dict[str, Any]) -> dict[str, Any]:
    trigger = definition["trigger"] or {}
    thresholds = definition["thresholds"].items()
    return {
        **definition,
        "trigger_kind": trigger.get("kind"),
        "trigger_k": trigger.get("k", plan.Trigger("rankings").k),
        **{f"thresholds_{name}": value for name, value in thresholds if value != _DEFAULT_THRESHOLDS[name]},
    }
