-- The commonest top results for each query and arm in `shown_queries`, among a few of the latest searches.

CREATE OR REPLACE TABLE sampled_searches AS
SELECT item, arm, unnest(max_by({'srch': srch, 'ts': ts}, (ts, srch), $sample), recursive := true)
FROM query_searches
SEMI JOIN (SELECT item FROM common_queries SEMI JOIN shown_queries USING (query_text)) USING (item)
GROUP BY item, arm;

CREATE OR REPLACE TABLE sampled_lists AS
SELECT
    s.item, s.arm,
    CASE WHEN e.type = 'search' AND coalesce(e.page, 1) = 1 THEN e.results[1:$depth] END AS results,
    CASE WHEN e.experiment = $experiment THEN e.rankings END AS rankings
FROM keyed_events AS e JOIN sampled_searches AS s ON e.srch = s.srch
WHERE e."timestamp" >= (SELECT to_timestamp((min(ts) - $just_before) / 1e6) FROM sampled_searches)
    AND (e.results_shown IS NOT NULL OR e.rankings_differ_at IS NOT NULL);

CREATE OR REPLACE TABLE query_lists AS
WITH wanted AS (SELECT item, query_text, variant, arm FROM shown_queries JOIN common_queries USING (query_text) JOIN arms USING (variant)),
ranked AS (
    SELECT
        query_text, variant,
        list_filter(rankings, lambda entry: entry.key = $control)[1].value[1:$depth] AS before,
        list_filter(rankings, lambda entry: entry.key = variant)[1].value[1:$depth] AS after
    FROM wanted JOIN sampled_lists USING (item) WHERE rankings IS NOT NULL
),
commonest AS (
    SELECT item, arm, results FROM sampled_lists WHERE results IS NOT NULL GROUP BY item, arm, results
    QUALIFY row_number() OVER (PARTITION BY item, arm ORDER BY count(*) DESC, results) = 1
),
offers AS (
    SELECT query_text, variant, 'rankings' AS source, before, after, count(*) AS seen
    FROM ranked WHERE before IS NOT NULL AND after IS NOT NULL GROUP BY query_text, variant, before, after
    UNION ALL
    SELECT query_text, variant, 'results', c.results, v.results, 0
    FROM wanted AS w
    JOIN commonest AS c ON w.item = c.item AND c.arm = 0
    JOIN commonest AS v ON w.item = v.item AND v.arm = w.arm
)
-- Where the arms agree on most searches, it is the others that explain a change.
SELECT query_text, variant, source, before, after FROM offers
QUALIFY row_number() OVER (PARTITION BY query_text, variant ORDER BY source, before = after, seen DESC, before, after) = 1;
