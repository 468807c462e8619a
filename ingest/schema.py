"""The columns of a validated event: what the readers give, the store keeps and the metric SQL reads."""

import pyarrow as pa

_TEXTS = pa.list_(pa.string())

EVENT_SCHEMA = pa.schema(
    [
        ("type", pa.string()),
        ("user_id", pa.string()),
        ("timestamp", pa.timestamp("us", tz="UTC")),
        ("event_id", pa.string()),
        ("attributes", pa.map_(pa.string(), pa.string())),
        ("search_id", pa.string()),
        ("query", pa.string()),
        ("results", _TEXTS),
        ("result_count", pa.int64()),
        ("page", pa.int32()),
        ("answered", pa.bool_()),
        ("latency_ms", pa.float64()),
        ("doc_id", pa.string()),
        ("position", pa.int32()),
        ("dwell_seconds", pa.float64()),
        ("value", pa.float64()),
        ("experiment", pa.string()),
        ("variant", pa.string()),
        ("triggered", pa.bool_()),
        ("rankings", pa.map_(pa.string(), _TEXTS)),
        ("teams", _TEXTS),
        ("method", pa.string()),
        # The rest is derived once, on the way in, so that analysis seldom has to read text or lists.
        # The query after NFKC, lower-casing and collapsing white space.
        ("query_text", pa.string()),
        # The length of `results`; null without them.
        ("results_shown", pa.int32()),
        # The first of `results`, which tells a list shown again from a new one.
        ("first_result", pa.string()),
        # The first rank, from 1, at which any two of `rankings` differ; 0 when all agree; null with fewer than two.
        ("rankings_differ_at", pa.int32()),
    ]
)

STORED_SCHEMA = pa.schema(
    [
        *EVENT_SCHEMA,
        # Where the event came from, so that a batch appended twice can be told from a client's retry.
        ("batch", pa.string()),
        ("batch_index", pa.int64()),
        # Rises with every append to the store.
        ("arrival", pa.int64()),
    ]
)
