-- Text costs several times what a number does in every later step, so ids and queries become 64-bit keys:
-- `usr` for a user, `srch` for one user's search. Times become microseconds.

CREATE VIEW keyed_events AS
SELECT
    -- A position of 0 is unknown. Many of them fail a health check.
    * REPLACE (nullif(position, 0) AS position),
    position = 0 AS at_zero,
    hash(user_id) AS usr,
    CASE WHEN search_id IS NOT NULL THEN hash(user_id, search_id) END AS srch,
    epoch_us("timestamp") AS ts,
    CAST(CASE type WHEN 'search' THEN 0 WHEN 'click' THEN 1 WHEN 'dwell' THEN 2 ELSE 3 END AS TINYINT) AS kind,
    -- The query of a search, or the document of any other event.
    CASE WHEN type = 'search' THEN hash(query_text) ELSE hash(doc_id) END AS item,
    -- Copies of an event share this: its id or, with no id, its contents.
    CASE WHEN event_id IS NOT NULL THEN hash(event_id) ELSE hash(
        type, user_id, "timestamp", search_id, query_text, results_shown, first_result, result_count, page, answered,
        latency_ms, doc_id, position, dwell_seconds, value, experiment, variant, triggered, rankings_differ_at,
        attributes
    ) END AS copy_key
FROM events;

-- What the rules read of an event. One pass keeps it as `staged`.
CREATE VIEW narrow_events AS
SELECT
    usr, srch, ts, kind, item, copy_key, hash(event_id) AS id_key, answered, triggered,
    -- Searches and clicks share two columns.
    CASE WHEN kind = 0 THEN latency_ms ELSE dwell_seconds END AS duration,
    CASE WHEN kind = 0 THEN results_shown ELSE position END AS number,
    CASE WHEN results_shown > 0 THEN CAST(hash(first_result) >> 33 AS INTEGER) END AS list_key,
    coalesce(result_count, results_shown) > 0 AS found,
    CASE WHEN variant IS NOT NULL THEN hash(experiment, variant) END AS treatment,
    CAST(least(coalesce(rankings_differ_at, -1), 32767) AS SMALLINT) AS differ_at
FROM keyed_events;

CREATE TABLE queries AS
SELECT hash(query_text) AS item, query_text FROM (SELECT DISTINCT query_text FROM events) WHERE query_text IS NOT NULL;

CREATE TABLE treatments AS
SELECT hash(experiment, variant) AS treatment, experiment, variant
FROM (SELECT DISTINCT experiment, variant FROM events)
WHERE experiment IS NOT NULL AND variant IS NOT NULL;
