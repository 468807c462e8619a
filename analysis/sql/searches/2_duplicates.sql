-- Events with one id or the same contents count once, and so do one user's searches with one id. The earliest wins.

CREATE TABLE repeated_keys AS
SELECT copy_key, count(*) AS copies FROM staged GROUP BY copy_key HAVING count(*) > 1;

CREATE TABLE first_copies AS
SELECT * FROM staged SEMI JOIN repeated_keys USING (copy_key)
QUALIFY row_number() OVER (
    PARTITION BY copy_key
    ORDER BY ts, kind, srch, item, usr, number, duration, found, answered, list_key, treatment, triggered, differ_at
) = 1;

CREATE VIEW unique_events AS
SELECT * FROM staged ANTI JOIN repeated_keys USING (copy_key)
UNION ALL
SELECT * FROM first_copies;

CREATE TABLE repeated_searches AS
SELECT srch, count(*) AS copies FROM unique_events WHERE kind = 0 GROUP BY srch HAVING count(*) > 1;

CREATE TABLE first_searches AS
SELECT * FROM unique_events SEMI JOIN repeated_searches USING (srch) WHERE kind = 0
QUALIFY row_number() OVER (PARTITION BY srch ORDER BY ts, item, number, duration, found, answered, list_key) = 1;

CREATE VIEW searches AS
SELECT * FROM unique_events ANTI JOIN repeated_searches USING (srch) WHERE kind = 0
UNION ALL
SELECT * FROM first_searches;

CREATE TABLE event_counts AS
SELECT
    (SELECT count(*) FROM staged) AS events,
    (SELECT coalesce(sum(copies - 1), 0) FROM repeated_keys)
    + (SELECT coalesce(sum(copies - 1), 0) FROM repeated_searches) AS duplicates;
