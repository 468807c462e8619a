"""What makes an experiment's definition valid. The API and the form both go through `validate`."""

import re
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from itertools import product
from typing import Annotated, Any, Literal

from django.core.exceptions import ValidationError
from pydantic import AfterValidator, Field, StringConstraints, model_validator

from accounts.models import User
from assignment import plan, triggers
from assignment.allocation import buckets, targeting
from assignment.metrics import BUILT_IN, DEFAULT_GUARDRAILS, DEFAULT_PRIMARY, Metric
from assignment.models import Layer, catalogue, metric_keys
from assignment.plan import MAX_VARIANTS
from assignment.schema import Key, Name, Positive, Problems, Storable, Strict, parse, refuse
from tiebreak_sdk import BUCKETS
from tiebreak_sdk.merging import Method

MIN_VARIANTS = 2
MAX_GUARDRAILS = 50
MAX_OVERRIDES = 1000
MAX_TAGS = 20
NO_BUCKETS = f"This variant would get none of the {BUCKETS:,} buckets. Raise its weight or the traffic."
CLOCK_SKEW = timedelta(minutes=5)
_SIZE_MESSAGES = {"variants": f"An experiment needs {MIN_VARIANTS} to {MAX_VARIANTS} variants."}
_DAY = 86_400
_STAND_INS: dict[str, dict[str, Any]] = {
    "variants": {"key": None, "weight": 1, "params": {}},
    "guardrails": {"margin": 0.5},
}
# While the first is wrong, nothing can be said of the paths that the pattern matches.
_DEPENDENT = {
    "variants": r"overrides|interleaving\.method|variants(\.\d+\.weight)?",
    "primary_metric": "mde",
    "started_at": r"stopped_at|variants\.\d+\.weight",
    "kind": ".*",
}
_DEFAULTS = plan.Thresholds()


def _past(moment: datetime) -> datetime:
    moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    if moment > datetime.now(UTC) + CLOCK_SKEW:
        raise ValueError("This is in the future. A time with no zone is in UTC.")
    if moment.year < 1970:
        raise ValueError("This is before 1970.")
    return moment.astimezone(UTC)


def _tidy_tags(tags: list[str]) -> list[str]:
    if any("," in tag for tag in tags):
        raise ValueError("A tag cannot hold a comma.")
    return sorted({" ".join(tag.lower().split()) for tag in tags})


Tags = Annotated[list[Name], Field(max_length=MAX_TAGS), AfterValidator(_tidy_tags)]
Past = Annotated[datetime, AfterValidator(_past)]
Targeting = Annotated[dict[str, Any] | None, Storable, AfterValidator(targeting.checked)]
UserId = Annotated[str, StringConstraints(min_length=1, max_length=1000), Storable]


class Variant(Strict):
    key: Name
    weight: Positive = Field(description="Its share of the experiment's users, in any unit. A ranker needs none.")
    params: Annotated[dict[Any, Any], Storable] = Field({}, description="Returned with each assignment.")


class Guardrail(Strict):
    metric: Name
    margin: Positive | None = Field(None, description="The largest tolerable loss, in the metric's units.")


class Trigger(Strict):
    kind: Literal["rankings", "flag", "rule"]
    k: int = Field(plan.Trigger("rankings").k, ge=1, le=1000)
    condition: Annotated[dict[str, Any], Storable, AfterValidator(triggers.checked)] | None = None


class Interleaving(Strict):
    method: Method = plan.Interleaving().method
    credit: Name = Field(
        plan.Interleaving().credit, description="satisfied_click, click, or any event that names a search and a result."
    )
    aa: bool = Field(False, description="An A/A run, in which every ranker gets the first one's list.")


class Thresholds(Strict):
    session_gap_seconds: float = Field(_DEFAULTS.session_gap_seconds, gt=0, le=7 * _DAY)
    typing_seconds: float = Field(_DEFAULTS.typing_seconds, ge=0, le=_DAY)
    satisfied_seconds: float = Field(_DEFAULTS.satisfied_seconds, ge=0, le=_DAY)
    reformulation_seconds: float = Field(_DEFAULTS.reformulation_seconds, gt=0, le=_DAY)
    word_overlap: float = Field(_DEFAULTS.word_overlap, gt=0, le=1)
    edit_share: float = Field(_DEFAULTS.edit_share, ge=0, le=1)


