"""Exports of `tiebreak analyze`, where a file's ending chooses its format."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from msgspec.structs import replace

from analysis.exports.formats import Format, write
from analysis.exports.results import result_table
from analysis.exports.users import write_user_sums
from analysis.result import Result
from assignment.plan import Plan
from ingest.errors import InputError


def save_results(result: Result, target: Path) -> None:
    with _writing(target):
        write(result_table(result), target, _format(target))


def save_users(files: Sequence[str], plan: Plan, target: Path, sort_rankers: bool) -> None:
    """With no incumbent named, the result puts each pair of rankers in sorted order, and so must this."""
    if plan.interleaving and sort_rankers:
        plan = replace(plan, split=dict(sorted(plan.split.items())))
    with _writing(target):
        write_user_sums(files, plan, target, _format(target), lambda done, step: None)


def _format(target: Path) -> Format:
    return cast(Format, target.suffix[1:].lower())


@contextmanager
def _writing(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{target} cannot be written: {error.strerror or error}") from error
