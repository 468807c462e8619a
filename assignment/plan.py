"""The analysis plan: what is frozen when an experiment starts. Free of Django, so that a file can have one too."""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

from assignment.metrics import BUILT_IN, DEFAULT_GUARDRAILS, DEFAULT_PRIMARY, Metric

MAX_VARIANTS = 20


class Thresholds(Struct, frozen=True):
    """The numbers in the rules that turn events into searches."""

    session_gap_seconds: float = 1800
    typing_seconds: float = 2
    satisfied_seconds: float = 30
    reformulation_seconds: float = 300
    word_overlap: float = 1 / 2
    edit_share: float = 1 / 3


class Guardrail(Struct, frozen=True):
    metric: str
    # The largest tolerable loss, in the metric's units. A rate may leave it to the default.
    margin: float | None = None


class Trigger(Struct, frozen=True):
    kind: Literal["rankings", "flag", "rule"]
    k: int = 10
    condition: dict[str, Any] | None = None


class Interleaving(Struct, frozen=True):
    method: Literal["competitive_pairs", "team_draft", "pairwise_preference"] = "competitive_pairs"
    # What earns a ranker credit: "satisfied_click", "click", or the type of any other event that names a result.
    credit: str = "satisfied_click"
    # Every ranker gets the first one's list, so any preference is a fault or chance.
    aa: bool = False


class Ramp(Struct, frozen=True):
    """The bucket counts until a rise in traffic. Rounding makes their shares differ a little from later ones."""

    until: datetime
    split: dict[str, float]


class Plan(Struct, frozen=True, kw_only=True):
    experiment: str
    # Each variant's expected share of the users, in any unit. The first is the control.
    split: dict[str, float]
    primary_metric: str = DEFAULT_PRIMARY
    guardrails: tuple[Guardrail, ...] = tuple(map(Guardrail, DEFAULT_GUARDRAILS))
    metrics: tuple[Metric, ...] = tuple(BUILT_IN.values())
    trigger: Trigger | None = None
    # With this, the keys of `split` are rankers, and every user sees them all.
    interleaving: Interleaving | None = None
    thresholds: Thresholds = Thresholds()
    mde: float | None = None
    # In all variants together. It selects the group-sequential test.
    planned_users: int | None = None
    whole_weeks: bool = True
    # The textbook analysis: all traffic, one look, and no covariates, capping, bot removal or multiplicity correction.
    plain: bool = False
    assigned_elsewhere: bool = False
    started_at: datetime | None = None
    stopped_at: datetime | None = None

    # The rest follows the allocation, which may change while the experiment runs.
    # New weights or less traffic change what some users get, so they start a phase that is analysed on its own.
    phase: int = 1
    phase_started_at: datetime | None = None
    # In order, within this phase. `split` is the one since the last of them.
    ramps: tuple[Ramp, ...] = ()
    # Everyone gets the default during a pause, so its searches do not count. A pause that goes on has no end.
    pauses: tuple[tuple[datetime, datetime | None], ...] = ()
    # Variants that were dropped, and are no longer in `split`.
    dropped: tuple[str, ...] = ()
    # The ids of all users who ever had an override.
    excluded_users: tuple[str, ...] = ()

    @property
    def control(self) -> str:
        return next(iter(self.split))

    @property
    def paused(self) -> bool:
        return any(end is None for _, end in self.pauses)
