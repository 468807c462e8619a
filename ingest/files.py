"""Event files, read and validated in batches of bounded size. The format is told from the contents."""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import pyarrow as pa

from ingest import dates, scalars
from ingest.errors import InputError
from ingest.glance import Glance, glance
from ingest.mapping import Mapping, applying, fitting
from ingest.mapping.advice import advice
from ingest.mapping.linking import Searches
from ingest.parts import Part, parts
from ingest.readable import readable
from ingest.sources import FilePath, opened
from ingest.validation import Checked

OnProgress = Callable[[float], None]
_THREADS = min(pa.cpu_count(), 4)


def read_events(
    paths: Sequence[FilePath], on_progress: OnProgress | None = None, mapping: Mapping | None = None
) -> Iterator[Checked]:
    """Batches in file order. Each names its file in `source`, and its indexes are row numbers from 1."""
    mapping = mapping or Mapping()
    sizes = [_size(path) for path in paths]
    files = [glance_at(path, mapping) for path in paths]
    plans = list(zip(paths, files, _fit_all(paths, files, mapping), strict=True))
    searches = None
    if mapping.derive_search_ids and not mapping.click_in_row:
        searches = Searches(checked.events for plan in plans for checked, _ in read_file(*plan))
    for number, plan in enumerate(plans):
        for checked, fraction in read_file(*plan, searches):
            yield checked
            if on_progress:
                on_progress((sum(sizes[:number]) + sizes[number] * fraction) / sum(sizes))


def _size(path: FilePath) -> int:
    with opened(path) as source:
        return source.size


def glance_at(path: FilePath, mapping: Mapping) -> Glance:
    with readable(path, mapping) as source:
        return glance(source, str(path), mapping)


def _fit_all(paths: Sequence[FilePath], files: Sequence[Glance], mapping: Mapping) -> list[Mapping]:
    """Fitting every file first finds an unusable one before any long work."""
    fitting.check_columns_exist(files, mapping)
    try:
        return [fit(path, file, mapping) for path, file in zip(paths, files, strict=True)]
    except fitting.Unmapped as error:
        raise InputError(f"{error}\n{advice(paths, files, mapping)}") from error


def fit(path: FilePath, file: Glance, mapping: Mapping) -> Mapping:
    try:
        fitted = fitting.fit(file, mapping)
    except InputError as error:
        raise type(error)(f"{path}: {error}") from error
    times = [value.strip() for value in file.values(*fitted.paths("timestamp")) if isinstance(value, str)]
    if fitted.day_first is None and dates.needs_order(
        pa.array([time for time in times if time.isascii()], pa.string())
    ):
        return fitted.changed(day_first=_order_of_dates(path, file, fitted))
    return fitted


def _order_of_dates(path: FilePath, file: Glance, mapping: Mapping) -> bool | None:
    """The first date that can be read only one way may be far into the file."""
    with readable(path, mapping) as source:
        for part in parts(source, file.header, mapping):
            times = part.given().columns.get("timestamp", pa.nulls(0))
            if (day_first := dates.order_of(scalars.to_text(scalars.plain(times)))) is not None:
                return day_first
    return None


def read_file(
    path: FilePath, file: Glance, fitted: Mapping, searches: Searches | None = None
) -> Generator[tuple[Checked, float], None, None]:
    with readable(path, fitted) as source:
        for checked, fraction in _in_parallel(partial(_check, fitted, searches), parts(source, file.header, fitted)):
            yield replace(checked, source=str(path)), fraction


def _check(mapping: Mapping, searches: Searches | None, part: Part) -> Checked:
    if mapping.dialect and part.records:
        return fitting.DIALECTS[mapping.dialect].convert(*part.records())
    return applying.check(part.given(), mapping, searches)


def _in_parallel(check: Callable[[Part], Checked], waiting: Iterator[Part]) -> Iterator[tuple[Checked, float]]:
    running: deque[tuple[Future[Checked], float]] = deque()
    with ThreadPoolExecutor(_THREADS) as pool:
        for part in waiting:
            running.append((pool.submit(check, part), part.fraction_read))
            if len(running) > _THREADS:
                future, fraction = running.popleft()
                yield future.result(), fraction
        for future, fraction in running:
            yield future.result(), fraction
