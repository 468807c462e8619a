"""What to do about files whose columns are not the expected ones."""

import shlex
from collections.abc import Sequence

from ingest.glance import Glance
from ingest.mapping.model import Mapping
from ingest.mapping.suggesting import TableGuess, guess_table, suggest
from ingest.sources import FilePath

_TYPE = 'If every row of a file has one type, name it in a mapping: {"files": {"orders*": "purchase"}}.'


def advice(paths: Sequence[FilePath], files: Sequence[Glance], given: Mapping) -> str:
    names = shlex.join(map(str, paths))
    if table := guess_table(files[0]):
        return table_advice(names, table)
    mapping, notes = suggest(files, given)
    if given.columns or mapping == given:
        return f"Name the columns in a mapping: `tiebreak mappings suggest {names}` drafts one. {_TYPE}"
    return "\n".join(
        [
            "This mapping may fit:",
            mapping.to_json(),
            *notes,
            f"To see its events and save it: tiebreak mappings suggest {names} --save NAME",
            "Then add --mapping NAME. A JSON file serves too: --mapping FILE.",
        ]
    )


def table_advice(names: str, table: TableGuess) -> str:
    options = ["--variant", table.variant, *(["--user", table.user] if table.user else [])]
    options += [word for metric in table.metrics[:5] for word in ("--metric", metric)]
    return (
        f"It looks like a per-user table. The first metric decides:\n  tiebreak analyze {names} {shlex.join(options)}"
    )
