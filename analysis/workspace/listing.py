"""The list of experiments: its search, its filters and its rows. It reads headlines, never snapshots."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from django import forms
from django.db.models import Case, Q, QuerySet, When
from django.http import QueryDict

from analysis.models import Decision, Refresh
from analysis.presentation.effects import Status as Badge
from analysis.presentation.summary import DECISIONS
from analysis.review.headline import Delta, Headline, Outcome
from analysis.review.shapes import Choice
from assignment.models import Comment, Experiment, Kind, Status

# No user name holds brackets.
NONE = "(none)"
_STATES = {"draft": "Draft", "running": "Running", "paused": "Paused", "stopped": "Stopped", "rolled_out": "Rolled out"}
_KINDS = {Kind.AB: "A/B test", Kind.INTERLEAVING: "Interleaving", Kind.HOLDOUT: "Holdout"}
_LIVE_FIRST = Case(When(status=Status.RUNNING, then=0), When(status=Status.DRAFT, then=1), default=2)


class Filters(forms.Form):
    q = forms.CharField(
        required=False,
        max_length=200,
        widget=forms.SearchInput({"aria-label": "Search", "placeholder": "Keys, hypotheses, takeaways, comments"}),
    )

    def __init__(self, data: QueryDict) -> None:
        super().__init__(data)
        filed = list(Experiment.objects.values_list("pk", "tags", "owner__username"))
        self.total, self._tags = len(filed), {pk: tags for pk, tags, _ in filed}
        offers: dict[str, dict[Any, Any]] = {
            "status": _STATES,
            "kind": _KINDS,
            "owner": _sorted(owner for *_, owner in filed if owner) | {NONE: "Nobody"},
            "tag": _sorted(tag for tags in self._tags.values() for tag in tags),
            "verdict": {verdict: badge[0] for verdict, badge in DECISIONS.items()},
            "decision": dict(Choice.choices) | {NONE: "Undecided"},
        }
        for name, offer in offers.items():
            # A shared address may name a tag or an owner that has gone. It then matches nothing, and shows why.
            asked = data.get(name, "")
            choices = {"": f"Any {name}"} | offer
            choices.setdefault(asked, asked)
            select = forms.Select({"aria-label": name.capitalize()}, choices.items())
            self.fields[name] = forms.CharField(required=False, widget=select)

    def selects(self) -> list[forms.BoundField]:
        return [field for field in self if field.name != "q"]

    def narrowed(self) -> bool:
        return any(field.data for field in self)

    def matches(self) -> QuerySet[Experiment]:
        if not self.is_valid():
            return Experiment.objects.none()
        tests = [self._test(name, value) for name, value in self.cleaned_data.items() if value]
        found = Experiment.objects.filter(*tests).select_related("owner").defer("frozen_plan")
        return found.order_by(_LIVE_FIRST, "-created_at", "-id")

    def _test(self, name: str, value: str) -> Q:
        match name:
            case "q":
                return Q(*map(self._mentions, set(value.split())))
            case "status":
                return _in_state(value)
            case "owner":
                return Q(owner=None) if value == NONE else Q(owner__username=value)
            case "tag":
                return Q(pk__in=[pk for pk, tags in self._tags.items() if value.lower() in tags])
            case "verdict":
                return _judged(value)
            case "decision":
                return _decided(value)
        return Q(kind=value)

    def _mentions(self, word: str) -> Q:
        # On SQLite, icontains would tell Ü from ü.
        pattern = re.escape(word)
        decisions = Decision.objects.filter(Q(takeaway__iregex=pattern) | Q(why__iregex=pattern))
        return (
            Q(key__icontains=word)
            | Q(hypothesis__iregex=pattern)
            | Q(pk__in=[pk for pk, tags in self._tags.items() if any(word.lower() in tag for tag in tags)])
            | Q(pk__in=Comment.objects.filter(text__iregex=pattern).values("experiment"))
            | Q(pk__in=decisions.values("experiment"))
        )


def _sorted(names: Iterable[str]) -> dict[str, str]:
    return {name: name for name in sorted(set(names), key=str.casefold)}


def _in_state(state: str) -> Q:
    if state == "paused":
        running = Experiment.objects.filter(status=Status.RUNNING).only("history")
        return Q(pk__in=[each.pk for each in running if each.course.is_paused])
    return ~Q(winner="") if state == "rolled_out" else Q(status=state)


def _judged(verdict: str) -> Q:
    headlines = _headlines(Q(headline_json__contains=verdict))
    return Q(pk__in=[pk for pk, headline in headlines.items() if any(o.verdict == verdict for o in headline.outcomes)])


def _decided(choice: str) -> Q:
    if choice == NONE:
        return ~Q(status=Status.DRAFT) & ~Q(pk__in=Decision.objects.values("experiment"))
    return Q(pk__in=Decision.standing().filter(choice=choice).values("experiment"))


def _headlines(among: Q) -> dict[int, Headline]:
    return {job.pk: found for job in Refresh.objects.filter(among).only("headline_json") if (found := job.headline())}


class Finding(NamedTuple):
    variant: str
    status: Badge
    primary: Delta | None


class Row(NamedTuple):
    experiment: Experiment
    findings: list[Finding]
    # What the findings' effects are of.
    measure: str
    decision: Decision | None


def rows(page: Iterable[Experiment]) -> list[Row]:
    experiments = {experiment.pk: experiment for experiment in page}
    among = Q(experiment__in=list(experiments))
    headlines = _headlines(among)
    decisions = {decision.experiment_id: decision for decision in Decision.standing().filter(among)}
    for pk, decision in decisions.items():
        decision.experiment = experiments[pk]
    return [_row(experiment, headlines.get(pk), decisions.get(pk)) for pk, experiment in experiments.items()]


def _row(experiment: Experiment, headline: Headline | None, decision: Decision | None) -> Row:
    if headline is None or headline.phase != experiment.course.phase:
        return Row(experiment, [], "", decision)
    findings = [Finding(each.variant, each.status, _primary(experiment, each)) for each in headline.outcomes]
    label = next((finding.primary.label for finding in findings if finding.primary), "")
    return Row(experiment, findings, f"{label}, triggered" if label and headline.triggered else label, decision)


def _primary(experiment: Experiment, outcome: Outcome) -> Delta | None:
    key = experiment.design["primary_metric"]
    measured = (delta for delta in outcome.deltas if delta.delta is not None)
    return next((delta for delta in measured if experiment.is_interleaving or delta.metric == key), None)
