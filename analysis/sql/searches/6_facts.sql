-- One row a search, with its outcome. Experiments with equal thresholds can share it.

CREATE TABLE clicked AS
WITH repeats AS (SELECT srch, head FROM search_rows WHERE NOT is_head),
firsts AS (SELECT r.srch, h.srch AS head_srch FROM repeats AS r JOIN search_rows AS h ON r.head = h.head AND h.is_head)
SELECT
    coalesce(f.head_srch, c.srch) AS srch,
    CAST(count(*) AS INTEGER) AS clicks,
    CAST(count(CASE WHEN c.dwell_inferred THEN 1 END) AS INTEGER) AS inferred_dwells,
    CAST(count(DISTINCT c.item) AS INTEGER) AS results_clicked,
    min(c.ts) AS first_click_ts,
    max(c.ts) AS last_click_ts,
    min_by(coalesce(c.number, 0), c.step) AS first_click_position,
    min(c.number) AS best_position,
    min(CASE WHEN c.satisfies THEN c.ts END) AS satisfied_ts
FROM timeline AS c LEFT JOIN firsts AS f ON c.srch = f.srch
WHERE c.kind = 1
GROUP BY 1;

DROP TABLE timeline;

CREATE TABLE retries AS
WITH pairs AS (
    SELECT f.head, a.query_text AS a, b.query_text AS b
    FROM followed AS f
    JOIN queries AS a ON f.item = a.item
    JOIN queries AS b ON f.next_item = b.item
    WHERE NOT EXISTS (SELECT 1 FROM clicked AS c WHERE c.srch = f.srch AND c.satisfied_ts IS NOT NULL)
)
SELECT head FROM pairs
-- The cheap tests come first, so that few pairs need an edit distance.
WHERE CASE
    WHEN starts_with(b, a || ' ') OR starts_with(a, b || ' ') THEN true
    WHEN len(list_intersect(string_split(a, ' '), string_split(b, ' '))) + 1e-9 >= $word_overlap * least(
        len(list_distinct(string_split(a, ' '))), len(list_distinct(string_split(b, ' ')))
    ) THEN true
    WHEN abs(length(a) - length(b)) > $edit_share * greatest(length(a), length(b)) + 1e-9 THEN false
    ELSE levenshtein(a, b) <= $edit_share * greatest(length(a), length(b)) + 1e-9
END;

CREATE TABLE search_facts AS
WITH lists AS (
    SELECT
        head, max(results_shown) AS results_shown, bool_or(found) AS found, bool_or(answered) AS answered,
        max(ts) AS last_ts
    FROM search_rows SEMI JOIN (SELECT head FROM search_rows WHERE NOT is_head) USING (head)
    GROUP BY head, list_key
),
folded AS (
    SELECT
        head, CAST(sum(results_shown) AS INTEGER) AS results_shown, bool_or(found) AS found,
        bool_or(answered) AS answered, max(last_ts) AS last_ts
    FROM lists GROUP BY head
),
joined AS (
    SELECT
        h.usr, h.head, h.srch, h.item, h.session, h.ts, h.latency_ms, c.* EXCLUDE (srch, last_click_ts),
        greatest(h.ts, f.last_ts, c.last_click_ts) AS last_ts,
        coalesce(f.results_shown, h.results_shown) AS results_shown,
        coalesce(f.found, h.found) AS found,
        coalesce(f.answered, h.answered, false) AS answered,
        c.clicks IS NOT NULL AS clicked,
        c.satisfied_ts IS NOT NULL AS satisfied,
        r.head IS NOT NULL AS reformulated
    FROM search_rows AS h
    LEFT JOIN clicked AS c ON h.srch = c.srch
    LEFT JOIN folded AS f ON h.head = f.head
    LEFT JOIN retries AS r ON h.head = r.head
    WHERE h.is_head
)
SELECT
    * EXCLUDE (answered),
    NOT clicked AND answered AND NOT reformulated AS good_abandonment,
    NOT clicked AND (NOT answered OR reformulated) AS abandoned
FROM joined;

DROP TABLE search_rows;
DROP TABLE clicked;
