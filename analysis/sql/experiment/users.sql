-- Who counts, and from when. `arms` numbers the plan's variants; any other variant is arm -1.

CREATE OR REPLACE TABLE limits AS SELECT $since AS since_ts, $until AS until_ts;

CREATE OR REPLACE TABLE own_treatments AS
SELECT treatment, CAST(coalesce(arm, -1) AS TINYINT) AS arm FROM treatments LEFT JOIN arms USING (variant) WHERE experiment = $experiment;

CREATE OR REPLACE VIEW own_exposures AS
SELECT e.*, t.arm
FROM exposures AS e
JOIN own_treatments AS t USING (treatment)
WHERE e.ts BETWEEN (SELECT since_ts FROM limits) AND (SELECT until_ts FROM limits);

CREATE OR REPLACE TABLE exposed AS
WITH firsts AS (
    SELECT usr, min(ts) AS exposed_ts, min(arm) AS arm, min(arm) <> max(arm) AS several FROM own_exposures GROUP BY usr
),
named AS (
    SELECT e.usr, min(e.head) AS named_head, min(e.search_ts) AS named_ts
    FROM own_exposures AS e JOIN firsts AS f ON e.usr = f.usr AND e.ts = f.exposed_ts
    WHERE e.head IS NOT NULL
    GROUP BY e.usr
)
SELECT f.*, n.named_head, least(f.exposed_ts, n.named_ts) AS start_ts
FROM firsts AS f LEFT JOIN named AS n ON f.usr = n.usr;

CREATE OR REPLACE VIEW users AS
SELECT * FROM exposed WHERE arm >= 0 AND NOT several;

CREATE OR REPLACE TABLE open_sessions AS
SELECT DISTINCT f.usr, f.session
FROM search_facts AS f JOIN users AS u ON f.usr = u.usr
WHERE f.last_ts >= $open_since;

CREATE OR REPLACE VIEW counted_searches AS
SELECT f.*, u.arm
FROM search_facts AS f
JOIN users AS u ON f.usr = u.usr
ANTI JOIN open_sessions AS o ON f.usr = o.usr AND f.session = o.session
WHERE (f.ts >= u.exposed_ts OR coalesce(f.head >= u.named_head, false)) AND f.ts <= (SELECT until_ts FROM limits);
