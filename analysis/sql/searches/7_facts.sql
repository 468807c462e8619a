-- One row a search, with its outcome.

CREATE TEMP TABLE folded_rows AS
SELECT * FROM search_rows SEMI JOIN (SELECT head FROM search_rows WHERE NOT is_head) USING (head);

CREATE TEMP VIEW clicks AS
WITH moves AS (
    SELECT r.srch, h.srch AS head_srch
    FROM folded_rows AS r JOIN folded_rows AS h ON r.head = h.head
    WHERE h.is_head AND NOT r.is_head
)
SELECT c.* EXCLUDE (srch), coalesce(m.head_srch, c.srch) AS srch
FROM timeline AS c LEFT JOIN moves AS m ON c.srch = m.srch
WHERE c.kind = 1;

CREATE TEMP TABLE clicked AS
SELECT
    srch,
    CAST(count(*) AS INTEGER) AS clicks,
    CAST(count(CASE WHEN dwell_inferred THEN 1 END) AS INTEGER) AS inferred_dwells,
    min(item) <> max(item) AS several_results,
    min(ts) AS first_click_ts,
    max(ts) AS last_click_ts,
    min_by(coalesce(number, 0), step) AS first_click_position,
    min(number) AS best_position,
    -- Bit n is set by a click at position n.
    CAST(bit_or(CASE WHEN number > 0 THEN 1 << least(number, $last_position) END) AS SMALLINT) AS clicked_positions,
    min(CASE WHEN satisfies THEN ts END) AS satisfied_ts
FROM clicks GROUP BY srch;

-- The searches with no satisfied click that the same session soon follows with another.
CREATE TEMP TABLE followed AS
SELECT head, item, next_item
FROM (
    SELECT *, lead(session) OVER () AS next_session, lead(ts) OVER () AS next_ts, lead(item) OVER () AS next_item
    FROM search_rows WHERE is_head
) ANTI JOIN (SELECT srch FROM clicked WHERE satisfied_ts IS NOT NULL) USING (srch)
WHERE next_session = session AND next_ts - ts <= $reformulation;

CREATE TEMP TABLE retries AS
WITH texts AS (SELECT * FROM queries SEMI JOIN (SELECT unnest([item, next_item]) AS item FROM followed) USING (item)),
pairs AS (
    SELECT f.head, a.query_text AS a, b.query_text AS b
    FROM followed AS f
    JOIN texts AS a ON f.item = a.item
    JOIN texts AS b ON f.next_item = b.item
)
SELECT head FROM pairs
-- The cheap tests come first, so that few pairs need an edit distance.
WHERE CASE
    WHEN starts_with(b, a || ' ') OR starts_with(a, b || ' ') THEN true
    WHEN CASE WHEN $word_overlap = 0 OR len(list_filter(string_split(a, ' '), lambda word: contains(b, word))) > 0 THEN
        len(list_intersect(string_split(a, ' '), string_split(b, ' '))) + 1e-9 >= $word_overlap * least(
            len(list_distinct(string_split(a, ' '))), len(list_distinct(string_split(b, ' ')))
        )
    END THEN true
    WHEN abs(length(a) - length(b)) > $edit_share * greatest(length(a), length(b)) + 1e-9 THEN false
    ELSE levenshtein(a, b) <= $edit_share * greatest(length(a), length(b)) + 1e-9
END;

INSERT INTO search_facts BY NAME
-- Counting distinct values is slow, and only a search with three clicks or more needs it.
WITH much_clicked AS (
    SELECT srch, count(DISTINCT item) AS results
    FROM clicks SEMI JOIN (SELECT srch FROM clicked WHERE clicks > 2) USING (srch)
    GROUP BY srch
),
-- Lists with the same first result are one list, counted at its longest.
lists AS (
    SELECT
        head, max(results_shown) AS results_shown, bool_or(found) AS found, bool_or(answered) AS answered,
        max(ts) AS last_ts
    FROM folded_rows GROUP BY head, list_key
),
folded AS (
    SELECT
        head, CAST(sum(results_shown) AS INTEGER) AS results_shown, bool_or(found) AS found,
        bool_or(answered) AS answered, max(last_ts) AS last_ts
    FROM lists GROUP BY head
),
joined AS (
    SELECT
        h.usr, h.head, h.srch, h.item, h.session, h.ts, h.latency_ms,
        c.* EXCLUDE (srch, last_click_ts, several_results),
        coalesce(m.results, 1 + CAST(c.several_results AS INTEGER)) AS results_clicked,
        greatest(h.ts, f.last_ts, c.last_click_ts) AS last_ts,
        coalesce(f.results_shown, h.results_shown) AS results_shown,
        coalesce(f.found, h.found) AS found,
        coalesce(f.answered, h.answered, false) AS answered,
        c.clicks IS NOT NULL AS clicked,
        c.satisfied_ts IS NOT NULL AS satisfied,
        r.head IS NOT NULL AS reformulated
    FROM search_rows AS h
    LEFT JOIN clicked AS c ON h.srch = c.srch
    LEFT JOIN much_clicked AS m ON h.srch = m.srch
    LEFT JOIN folded AS f ON h.head = f.head
    LEFT JOIN retries AS r ON h.head = r.head
    WHERE h.is_head
)
SELECT
    * EXCLUDE (answered),
    NOT clicked AND answered AND NOT reformulated AS good_abandonment,
    NOT clicked AND (NOT answered OR reformulated) AS abandoned
FROM joined;
