"""What each tool must be given."""

from pathlib import Path
from typing import Any

from django import forms

from analysis.models import Evaluation, Tool

RUN = "A TREC run, or a CSV of query, document and rank or score."


class _Several(forms.FileInput):
    allow_multiple_selected = True


class _Files(forms.FileField):
    widget = _Several

    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        return [forms.FileField.clean(self, each) for each in data or [None]]


def _column(label: str, help_text: str, required: bool = True) -> forms.CharField:
    return forms.CharField(label=label, help_text=help_text, required=required, max_length=200)


class ToolForm(forms.Form):
    about: str
    button: str

    def fill(self, evaluation: Evaluation) -> None:
        for name, value in self.cleaned_data.items():
            if not isinstance(self.fields[name], forms.FileField):
                evaluation.options[name] = value
            elif value:
                files = value if isinstance(value, list) else [value]
                evaluation.files[name] = [str(Path(each.file.name).relative_to(evaluation.folder)) for each in files]


class JudgedForm(ToolForm):
    about = "Compare rankers on queries whose results have been graded. It needs no traffic."
    button = "Compare the runs"

    qrels = forms.FileField(label="Judgments", help_text="TREC qrels, or a CSV of query, document and grade.")
    baseline = forms.FileField(label="Today’s ranker", help_text=RUN)
    candidates = _Files(label="Candidates", help_text="One run or several, in the same formats.")
    k = forms.IntegerField(label="Results that count", initial=10, min_value=1, max_value=1000, help_text="The top k.")
    metric = forms.CharField(
        label="Deciding measure", required=False, max_length=100, help_text="Optional, such as AP. By default nDCG."
    )
    queries = forms.FileField(
        label="Query texts",
        required=False,
        help_text="Only for qrels from a click model: the file that came with them.",
    )


class ClicksForm(ToolForm):
    about = "Separate position from relevance in the stored clicks, and get judgments without a judge."
    button = "Fit the model"

    model = forms.ChoiceField(
        choices={
            "pbm": "Position-based: a result is seen with a chance that depends on its rank",
            "sdbn": "Simplified DBN: people read from the top until a click satisfies them",
        },
        initial="pbm",
        widget=forms.RadioSelect,
    )


class RankingsForm(ToolForm):
    about = "Estimate the clicks that a candidate’s rankings would have had, from the stored searches."
    button = "Score the run"

    run = forms.FileField(label="Candidate", help_text=f"{RUN} Its queries and documents are named as in the events.")
    topics = forms.FileField(
        label="Query texts", required=False, help_text="Optional. If the run has query ids: a table of id and text."
    )
    assume = forms.BooleanField(
        label="Assume that a result is seen with the chance 1 / rank",
        required=False,
        help_text="Only for a log that cannot separate position from relevance. Otherwise this is fitted.",
    )


class ChoicesForm(ToolForm):
    about = "Estimate what a new policy would have earned, from a log of single choices and their probabilities."
    button = "Replay the log"

    log = forms.FileField(help_text="A table with a row for each choice. Name its columns below.")
    action = _column("Action", "What was shown.")
    reward = _column("Reward", "What came of it, such as a click.")
    propensity = _column("Propensity", "The logging policy’s probability of that action.")
    target = _column("Target", "The new policy’s probability of that action.")
    user = _column("User", "Optional. Without it, each row counts as a user.", False)
    predicted = _column("Predicted reward", "For doubly robust: a model’s reward for that action.", False)
    target_predicted = _column("Predicted under the target", "For doubly robust: its mean under the new policy.", False)


FORMS: dict[str, type[ToolForm]] = {
    Tool.JUDGED: JudgedForm,
    Tool.CLICKS: ClicksForm,
    Tool.RANKINGS: RankingsForm,
    Tool.CHOICES: ChoicesForm,
}
