-- Duplicates count once, and the earliest wins.
-- Ids become 64-bit keys: `usr` for a user and `srch` for one user's search. Times become microseconds.

CREATE VIEW keyed_events AS
SELECT
    hash(user_id) AS usr,
    hash(user_id, search_id) AS srch,
    epoch_us("timestamp") AS ts,
    -- Copies of an event share this key. So do a few other events, which first_copies tells apart.
    CASE WHEN event_id IS NULL THEN hash(user_id, "timestamp", type) ELSE hash(event_id) END AS copy_key,
    type, user_id, event_id, search_id, query_text, results_shown, result_count, page, answered, latency_ms,
    doc_id, position, dwell_seconds, value, experiment, variant, triggered, rankings_differ_at, attributes
FROM events;

CREATE TABLE repeated_keys AS
SELECT copy_key, count(*) AS copies FROM keyed_events GROUP BY copy_key HAVING count(*) > 1;

CREATE TABLE first_copies AS
SELECT * FROM keyed_events AS e
WHERE e.copy_key IN (SELECT copy_key FROM repeated_keys)
QUALIFY row_number() OVER (
    PARTITION BY copy_key, CASE WHEN event_id IS NULL THEN hash(
        search_id, query_text, results_shown, result_count, page, answered, latency_ms, doc_id, position,
        dwell_seconds, value, experiment, variant, triggered, rankings_differ_at, list_sort(map_entries(attributes))
    ) END
    ORDER BY
        ts, type <> 'search', search_id, doc_id, type, user_id, query_text, results_shown, result_count, page, answered,
        latency_ms, position, dwell_seconds, value, experiment, variant, triggered, rankings_differ_at,
        list_sort(map_entries(attributes))
) = 1;

CREATE VIEW unique_events AS
SELECT * FROM keyed_events AS e ANTI JOIN repeated_keys AS r ON e.copy_key = r.copy_key
UNION ALL
SELECT * FROM first_copies;

CREATE TABLE logged_searches AS
SELECT
    usr, srch, ts, search_id, query_text, results_shown, page, latency_ms,
    coalesce(result_count, results_shown) > 0 AS found,
    coalesce(answered, false) AS answered
FROM unique_events
WHERE type = 'search';

CREATE TABLE repeated_searches AS
SELECT srch, count(*) AS copies FROM logged_searches GROUP BY srch HAVING count(*) > 1;

CREATE VIEW searches AS
SELECT * FROM logged_searches AS s ANTI JOIN repeated_searches AS r ON s.srch = r.srch
UNION ALL
SELECT * FROM logged_searches
WHERE srch IN (SELECT srch FROM repeated_searches)
QUALIFY row_number() OVER (
    PARTITION BY srch ORDER BY ts, query_text, results_shown, found, page, answered, latency_ms
) = 1;

CREATE TABLE event_counts AS
SELECT
    (SELECT count(*) FROM events) AS events,
    (SELECT coalesce(sum(copies), 0) FROM repeated_keys) - (SELECT count(*) FROM first_copies)
    + (SELECT coalesce(sum(copies - 1), 0) FROM repeated_searches) AS duplicates;

-- The lists are by far the widest column, so they are read only for the few searches that need them.
CREATE VIEW result_lists AS
SELECT hash(user_id, search_id) AS srch, epoch_us("timestamp") AS ts, results
FROM events
WHERE type = 'search' AND results_shown > 0;
