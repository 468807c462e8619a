-- Keystrokes are dropped, and a search with the text of the one before it folds into it.
-- A folded search is named by `head`, the step of its first row.

CREATE TABLE quick_changes AS
SELECT srch, step, item, next_item
FROM (
    SELECT *, lead(usr) OVER () AS next_usr, lead(ts) OVER () AS next_ts, lead(item) OVER () AS next_item
    FROM timeline WHERE kind = 0
)
WHERE next_usr = usr AND next_ts - ts <= $typing AND next_item <> item;

CREATE TABLE keystrokes AS
SELECT srch, step
FROM quick_changes AS c
JOIN queries AS a ON c.item = a.item
JOIN queries AS b ON c.next_item = b.item
WHERE (starts_with(a.query_text, b.query_text) OR starts_with(b.query_text, a.query_text))
    AND NOT EXISTS (SELECT 1 FROM timeline AS t WHERE t.kind = 1 AND t.srch = c.srch);

CREATE TABLE search_rows AS
WITH kept AS (
    SELECT *, NOT coalesce(lag(session) OVER () = session AND lag(item) OVER () = item, false) AS is_head
    FROM (SELECT * FROM timeline ANTI JOIN keystrokes USING (srch) WHERE kind = 0 ORDER BY step)
)
SELECT
    usr, srch, ts, session, is_head, item, number AS results_shown, list_key, found, answered, latency_ms,
    last_value(CASE WHEN is_head THEN step END IGNORE NULLS) OVER (ROWS UNBOUNDED PRECEDING) AS head
FROM kept;

-- The searches that the same session soon follows with another.
CREATE TABLE followed AS
SELECT srch, head, item, next_item
FROM (
    SELECT *, lead(session) OVER () AS next_session, lead(ts) OVER () AS next_ts, lead(item) OVER () AS next_item
    FROM search_rows WHERE is_head
)
WHERE next_session = session AND next_ts - ts <= $reformulation;

-- Each exposure, with the search that it names. One that names a keystroke starts the count there, but is no search's.
CREATE TABLE exposures AS
SELECT
    e.usr, e.ts, e.treatment, e.triggered, nullif(e.differ_at, -1) AS differ_at,
    coalesce(r.head, k.step) AS head, coalesce(r.is_head, false) AS is_head, r.ts AS search_ts
FROM logged_exposures AS e
LEFT JOIN search_rows AS r ON e.srch = r.srch
LEFT JOIN keystrokes AS k ON e.srch = k.srch;

DROP TABLE logged_exposures;
