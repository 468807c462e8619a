"""What makes an experiment's definition valid. The API and the form both go through `validate`."""

import json
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal

import pydantic
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from pydantic import AfterValidator, ConfigDict, Field, StringConstraints
from pydantic_core import ErrorDetails

from assignment import conditions, plan, triggers
from assignment.allocation import bucket_ranges
from assignment.metrics import BUILT_IN, DEFAULT_GUARDRAILS, DEFAULT_PRIMARY
from tiebreak_sdk import BUCKETS

MIN_VARIANTS, MAX_VARIANTS = 2, 20
MAX_JSON_BYTES = 256 * 1024
MAX_JSON_DEPTH = 32
CLOCK_SKEW = timedelta(minutes=5)
_DAY = 86_400
_DEFAULTS = plan.Thresholds()

_MESSAGES = {
    "missing": "This is required.",
    "string_too_short": "This is required.",
    "extra_forbidden": "There is no such field.",
    "model_type": "Should be an object.",
    "dict_type": "Should be a JSON object.",
    "float_parsing": "Should be a number.",
    "int_parsing": "Should be a whole number.",
    "int_from_float": "Should be a whole number.",
    "string_pattern_mismatch": "Use letters, digits and . _ : - only, starting with a letter or digit.",
    "datetime_from_date_parsing": "Should be a date and time, such as 2026-03-01T09:00:00Z.",
}

Problems = Iterator[tuple[str, str]]


def _check_nested(value: object, depth: int = 0) -> None:
    if depth > MAX_JSON_DEPTH:
        raise ValueError(f"This is nested more than {MAX_JSON_DEPTH} levels deep.")
    if isinstance(value, str) and "\0" in value:
        raise ValueError("Text cannot hold a NUL character.")
    if isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_nested(item, depth + 1)


def _storable(value: Any) -> Any:
    """Only what both databases can keep as JSON."""
    _check_nested(value)
    if len(json.dumps(value, allow_nan=False, ensure_ascii=False).encode()) > MAX_JSON_BYTES:
        raise ValueError(f"This is larger than {MAX_JSON_BYTES // 1024} KB.")
    return value


def _directed_metric(key: str) -> str:
    if key not in BUILT_IN:
        choices = ", ".join(metric.key for metric in BUILT_IN.values() if metric.better != "neither")
        raise ValueError(f"There is no metric “{key}”. Choose from {choices}.")
    if BUILT_IN[key].better == "neither":
        raise ValueError(f"{key} has no better direction, so it cannot decide an experiment. It is still reported.")
    return key


def _past(moment: datetime) -> datetime:
    moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    if moment > datetime.now(UTC) + CLOCK_SKEW:
        raise ValueError("This is in the future. A time with no zone is in UTC.")
    if moment.year < 1970:
        raise ValueError("This is before 1970.")
    return moment.astimezone(UTC)


def _rule(condition: dict[str, Any]) -> dict[str, Any]:
    for clause in conditions.parse(condition):
        triggers.check_rule(clause)
    return condition


Storable = AfterValidator(_storable)
Name = Annotated[str, StringConstraints(min_length=1, max_length=100), Storable]
DirectedMetric = Annotated[Name, AfterValidator(_directed_metric)]
Positive = Annotated[float, Field(gt=0)]
Past = Annotated[datetime, AfterValidator(_past)]


class _Strict(pydantic.BaseModel):
    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, str_strip_whitespace=True, coerce_numbers_to_str=True
    )


class Variant(_Strict):
    key: Name
    weight: Positive = Field(description="Its share of the experiment's users, in any unit.")
    params: Annotated[dict[Any, Any], Storable] = Field({}, description="Returned with each assignment.")


class Guardrail(_Strict):
    metric: DirectedMetric
    margin: Positive | None = Field(None, description="The largest tolerable loss, in the metric's units.")


class Trigger(_Strict):
    kind: Literal["rankings", "flag", "rule"]
    k: int = Field(plan.Trigger("rankings").k, ge=1, le=1000)
    condition: Annotated[dict[str, Any], Storable, AfterValidator(_rule)] | None = None


