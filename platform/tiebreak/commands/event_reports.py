"""An offline report from event logs or, where none are named, from the stored events."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from analysis.offline.report import Report
from ingest.errors import InputError
from ingest.mapping import Mapping
from tiebreak.commands.progress import progress_bar

# It takes files of validated events, and a function to tell of its progress.
Work = Callable[[Sequence[str], Callable[[float, str], None]], Report]


def report_on_events(paths: Sequence[Path], mapping: Mapping, work: Work) -> Report:
    return _on_files(paths, mapping, work) if paths else _on_store(work)


def _on_files(paths: Sequence[Path], mapping: Mapping, work: Work) -> Report:
    from analysis.files.logs import READING_SHARE
    from analysis.files.spool import spool
    from analysis.offline.clicks.words import rejections
    from ingest.files import read_events

    with tempfile.TemporaryDirectory(prefix="tiebreak-") as folder, progress_bar() as advance:
        batches = read_events(paths, lambda done: advance(READING_SHARE * done, "Reading events"), mapping)
        files, rejected, kept = spool(batches, Path(folder))
        report = work(files, lambda done, step: advance(READING_SHARE + (1 - READING_SHARE) * done, step))
    return replace(report, health=[*report.health, rejections(rejected, kept)]) if rejected else report


def _on_store(work: Work) -> Report:
    from tiebreak import boot

    boot.ready()
    from ingest import store

    if (stored := store.current()) is None:
        raise InputError("No events are stored. Name a log, or load one with `tiebreak import`.")
    with progress_bar() as advance:
        return work(stored.files, advance)
