"""The rows of a qrels or run file, whether it is in TREC's format or a table with a header."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ingest import limits, records, scalars
from ingest.delimited import first_rows
from ingest.errors import InputError
from ingest.sources import Layout, Rows, Source, column_key, match_columns
from ingest.tabular import read_rows

MOST_ROWS = 20_000_000
IDS = ("query", "doc_id")
# What a table may call each column, in order of preference.
HEADINGS = {
    "query": ("query_id", "qid", "topic", "topic_id", "query", "query_text"),
    "doc_id": ("doc_id", "docno", "document_id", "doc", "document", "corpus_id", "product_id", "pid"),
    "grade": ("grade", "relevance", "rel", "rating", "label", "judgment", "judgement", "score"),
    "rank": ("rank", "position"),
    "score": ("score",),
}
_KNOWN = {column_key(heading) for headings in HEADINGS.values() for heading in headings}
_ORDER = "Give the qrels first, then the runs."


@dataclass(frozen=True)
class Format:
    noun: str
    # A TREC line's fields.
    fields: tuple[str, ...]
    # A table needs at least one of these.
    numbers: tuple[str, ...]
    optional: tuple[str, ...] = ()


QRELS = Format("qrels", ("query", "iteration", "doc_id", "grade"), ("grade",), ("iteration",))
RUN = Format("a run", ("query", "Q0", "doc_id", "rank", "score", "tag"), ("rank", "score"))


def read(source: Source, form: Format) -> pa.Table:
    """The format's columns that the file has, with each row's `line` in the file."""
    if records.is_json(source):
        raise InputError(f"{form.noun} cannot be JSON. Give TREC's format ({' '.join(form.fields)}) or CSV.")
    parts, count = [], 0
    for rows in _table_rows(source, form) if _has_header(source) else _trec_rows(source, form):
        parts.append(_typed(rows, form))
        if (count := count + len(rows.numbers)) > MOST_ROWS:
            raise InputError(f"{form.noun} may have at most {MOST_ROWS:,} rows.")
    if not count:
        raise InputError("there are no rows.")
    return pa.concat_tables(parts)


def _has_header(source: Source) -> bool:
    return source.is_parquet or len(_KNOWN & set(map(column_key, first_rows(source, _KNOWN, 0)[0]))) > 1


def _table_rows(source: Source, form: Format) -> Iterator[Rows]:
    layout = Layout(
        choose=lambda header: _choose(header, form), names=_KNOWN, numbers=form.numbers, ids=IDS, labels=IDS
    )
    return read_rows(source, layout)


def _choose(header: Sequence[str], form: Format) -> dict[str, int]:
    found = {name: match_columns(header, [], headings) for name, headings in HEADINGS.items()}
    graded = found["grade"].keys() - {"score"}
    if form is QRELS and found["rank"] and not graded:
        raise InputError(f"this has ranks and no grades, so it looks like a run. {_ORDER}")
    if form is RUN and graded and not (found["rank"] or found["score"]):
        raise InputError(f"this has grades and no ranks or scores, so it looks like qrels. {_ORDER}")
    for choices in (("query",), ("doc_id",), form.numbers):
        if not any(found[name] for name in choices):
            columns = ", ".join(name[:40] for name in header[:50])
            raise InputError(f"there is no column named {' or '.join(choices)}. The columns are: {columns}")
    chosen = {name: next(iter(found[name].values())) for name in (*IDS, *form.numbers) if found[name]}
    return chosen | match_columns(header, [], form.optional)


def _trec_rows(source: Source, form: Format) -> Iterator[Rows]:
    text, done = io.TextIOWrapper(source.stream, "utf-8"), 0  # type: ignore[type-var]
    while part := text.read(limits.LINE_BYTES):
        source.check_expansion(source.stream.tell(), source.file.tell())
        part = (part + text.readline(limits.LINE_BYTES)).removesuffix("\n")
        lines = pc.utf8_trim_whitespace(pc.split_pattern(pa.array([part]), "\n").flatten())
        numbers = np.arange(done, done := done + len(lines)) + 1
        skipped = pc.or_(pc.is_in(lines, pa.array(["", "#"])), pc.starts_with(lines, "# "))
        kept = np.flatnonzero(~skipped.to_numpy(zero_copy_only=False))
        yield Rows(_fields(lines.take(kept), numbers[kept], form), numbers[kept], source.fraction_read())
    text.detach()


def _fields(lines: pa.Array, numbers: np.ndarray, form: Format) -> dict[str, pa.Array]:
    fields = pc.ascii_split_whitespace(lines)
    counts = pc.list_value_length(fields).to_numpy()
    other = RUN if form is QRELS else QRELS
    if len(counts) and (counts == len(other.fields)).all():
        shape = f"its lines have {len(other.fields)} fields, so it looks like {other.noun}, not {form.noun}."
        raise InputError(f"{shape} {_ORDER}")
    if len(bad := np.flatnonzero(counts != len(form.fields))):
        raise InputError(
            f'line {numbers[bad[0]]}, "{lines[bad[0]]!s:.80}", does not have the {len(form.fields)} fields of '
            f"{form.noun}: {' '.join(form.fields)}. For ids with spaces, or other fields, use CSV with a header such "
            f"as query,doc_id,{form.numbers[0]}."
        )
    return {name: pc.list_element(fields, form.fields.index(name)) for name in (*IDS, *form.numbers, *form.optional)}


def _typed(rows: Rows, form: Format) -> pa.Table:
    if rows.unreadable:
        raise InputError("line {}: {}.".format(*rows.unreadable[0]))
    columns = {}
    for name, cells in rows.columns.items():
        given = scalars.blank_as_null(scalars.plain(cells))
        columns[name] = scalars.to_number(given) if name in form.numbers else scalars.to_text(given)
        if columns[name].null_count and name not in form.optional:
            at = pc.index(columns[name].is_null(), True).as_py()
            expected = "a number" if name in form.numbers else "usable as an id"
            fault = f'"{given[at]!s:.80}" is not {expected}' if given[at].is_valid else "is missing"
            raise InputError(f"line {rows.numbers[at]}: the {name} {fault}.")
    return pa.table(columns | {"line": rows.numbers})
