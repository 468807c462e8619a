-- The candidate's lists, and the searches whose page is known: those that list their results or found nothing.

CREATE TABLE candidate AS
WITH chosen AS (SELECT min(query) AS query FROM run GROUP BY query_text)
SELECT item, doc_id, rank FROM run SEMI JOIN chosen USING (query) JOIN queries USING (query_text) WHERE rank <= $deepest;

CREATE TABLE replayed AS
WITH lengths AS (SELECT head, max(rank) AS length FROM keyed_shown GROUP BY head),
new_lengths AS (SELECT item, max(rank) AS new_length FROM candidate GROUP BY item)
SELECT
    head, usr,
    CAST(row_number() OVER () - 1 AS INTEGER) AS search,
    CAST(dense_rank() OVER (ORDER BY item) - 1 AS INTEGER) AS query,
    CAST(least(coalesce(length, 0), $deepest) AS INTEGER) AS length,
    CAST(coalesce(new_length, 0) AS INTEGER) AS new_length
FROM heads LEFT JOIN lengths USING (head) LEFT JOIN new_lengths USING (item)
WHERE length > 0 OR head IN (SELECT head FROM search_facts WHERE NOT found);
