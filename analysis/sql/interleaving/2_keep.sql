-- Runs on each shard, after the rules.

INSERT INTO kept_rows SELECT usr, srch, ts, head FROM search_rows;

-- The timeline has filled in missing positions, but only a logged one can say where a short last page starts.
INSERT INTO kept_clicks
SELECT t.usr, t.srch, t.item, t.ts, t.satisfies, a.position
FROM timeline AS t
JOIN (SELECT srch, item, min(position) AS position FROM actions WHERE kind = 1 GROUP BY srch, item) AS a USING (srch, item)
WHERE t.kind = 1;

INSERT INTO kept_exposures
SELECT srch, ts, treatment FROM own_events ANTI JOIN waiting USING (usr) WHERE treatment IS NOT NULL;
