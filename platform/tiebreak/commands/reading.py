"""The options that say how to read a file, which reach a command as one `mapping`."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from ingest.mapping import Mapping, load

_SETTINGS = ("timezone", "day_first", "decimal", "position_base", "encoding", "sheet")
_OPTIONS = [
    click.option("--mapping", metavar="NAME|FILE", help="Your own columns and event names. See `tiebreak mappings`."),
    click.option("--timezone", metavar="ZONE", help="Of times that name none, such as Europe/Berlin. Default: UTC."),
    click.option("--day-first/--month-first", default=None, help="How to read 03/04/2026."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, where 1,234 is ambiguous."),
    click.option("--position-base", type=click.IntRange(0, 1), metavar="0|1", help="The top result's position."),
    click.option("--encoding", metavar="NAME", help="Of text, such as cp1252 or utf-16. Default: UTF-8."),
    click.option("--sheet", metavar="NAME", help="The sheet to read, when a workbook has several."),
]


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def with_mapping(mapping: str | None, **given: Any) -> None:
        settings = {name: given.pop(name) for name in _SETTINGS}
        command(mapping=(load(mapping) if mapping else Mapping()).changed(**settings), **given)

    decorated: Callable[..., None] = with_mapping
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated
