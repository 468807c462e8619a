-- Links User Behavior Insights documents, which were stored one by one. In their logs, a query id may serve several
-- requests, an event may name another client or none, and applications count positions from 0 or from 1.

CREATE TABLE ubi_documents AS
SELECT
    *,
    coalesce(list_filter(attributes, lambda entry: entry.key = 'application')[1].value, '') AS application,
    TRY_CAST(list_filter(attributes, lambda entry: entry.key = 'ordinal')[1].value AS INTEGER) AS ordinal
FROM unlinked_events WHERE method = 'ubi';

-- The requests of one query id are one search while their text and page agree. The first search keeps the query id, by
-- which an exposure may name it. `best` is the request that speaks for a search: a facet call or a browser's own record
-- may come first, with an empty list or none.
CREATE TABLE ubi_requests AS
WITH grouped AS (
    SELECT
        *, min("timestamp") OVER same AS began,
        first_value(rowid) OVER (
            same ORDER BY sign(results_shown) DESC NULLS LAST, "timestamp", hash(results), result_count, latency_ms
        ) AS best,
        (coalesce(page, 1) - 1) * CAST(max(results_shown) OVER (PARTITION BY user_id, search_id) AS BIGINT) AS skipped
    FROM ubi_documents WHERE type = 'search'
    WINDOW same AS (PARTITION BY user_id, search_id, query_text, coalesce(page, 1))
),
numbered AS (
    SELECT *, dense_rank() OVER (PARTITION BY user_id, search_id ORDER BY began, query_text, coalesce(page, 1)) AS nth
    FROM grouped
)
SELECT * EXCLUDE (began, nth), CASE WHEN nth = 1 THEN search_id ELSE search_id || '#' || nth END AS request_id
FROM numbered;

CREATE TABLE ubi_searches AS
SELECT
    r.* EXCLUDE (application, ordinal, best, skipped, request_id) REPLACE (
        request_id AS search_id, b.results AS results, b.results_shown AS results_shown,
        b.first_result AS first_result, coalesce(b.result_count, r.result_count) AS result_count,
        coalesce(b.latency_ms, r.latency_ms) AS latency_ms, CAST(NULL AS VARCHAR) AS method
    )
FROM ubi_requests AS r JOIN ubi_documents AS b ON r.best = b.rowid;

CREATE TABLE ubi_actions AS
WITH actions AS (SELECT * FROM ubi_documents WHERE type <> 'search'),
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
shown AS (
    SELECT
        user_id, search_id, "timestamp", request_id, unnest(results) AS doc_id,
        skipped + unnest(range(1, len(results) + 1)) AS place
    FROM ubi_requests SEMI JOIN owned USING (user_id, search_id)
),
places AS (
    SELECT user_id, search_id, doc_id, "timestamp", min((request_id, place)) AS listing
    FROM shown SEMI JOIN owned USING (user_id, search_id, doc_id) GROUP BY user_id, search_id, doc_id, "timestamp"
),
bases AS (SELECT application, least(min(ordinal), 1) AS base FROM actions GROUP BY application)
-- The latest request that showed the document, or failing that the latest one.
SELECT
    a.* EXCLUDE (seen_at, application, ordinal) REPLACE (
        coalesce(p.listing[1], m.request_id, a.search_id) AS search_id,
        TRY_CAST(coalesce(p.listing[2], CAST(ordinal AS BIGINT) + 1 - base) AS INTEGER) AS position,
        list_filter(attributes, lambda entry: entry.key <> 'ordinal') AS attributes,
        CAST(NULL AS VARCHAR) AS method
    )
FROM timed AS a
JOIN bases USING (application)
ASOF LEFT JOIN moments AS m ON a.user_id = m.user_id AND a.search_id = m.search_id AND a.seen_at >= m."timestamp"
ASOF LEFT JOIN places AS p
    ON a.user_id = p.user_id AND a.search_id = p.search_id AND a.doc_id = p.doc_id AND a.seen_at >= p."timestamp";

DROP TABLE ubi_documents;
DROP TABLE ubi_requests;

CREATE VIEW linked_events AS
SELECT * FROM unlinked_events WHERE method IS DISTINCT FROM 'ubi'
UNION ALL BY NAME SELECT * FROM ubi_searches
UNION ALL BY NAME SELECT * FROM ubi_actions;
