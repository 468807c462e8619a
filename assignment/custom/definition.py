"""What an analyst writes to define a metric, and the `Metric` that it stands for."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, StringConstraints

from assignment import conditions, triggers
from assignment.metrics import BUILT_IN, Better, EventSum, Metric
from assignment.schema import Name, Problems, Storable, Strict, parse, refuse

MAX_WINDOW_HOURS = 366 * 24
_SEARCH_EVENTS = ("search", "click", "dwell", "exposure")
_SINGULAR = {"searches": "search", "sessions": "session", "users": "exposed user"}


def _key(key: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_]*", key):
        raise ValueError("Use lower-case letters, digits and _ only, starting with a letter.")
    if key in BUILT_IN:
        raise ValueError("A built-in metric has this key.")
    return key


def _event(name: str) -> str:
    # Ingestion reads these four in any letter case.
    return name.lower() if name.lower() in _SEARCH_EVENTS else name


def _condition(condition: dict[str, Any]) -> dict[str, Any] | None:
    return triggers.checked(condition) or None


EventType = Annotated[Name, AfterValidator(_event)]
Condition = Annotated[dict[str, Any], Storable, AfterValidator(_condition)]


class MetricDefinition(Strict):
    key: Annotated[Name, AfterValidator(_key)]
    label: Name | None = Field(None, description="Its name on pages. By default, made from the key.")
    kind: Literal["conversion", "count", "sum", "ratio", "quantile"]
    event: EventType = Field(description="The `type` of the events that count.")
    condition: Condition | None = Field(None, description="On those events' attributes.")
    measure: Literal["count", "value"] | None = Field(None, description="What a ratio adds up. By default, `count`.")
    per: Literal["events", "searches", "sessions", "users"] | None = Field(None, description="A ratio's denominator.")
    per_event: EventType | None = Field(None, description="With `per: events`, the type that is counted.")
    per_condition: Condition | None = None
    quantile: float | None = Field(None, description="Between 0 and 1: the median is 0.5.")
    window_hours: float | None = Field(
        None, gt=0, le=MAX_WINDOW_HOURS, description="Events count for this long after a user's first exposure."
    )
    better: Better = "higher"
    notes: Annotated[str, StringConstraints(max_length=10_000), Storable] = ""

    @property
    def top(self) -> EventSum:
        if self.kind == "ratio":
            return EventSum(self.event, self.measure or "count", self.condition)
        if self.kind == "conversion":
            return EventSum(self.event, "any", self.condition)
        return EventSum(self.event, "count" if self.kind == "count" else "value", self.condition)

    @property
    def bottom(self) -> EventSum | None:
        if self.kind == "quantile":
            return EventSum(self.event, "count", self.condition)
        return EventSum(self.per_event, "count", self.per_condition) if self.per_event else None

    def metric(self) -> Metric:
        return Metric(
            key=self.key,
            label=self.label or self.key.replace("_", " ").capitalize(),
            description=_sentence(self),
            better=self.better,
            unit="rate" if self.kind == "conversion" else "number",
            numerator="events",
            denominator="events" if self.bottom else self.per or "users",
            quantile=self.quantile,
            top=self.top,
            bottom=self.bottom,
            window_hours=self.window_hours,
        )


def validate(raw: object) -> MetricDefinition:
    """Raises a ValidationError whose keys are the fields' names."""
    definition = parse(MetricDefinition, raw)
    refuse(_value_problems(definition), _condition_problems(definition), _kind_problems(definition))
    return definition


def _kind_problems(definition: MetricDefinition) -> Problems:
    owners = (
        ("a ratio", definition.kind == "ratio", "per", "measure"),
        ("a ratio per event", definition.per == "events", "per_event", "per_condition"),
        ("a quantile", definition.kind == "quantile", "quantile"),
    )
    for owner, applies, required, *optional in owners:
        if applies and getattr(definition, required) is None:
            yield required, f"This is required for {owner}."
        for name in (required, *optional):
            if not applies and getattr(definition, name) is not None:
                yield name, f"This is only for {owner}."


def _condition_problems(definition: MetricDefinition) -> Problems:
    for path, side in (("per_condition", definition.bottom), ("condition", definition.top)):
        if side and side.event != "search" and set(side.condition or ()) & set(triggers.QUERY_FIELDS):
            yield path, "Only search events have a query."


def _value_problems(definition: MetricDefinition) -> Problems:
    if definition.quantile is not None and not 0 < definition.quantile < 1:
        yield "quantile", "Should be between 0 and 1: write the 95th percentile as 0.95."
    if definition.top.aggregate == "value" and definition.event in _SEARCH_EVENTS:
        yield "event", f"{definition.event.capitalize()} events have no value. Use an event type of your own."
    if definition.kind == "ratio" and definition.top == definition.bottom:
        yield "per_event", "These are the same events as above, so the ratio would always be 1."


def _sentence(definition: MetricDefinition) -> str:
    top, bottom = definition.top, definition.bottom
    if definition.kind == "conversion":
        text = f"The share of exposed users with at least one {_events(top, 'event')}"
    elif definition.quantile:
        text = f"The value that {100 * definition.quantile:g}% of {_events(top, 'events')} do not exceed"
    else:
        each = _events(bottom, "event") if bottom else _SINGULAR[definition.per or "users"]
        text = f"The {'number' if top.aggregate == 'count' else 'total value'} of {_events(top, 'events')} per {each}"
    hours = definition.window_hours
    return f"{text}, within {hours:g} hour{'' if hours == 1 else 's'} of first exposure." if hours else f"{text}."


def _events(side: EventSum, noun: str) -> str:
    clauses = " and ".join(map(str, conditions.parse(side.condition or {})))
    return f"“{side.event}” {noun}" + (f" (where {clauses})" if clauses else "")
