-- Keystrokes are dropped, and a search with the text of the one before it folds into it.
-- A folded search is named by `head`, the step of its first row.

CREATE TEMP TABLE quick_changes AS
SELECT srch, step, item, next_item
FROM (
    SELECT *, lead(usr) OVER () AS next_usr, lead(ts) OVER () AS next_ts, lead(item) OVER () AS next_item
    FROM timeline WHERE kind = 0
)
WHERE next_usr = usr AND next_ts - ts <= $typing AND next_item <> item;

CREATE TEMP TABLE keystrokes AS
WITH texts AS (SELECT * FROM queries SEMI JOIN (SELECT unnest([item, next_item]) AS item FROM quick_changes) USING (item))
SELECT srch, step
FROM quick_changes AS c
JOIN texts AS a ON c.item = a.item
JOIN texts AS b ON c.next_item = b.item
ANTI JOIN (SELECT srch FROM timeline WHERE kind = 1) USING (srch)
WHERE starts_with(a.query_text, b.query_text) OR starts_with(b.query_text, a.query_text);

-- Unlike a join, this keeps the order.
DELETE FROM timeline WHERE step IN (SELECT step FROM keystrokes);

CREATE TEMP TABLE search_rows AS
WITH kept AS (
    SELECT *, NOT coalesce(lag(session) OVER () = session AND lag(item) OVER () = item, false) AS is_head
    FROM timeline WHERE kind = 0
)
SELECT
    usr, srch, ts, session, is_head, item, number AS results_shown, list_key, found, answered, latency_ms,
    last_value(CASE WHEN is_head THEN step END IGNORE NULLS) OVER (ROWS UNBOUNDED PRECEDING) AS head
FROM kept;

-- Each exposure, with the search that it names. One that names a keystroke starts the count there, but is no search's.
INSERT INTO exposures
SELECT
    e.usr, e.ts, e.treatment, e.triggered, nullif(e.differ_at, -1) AS differ_at,
    coalesce(r.head, k.step) AS head, coalesce(r.is_head, false) AS is_head, r.ts AS search_ts
FROM (SELECT * FROM own_events ANTI JOIN waiting USING (usr) WHERE treatment IS NOT NULL) AS e
LEFT JOIN search_rows AS r ON e.srch = r.srch
LEFT JOIN keystrokes AS k ON e.srch = k.srch;
