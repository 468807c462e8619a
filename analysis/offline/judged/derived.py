"""Qrels that `tiebreak clicks fit` wrote: their queries are hashes, and their document ids have no spaces."""

from pathlib import Path

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from analysis.offline.clicks.qrels import MARK, queries_beside, unspaced
from ingest.errors import InputError
from ingest.sources import opened


class _Query(msgspec.Struct):
    id: str = msgspec.field(name="_id")
    text: str


def from_clicks(qrels: pa.Table) -> bool:
    return "iteration" in qrels.column_names and MARK in pc.unique(qrels["iteration"]).to_pylist()


def query_texts(qrels: Path) -> dict[str, str]:
    """By id, from the file that was written beside the qrels, if it is still there."""
    if not (path := queries_beside(qrels)).is_file():
        return {}
    with opened(path) as source:
        try:
            return {query.id: query.text for query in msgspec.json.Decoder(_Query).decode_lines(source.stream.read())}
        except msgspec.DecodeError as error:
            raise InputError(f'each line must be JSON with "_id" and "text": {error}') from error


def respelled(table: pa.Table, texts: dict[str, str]) -> pa.Table:
    """With each query as its text, and each document as such qrels write it."""
    queries, docs = (pc.dictionary_encode(table[name]).combine_chunks() for name in ("query", "doc_id"))
    given = queries.dictionary.to_pylist()
    # A run may name queries by id or by text. One query under both would merge two rankings.
    if both := set(given) & {texts.get(query) for query in given}:
        raise InputError(f'A run has the query "{min(both):.80}" under both its text and its id. Keep one.')
    columns = {
        "query": pa.array([texts.get(query, query) for query in given]).take(queries.indices),
        "doc_id": pa.array(map(unspaced, docs.dictionary.to_pylist())).take(docs.indices),
    }
    return pa.table({name: columns.get(name, table[name]) for name in table.column_names})
