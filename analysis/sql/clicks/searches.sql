-- One row a search, with no outcome.

INSERT INTO search_facts BY NAME
WITH ends AS (SELECT head, max(ts) AS last_ts FROM search_rows WHERE NOT is_head GROUP BY head)
SELECT usr, head, srch, item, ts, coalesce(last_ts, ts) AS last_ts
FROM search_rows LEFT JOIN ends USING (head) WHERE is_head;
