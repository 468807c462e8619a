"""The events, plan and cutoff that a snapshot's numbers were computed from."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import msgspec
from django.conf import settings

from analysis.models import Snapshot
from analysis.result import Result
from assignment.plan import Plan
from ingest.errors import InputError


def inputs_of(snapshot: Snapshot) -> tuple[list[str], Plan, datetime | None]:
    for origin in _origins(snapshot):
        if (files := _files_at(origin.store_version)) is not None:
            # An experiment that was over when it was imported is analysed as a file, with every session closed.
            monitoring, plan = origin.result().monitoring, msgspec.json.decode(origin.plan_json, type=Plan)
            cutoff = None if monitoring.method == "one_look" else origin.cutoff
            if monitoring.reworked:
                plan = msgspec.structs.replace(plan, stopped_at=monitoring.ended_at)
            return files, plan, cutoff
    raise InputError("The store no longer has the events as this result saw them. Refresh it, then export again.")


def _origins(snapshot: Snapshot) -> Iterator[Snapshot]:
    """Past the plan's end, a snapshot repeats the numbers of an earlier one though it has seen more events."""
    result = snapshot.result()
    if result.monitoring.ended_at:
        earlier = snapshot.experiment.snapshots.filter(phase=snapshot.phase, pk__lt=snapshot.pk).order_by("pk")
        yield from (other for other in earlier.iterator(20) if _numbers(result) <= _numbers(other.result()))
    yield snapshot


def _numbers(result: Result) -> set[tuple[object, ...]]:
    rows = [(row.metric, row.variant, row.control_value, row.value, row.count, row.std_error) for row in result.metrics]
    return {*rows, *((pair.a, pair.b, pair.impressions, pair.credit, pair.std_error) for pair in result.interleaving)}


def _files_at(version: int | None) -> list[str] | None:
    from deltalake import DeltaTable
    from deltalake.exceptions import DeltaError

    if version is None:
        return []
    with suppress(DeltaError):
        files = DeltaTable(settings.EVENT_STORE, version=version).file_uris()
        if all(Path(file).exists() for file in files):
            return files
    return None
