"""Made-up documents in other products' formats."""

import json

from tests.analysis.logs import at


def ubi_query(seconds=0, text="shoes", hits=("a", "b", "c"), request=None, **fields):
    query = {"application": "shop", "query_id": "q1", "client_id": "u1", "user_query": text, "query_attributes": {}}
    if hits is not None:
        query["query_response_hit_ids"] = list(hits)
    if request is not None:
        query["query"] = json.dumps(request)
    return query | {"timestamp": at(seconds).isoformat()} | fields


def ubi_event(seconds=5, action="click", doc="b", ordinal=None, **fields):
    attributes = {"object": {"object_id": doc, "object_id_field": "sku"}, "position": {"ordinal": ordinal}}
    event = {"application": "shop", "action_name": action, "query_id": "q1", "client_id": "u1", "user_id": ""}
    return event | {"timestamp": at(seconds).isoformat(), "event_attributes": attributes} | fields


def _algolia(user, seconds):
    return {"userToken": user, "queryID": f"q-{user}", "timestamp": int(at(seconds).timestamp() * 1000)}


def algolia_search(user, variant, hits="abcd", **fields):
    response = {"query": "shoes", "hits": [{"objectID": hit} for hit in hits], "nbHits": len(hits), "page": 0}
    return _algolia(user, 0) | response | {"hitsPerPage": 20, "abTestID": 42, "abTestVariantID": variant} | fields


def algolia_event(user, objects, positions=None, **fields):
    event = {"eventType": "click", "eventName": "Product Clicked", "index": "products", "objectIDs": list(objects)}
    return _algolia(user, 5) | event | ({"positions": positions} if positions else {}) | fields


def solr_response(user, owners, start=0, rows="4", **fields):
    docs = [{"id": f"d{start + place}", "[interleaving]": owner} for place, owner in enumerate(owners, 1)]
    return {
        "user_id": user,
        "search_id": f"s-{user}",
        "timestamp": at(0).isoformat(),
        "responseHeader": {"status": 0, "QTime": 3, "params": {"q": "shoes", "rows": rows}},
        "response": {"numFound": 40, "start": start, "docs": docs},
    } | fields


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path