class Thresholds(_Strict):
    session_gap_seconds: float = Field(_DEFAULTS.session_gap_seconds, gt=0, le=7 * _DAY)
    typing_seconds: float = Field(_DEFAULTS.typing_seconds, ge=0, le=_DAY)
    satisfied_seconds: float = Field(_DEFAULTS.satisfied_seconds, ge=0, le=_DAY)
    reformulation_seconds: float = Field(_DEFAULTS.reformulation_seconds, gt=0, le=_DAY)
    word_overlap: float = Field(_DEFAULTS.word_overlap, gt=0, le=1)
    edit_share: float = Field(_DEFAULTS.edit_share, ge=0, le=1)


class Definition(_Strict):
    key: str = Field(min_length=1, max_length=100, pattern=r"^[A-Za-z0-9][A-Za-z0-9._:-]*$")
    hypothesis: Annotated[str, StringConstraints(max_length=10_000), Storable] = ""
    variants: list[Variant] = Field(
        min_length=MIN_VARIANTS, max_length=MAX_VARIANTS, description="The first is the control."
    )
    traffic: float = Field(100.0, gt=0, le=100, description="The percentage of all users who take part.")
    primary_metric: DirectedMetric = DEFAULT_PRIMARY
    guardrails: list[Guardrail] = Field(
        [Guardrail.model_validate({"metric": key}) for key in DEFAULT_GUARDRAILS], max_length=50
    )
    trigger: Trigger | None = None
    thresholds: Thresholds = Thresholds.model_validate({})
    mde: Positive | None = Field(None, description="The smallest effect worth finding, in the primary metric's units.")
    planned_users: int | None = Field(None, ge=MIN_VARIANTS, le=10**10, description="In all variants together.")
    started_at: Past | None = Field(None, description="Only for an experiment that is assigned elsewhere.")
    stopped_at: Past | None = None

    @property
    def ranges(self) -> list[tuple[int, int]]:
        """Each variant's buckets. An experiment that is assigned elsewhere has none."""
        return [] if self.started_at else bucket_ranges([variant.weight for variant in self.variants], self.traffic)


def validate(raw: object) -> Definition:
    """Raises a ValidationError whose keys are paths, such as `variants.1.weight`."""
    try:
        definition = Definition.model_validate(raw)
    except pydantic.ValidationError as error:
        raise ValidationError(dict(map(_problem, error.errors()))) from None
    checks = (_variant_problems, _metric_problems, _trigger_problems, _date_problems)
    if problems := {path: message for check in checks for path, message in check(definition)}:
        raise ValidationError(problems)
    return definition


def _problem(error: ErrorDetails) -> tuple[str, str]:
    path = ".".join(map(str, error["loc"])) or NON_FIELD_ERRORS
    if path == "variants" and error["type"] in ("too_short", "too_long"):
        return path, f"An experiment needs {MIN_VARIANTS} to {MAX_VARIANTS} variants."
    if error["type"] == "value_error":
        return path, str(error["ctx"]["error"])
    return path, _MESSAGES.get(error["type"], error["msg"].replace("Input should", "Should") + ".")


def _repeats(names: Sequence[str]) -> list[int]:
    return [index for index, name in enumerate(names) if name in names[:index]]


def _variant_problems(definition: Definition) -> Problems:
    for index in _repeats([variant.key for variant in definition.variants]):
        yield f"variants.{index}.key", "Another variant has this key."
    for index, (start, end) in enumerate(definition.ranges):
        if start == end:
            yield (
                f"variants.{index}.weight",
                f"This variant would get none of the {BUCKETS:,} buckets. Raise its weight or the traffic.",
            )


def _metric_problems(definition: Definition) -> Problems:
    for index in _repeats([guardrail.metric for guardrail in definition.guardrails]):
        yield f"guardrails.{index}.metric", "This metric is a guardrail already."
    for index, guardrail in enumerate(definition.guardrails):
        if guardrail.margin is None and BUILT_IN[guardrail.metric].unit != "rate":
            yield f"guardrails.{index}.margin", "Only rates have a default margin. Give the largest tolerable loss."
        yield from _size_problems(f"guardrails.{index}.margin", guardrail.metric, guardrail.margin)
    yield from _size_problems("mde", definition.primary_metric, definition.mde)


def _size_problems(path: str, metric: str, size: float | None) -> Problems:
    if size is not None and size >= 1 and BUILT_IN[metric].unit == "rate":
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
