"""Attractiveness as TREC qrels, with the text of their queries beside them."""

import hashlib
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import msgspec
import numpy as np
import pyarrow as pa

from analysis.engine import Engine
from analysis.offline.clicks.models import Fitted
from ingest.errors import InputError

# A query that few people typed may identify them.
FEWEST_USERS = 5
FEWEST_LOOKS = 5
TOP_GRADE = 4
TOP_QUANTILE = 0.95
# In the second column, which tools ignore. The format has no comments.
MARK = "clicks"


class Written(NamedTuple):
    queries: int
    judgments: int


def queries_beside(qrels: Path) -> Path:
    return qrels.with_name(f"{qrels.name}.queries.jsonl")


def write_qrels(engine: Engine, fitted: Fitted, path: Path) -> Written:
    """Writes nothing if no pair has the evidence."""
    judged = _judged(engine, fitted)
    if not judged.num_rows:
        return Written(0, 0)
    attractiveness, texts = judged["attractiveness"].to_numpy(), judged["query_text"].to_pylist()
    grades = np.rint(TOP_GRADE * np.minimum(attractiveness / np.quantile(attractiveness, TOP_QUANTILE), 1)).astype(int)
    ids = {text: "q" + hashlib.sha256(text.encode()).hexdigest()[:16] for text in dict.fromkeys(texts)}
    rows = zip(texts, judged["doc_id"].to_pylist(), grades, strict=True)
    queries = [{"_id": key, "text": text} for text, key in ids.items()]
    try:
        with path.open("w", encoding="utf-8") as file:
            file.writelines(f"{ids[text]} {MARK} {unspaced(doc_id)} {grade}\n" for text, doc_id, grade in rows)
        queries_beside(path).write_bytes(msgspec.json.Encoder().encode_lines(queries))
    except OSError as error:
        raise InputError(f"Could not write {error.filename or path}: {error.strerror}.") from error
    return Written(len(ids), judged.num_rows)


def _judged(engine: Engine, fitted: Fitted) -> pa.Table:
    estimates = pa.table({"pair": fitted.log.pairs, "attractiveness": fitted.attractiveness})
    engine.attach_table("well_seen", estimates.filter(fitted.looks >= FEWEST_LOOKS))
    return engine.table(f"""
        WITH common AS (SELECT item FROM lists GROUP BY item HAVING count(DISTINCT usr) >= {FEWEST_USERS}),
        pairs AS (SELECT DISTINCT item, doc_id, pair FROM keyed_shown SEMI JOIN common USING (item) WHERE doc_id <> '')
        SELECT query_text, doc_id, attractiveness
        FROM pairs JOIN well_seen USING (pair) JOIN queries USING (item)
        ORDER BY query_text, attractiveness DESC, doc_id
    """)


def unspaced(doc_id: str) -> str:
    return re.sub(r"\s", lambda space: quote(space[0]), doc_id)
