"""Whether a draft is ready to start. Only what the start itself would refuse is blocking."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from django.contrib.humanize.templatetags.humanize import naturaltime
from django.urls import reverse
from django.utils import timezone

from accounts.keys import active_keys
from accounts.models import KeyRole
from analysis.data_health.freshness import freshness
from analysis.models import Profiling
from analysis.planning.forecast import forecast
from analysis.planning.interleaving import outlook
from analysis.planning.question import Question
from analysis.planning.services import NoHistory, earlier_trigger_rate, model_of
from analysis.presentation.numbers import counted
from assignment.allocation import buckets, layers
from assignment.models import Experiment, Kind, Layer, Status
from assignment.services import running_holdout, startable_plan
from assignment.writes import Conflict
from ingest.errors import InputError

State = Literal["ready", "advised", "blocked", "unknown", "waiting"]
_BADGES = {
    "ready": ("Ready", "good"),
    "advised": ("Advised", "warn"),
    "blocked": ("Must fix", "bad"),
    "unknown": ("Unknown", ""),
    "waiting": ("Checking", ""),
}
QUIET_AFTER = timedelta(days=1)
# A plan that was taken from the planner still passes when the history has moved a little.
SLACK = 0.95
# As the planner beside the form assumes.
RANKERS_DIFFER = 0.5
MOST_NAMED = 3


@dataclass(frozen=True)
class Check:
    name: str
    state: State
    finding: str
    mend: str = ""
    # Where to mend it, and the least role that may open that page.
    url: str = ""
    role: Literal["viewer", "analyst", "admin"] = "analyst"

    @property
    def badge(self) -> tuple[str, str]:
        return _BADGES[self.state]


def checklist(draft: Experiment) -> list[Check]:
    checks = [_hypothesis(draft), _power(draft), *_metrics(draft)]
    if draft.kind == Kind.AB:
        checks += [_guardrails(draft), _trigger(draft)]
    if draft.layer:
        checks.append(_room(draft, draft.layer))
    return [*checks, _holdout() if draft.is_holdout else _overlap(draft), _server_key(), _events()]


def _edit(draft: Experiment, field: str) -> str:
    return f"{reverse('assignment:edit', args=[draft.key])}#id_{field}"


def _hypothesis(draft: Experiment) -> Check:
    if draft.hypothesis:
        return Check("Hypothesis", "ready", "It is written down before any result is in.")
    mend = "Say what you changed and what you expect."
    return Check("Hypothesis", "advised", "There is none.", mend, _edit(draft, "hypothesis"))


def _power(draft: Experiment) -> Check:
    planned, url = draft.design["planned_users"], _edit(draft, "planned_users")
    if not planned:
        return Check("Power", "advised", "It has no planned end.", "Use the plan beside the form.", url)
    if not (draft.design["mde"] or draft.is_interleaving):
        mend = "Give the smallest effect worth finding."
        return Check("Power", "advised", "The planned users cannot be checked without an effect.", mend, url)
    try:
        needed = _users_needed(draft)
    except NoHistory:
        return Check("Power", "unknown", "There is too little history to check it.", "Plan from a baseline.", url)
    except InputError as error:
        return Check("Power", "unknown", str(error), "Open the planner.", url)
    if needed is None:
        return Check("Power", "waiting", "Measuring your history…")
    finding = f"It plans {planned:,} users, and an 80% chance of finding the effect takes {needed:,}."
    if planned >= SLACK * needed:
        return Check("Power", "ready", finding)
    return Check("Power", "advised", finding, "Plan more users, or a larger effect.", url)


def _users_needed(draft: Experiment) -> int | None:
    """None until the history has been measured."""
    kind = (draft.design["trigger"] or {}).get("kind")
    earlier = earlier_trigger_rate(kind) if kind in ("flag", "rankings") else None
    rate = RANKERS_DIFFER if draft.is_interleaving else earlier[1] if earlier else None
    if kind in ("flag", "rankings") and rate is None:
        raise InputError("It depends on how many searches trigger, which no earlier experiment shows.")
    model = model_of(draft, Question.model_validate({"trigger_rate": rate}))
    if not isinstance(model, Profiling):
        return outlook(model).needs[0].users if draft.is_interleaving else forecast(model).planned_users
    if model.error:
        raise InputError(f"Measuring the history failed. {model.error}")
    return None


def _metrics(draft: Experiment) -> Iterator[Check]:
    try:
        startable_plan(draft)
    except Conflict as conflict:
        yield Check("Metrics", "blocked", str(conflict), "Choose another.", _edit(draft, "primary_metric"))


def _guardrails(draft: Experiment) -> Check:
    if guardrails := draft.design["guardrails"]:
        return Check("Guardrails", "ready", f"{counted(len(guardrails), 'metric{s}')} must not get worse.")
    finding = "There are none, so it could ship while doing harm elsewhere."
    return Check("Guardrails", "advised", finding, "Add a guardrail.", _edit(draft, "mde"))


def _trigger(draft: Experiment) -> Check:
    if draft.design["trigger"]:
        return Check("Trigger", "ready", "Searches that the change cannot affect are set aside.")
    finding = "All searches count. If the change alters only some, the rest hide its effect."
    return Check("Trigger", "advised", finding, "Say which it can affect.", _edit(draft, "trigger_kind"))


def _room(draft: Experiment, layer: Layer) -> Check:
    free, traffic = len(layers.free_buckets(layer)), draft.design["traffic"]
    finding = f"{layer.key} has {buckets.percent(free)} free, and this takes {traffic:g}%."
    if buckets.for_traffic(traffic) <= free:
        return Check("Layer", "ready", finding)
    return Check("Layer", "blocked", finding, "Take less, or stop another in the layer.", _edit(draft, "traffic"))


def _holdout() -> Check:
    if running := running_holdout():
        finding = f"Only one can run at a time, and {running.key} is running."
        return Check("Holdout", "blocked", finding, "Stop it first.", running.get_absolute_url())
    return Check("Holdout", "ready", "No other is running.")


def _overlap(draft: Experiment) -> Check:
    # Its own A/A run ends when it starts.
    others = Experiment.objects.filter(status=Status.RUNNING).exclude(kind=Kind.HOLDOUT).exclude(follows=draft)
    keys = list((others.exclude(layer=draft.layer) if draft.layer else others).values_list("key", flat=True))
    if not keys:
        return Check("Overlap", "ready", "No running experiment shares its users.")
    more = f" and {len(keys) - MOST_NAMED} more" if len(keys) > MOST_NAMED else ""
    finding = (
        f"It may share users with {', '.join(keys[:MOST_NAMED])}{more}, which matters if they change the same thing."
    )
    return Check("Overlap", "advised", finding, "If so, use one layer, or wait.", reverse("allocation:overview"))


def _server_key() -> Check:
    if active_keys().filter(role=KeyRole.SERVER).exists():
        return Check("Server key", "ready", "Your service can ask for variants and send events.")
    finding = "There is none for your search service."
    return Check("Server key", "advised", finding, "An admin can make one.", reverse("accounts:keys"), "admin")


def _events() -> Check:
    now, stored = timezone.now(), freshness().last_stored
    recent = {kind: at for kind, at in stored.items() if at and now - at < QUIET_AFTER}
    if missing := [kind for kind in ("search", "click") if kind not in recent]:
        finding = f"No {' or '.join(missing)} has arrived in the last day."
        return Check("Events", "advised", finding, "Send them as shown under Integrate.", "#integrate", "viewer")
    return Check(
        "Events", "ready", f"Searches and clicks are arriving. The last search came {naturaltime(recent['search'])}."
    )
