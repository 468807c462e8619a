-- Clicks and dwell reports join their search. Those whose search is unknown are orphans.

CREATE TABLE actions AS
WITH dwells AS (
    SELECT hash(srch, item) AS result, max(duration) AS dwell_seconds
    FROM unique_events WHERE kind IN (1, 2) AND duration IS NOT NULL
    GROUP BY 1
)
SELECT
    a.usr, a.srch, a.kind, a.item, a.number AS position, s.srch IS NULL AS orphan,
    greatest(a.ts, s.ts) AS ts,
    d.dwell_seconds >= $satisfied_seconds AS long_dwell
FROM unique_events AS a
LEFT JOIN searches AS s ON a.srch = s.srch
LEFT JOIN dwells AS d ON hash(a.srch, a.item) = d.result
WHERE a.kind IN (1, 2);

CREATE TABLE orphans AS
SELECT usr, ts, kind = 1 AS is_click FROM actions WHERE orphan;

CREATE VIEW clicks AS
SELECT * FROM actions WHERE kind = 1 AND NOT orphan;

-- The two cases that need the raw events again. `$tied` and `$unplaced` in the next step say whether there are any.
CREATE TABLE unplaced AS
SELECT DISTINCT srch, item FROM clicks WHERE position IS NULL;

CREATE TABLE tied AS
SELECT hash(usr, ts, kind) AS moment, min(usr) AS usr
FROM (SELECT usr, ts, kind FROM searches UNION ALL SELECT usr, ts, kind FROM clicks)
GROUP BY 1 HAVING count(*) > 1;
