"""Algolia's Insights events, and its search responses as a team logged them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ingest import limits
from ingest.decoding import Broken
from ingest.mapping import foreign
from ingest.mapping.foreign import Record, Translation, first, member
from ingest.validation import Checked

FACET_CALL = "facet call (hitsPerPage 0)"


def looks_like(first_records: Sequence[Any]) -> bool:
    return any(_is_row(record) for record in first_records if isinstance(record, dict))


def _is_row(record: Record) -> bool:
    if isinstance(events := record.get("events"), list) and events and isinstance(events[0], dict):
        record = events[0]
    return "userToken" in record and ("eventType" in record or "queryID" in record)


def convert(records: Sequence[Any], indexes: np.ndarray) -> Checked:
    return foreign.check(_translate, records, indexes)


def _translate(record: Record) -> Translation:
    if not (isinstance(record.get("events"), list) and record["events"]):
        return _event(record) if "eventType" in record else _search(record)
    # The body of a request to the Insights API.
    events: list[Any] = []
    for item in record["events"]:
        outcome = _event(item) if isinstance(item, dict) else [item]
        events += outcome if isinstance(outcome, list) else [outcome]
    return events


def _common(record: Record) -> Record:
    # Algolia splits traffic by userToken, so authenticatedUserToken is not the unit of a test.
    user = record.get("userToken")
    return {"user_id": user, "timestamp": record.get("timestamp"), "search_id": record.get("queryID")}


def _search(record: Record) -> Translation:
    if foreign.whole(record.get("hitsPerPage")) == 0:
        return FACET_CALL
    hits, page = record.get("hits"), foreign.whole(record.get("page"))
    if isinstance(hits, list):
        hits = [hit.get("objectID") if isinstance(hit, dict) else hit for hit in hits]
    search = {
        "type": "search",
        "query": record.get("query"),
        "results": first(hits, record.get("objectIDs")),
        "result_count": record.get("nbHits"),
        "page": None if page is None else page + 1,
        "latency_ms": record.get("processingTimeMS"),
        "experiment": record.get("abTestID"),
        "variant": record.get("abTestVariantID"),
    }
    return [_common(record) | search]


def _event(record: Record) -> list[Record] | Broken:
    objects = record.get("objectIDs") or [None]
    if not isinstance(objects, list) or len(objects) > limits.ITEMS:
        return Broken(f"objectIDs must be a list of at most {limits.ITEMS:,} ids")
    positions, data = (record.get(name) or [None] * len(objects) for name in ("positions", "objectData"))
    if not all(isinstance(items, list) and len(items) == len(objects) for items in (positions, data)):
        return Broken("positions and objectData must have one item for each of objectIDs")
    common = _common(record) | {"type": _type(record), "attributes": {"eventName": record.get("eventName")}}
    events = [
        common | {"doc_id": doc, "position": position, "search_id": first(member(own, "queryID"), common["search_id"])}
        for doc, position, own in zip(objects, positions, data, strict=True)
    ]
    # It is the total of all the objects, so it must count once.
    events[0]["value"] = record.get("value")
    return events


def _type(record: Record) -> Any:
    kind = first(record.get("eventSubtype"), record.get("eventType"))
    is_result = first(record.get("queryID")) is not None and record.get("objectIDs")
    return "other_click" if kind == "click" and not is_result else kind
