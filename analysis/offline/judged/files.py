"""Qrels and runs, checked and put in order."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analysis.offline.judged import formats
from ingest.errors import InputError
from ingest.mapping import Mapping
from ingest.readable import readable
from ingest.sources import FilePath

# trec_eval sets memory aside for every grade up to the highest.
HIGHEST_GRADE = 10_000


def read_qrels(path: FilePath, mapping: Mapping | None = None) -> pa.Table:
    """`query`, `doc_id`, `grade` and, where the file has it, `iteration`. A judgment given twice counts once."""
    with readable(path, mapping or Mapping()) as source:
        table = formats.read(source, formats.QRELS)
        grades = table["grade"].to_numpy()
        if len(bad := np.flatnonzero((grades % 1 != 0) | (abs(grades) > HIGHEST_GRADE))):
            raise InputError(
                f"line {table['line'][bad[0]]}: the grade {grades[bad[0]]:g} is not a whole number up to "
                f"{HIGHEST_GRADE:,}. Use a scale such as 0 to 4, where 0 is not relevant."
            )
        first, again = _repeats(table)
        if (differ := grades[first] != grades[again]).any():
            raise InputError(f"{_repeat(table, first[differ][0], again[differ][0])}, with different grades. Keep one.")
    return table.take(np.delete(np.arange(len(table)), again)).drop_columns("line")


def read_run(path: FilePath, mapping: Mapping | None = None) -> pa.Table:
    """`query`, `doc_id` and `rank`, from 1, in that order. `stated_rank` follows the file's own rank column.

    As in trec_eval, the highest score is first and equal scores go by descending id. Ranks count only without scores.
    """
    with readable(path, mapping or Mapping()) as source:
        table = formats.read(source, formats.RUN)
        first, again = _repeats(table)
        if len(again):
            raise InputError(f"{_repeat(table, first[0], again[0])}. A run may list a document once for a query.")
    table = table.append_column("group", pa.array(_codes(table["query"])))
    by = ("score", "descending") if "score" in table.column_names else ("rank", "ascending")
    table = table.sort_by([("group", "ascending"), by, ("doc_id", "descending")])
    groups = table["group"].to_numpy()
    rank = np.arange(len(table)) - np.searchsorted(groups, groups) + 1
    stated = rank.copy()
    if "rank" in table.column_names:
        stated[np.lexsort((table["rank"].to_numpy(), groups))] = rank
    return pa.table({"query": table["query"], "doc_id": table["doc_id"], "rank": rank, "stated_rank": stated})


def _codes(ids: pa.ChunkedArray) -> np.ndarray:
    return np.concatenate([chunk.indices.to_numpy() for chunk in pc.dictionary_encode(ids).chunks], dtype=np.int64)


def _repeats(table: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    """The places of each two rows with the same query and document."""
    pairs = _codes(table["query"]) * len(table) + _codes(table["doc_id"])
    order = np.argsort(pairs, kind="stable")
    same = np.flatnonzero(np.diff(pairs[order]) == 0)
    return order[same], order[same + 1]


def _repeat(table: pa.Table, first: int, again: int) -> str:
    lines = f"lines {table['line'][first]} and {table['line'][again]}"
    return f'{lines} both have document "{table["doc_id"][first]!s:.80}" for query "{table["query"][first]!s:.80}"'
