-- Who counts, and from when. `arms` numbers the plan's variants; any other variant is arm -1.

CREATE OR REPLACE TABLE exposures AS
SELECT e.usr, e.ts, CASE WHEN e.search_id IS NOT NULL THEN e.srch END AS srch, coalesce(a.arm, -1) AS arm
FROM unique_events AS e
LEFT JOIN arms AS a ON e.variant = a.variant
WHERE e.experiment = $experiment AND e.variant IS NOT NULL AND e.ts BETWEEN $since AND $until;

CREATE OR REPLACE TABLE exposed AS
WITH firsts AS (
    SELECT usr, min(ts) AS exposed_ts, min(arm) AS arm, min(arm) <> max(arm) AS several FROM exposures GROUP BY usr
),
named AS (
    SELECT e.usr, min(r.head) AS named_head, min(r.ts) AS named_ts
    FROM exposures AS e
    JOIN firsts AS f ON e.usr = f.usr AND e.ts = f.exposed_ts
    JOIN search_rows AS r ON e.srch = r.srch
    GROUP BY e.usr
)
SELECT f.*, n.named_head, least(f.exposed_ts, n.named_ts) AS start_ts
FROM firsts AS f LEFT JOIN named AS n ON f.usr = n.usr;

CREATE OR REPLACE VIEW users AS
SELECT * FROM exposed WHERE arm >= 0 AND NOT several;

CREATE OR REPLACE TABLE open_sessions AS
SELECT DISTINCT f.usr, f.session
FROM search_facts AS f JOIN users AS u ON f.usr = u.usr
WHERE f.last_ts >= $open_since AND f.ts <= $until;

CREATE OR REPLACE TABLE window_end AS SELECT $until AS until_ts;

CREATE OR REPLACE VIEW counted_searches AS
SELECT f.*, u.arm
FROM search_facts AS f
JOIN users AS u ON f.usr = u.usr
ANTI JOIN open_sessions AS o ON f.usr = o.usr AND f.session = o.session
WHERE (f.ts >= u.exposed_ts OR coalesce(f.head >= u.named_head, false)) AND f.ts <= (SELECT until_ts FROM window_end);
