-- Keystrokes are dropped, and a search with the text of the one before it folds into it.
-- A folded search is named by `usr` and `head`, the step of its first row.

CREATE TABLE search_rows AS
WITH clicked AS (
    SELECT
        srch,
        CAST(count(*) AS INTEGER) AS clicks,
        CAST(count_if(dwell_inferred) AS INTEGER) AS inferred_dwells,
        CAST(count(DISTINCT doc) AS INTEGER) AS results_clicked,
        min(step) AS first_click_step,
        min(ts) AS first_click_ts,
        max(ts) AS last_click_ts,
        min_by(coalesce(position, 0), step) AS first_click_position,
        min(position) AS best_position,
        min(CASE WHEN satisfies THEN ts END) AS satisfied_ts
    FROM timeline WHERE is_click
    GROUP BY srch
),
marked AS (
    -- A click after a long gap starts a session too, so such clicks take part in the numbering.
    SELECT t.*, c.* EXCLUDE (srch), NOT t.is_click AND NOT (t.typed_over AND c.srch IS NULL) AS kept
    FROM timeline AS t LEFT JOIN clicked AS c ON t.srch = c.srch
    WHERE NOT t.is_click OR t.starts_session
),
numbered AS (
    SELECT
        *,
        max(CASE WHEN starts_session THEN step END) OVER (by_step ROWS UNBOUNDED PRECEDING) AS session,
        lag(CASE WHEN kept THEN step END IGNORE NULLS) OVER by_step AS previous_step,
        lag(CASE WHEN kept THEN hash(query_text) END IGNORE NULLS) OVER by_step AS previous_text
    FROM marked
    WINDOW by_step AS (PARTITION BY usr ORDER BY step)
),
headed AS (
    SELECT *, NOT coalesce(previous_step >= session AND previous_text = hash(query_text), false) AS is_head
    FROM numbered WHERE kept
),
followed AS (
    SELECT
        *,
        max(CASE WHEN is_head THEN step END) OVER (by_step ROWS UNBOUNDED PRECEDING) AS head,
        is_head AND coalesce(lead(is_head) OVER by_step, true) AS alone,
        lead(CASE WHEN is_head THEN session END IGNORE NULLS) OVER by_step AS next_session,
        lead(CASE WHEN is_head THEN ts END IGNORE NULLS) OVER by_step AS next_ts,
        lead(CASE WHEN is_head THEN query_text END IGNORE NULLS) OVER by_step AS next_text
    FROM headed
    WINDOW by_step AS (PARTITION BY usr ORDER BY step)
)
SELECT
    usr, srch, ts, session, head, is_head, alone, results_shown, found, answered, latency_ms, clicks, inferred_dwells,
    results_clicked, first_click_step, first_click_ts, last_click_ts, first_click_position, best_position, satisfied_ts,
    -- The cheap tests come first, so that few pairs need an edit distance.
    CASE
        WHEN NOT is_head OR satisfied_ts IS NOT NULL OR next_session IS DISTINCT FROM session THEN NULL
        WHEN next_ts - ts > $reformulation THEN NULL
        WHEN len(list_intersect(string_split(query_text, ' '), string_split(next_text, ' ')))
            >= $word_overlap * least(
                len(list_distinct(string_split(query_text, ' '))), len(list_distinct(string_split(next_text, ' ')))
            ) - 1e-9 THEN next_ts
        WHEN abs(length(query_text) - length(next_text))
            > $edit_share * greatest(length(query_text), length(next_text)) + 1e-9 THEN NULL
        WHEN levenshtein(query_text, next_text)
            <= $edit_share * greatest(length(query_text), length(next_text)) + 1e-9 THEN next_ts
    END AS retried_ts
FROM followed;

-- Results shown or clicked in several rows of a folded search count once.
CREATE TABLE folded_results AS
WITH folded AS (SELECT usr, srch, ts, head FROM search_rows WHERE NOT alone),
lists AS (
    SELECT f.usr, f.head, min(l.results) AS results
    FROM result_lists AS l JOIN folded AS f ON l.srch = f.srch AND l.ts = f.ts
    GROUP BY f.usr, f.head, f.srch
),
docs AS (
    SELECT usr, head, hash(doc_id) AS shown, NULL AS clicked FROM (SELECT usr, head, unnest(results) AS doc_id FROM lists)
    UNION ALL
    SELECT f.usr, f.head, NULL, t.doc FROM timeline AS t JOIN folded AS f ON t.srch = f.srch WHERE t.is_click
)
SELECT usr, head, count(DISTINCT shown) AS results_shown, count(DISTINCT clicked) AS results_clicked
FROM docs
GROUP BY usr, head;

DROP TABLE timeline;
