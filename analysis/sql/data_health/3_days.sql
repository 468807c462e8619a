CREATE TABLE volume AS
SELECT type, day_of(ts) AS day, count(*) AS n, max(ts) AS last_ts FROM keyed_events GROUP BY ALL;

INSERT INTO tallies
SELECT 'events', day, sum(n) FROM volume GROUP BY ALL
UNION ALL
SELECT IF(is_click, 'orphan_clicks', 'orphan_dwells'), day_of(ts), count(*) FROM orphans GROUP BY ALL
UNION ALL
SELECT 'joined_clicks', day_of(ts), sum(clicks) FROM search_facts WHERE clicked GROUP BY ALL
UNION ALL
SELECT 'inferred_dwells', day_of(ts), sum(inferred_dwells) FROM search_facts WHERE clicked GROUP BY ALL;
