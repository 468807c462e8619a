"""User Behavior Insights: each query or event document as one of Tiebreak's events.

A document is translated alone, so neither the order of arrival nor the division into requests and files matters. What
needs several documents (whose click it is, on which list and at what position) is settled in analysis/sql/ubi.sql.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ingest import decoding
from ingest.decoding import Broken
from ingest.mapping import foreign
from ingest.mapping.foreign import Record, Translation, as_map, first, member
from ingest.validation import Checked

# In `method`, it marks the events that analysis has to link.
MARK = "ubi"
BULK_LINE = "bulk action line"
FACET_CALL = "facet call (size 0)"
KEYSTROKE = "search event (a keystroke; searches come from the queries)"

_BULK_ACTIONS = ("index", "create")
_CLICKS = ("click", "item_click", "result_click", "click_through")
_KEYSTROKES = ("search", "on_search")
_QUERY_KEYS = ("query_attributes", "query_response_id", "query_response_hit_ids", "query_response_object_ids")
_EXPOSURE = ("triggered", "rankings", "teams")
_OF_SEARCH = ("result_count", "latency_ms", "answered")
_NOT_ATTRIBUTES = {*_EXPOSURE, *_OF_SEARCH, "experiment", "experiment_id", "variant", "variant_id", "ip", "ordinal"}
# Elasticsearch and OpenSearch give this many hits unless asked otherwise.
_DEFAULT_SIZE = 10


def looks_like(first_records: Sequence[Any]) -> bool:
    return any(_is_document(record) for record in first_records if isinstance(record, dict))


def _is_document(record: Record) -> bool:
    record = as_map(record.get("_source")) or record
    if "action_name" in record:
        return "event_attributes" in record or {"query_id", "client_id"} <= record.keys()
    is_query = "client_id" in record or any(key in record for key in _QUERY_KEYS)
    return is_query and {"user_query", "query_id"} <= record.keys()


def convert(records: Sequence[Any], indexes: np.ndarray) -> Checked:
    return foreign.check(_translate, records, indexes)


def _translate(record: Record) -> Translation:
    if len(record) == 1 and any(isinstance(record.get(action), dict) for action in _BULK_ACTIONS):
        return BULK_LINE
    record = as_map(record.get("_source")) or record
    if "action_name" in record:
        return _event(record)
    if "user_query" in record or any(key in record for key in _QUERY_KEYS):
        return _query(record)
    return Broken("a UBI document needs action_name or user_query")


def _query(record: Record) -> Translation:
    request = record.get("query")
    if isinstance(request, str):
        request = decoding.parse(request.encode(errors="replace"))
    size = first(member(request, "size"), _DEFAULT_SIZE)
    if foreign.whole(size) == 0:
        return FACET_CALL
    if (user := _user(record)) is None:
        return Broken("client_id is required in a UBI query")
    given = as_map(record.get("query_attributes"))
    search = {
        "type": "search",
        "user_id": user,
        "query": first(record.get("user_query")) or "",
        "results": first(record.get("query_response_hit_ids"), record.get("query_response_object_ids")),
        "page": foreign.page(member(request, "from"), size),
    }
    return [_common(record, given) | _exposure(given) | search | {name: given.get(name) for name in _OF_SEARCH}]


def _event(record: Record) -> Translation:
    name = record["action_name"]
    action = name.strip().lower() if isinstance(name, str) else ""
    if not action:
        return Broken("action_name must be text")
    if action in _KEYSTROKES:
        return KEYSTROKE
    given = as_map(record.get("event_attributes"))
    # ubi.js puts the details that a page gives it inside the object.
    details = as_map(given.get("object")) | given
    event: Record = _common(record, given) | {
        "type": "click" if action in _CLICKS else name,
        "doc_id": details.get("object_id"),
        "dwell_seconds": details.get("dwell_seconds"),
        "value": details["value"] if type(details.get("value")) in (int, float) else None,
    }
    if (ordinal := foreign.whole(member(details, "position", "ordinal"))) is not None:
        event["attributes"]["ordinal"] = str(ordinal)
    if (user := _user(record)) is not None:
        return [event | _exposure(details) | {"user_id": user}]
    if not isinstance(search := event["search_id"], str | int):
        return Broken("client_id or query_id is required in a UBI event")
    # A stand-in until the search is found. It is exposed to nothing, or it would count as a user.
    return [event | {"user_id": f"{MARK}:{search}"}]


def _user(record: Record) -> Any:
    return first(record.get("client_id"), record.get("user_id"))


def _common(record: Record, given: Record) -> Record:
    attributes = {
        name: value
        for name, value in (given | {"application": record.get("application")}).items()
        if isinstance(value, str | int | float) and name not in _NOT_ATTRIBUTES
    }
    return {
        "timestamp": first(record.get("timestamp"), record.get("@timestamp")),
        "search_id": first(record.get("query_id")),
        "attributes": attributes,
        "method": MARK,
    }


def _exposure(given: Record) -> Record:
    experiment = first(given.get("experiment"), given.get("experiment_id"))
    if experiment is None:
        return {}
    variant = first(given.get("variant"), given.get("variant_id"))
    return {"experiment": experiment, "variant": variant} | {name: given.get(name) for name in _EXPOSURE}
