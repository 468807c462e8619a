-- Each user's searches and clicks in one total order, which gives sessions, typing and inferred dwell.

CREATE TABLE timeline AS
WITH steps AS (
    SELECT
        usr, srch, ts, search_id, false AS is_click, NULL AS doc_id, NULL AS position, NULL AS dwell_seconds,
        query_text, results_shown, found, answered, latency_ms
    FROM searches
    UNION ALL
    SELECT usr, srch, ts, search_id, true, doc_id, position, dwell_seconds, NULL, NULL, NULL, NULL, NULL
    FROM clicks
),
ordered AS (
    SELECT
        *,
        CAST(row_number() OVER by_time AS INTEGER) AS step,
        ts - lag(ts) OVER by_time AS idle_before,
        lead(ts) OVER by_time - ts AS idle_after,
        lead(CASE WHEN NOT is_click THEN ts END IGNORE NULLS) OVER by_time - ts AS until_next_search,
        lead(query_text IGNORE NULLS) OVER by_time AS next_text
    FROM steps
    WINDOW by_time AS (PARTITION BY usr ORDER BY ts, is_click, search_id, doc_id, position)
)
SELECT
    usr, srch, ts, step, is_click, position, query_text, results_shown, found, answered, latency_ms,
    hash(doc_id) AS doc,
    coalesce(idle_before > $session_gap, true) AS starts_session,
    dwell_seconds IS NULL AS dwell_inferred,
    coalesce(
        dwell_seconds >= $satisfied_seconds, idle_after >= $satisfied OR idle_after > $session_gap, true
    ) AS satisfies,
    coalesce(
        until_next_search <= $typing AND next_text <> query_text
        AND (starts_with(next_text, query_text) OR starts_with(query_text, next_text)),
        false
    ) AS typed_over
FROM ordered;

DROP TABLE clicks;
