-- Clicks and dwell reports join their search. Those whose search is unknown are orphans.

CREATE TABLE actions AS
SELECT
    a.usr, a.srch, a.search_id, a.doc_id, a.position, a.dwell_seconds,
    a.type = 'click' AS is_click,
    s.ts AS search_ts,
    s.page,
    greatest(a.ts, s.ts) AS ts
FROM unique_events AS a
LEFT JOIN searches AS s ON a.srch = s.srch
WHERE a.type IN ('click', 'dwell');

CREATE TABLE orphans AS
SELECT usr, ts, is_click FROM actions WHERE search_ts IS NULL;

CREATE TABLE clicks AS
WITH unplaced AS (
    SELECT DISTINCT srch, search_ts FROM actions WHERE is_click AND position IS NULL AND search_ts IS NOT NULL
),
lists AS (
    SELECT l.srch, min(l.results) AS results
    FROM result_lists AS l JOIN unplaced AS u ON l.srch = u.srch AND l.ts = u.search_ts
    GROUP BY l.srch
),
dwells AS (
    SELECT hash(srch, doc_id) AS result, max(dwell_seconds) AS dwell_seconds
    FROM actions WHERE dwell_seconds IS NOT NULL
    GROUP BY 1
)
SELECT
    a.usr, a.srch, a.search_id, a.doc_id, a.ts, d.dwell_seconds,
    coalesce(
        a.position, nullif(list_position(l.results, a.doc_id), 0) + (coalesce(a.page, 1) - 1) * len(l.results)
    ) AS position
FROM actions AS a
LEFT JOIN lists AS l ON a.srch = l.srch
LEFT JOIN dwells AS d ON hash(a.srch, a.doc_id) = d.result
WHERE a.is_click AND a.search_ts IS NOT NULL;

DROP TABLE actions;
