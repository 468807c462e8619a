-- One row a search, with its outcome. Experiments with equal thresholds can share it.

CREATE TABLE folded_searches AS
SELECT
    r.usr, r.head,
    min(CASE WHEN is_head THEN srch END) AS srch,
    min(session) AS session,
    min(ts) AS ts,
    max(greatest(ts, last_click_ts)) AS last_ts,
    CAST(min(f.results_shown) AS INTEGER) AS results_shown,
    CAST(min(f.results_clicked) AS INTEGER) AS results_clicked,
    bool_or(found) AS found,
    bool_or(answered) AS answered,
    min(CASE WHEN is_head THEN latency_ms END) AS latency_ms,
    CAST(sum(clicks) AS INTEGER) AS clicks,
    CAST(sum(inferred_dwells) AS INTEGER) AS inferred_dwells,
    min(first_click_ts) AS first_click_ts,
    min_by(first_click_position, first_click_step) AS first_click_position,
    min(best_position) AS best_position,
    min(satisfied_ts) AS satisfied_ts,
    min(retried_ts) AS retried_ts
FROM search_rows AS r
LEFT JOIN folded_results AS f ON r.usr = f.usr AND r.head = f.head
WHERE NOT alone
GROUP BY r.usr, r.head;

CREATE VIEW search_facts AS
WITH every_search AS (
    SELECT
        usr, head, srch, session, ts, greatest(ts, last_click_ts) AS last_ts, results_shown, results_clicked, found,
        answered, latency_ms, clicks, inferred_dwells, first_click_ts, first_click_position, best_position,
        satisfied_ts, retried_ts
    FROM search_rows WHERE alone
    UNION ALL
    SELECT * FROM folded_searches
),
judged AS (
    SELECT
        *,
        clicks IS NOT NULL AS clicked,
        satisfied_ts IS NOT NULL AS satisfied,
        satisfied_ts IS NULL AND retried_ts IS NOT NULL AS reformulated
    FROM every_search
)
SELECT
    *,
    NOT clicked AND answered AND NOT reformulated AS good_abandonment,
    NOT clicked AND (NOT answered OR reformulated) AS abandoned
FROM judged;
