-- Links User Behavior Insights documents, which were stored one by one. In their logs, a query id may serve several
-- requests, an event may name another client or none, and applications count positions from 0 or from 1.

CREATE TABLE ubi_documents AS
SELECT
    * REPLACE (
        list_filter(attributes, lambda entry: entry.key <> 'ordinal') AS attributes, CAST(NULL AS VARCHAR) AS method
    ),
    coalesce(list_filter(attributes, lambda entry: entry.key = 'application')[1].value, '') AS application,
    TRY_CAST(list_filter(attributes, lambda entry: entry.key = 'ordinal')[1].value AS INTEGER) AS ordinal
FROM unlinked_events WHERE method = 'ubi';

-- The requests of one query id are one search while their text and page agree. The first search keeps the query id, by
-- which an exposure may name it. `best` is the request that speaks for a search: a facet call or a browser's own record
-- may come first, with an empty list or none.
CREATE TABLE ubi_requests AS
WITH grouped AS (
    SELECT
        rowid AS document, user_id, search_id, "timestamp", query_text, coalesce(page, 1) AS page, results_shown,
        min("timestamp") OVER same AS began,
        first_value(rowid) OVER (
            same ORDER BY sign(results_shown) DESC NULLS LAST, "timestamp", hash(results), result_count, latency_ms
        ) AS best,
        max(results_shown) OVER (PARTITION BY user_id, search_id) AS page_size
    FROM ubi_documents WHERE type = 'search'
    WINDOW same AS (PARTITION BY user_id, search_id, query_text, coalesce(page, 1))
),
numbered AS (
    SELECT *, dense_rank() OVER (PARTITION BY user_id, search_id ORDER BY began, query_text, page) AS nth FROM grouped
)
SELECT
    document, best, user_id, search_id, "timestamp", results_shown, (page - 1) * CAST(page_size AS BIGINT) AS skipped,
    CASE WHEN nth = 1 THEN search_id ELSE search_id || '#' || nth END AS request_id
FROM numbered;

-- Lists are costly to sort and to join, so these steps work on a few columns and then write their answers in place.
CREATE TABLE ubi_actions AS
WITH actions AS (
    SELECT rowid AS document, user_id, search_id, doc_id, "timestamp", application, ordinal
    FROM ubi_documents WHERE type <> 'search'
),
-- An event whose client made no such query belongs to the client who first did.
owners AS (SELECT search_id, min_by(user_id, ("timestamp", user_id)) AS owner FROM ubi_requests GROUP BY search_id),
firsts AS (SELECT user_id, search_id, min("timestamp") AS first_time FROM ubi_requests GROUP BY user_id, search_id),
owned AS (
    SELECT
        a.* REPLACE (CASE WHEN f.user_id IS NULL THEN coalesce(owner, a.user_id) ELSE a.user_id END AS user_id)
    FROM actions AS a LEFT JOIN firsts AS f USING (user_id, search_id) LEFT JOIN owners USING (search_id)
),
timed AS (
    SELECT owned.*, greatest("timestamp", first_time) AS seen_at FROM owned LEFT JOIN firsts USING (user_id, search_id)
),
-- Of requests at one moment, the one that showed most.
moments AS (
    SELECT user_id, search_id, "timestamp", max_by(request_id, (coalesce(results_shown, 0), request_id)) AS request_id
    FROM ubi_requests GROUP BY user_id, search_id, "timestamp"
),
places AS (
    SELECT
        r.user_id, r.search_id, a.doc_id, r."timestamp",
        min((request_id, skipped + list_position(results, a.doc_id))) AS listing
    FROM ubi_documents AS d
    JOIN ubi_requests AS r ON d.rowid = r.document
    JOIN (SELECT DISTINCT user_id, search_id, doc_id FROM owned) AS a
        ON r.user_id = a.user_id AND r.search_id = a.search_id
    WHERE list_contains(results, a.doc_id)
    GROUP BY ALL
),
bases AS (SELECT application, least(min(ordinal), 1) AS base FROM actions GROUP BY application)
-- The latest request that showed the document, or failing that the latest one.
SELECT
    a.document, a.user_id, coalesce(p.listing[1], m.request_id, a.search_id) AS search_id,
    TRY_CAST(coalesce(p.listing[2], CAST(ordinal AS BIGINT) + 1 - base) AS INTEGER) AS position
FROM timed AS a
JOIN bases USING (application)
ASOF LEFT JOIN moments AS m ON a.user_id = m.user_id AND a.search_id = m.search_id AND a.seen_at >= m."timestamp"
ASOF LEFT JOIN places AS p
    ON a.user_id = p.user_id AND a.search_id = p.search_id AND a.doc_id = p.doc_id AND a.seen_at >= p."timestamp";

UPDATE ubi_documents AS d SET user_id = a.user_id, search_id = a.search_id, position = a.position
FROM ubi_actions AS a WHERE d.rowid = a.document;

UPDATE ubi_documents AS d SET search_id = r.request_id
FROM ubi_requests AS r WHERE d.rowid = r.document AND r.search_id <> r.request_id;

-- Last, since the update of a list moves its row.
UPDATE ubi_documents AS d SET
    results = b.results, results_shown = b.results_shown, first_result = b.first_result,
    result_count = coalesce(b.result_count, d.result_count), latency_ms = coalesce(b.latency_ms, d.latency_ms)
FROM ubi_requests AS r JOIN ubi_documents AS b ON r.best = b.rowid
WHERE d.rowid = r.document AND r.best <> r.document;

DROP TABLE ubi_requests;
DROP TABLE ubi_actions;

CREATE VIEW linked_events AS
SELECT * FROM unlinked_events WHERE method IS DISTINCT FROM 'ubi'
UNION ALL
SELECT * EXCLUDE (application, ordinal) FROM ubi_documents;