class Definition(Strict):
    key: Key
    kind: Literal["ab", "holdout", "interleaving"] = Field(
        "ab", description="A holdout's first variant is the group held out."
    )
    hypothesis: Annotated[str, StringConstraints(max_length=10_000), Storable] = ""
    owner: Annotated[str, Storable] | None = Field(None, description="A user name. By default, whoever creates it.")
    tags: Tags = Field([], description="To find it by. They are kept in lower case.")
    variants: list[Variant] = Field(
        min_length=MIN_VARIANTS,
        max_length=MAX_VARIANTS,
        description="The first is the control, or the incumbent ranker.",
    )
    interleaving: Interleaving | None = None
    traffic: float = Field(100.0, gt=0, le=100, description="The percentage of all users who take part.")
    layer: Name | None = Field(None, description="Experiments in one layer share no user.")
    targeting: Targeting = Field(None, description="A condition that a user's attributes must meet.")
    overrides: dict[UserId, Name] = Field(
        {}, max_length=MAX_OVERRIDES, description="A variant for each of these user ids, which the analysis leaves out."
    )
    primary_metric: Name = DEFAULT_PRIMARY
    guardrails: list[Guardrail] = Field(
        [Guardrail.model_validate({"metric": key}) for key in DEFAULT_GUARDRAILS], max_length=MAX_GUARDRAILS
    )
    extra_metrics: list[Name] = Field([], max_length=50, description="Your own metrics, to report beside the built-in.")
    trigger: Trigger | None = None
    thresholds: Thresholds = Thresholds.model_validate({})
    mde: Positive | None = Field(None, description="The smallest effect worth finding, in the primary metric's units.")
    planned_users: int | None = Field(None, ge=MIN_VARIANTS, le=10**10, description="In all variants together.")
    whole_weeks: bool = Field(True, description="Ship only after a whole number of weeks.")
    pause_on_harm: bool = Field(False, description="Pause it as soon as a result shows harm.")
    started_at: Past | None = Field(None, description="Only for an experiment that is assigned elsewhere.")
    stopped_at: Past | None = None

    @model_validator(mode="before")
    @classmethod
    def _interleaving_defaults(cls, raw: Any) -> Any:
        if not (isinstance(raw, dict) and raw.get("kind") == "interleaving"):
            return raw
        filled = {"guardrails": [], **raw, "interleaving": raw.get("interleaving") or {}}
        if isinstance(rankers := raw.get("variants"), list):
            filled["variants"] = [{"weight": 1} | each if isinstance(each, dict) else each for each in rankers]
        return filled

    @property
    def own_traffic(self) -> float:
        """How much of its slot a variant fills. In a layer, the layer's buckets limit the traffic instead."""
        return 100 if self.layer else self.traffic

    @property
    def slots(self) -> list[buckets.Range]:
        """An experiment that is assigned elsewhere has no buckets."""
        return [] if self.started_at else buckets.slots([variant.weight for variant in self.variants])

    @property
    def ranges(self) -> list[buckets.Range]:
        return [buckets.fill(slot, self.own_traffic) for slot in self.slots]


def validate(raw: object, metrics: Mapping[str, Metric] | None = None) -> Definition:
    """Raises a ValidationError whose keys are paths. It may use these `metrics`, or else those now on offer."""
    try:
        definition = parse(Definition, raw, _SIZE_MESSAGES)
    except ValidationError as error:
        raise ValidationError(_further_problems(raw, error.message_dict, metrics) | error.message_dict) from None
    refuse(_problems(definition, metrics))
    return definition


def _problems(definition: Definition, metrics: Mapping[str, Metric] | None) -> Problems:
    if definition.owner and not User.objects.filter(username=definition.owner).exists():
        yield "owner", f"There is no user “{definition.owner}”."
    yield from _variant_problems(definition)
    yield from _audience_problems(definition)
    yield from _holdout_problems(definition)
    yield from _interleaving_problems(definition)
    yield from metric_problems(definition, metrics or catalogue(metric_keys(definition.model_dump())))
    yield from _trigger_problems(definition)
    yield from _date_problems(definition)


def _further_problems(raw: object, wrong: Mapping[str, Any], metrics: Mapping[str, Metric] | None) -> dict[str, Any]:
    """What else is amiss once the `wrong` paths are set aside, so that one reply can name every fault."""
    if not isinstance(raw, dict):
        return {}
    try:
        rest = parse(Definition, _without(raw, wrong))
    except ValidationError:
        return {}
    unsure = [pattern for name, pattern in _DEPENDENT.items() if any(path.split(".")[0] == name for path in wrong)]
    return {path: text for path, text in _problems(rest, metrics) if not any(re.fullmatch(p, path) for p in unsure)}


def _without(raw: dict[str, Any], wrong: Collection[str]) -> dict[str, Any]:
    """With stand-ins in the wrong cells of variants and guardrails, and defaults for other wrong fields."""
    rest, unmended = dict(raw), set(wrong)
    for name, cells in _STAND_INS.items():
        if isinstance(rows := raw.get(name), list) and name not in wrong:
            rest[name] = list(rows)
            for (index, row), cell in product(enumerate(rows), cells):
                if isinstance(row, dict) and (path := f"{name}.{index}.{cell}") in wrong:
                    rest[name][index] = rest[name][index] | {cell: path if cell == "key" else cells[cell]}
                    unmended.remove(path)
    for path in unmended:
        rest.pop(path.partition(".")[0], None)
    return {"key": "key", "variants": [{"key": key, "weight": 1} for key in "ab"]} | rest


def _repeats(names: Sequence[str]) -> list[int]:
    return [index for index, name in enumerate(names) if name in names[:index]]


def _variant_problems(definition: Definition) -> Problems:
    for index in _repeats([variant.key for variant in definition.variants]):
        yield f"variants.{index}.key", "Another variant has this key."
    for index, (start, end) in enumerate(definition.ranges):
        if start == end:
            yield f"variants.{index}.weight", NO_BUCKETS


