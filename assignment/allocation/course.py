"""What has happened to an experiment's allocation so far. `Plan` documents the fields."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, Self

import msgspec
from msgspec.structs import replace

from assignment.plan import Ramp


class Course(msgspec.Struct, frozen=True):
    phase: int = 1
    phase_started_at: datetime | None = None
    ramps: tuple[Ramp, ...] = ()
    pauses: tuple[tuple[datetime, datetime | None], ...] = ()
    dropped: tuple[str, ...] = ()
    excluded_users: tuple[str, ...] = ()

    @property
    def is_paused(self) -> bool:
        return bool(self.pauses) and self.pauses[-1][1] is None

    def stored(self) -> dict[str, Any]:
        return msgspec.to_builtins(self)

    def next_phase(self, at: datetime) -> Self:
        return replace(self, phase=self.phase + 1, phase_started_at=at, ramps=())

    def ramped(self, at: datetime, split_before: dict[str, float]) -> Self:
        return replace(self, ramps=(*self.ramps, Ramp(at, split_before)))

    def paused(self, at: datetime) -> Self:
        return replace(self, pauses=(*self.pauses, (at, None)))

    def resumed(self, at: datetime) -> Self:
        return replace(self, pauses=(*self.pauses[:-1], (self.pauses[-1][0], at)))

    def dropping(self, variants: Iterable[str]) -> Self:
        return replace(self, dropped=(*self.dropped, *variants))

    def excluding(self, users: Iterable[str]) -> Self:
        return replace(self, excluded_users=tuple(sorted({*self.excluded_users, *users})))
