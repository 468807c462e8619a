"""The form that confirms what files cannot say about an experiment."""

from datetime import datetime, timedelta
from typing import Any

from django import forms
from django.utils import timezone

from analysis.files.options import Options, choose_split
from analysis.uploads.survey import Found, Survey
from assignment.definition import validate
from assignment.metrics import DEFAULT_PRIMARY
from assignment.models import catalogue
from assignment.plan import Interleaving
from ingest.errors import InputError
from ingest.fields import REQUIRED

_TRIGGERS = {"": "None: every search counts", "flag": "The triggered flag", "rankings": "The top 10 results differ"}
_SECOND = timedelta(seconds=1)


def _time(label: str, initial: datetime | None, help_text: str, required: bool) -> forms.DateTimeField:
    widget = forms.DateTimeInput({"type": "datetime-local", "step": 1}, "%Y-%m-%dT%H:%M:%S")
    return forms.DateTimeField(label=label, initial=initial, help_text=help_text, widget=widget, required=required)


class SplitForm(forms.Form):
    """The control and the intended shares. Once valid it has `definition`, unless there is an `obstacle`."""

    use_required_attribute = False

    def __init__(self, data: Any, place: int, found: Found) -> None:
        super().__init__(data, prefix=f"x{place}")
        self.found, self.obstacle = found, ""
        self.definition: dict[str, Any] = {}
        try:
            control = next(iter(choose_split(found.arms, Options())))
        except InputError as error:
            self.obstacle = str(error)
            return
        label = "Incumbent" if found.teams else "Control"
        self.fields["control"] = forms.TypedChoiceField(
            label=label, choices=list(enumerate(found.arms)), coerce=int, initial=found.arms.index(control)
        )
        for at, arm in enumerate([] if found.teams else found.arms):
            self.fields[f"share{at}"] = forms.FloatField(label=f"Intended share of {arm}", initial=1, min_value=1e-6)

    def clean(self) -> None:
        if not (self.errors or self.obstacle):
            self.definition = self._define(self.cleaned_data)

    def _define(self, given: dict[str, Any]) -> dict[str, Any]:
        variants = [{"key": arm, "weight": given.get(f"share{at}", 1)} for at, arm in enumerate(self.found.arms)]
        variants.insert(0, variants.pop(given["control"]))
        return {"key": self.found.key, "variants": variants}


class ExperimentForm(SplitForm):
    def __init__(self, data: Any, place: int, found: Found, survey: Survey) -> None:
        super().__init__(data, place, found)
        if self.obstacle:
            return
        assert found.first and survey.last
        self.fields |= self._interleaving_fields(survey) if found.teams else self._test_fields()
        start, stop = found.first.replace(microsecond=0), (survey.last + _SECOND).replace(microsecond=0)
        self.fields["started_at"] = _time("Start (UTC)", start, "Earlier events are users’ history.", True)
        self.fields["stopped_at"] = _time(
            "Stop (UTC)", min(stop, timezone.now()), "Clear it if the test is still running.", False
        )
        self.fields["skip"] = forms.BooleanField(label="Do not create this experiment", required=False)

    def _test_fields(self) -> dict[str, forms.Field]:
        metrics = {key: metric.label for key, metric in catalogue().items() if metric.better != "neither"}
        return {
            "primary": forms.ChoiceField(label="Primary metric", choices=metrics, initial=DEFAULT_PRIMARY),
            "trigger": forms.ChoiceField(
                label="Trigger", choices=_TRIGGERS, initial=self.found.trigger, required=False
            ),
        }

    def _interleaving_fields(self, survey: Survey) -> dict[str, forms.Field]:
        credits = [Interleaving().credit, "click", *(name for name in survey.types if name not in REQUIRED)]
        choices = {name: name for name in credits}
        return {"credit": forms.ChoiceField(label="Credit for", choices=choices, initial=credits[0])}

    def _define(self, given: dict[str, Any]) -> dict[str, Any]:
        if given["skip"]:
            return {}
        merging = {"method": "team_draft", "credit": given["credit"]} if self.found.teams else None
        definition = super()._define(given) | {
            "kind": "interleaving" if merging else "ab",
            "interleaving": merging,
            "primary_metric": given.get("primary", DEFAULT_PRIMARY),
            "trigger": {"kind": given["trigger"]} if given.get("trigger") else None,
            **{name: given[name] and given[name].isoformat() for name in ("started_at", "stopped_at")},
        }
        try:
            # An experiment that is defined anew must not keep the guardrails of another kind.
            return definition | {"guardrails": validate(definition).model_dump()["guardrails"]}
        except forms.ValidationError as error:
            problems = [f"{name}: {' '.join(texts)}" for name, texts in error.message_dict.items()]
            raise forms.ValidationError(problems) from error
