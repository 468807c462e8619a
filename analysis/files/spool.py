"""A temporary copy of checked events, in files that the engine scans."""

from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from analysis import arrow_files
from analysis.searches import for_scanning
from ingest.errors import InputError
from ingest.validation import Checked


def spool(batches: Iterable[Checked], folder: Path) -> tuple[list[str], int]:
    """Write each batch while the next one is read."""
    files: list[str] = []
    rejected, first_reason = 0, None
    writing: Future[None] | None = None
    with ThreadPoolExecutor(1) as writer:
        for batch in batches:
            rejected += len(batch.rejected)
            first_reason = first_reason or next((rejection.reason for rejection in batch.rejected), None)
            if writing:
                writing.result()
            if batch.events.num_rows:
                files.append(str(folder / f"{len(files)}{arrow_files.SUFFIX}"))
                writing = writer.submit(arrow_files.write, for_scanning(batch.events), files[-1])
    if not writing:
        cause = f"all {rejected:,} rows were rejected, the first because of this: {first_reason}"
        raise InputError(f"There are no events to analyse: {cause if rejected else 'the input is empty'}.")
    writing.result()
    return files, rejected
