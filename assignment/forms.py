"""The experiment form. It only collects text: `definition.validate` judges it, as it does the API's body."""

import json
from typing import Any

import msgspec
from django import forms
from django.core.exceptions import ValidationError
from django.db.models import Q
from django.http import QueryDict

from accounts.models import User
from assignment import plan
from assignment.definition import MAX_GUARDRAILS
from assignment.fields import EditForm, JsonField, NumberField, choice, given, moment, text
from assignment.metrics import DEFAULT_GUARDRAILS, DEFAULT_PRIMARY
from assignment.models import Layer, catalogue, metric_keys
from assignment.plan import MAX_VARIANTS
from assignment.rows import ConditionRows, Row, Rows, TargetingRows, condition_initial, targeting_initial
from assignment.triggers import NUMBER_FIELDS

NEW: dict[str, Any] = {
    "variants": [{"key": "control", "weight": 50}, {"key": "treatment", "weight": 50}],
    "traffic": 100,
    "targeting": None,
    "primary_metric": DEFAULT_PRIMARY,
    "guardrails": [{"metric": key} for key in DEFAULT_GUARDRAILS],
    "extra_metrics": [],
    "whole_weeks": True,
    "trigger": None,
    "thresholds": {},
}
NEW_INTERLEAVING = NEW | {
    "kind": "interleaving",
    "variants": [{"key": "incumbent"}, {"key": "challenger"}],
    "guardrails": [],
}
METHODS = {
    "competitive_pairs": "Competitive pairs",
    "team_draft": "Team draft",
    "pairwise_preference": "Pairwise preference",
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
_UNITS = {"seconds": " (s)", "milliseconds": " (ms)"}
_TRIGGERS = [
    ("", "All searches"),
    ("rankings", "Searches where the variants' top results differ"),
    ("flag", "Searches that the service logs as triggered"),
    ("rule", "Searches that match a rule"),
]


class VariantRow(Row):
    key = text("Key")
    weight = NumberField("Weight")
    params = JsonField("Parameters (JSON)", '{"ranker": "v2"}')


class RankerRow(VariantRow):
    weight = None  # type: ignore[assignment]


class GuardrailRow(Row):
    metric = choice("Metric", [])
    margin = NumberField("Margin", placeholder="Default")

    def __init__(self, *args: Any, metrics: list[tuple[str, str]], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["metric"].widget.choices = [("", "Choose a metric"), *metrics]


VariantRows: Any = forms.formset_factory(VariantRow, Rows, extra=0, max_num=MAX_VARIANTS)
RankerRows: Any = forms.formset_factory(RankerRow, Rows, extra=0, max_num=MAX_VARIANTS)
GuardrailRows: Any = forms.formset_factory(GuardrailRow, Rows, extra=0, max_num=MAX_GUARDRAILS)


class NotesForm(EditForm):
    """What can be edited at any time."""

    hypothesis = forms.CharField(
        required=False,
        help_text="What you changed, and what you expect it to do. You can edit this at any time.",
        widget=forms.Textarea({"rows": 3}),
    )
    owner = choice("Owner", [], "Who to ask about it.")
    tags = text("Tags", "With commas between them.", placeholder="ranking, mobile", autocomplete="off")
    pause_on_harm = forms.BooleanField(
        label="Pause by itself on harm",
        help_text="If a result shows harm, everyone gets the default until someone resumes it.",
        required=False,
    )

    def __init__(self, data: QueryDict | None, definition: dict[str, Any], can_pause: bool = True) -> None:
        super().__init__(data, initial=definition | {"tags": ", ".join(definition.get("tags", []))}, label_suffix="")
        users = User.objects.filter(Q(is_active=True) | Q(username=definition.get("owner"))).order_by("username")
        self.fields["owner"].widget.choices = [("", "Nobody"), *users.values_list("username", "username")]
        if not can_pause:
            del self.fields["pause_on_harm"]

    def definition(self) -> dict[str, Any]:
        typed = super().definition()
        return {
            "hypothesis": typed.get("hypothesis", "").replace("\r\n", "\n"),
            "owner": typed.get("owner") or None,
            "tags": [tag for tag in typed.get("tags", "").split(",") if tag.strip()],
            **({"pause_on_harm": typed["pause_on_harm"]} if "pause_on_harm" in self.fields else {}),
        }

    def _locate(self, path: str) -> tuple[forms.Form, str]:
        return self, path.partition(".")[0]


class ExperimentForm(NotesForm):
    key = text("Key", "The name that your code and your events use.", placeholder="ranker-v2", autocomplete="off")
    kind = forms.CharField(required=False, widget=forms.HiddenInput)
    interleaving_method = choice(
        "Method", list(METHODS.items()), "Competitive pairs takes two rankers. The others also take more."
    )
    interleaving_credit = text(
        "Credit for",
        "satisfied_click, click, or any event that names a search and a result, such as purchase.",
        list="credit-events",
        autocomplete="off",
    )
    traffic = NumberField("Traffic, %", "The share of all users who take part.")
    layer = choice("Layer", [], "Experiments in one layer share no user. This one takes its traffic from what is free.")
    primary_metric = choice("Primary metric", [], "The one metric that must improve for a variant to ship.")
    mde = NumberField(
        "Smallest effect worth finding",
        "In the metric's units: 0.01 is one point of a rate. Halving it takes four times the users.",
        "Optional",
    )
    planned_users = NumberField(
        "Planned users",
        "In all variants together. With a planned end, a result takes about half the users.",
        "Optional",
    )
    whole_weeks = forms.BooleanField(
        label="Ship only after whole weeks",
        help_text="People search differently at weekends. Harm stops a variant on any day.",
        required=False,
    )
    extra_metrics = forms.Field(
        label="Also report",
        help_text="The built-in metrics are always reported. These do not affect the verdict.",
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )
    trigger_kind = choice("The change can affect", _TRIGGERS)
    trigger_k = NumberField("Results to compare", "Log each variant's ranking with every search.")
    started_at = moment("Assigned elsewhere since (UTC)")
    stopped_at = moment("Until (UTC), if it has ended")
    # These hold the errors that concern a whole list of rows.
    variants = forms.CharField(required=False)
    guardrails = forms.CharField(required=False)
    trigger_condition = forms.CharField(required=False)
    targeting = forms.CharField(required=False)

    def __init__(self, data: QueryDict | None, definition: dict[str, Any]) -> None:
        super().__init__(data, _initial(definition))
        for name, (label, help_text) in THRESHOLDS.items():
            self.fields[f"thresholds_{name}"] = NumberField(label, help_text, f"{_DEFAULT_THRESHOLDS[name]:.4g}")
        variants = [variant | {"params": _params_text(variant.get("params"))} for variant in definition["variants"]]
        clauses = condition_initial((definition["trigger"] or {}).get("condition") or {}) or [{}]
        self.interleaves = "interleaving" in (definition.get("kind"), self.data.get("kind"))
        if self.interleaves:
            self.fields["planned_users"].help_text = "With a planned end, a result takes fewer users."
            self.fields["whole_weeks"].label = "Name a winner only after whole weeks"
            self.fields["whole_weeks"].help_text = "People search differently at weekends."
        self._merging = definition.get("interleaving") or {}
        self.variant_rows = (RankerRows if self.interleaves else VariantRows)(data, prefix="variants", initial=variants)
        directed = self._offer_metrics(definition)
        self.guardrail_rows = GuardrailRows(
            data, prefix="guardrails", initial=definition["guardrails"], form_kwargs={"metrics": directed}
        )
        self.rule_rows = ConditionRows(data, prefix="rule", initial=clauses)
        targeting = targeting_initial(definition["targeting"])
        self.targeting_rows = TargetingRows(data, prefix="targeting", initial=targeting)
        self.fields["layer"].widget.choices = [("", "None"), *Layer.objects.values_list("key", "key")]

    def _offer_metrics(self, definition: dict[str, Any]) -> list[tuple[str, str]]:
        """Returns those that can decide. One that the draft names stays, lest a save swap it for another unseen."""
        named = metric_keys(definition)
        metrics = (catalogue() | catalogue(named, archived=True)).values()
        directed = [
            (metric.key, metric.label + _UNITS.get(metric.unit, ""))
            for metric in metrics
            if metric.better != "neither" or named.get(metric.key) in ("primary", "guardrail")
        ]
        self.fields["primary_metric"].widget.choices = directed
        self.fields["extra_metrics"].widget.choices = [
            (metric.key, metric.label)
            for metric in metrics
            if metric.version or metric.key in definition["extra_metrics"]
        ]
        return directed

    def threshold_fields(self) -> list[forms.BoundField]:
        return [self[f"thresholds_{name}"] for name in THRESHOLDS]

    def advanced_in_use(self) -> bool:
        return any(
            field.value() or field.errors
            for field in [*self.threshold_fields(), self["started_at"], self["stopped_at"]]
        )

    def definition(self) -> dict[str, Any]:
        notes, typed = super().definition(), self.cleaned_data
        return {
            **notes,
            **{name: typed.get(name, "") for name in ("key", "traffic")},
            **{name: typed.get(name) or None for name in ("layer", "planned_users", "started_at", "stopped_at")},
            "whole_weeks": typed["whole_weeks"],
            "variants": [given(row.cleaned_data) for row in self.variant_rows.filled()],
            "targeting": self.targeting_rows.condition(),
            "thresholds": given({name: typed.get(f"thresholds_{name}", "") for name in THRESHOLDS}),
            **(self._interleaving(typed) if self.interleaves else self._metrics(typed)),
        }

    def _interleaving(self, typed: dict[str, Any]) -> dict[str, Any]:
        merging = given({name: typed.get(f"interleaving_{name}", "") for name in ("method", "credit")})
        return {"kind": "interleaving", "interleaving": self._merging | merging}

    def _metrics(self, typed: dict[str, Any]) -> dict[str, Any]:
        return {
            "primary_metric": typed.get("primary_metric", ""),
            "mde": typed.get("mde") or None,
            "extra_metrics": typed.get("extra_metrics") or [],
            "guardrails": [given(row.cleaned_data) for row in self.guardrail_rows.filled()],
            "trigger": self._trigger(typed.get("trigger_kind")),
        }

    def has_errors(self) -> bool:
        formsets = [self.variant_rows, self.targeting_rows]
        formsets += [] if self.interleaves else [self.guardrail_rows, self.rule_rows]
        return bool(self.errors) or any(rows.total_error_count() for rows in formsets)

    def show(self, error: ValidationError) -> None:
        if (rows := self.rule_rows.filled()) and all(row.errors for row in rows):
            # The rule is empty only because its rows are wrong, and they say why.
            error.error_dict.pop("trigger.condition", None)
        super().show(error)

    def _trigger(self, kind: str | None) -> dict[str, Any] | None:
        if kind == "rankings":
            return given({"kind": kind, "k": self.cleaned_data.get("trigger_k", "")})
        if kind == "rule":
            return {"kind": kind, "condition": self.rule_rows.condition(NUMBER_FIELDS)}
        return {"kind": kind} if kind else None

    def _locate(self, path: str) -> tuple[forms.Form, str]:
        match path.split("."):
            case ["variants", index, name, *_]:
                return self.variant_rows.filled()[int(index)], name
            case ["guardrails", index, name, *_]:
                return self.guardrail_rows.filled()[int(index)], name
            case ["extra_metrics" | "tags" as name, *_]:
                return self, name
            case parts:
                return self, "_".join(parts[:2])


def _params_text(params: dict[str, Any] | None) -> str:
    return json.dumps(params, ensure_ascii=False) if params else ""


def _initial(definition: dict[str, Any]) -> dict[str, Any]:
    trigger = definition["trigger"] or {}
    thresholds = definition["thresholds"].items()
    merging = definition.get("interleaving") or msgspec.structs.asdict(plan.Interleaving())
    return {
        **definition,
        **{f"interleaving_{name}": value for name, value in merging.items()},
        "trigger_kind": trigger.get("kind"),
        "trigger_k": trigger.get("k", plan.Trigger("rankings").k),
        **{f"thresholds_{name}": value for name, value in thresholds if value != _DEFAULT_THRESHOLDS[name]},
    }
