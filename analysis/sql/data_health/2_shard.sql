-- A copy counts on its own day: every row that has copies adds one, and the one that wins takes it back.
INSERT INTO tallies
SELECT 'duplicates', day_of(ts), sum(n)
FROM (
    SELECT ts, 1 AS n FROM shard SEMI JOIN own_copies USING (copy_key)
    UNION ALL SELECT ts, -1 FROM own_winners
    UNION ALL SELECT ts, 1 FROM own_events SEMI JOIN repeated_searches USING (srch) WHERE kind = 0
    UNION ALL SELECT ts, -1 FROM first_searches
)
WHERE NOT $ranked GROUP BY ALL;

INSERT INTO tallies
SELECT CASE kind WHEN 0 THEN 'logged_searches' WHEN 1 THEN 'logged_clicks' ELSE 'logged_dwells' END, day_of(ts), count(*)
FROM (SELECT kind, ts FROM searches UNION ALL SELECT kind, ts FROM actions)
WHERE NOT $ranked GROUP BY ALL;

-- Users with a tie have none of these rows until the second round.
INSERT INTO tallies
SELECT 'keystrokes', day_of(ts), count(*) FROM searches SEMI JOIN keystrokes USING (srch) GROUP BY ALL
UNION ALL
SELECT 'repeats', day_of(ts), count(*) FROM search_rows WHERE NOT is_head GROUP BY ALL;
