"""A temporary copy of checked events, in files that the engine scans."""

from collections import Counter
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from analysis import arrow_files
from analysis.searches import for_scanning
from ingest.errors import InputError
from ingest.validation import Checked, count_types


def spool(batches: Iterable[Checked], folder: Path) -> tuple[list[str], Counter[str], Counter[str]]:
    """Write each batch while the next one is read. Gives the files, and the rejected and kept events by type."""
    files: list[str] = []
    rejected, kept, first_reason = Counter[str](), Counter[str](), None
    writing: Future[None] | None = None
    with ThreadPoolExecutor(1) as writer:
        for batch in batches:
            rejected.update(batch.rejected_types.get(index, "") for index, _ in batch.rejected)
            kept.update(count_types(batch.events["type"]))
            first_reason = first_reason or next((rejection.reason for rejection in batch.rejected), None)
            if writing:
                writing.result()
            if batch.events.num_rows:
                files.append(str(folder / f"{len(files)}{arrow_files.SUFFIX}"))
                writing = writer.submit(arrow_files.write, for_scanning(batch.events), files[-1])
    if not writing:
        cause = f"all {rejected.total():,} rows were rejected, the first because of this: {first_reason}"
        raise InputError(f"There are no events to analyse: {cause if rejected else 'the input is empty'}.")
    writing.result()
    return files, rejected, kept