def _audience_problems(definition: Definition) -> Problems:
    if definition.layer and not Layer.objects.filter(key=definition.layer).exists():
        yield "layer", f"There is no layer “{definition.layer}”. Create it first."
    if definition.layer and not buckets.for_traffic(definition.traffic):
        yield "traffic", f"The least that a layer can give is one bucket, which is {buckets.percent(1)}."
    keys = [variant.key for variant in definition.variants]
    for user, variant in definition.overrides.items():
        if variant not in keys:
            yield "overrides", f"The override for {user} names “{variant}”, which is not one of {', '.join(keys)}."
    for name in ("layer", "targeting", "overrides", "pause_on_harm"):
        if getattr(definition, name) and definition.started_at:
            yield name, "An experiment that is assigned elsewhere cannot have this."
        elif getattr(definition, name) and definition.kind == "holdout":
            yield name, "A holdout divides all users, so it cannot have this."


def _holdout_problems(definition: Definition) -> Problems:
    if definition.kind != "holdout":
        return
    if len(definition.variants) != 2:
        yield "variants", "A holdout has two variants: first those held out, then the rest."
    if definition.traffic != 100:
        yield "traffic", "A holdout divides all users. Its first variant's weight says how many are held out."
    if definition.started_at:
        yield "started_at", "A holdout cannot be assigned elsewhere."


def _interleaving_problems(definition: Definition) -> Problems:
    if definition.interleaving is None:
        return
    if definition.kind != "interleaving":
        yield "interleaving", "Only an experiment of the kind “interleaving” has this."
        return
    yield from _merging_problems(definition.interleaving, len(definition.variants))
    if len({ranker.weight for ranker in definition.variants}) > 1:
        yield "variants", "Every user sees all the rankers, so leave their weights out."
    for name in ("guardrails", "trigger", "extra_metrics"):
        if getattr(definition, name):
            yield name, "Interleaving has no control group to compare with. Give this to the A/B test that follows."


def _merging_problems(merging: Interleaving, rankers: int) -> Problems:
    if merging.method == "competitive_pairs" and rankers > 2:
        yield "interleaving.method", "Competitive pairs takes two rankers. Choose team_draft or pairwise_preference."
    if merging.aa and merging.method != "team_draft":
        yield "interleaving.method", "An A/A run needs team_draft: the other methods give equal lists no credit."
    if merging.credit in ("exposure", "search", "dwell"):
        yield "interleaving.credit", "Choose satisfied_click, click, or an event of your own, such as purchase."


def metric_problems(definition: Definition, metrics: Mapping[str, Metric]) -> Problems:
    for index in _repeats([guardrail.metric for guardrail in definition.guardrails]):
        yield f"guardrails.{index}.metric", "This metric is a guardrail already."
    for index, guardrail in enumerate(definition.guardrails):
        path, metric = f"guardrails.{index}", metrics.get(guardrail.metric)
        yield from _choice_problems(f"{path}.metric", guardrail.metric, metric)
        yield from _size_problems(f"{path}.margin", metric, guardrail.margin)
        if metric and metric.unit != "rate" and guardrail.margin is None:
            yield f"{path}.margin", "Only rates have a default margin. Give the largest tolerable loss."
    yield from _choice_problems("primary_metric", definition.primary_metric, metrics.get(definition.primary_metric))
    yield from _size_problems("mde", metrics.get(definition.primary_metric), definition.mde)
    for index, key in enumerate(definition.extra_metrics):
        if key not in metrics:
            yield f"extra_metrics.{index}", _unknown(key)


def _unknown(key: str) -> str:
    choices = ", ".join(metric.key for metric in BUILT_IN.values() if metric.better != "neither")
    return f"There is no metric “{key}”, or it is archived. Choose one of your own, or from {choices}."


def _choice_problems(path: str, key: str, metric: Metric | None) -> Problems:
    if metric is None:
        yield path, _unknown(key)
    elif metric.better == "neither":
        yield path, f"{key} has no better direction, so it cannot decide an experiment. It can still be reported."


def _size_problems(path: str, metric: Metric | None, size: float | None) -> Problems:
    if metric and metric.unit == "rate" and size is not None and size >= 1:
        yield path, "A rate runs from 0 to 1, so write one percentage point as 0.01."


def _trigger_problems(definition: Definition) -> Problems:
    if (trigger := definition.trigger) is None:
        return
    if trigger.kind == "rule" and not trigger.condition:
        yield "trigger.condition", "A rule needs at least one condition."
    if trigger.kind != "rule" and trigger.condition is not None:
        yield "trigger.condition", "Only a trigger of the kind “rule” has a condition."


def _date_problems(definition: Definition) -> Problems:
    if definition.stopped_at is None:
        return
    if definition.started_at is None:
        yield "stopped_at", "This is only for an experiment that is assigned elsewhere. Give its start too."
    elif definition.stopped_at < definition.started_at:
        yield "stopped_at", "The stop must come after the start."
