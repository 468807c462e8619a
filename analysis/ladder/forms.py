from django import forms

from analysis.ladder.readings import Source, candidates, rung_of
from analysis.models import Evaluation, RankingChange, Rung
from assignment.models import Experiment

LONGEST_TEXT = 2000


class ChangeForm(forms.ModelForm):
    description = forms.CharField(
        label="What changes, and why it should help",
        required=False,
        max_length=LONGEST_TEXT,
        widget=forms.Textarea({"rows": 3}),
    )

    class Meta:
        model = RankingChange
        fields = ["name", "description"]


class DropForm(forms.Form):
    why = forms.CharField(required=False, max_length=LONGEST_TEXT)


def attachable() -> dict[str, dict[str, tuple[Source, str]]]:
    """By rung, and then by the value of its option: each candidate of each evaluation and experiment."""
    sources: list[Source] = [*Evaluation.objects.all(), *Experiment.objects.defer("frozen_plan")]
    found: dict[str, dict[str, tuple[Source, str]]] = {rung: {} for rung in Rung}
    for source in sources:
        if rung := rung_of(source):
            found[rung] |= {f"{source.pk}:{name}": (source, name) for name in candidates(source)}
    return found
