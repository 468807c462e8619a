"""Solr's responses, whose documents name the model that picked them, among a team's own events."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ingest.decoding import Broken
from ingest.mapping import foreign
from ingest.mapping.foreign import Record, Translation, first, member
from ingest.validation import Checked

TAG = "[interleaving]"
FACET_CALL = "facet call (rows 0)"
DEFAULT_EXPERIMENT = "solr-interleaving"
_DEFAULT_ROWS = 10


def looks_like(first_records: Sequence[Any]) -> bool:
    return any(isinstance(member(record, "response", "docs"), list) for record in first_records)


def convert(records: Sequence[Any], indexes: np.ndarray) -> Checked:
    return foreign.check(_translate, records, indexes)


def _translate(record: Record) -> Translation:
    if "response" not in record:
        return [record]
    params = member(record, "responseHeader", "params")
    rows = first(member(params, "rows"), _DEFAULT_ROWS)
    if foreign.whole(rows) == 0:
        return FACET_CALL
    docs = member(record, "response", "docs")
    if not (isinstance(docs, list) and all(member(doc, "id") is not None for doc in docs)):
        return Broken("response.docs must be a list of documents, each with an id")
    search = {
        "type": "search",
        "query": member(params, "q"),
        "results": [doc["id"] for doc in docs],
        "result_count": member(record, "response", "numFound"),
        "page": foreign.page(member(record, "response", "start"), rows),
        "latency_ms": member(record, "responseHeader", "QTime"),
    }
    if any(TAG in doc for doc in docs):
        search |= {"experiment": DEFAULT_EXPERIMENT, "teams": [doc.get(TAG) for doc in docs], "method": "team_draft"}
    return [search | {name: value for name, value in record.items() if value is not None}]
