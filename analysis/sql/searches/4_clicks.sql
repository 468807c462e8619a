-- One shard's searches, once for each id, and the clicks and dwell reports that join them.

CREATE TEMP TABLE own_copies AS
SELECT DISTINCT copy_key FROM copies WHERE usr % CAST($shards AS UBIGINT) = $shard;

CREATE TEMP TABLE own_winners AS
SELECT * FROM first_copies
WHERE usr % CAST($shards AS UBIGINT) = $shard AND (NOT $ranked OR usr IN (SELECT usr FROM tied WHERE $ranked));

CREATE TEMP VIEW own_events AS
SELECT * FROM shard ANTI JOIN own_copies USING (copy_key)
UNION ALL
SELECT * FROM own_winners;

CREATE TEMP TABLE repeated_searches AS
SELECT srch, count(*) AS copies FROM own_events WHERE kind = 0 GROUP BY srch HAVING count(*) > 1;

CREATE TEMP TABLE first_searches AS
SELECT * FROM own_events SEMI JOIN repeated_searches USING (srch) WHERE kind = 0
QUALIFY row_number() OVER (PARTITION BY srch ORDER BY ts, item, number, duration, found, answered, list_key) = 1;

CREATE TEMP VIEW searches AS
SELECT * FROM own_events ANTI JOIN repeated_searches USING (srch) WHERE kind = 0
UNION ALL
SELECT * FROM first_searches;

CREATE TEMP TABLE actions AS
WITH dwells AS (
    SELECT hash(srch, item) AS result, max(duration) AS dwell_seconds
    FROM own_events WHERE kind BETWEEN 1 AND 2 AND duration IS NOT NULL
    GROUP BY 1
)
SELECT
    a.usr, a.srch, a.kind, a.item, a.number AS position, s.srch IS NULL AS orphan,
    greatest(a.ts, s.ts) AS ts,
    d.dwell_seconds >= $satisfied_seconds AS long_dwell
FROM own_events AS a
LEFT JOIN searches AS s ON a.srch = s.srch
LEFT JOIN dwells AS d ON hash(a.srch, a.item) = d.result
WHERE a.kind BETWEEN 1 AND 2;

-- The second round would count these again.
INSERT INTO orphans SELECT usr, ts, kind = 1 FROM actions WHERE orphan AND NOT $ranked;

INSERT INTO search_copies SELECT sum(copies - 1) FROM repeated_searches WHERE NOT $ranked;
