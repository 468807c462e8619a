from typing import Any

from django import forms

from analysis.models import Snapshot
from analysis.review import decisions
from analysis.review.shapes import Choice
from assignment.models import Experiment, Status


class DecisionForm(forms.Form):
    # A choice, and after a colon the variant to ship.
    choice = forms.ChoiceField(error_messages={"required": "Choose what to do."})
    why = forms.CharField(
        required=False,
        max_length=decisions.LONGEST_TEXT,
        widget=forms.Textarea({"rows": 2}),
        help_text="Needed if you go against the verdict.",
    )
    takeaway = forms.CharField(
        required=False,
        max_length=decisions.LONGEST_TEXT,
        widget=forms.Textarea({"rows": 2}),
        help_text="What the team should remember a year from now.",
    )
    replaces = forms.IntegerField(min_value=0)
    action = forms.ChoiceField(required=False, choices=[("stop", "stop"), ("roll_out", "roll_out")])

    def __init__(self, experiment: Experiment, snapshot: Snapshot | None, data: Any = None) -> None:
        super().__init__(data, auto_id=f"decision-{experiment.pk}-%s")
        self.experiment, self.verdicts = experiment, decisions.verdicts_of(snapshot)
        self.options = [self._option(Choice.SHIP, variant) for variant in decisions.challengers(experiment)]
        self.options += [self._option(Choice.DO_NOT_SHIP), self._option(Choice.RERUN)]
        self.options += [self._option(Choice.KEEP_RUNNING)] if self.may_stop else []
        self.fields["choice"].choices = [option[:2] for option in self.options]  # type: ignore[attr-defined]

    @property
    def may_stop(self) -> bool:
        return self.experiment.status == Status.RUNNING

    @property
    def may_roll_out(self) -> bool:
        experiment = self.experiment
        return experiment.is_steerable and not (experiment.is_interleaving or experiment.winner)

    def arguments(self) -> dict[str, Any]:
        choice, _, variant = self.cleaned_data["choice"].partition(":")
        return self.cleaned_data | {"choice": choice, "variant": variant, "action": self.cleaned_data["action"] or None}

    def _option(self, choice: Choice, variant: str = "") -> tuple[str, str, bool]:
        against = decisions.goes_against(self.experiment, choice, variant, self.verdicts)
        value = f"{choice}:{variant}" if variant else str(choice)
        return value, choice.words(variant, self.experiment.is_interleaving), against
