-- Each user's searches and clicks in one total order, which gives sessions and inferred dwell.

-- A click with no position takes its document's place in the list that was shown.
CREATE TABLE listed_positions AS
WITH lists AS (
    SELECT srch, results, page FROM keyed_events SEMI JOIN unplaced USING (srch) WHERE $unplaced AND type = 'search'
    QUALIFY row_number() OVER (PARTITION BY srch ORDER BY ts, results, page) = 1
)
SELECT
    srch, item,
    TRY_CAST(
        list_position(list_transform(results, lambda doc: hash(doc)), item) + (coalesce(page, 1) - 1) * len(results)
        AS INTEGER
    ) AS position
FROM unplaced JOIN lists USING (srch);

-- Equal times are ordered by search_id and then doc_id, as text.
CREATE TABLE tie_ranks AS
SELECT srch, kind, item, CAST(row_number() OVER (PARTITION BY usr ORDER BY search_id, doc_id, item) AS INTEGER) AS tie_rank
FROM (
    SELECT DISTINCT usr, srch, kind, item, search_id, CASE WHEN kind = 1 THEN doc_id END AS doc_id
    FROM keyed_events SEMI JOIN tied USING (usr) WHERE $tied AND kind < 2
);

-- `OVER ()` walks the order of the rows below it without sorting again. Each such window checks the user itself, so it
-- means the same as one partitioned by user. A join loses the order, so none may come between a sort and its windows.
CREATE TABLE timeline AS
WITH steps AS (
    SELECT usr, srch, ts, kind, item, number, NULL AS long_dwell, duration AS latency_ms, list_key, found, answered
    FROM searches
    UNION ALL
    SELECT usr, srch, ts, kind, item, coalesce(c.position, l.position), long_dwell, NULL, NULL, NULL, NULL
    FROM clicks AS c LEFT JOIN listed_positions AS l USING (srch, item)
),
gaps AS (
    SELECT
        *,
        CAST(row_number() OVER () AS INTEGER) AS step,
        CASE WHEN lag(usr) OVER () = usr THEN ts - lag(ts) OVER () END AS idle_before,
        CASE WHEN lead(usr) OVER () = usr THEN lead(ts) OVER () - ts END AS idle_after
    FROM (
        SELECT steps.* FROM steps LEFT JOIN tie_ranks USING (srch, kind, item)
        ORDER BY usr, ts * 2 + kind, CAST(coalesce(tie_rank, 0) AS INTEGER)
    )
)
SELECT
    * EXCLUDE (idle_before, idle_after, long_dwell),
    last_value(CASE WHEN coalesce(idle_before > $session_gap, true) THEN step END IGNORE NULLS)
        OVER (ROWS UNBOUNDED PRECEDING) AS session,
    long_dwell IS NULL AS dwell_inferred,
    coalesce(long_dwell, idle_after >= $satisfied OR idle_after > $session_gap, true) AS satisfies
FROM gaps;

CREATE TABLE logged_exposures AS
SELECT usr, srch, ts, treatment, triggered, differ_at FROM unique_events WHERE treatment IS NOT NULL;

DROP TABLE staged;
DROP TABLE actions;
