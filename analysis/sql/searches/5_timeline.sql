-- Each user's searches and clicks in one total order, which gives sessions and inferred dwell.

-- `OVER ()` walks the order of the rows below it without sorting again. Each such window checks the user itself, so it
-- means the same as one partitioned by user. A join loses the order, so none may come between a sort and its windows.
-- Later windows of this kind walk `timeline` and `search_rows`, which are stored in this order.
CREATE TEMP TABLE timeline AS
WITH places AS (SELECT * EXCLUDE (usr) FROM listed_positions WHERE $unplaced AND usr % CAST($shards AS UBIGINT) = $shard),
ranks AS (SELECT * EXCLUDE (usr) FROM tie_ranks WHERE $ranked AND usr % CAST($shards AS UBIGINT) = $shard),
steps AS (
    SELECT usr, srch, ts, kind, item, number, NULL AS long_dwell, duration AS latency_ms, list_key, found, answered
    FROM searches
    UNION ALL
    SELECT usr, srch, ts, kind, item, coalesce(c.position, p.position), long_dwell, NULL, NULL, NULL, NULL
    FROM actions AS c LEFT JOIN places AS p USING (srch, item)
    WHERE kind = 1 AND NOT orphan
),
ordered AS (
    SELECT steps.* EXCLUDE (ts, kind), ts * 2 + kind AS moment
    FROM steps LEFT JOIN ranks USING (srch, kind, item)
    ORDER BY usr, moment, CASE WHEN $ranked THEN tie_rank END, CASE WHEN $ranked THEN number END
),
neighbours AS (
    SELECT
        *, moment >> 1 AS ts,
        CAST(row_number() OVER () * $slots + $slot AS INTEGER) AS step,
        CASE WHEN lag(usr) OVER () = usr THEN lag(moment) OVER () END AS before,
        CASE WHEN lead(usr) OVER () = usr THEN lead(moment) OVER () END AS after
    FROM ordered
)
SELECT
    * EXCLUDE (moment, before, after, long_dwell),
    CAST(moment & 1 AS TINYINT) AS kind,
    coalesce(moment = before OR moment = after, false) AS is_tied,
    last_value(CASE WHEN coalesce(ts - (before >> 1) > $session_gap, true) THEN step END IGNORE NULLS)
        OVER (ROWS UNBOUNDED PRECEDING) AS session,
    long_dwell IS NULL AS dwell_inferred,
    coalesce(long_dwell, (after >> 1) - ts >= least($satisfied, $session_gap + 1), true) AS satisfies
FROM neighbours;

-- Users with a tie leave the first round here.
CREATE TEMP TABLE waiting AS
SELECT usr, srch FROM timeline WHERE is_tied AND NOT $ranked;

INSERT INTO tied SELECT * FROM waiting;

DELETE FROM timeline WHERE NOT $ranked AND usr IN (SELECT usr FROM waiting);
