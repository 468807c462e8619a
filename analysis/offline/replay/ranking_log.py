"""Logged searches, and a run's lists matched to them by query text."""

import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analysis.engine import Engine
from analysis.offline.clicks.log import DEEPEST_RANK, build_shown
from analysis.offline.judged.files import read_run
from analysis.offline.replay.reranking import Log, Results, Searches
from ingest import records
from ingest.derived import query_text
from ingest.errors import InputError
from ingest.mapping import Mapping
from ingest.readable import readable
from ingest.tables import read_table

LARGEST_TOPICS = 256 * 1024 * 1024
_TOPIC = re.compile(r'\s*"?([^\s,;:"]+)"?[\s,;:]+("?)(.*?)\2[\s,;]*')


def read_candidate(run: Path, topics: Path | None) -> pa.Table:
    """The run, with each query's text as the log spells it. It is null for a query that the topics lack."""
    lists = read_run(run)
    texts = lists["query"].combine_chunks()
    if topics:
        named = _read_topics(topics)
        texts = pa.array(named.values(), pa.string()).take(pc.index_in(texts, pa.array(named, pa.string())))
    return lists.append_column("query_text", query_text(texts))


def _read_topics(path: Path) -> dict[str, str]:
    """An id and a text on each line, or JSON Lines with `_id` and `text`, as beside qrels made from clicks."""
    with readable(path, Mapping()) as source:
        lines = source.whole(LARGEST_TOPICS, "a topics file").decode().splitlines()
        if records.is_json(source):
            return dict(zip(*read_table(path, text=["_id", "text"], numbers=[]).to_pydict().values(), strict=True))
    found = (_TOPIC.fullmatch(line.strip()) for line in lines)
    return {match[1]: match[3].replace('""', '"') for match in found if match}


def build_log(engine: Engine, candidate: pa.Table) -> Log:
    """On an engine with the search facts. Of a run's queries with the same text, the first in order of id is used."""
    build_shown(engine)
    engine.attach_table("run", candidate)
    engine.run_script("replay/searches", {"deepest": DEEPEST_RANK})
    searches = engine.table("SELECT usr, query, length, new_length FROM replayed ORDER BY search")
    _check_match(engine, searches)
    results = engine.table(
        """
        SELECT search, pair, CAST(s.rank - 1 AS SMALLINT) AS rank, clicked,
            CAST(coalesce(c.rank - 1, -1) AS SMALLINT) AS new_rank
        FROM keyed_shown AS s JOIN replayed USING (head)
        LEFT JOIN candidate AS c ON s.item = c.item AND s.doc_id = c.doc_id
        WHERE s.rank <= $deepest
        """,
        {"deepest": DEEPEST_RANK},
    )
    search, rank, clicked = (results[name].to_numpy() for name in ("search", "rank", "clicked"))
    user, query, length, new_length = (column.to_numpy() for column in searches.columns)
    pair = results["pair"].combine_chunks().dictionary_encode().indices.to_numpy()
    return Log(
        Searches(np.unique(user, return_inverse=True)[1], query, length),
        Results(search, pair, rank, clicked),
        _by(pair, results["new_rank"].to_numpy()),
        _by(query, new_length),
    )


def _by(codes: np.ndarray, values: np.ndarray) -> np.ndarray:
    table = np.zeros(codes.max() + 1, values.dtype)
    table[codes] = values
    return table


def _check_match(engine: Engine, searches: pa.Table) -> None:
    if not pc.max(searches["length"]).as_py():
        raise InputError("No search lists its results, so there is no logged ranking to compare with.")
    if not pc.max(searches["new_length"]).as_py():
        ((theirs,),) = engine.rows("SELECT min(query) FROM run")
        ((ours,),) = engine.rows("SELECT max(query_text) FROM queries")
        raise InputError(
            f"None of the run's queries is in the log. The run has {theirs!r:.80} and the log has {ours!r:.80}. "
            "If the run has ids, give a topics file with an id and a query's text on each line."
        )
