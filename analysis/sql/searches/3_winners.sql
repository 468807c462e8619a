-- Copies count once. The earliest wins; then search_id and doc_id decide, as text.

CREATE TABLE first_copies AS
WITH ids AS (
    SELECT DISTINCT copy_key, hash(srch, item) AS subject, search_id, doc_id
    FROM keyed_events SEMI JOIN contested USING (copy_key) WHERE $contested
)
SELECT c.* FROM earliest_copies AS c LEFT JOIN ids ON c.copy_key = ids.copy_key AND hash(c.srch, c.item) = ids.subject
QUALIFY row_number() OVER (
    PARTITION BY c.copy_key
    ORDER BY
        search_id, doc_id, srch, item, usr, number, duration, found, answered, list_key, treatment, triggered, differ_at
) = 1;

DROP TABLE earliest_copies;

-- A click with no position takes its document's place in the list that was shown.
CREATE TABLE listed_positions AS
WITH places AS (
    SELECT
        u.srch, u.item, e.ts, e.usr,
        TRY_CAST(
            list_position(list_transform(results, lambda doc: hash(doc)), u.item)
            + (coalesce(page, 1) - 1) * len(results) AS INTEGER
        ) AS position
    FROM keyed_events AS e JOIN unplaced AS u ON e.srch = u.srch
    WHERE $unplaced AND e.kind = 0
)
SELECT usr, srch, item, position FROM places
QUALIFY row_number() OVER (PARTITION BY srch, item ORDER BY ts, position) = 1;

-- Every later rule looks at one user at a time, so it runs on shards of users, each of which adds to these tables.

-- One row a search, with its outcome. `head` and `session` are unique in the log, and rise with time within a user.
CREATE TABLE search_facts (
    usr UBIGINT, head INTEGER, srch UBIGINT, item UBIGINT, session INTEGER, ts BIGINT, latency_ms DOUBLE,
    clicks INTEGER, inferred_dwells INTEGER, results_clicked INTEGER, first_click_ts BIGINT,
    first_click_position INTEGER, best_position INTEGER, satisfied_ts BIGINT, last_ts BIGINT, results_shown INTEGER,
    clicked_positions SMALLINT,
    found BOOLEAN, clicked BOOLEAN, satisfied BOOLEAN, reformulated BOOLEAN, good_abandonment BOOLEAN, abandoned BOOLEAN
);

CREATE TABLE exposures (
    usr UBIGINT, ts BIGINT, treatment UBIGINT, triggered BOOLEAN, differ_at SMALLINT,
    head INTEGER, is_head BOOLEAN, search_ts BIGINT
);

CREATE TABLE orphans (usr UBIGINT, ts BIGINT, is_click BOOLEAN);

CREATE TABLE search_copies (extra BIGINT);

-- Only text can order two searches or two clicks at one time. Their users wait for a second round, which has ranks.
CREATE TABLE tied (usr UBIGINT, srch UBIGINT);

CREATE TABLE tie_ranks (usr UBIGINT, srch UBIGINT, kind TINYINT, item UBIGINT, tie_rank BIGINT);
