-- Equal times are ordered by search_id and then doc_id, as text.

INSERT INTO tie_ranks
SELECT usr, srch, kind, item, row_number() OVER (ORDER BY search_id, doc_id, item)
FROM (
    SELECT DISTINCT usr, srch, kind, item, search_id, CASE WHEN kind = 1 THEN doc_id END AS doc_id
    FROM keyed_events SEMI JOIN tied USING (srch) WHERE kind < 2
);
