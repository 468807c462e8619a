-- From `exposed` and `marks` (which searches are triggered) to the users and searches that count.

CREATE OR REPLACE TABLE open_sessions AS
SELECT DISTINCT f.usr, f.session
FROM search_facts AS f JOIN exposed AS u ON f.usr = u.usr
WHERE f.last_ts >= $open_since AND u.arm >= 0 AND NOT u.several;

-- During a pause everyone gets the default, so those sessions say nothing about the variants.
CREATE OR REPLACE TABLE skipped_sessions AS
SELECT usr, session FROM open_sessions
UNION
SELECT f.usr, f.session FROM search_facts AS f JOIN pauses AS p ON f.ts BETWEEN p.since_ts AND p.until_ts WHERE $paused;

CREATE OR REPLACE TABLE exposed_days AS
SELECT
    f.usr,
    count(*) AS searches,
    min(f.head) AS first_head,
    max(f.head) AS last_head,
    min(f.session) AS first_session,
    min(CASE WHEN m.triggered THEN f.head END) AS trigger_head,
    min(CASE WHEN m.triggered THEN f.session END) AS trigger_session,
    min(CASE WHEN m.triggered THEN f.ts END) AS trigger_ts,
    count(m.triggered) AS flagged_searches,
    sum(f.clicks) AS clicks,
    sum(f.inferred_dwells) AS inferred_dwells
FROM search_facts AS f
JOIN exposed AS u ON f.usr = u.usr
ANTI JOIN skipped_sessions AS o ON f.usr = o.usr AND f.session = o.session
LEFT JOIN marks AS m ON f.usr = m.usr AND f.head = m.head
WHERE f.ts <= $until AND (f.ts >= u.exposed_ts OR coalesce(f.head >= u.named_head, false))
GROUP BY f.usr, floor(f.ts / $day);

-- A bot makes far more searches in one day than this product's busy users do. The rule does not see the arm.
CREATE OR REPLACE TABLE candidates AS
WITH bound AS (
    SELECT greatest($bot_searches, $bot_factor * coalesce(quantile_disc(searches, 0.9), 0)) AS searches FROM exposed_days
),
active AS (
    SELECT
        usr, max(searches) AS busiest_day, min(first_head) AS first_head, max(last_head) AS last_head,
        min(first_session) AS first_session, min(trigger_head) AS trigger_head,
        min(trigger_session) AS trigger_session, min(trigger_ts) AS trigger_ts,
        CAST(sum(flagged_searches) AS BIGINT) AS flagged_searches, CAST(sum(clicks) AS BIGINT) AS clicks,
        CAST(sum(inferred_dwells) AS BIGINT) AS inferred_dwells
    FROM exposed_days GROUP BY usr
)
SELECT
    u.* EXCLUDE (named_head), a.* EXCLUDE (usr, busiest_day),
    coalesce(a.busiest_day > (SELECT searches FROM bound), false) AS bot
FROM exposed AS u LEFT JOIN active AS a ON u.usr = a.usr;

DROP TABLE exposed_days;

CREATE OR REPLACE VIEW users AS
SELECT * FROM candidates WHERE arm >= 0 AND NOT several AND NOT bot;

CREATE OR REPLACE VIEW counted_searches AS
SELECT f.*, u.arm, coalesce(m.triggered, false) AS triggered, coalesce(f.head >= u.trigger_head, false) AS since_trigger
FROM search_facts AS f
JOIN users AS u ON f.usr = u.usr AND f.head BETWEEN u.first_head AND u.last_head
ANTI JOIN skipped_sessions AS o ON f.usr = o.usr AND f.session = o.session
LEFT JOIN (SELECT * FROM marks WHERE triggered) AS m ON f.usr = m.usr AND f.head = m.head;
