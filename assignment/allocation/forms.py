"""Like the experiment form, these only collect text, and the services judge it."""

from typing import Any

from django import forms
from django.http import QueryDict

from assignment.fields import DefinitionForm, EditForm, JsonField, NumberField, choice, text
from assignment.models import Experiment
from assignment.rows import TargetingRows, targeting_initial


class AllocationForm(EditForm):
    traffic = NumberField("Traffic, %", "More is a ramp: users join, and nobody moves. Less starts a new phase.")
    # These hold the errors that concern a whole list.
    variants = forms.CharField(required=False)
    targeting = forms.CharField(required=False)

    def __init__(self, data: QueryDict | None, experiment: Experiment) -> None:
        design, live = experiment.design, experiment.split()
        initial = {"traffic": design["traffic"], "revision": experiment.revision}
        super().__init__(data, initial=initial, label_suffix="")
        self.keys = {}
        for index, variant in enumerate(design["variants"]):
            if variant["key"] in live and not experiment.is_interleaving:
                name = f"variants_{index}"
                self.keys[name], self.initial[name] = variant["key"], variant["weight"]
                self.fields[name] = NumberField(variant["key"])
        self.targeting_rows = TargetingRows(data, prefix="targeting", initial=targeting_initial(design["targeting"]))

    def weight_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.keys]

    def definition(self) -> dict[str, Any]:
        typed = super().definition()
        weights = [{"key": key, "weight": typed.get(name, "")} for name, key in self.keys.items()]
        return {
            "traffic": typed.get("traffic", ""),
            **({"variants": weights} if weights else {}),
            "targeting": self.targeting_rows.condition(),
        }

    def has_errors(self) -> bool:
        return bool(self.errors or self.targeting_rows.total_error_count())

    def _locate(self, path: str) -> tuple[forms.Form, str]:
        return self, "_".join(path.split(".")[:2])


class LayerForm(DefinitionForm):
    key = text("Key", placeholder="ranking", autocomplete="off")
    description = text("Description", placeholder="Optional: what its experiments all change")


class HoldoutForm(DefinitionForm):
    key = text("Key", placeholder="holdout-spring", autocomplete="off")
    percent = forms.FloatField(label="Users held out, %", initial=5, min_value=0.01, max_value=50, localize=True)

    def definition(self) -> dict[str, Any]:
        typed = super().definition()
        percent = typed.get("percent", self.fields["percent"].initial)
        return {
            "key": typed.get("key", ""),
            "kind": "holdout",
            "hypothesis": "Together, the changes made since this began have improved search.",
            "variants": [{"key": "held_out", "weight": percent}, {"key": "rest", "weight": 100 - percent}],
        }


class ExplainForm(DefinitionForm):
    user_id = text("User id", autocomplete="off", spellcheck="false")
    attributes = JsonField("Attributes (JSON)", '{"country": "DE"}')
    experiment = choice("Experiment", [])

    def __init__(self, data: QueryDict) -> None:
        super().__init__(data if "user_id" in data else None, initial=data.dict(), label_suffix="")
        keys = Experiment.objects.values_list("key", flat=True)
        self.fields["experiment"].widget.choices = [("", "All that are served"), *((key, key) for key in keys)]

    def definition(self) -> dict[str, Any]:
        typed = super().definition()
        key = typed.pop("experiment", "")
        return typed | {"experiments": [key] if key else None}
