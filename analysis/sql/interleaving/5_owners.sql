-- Each ranker's credit in each impression: `score` decides who won it, and `credit` is weighted.

-- A competitive pair counts for more, the further apart the two rankers put its results. Both halves weigh the same,
-- whatever the coin. A pair that the list cuts counts as a swap of neighbours.
CREATE MACRO log_rank(ranking, doc, size) AS ln(2 + least(coalesce(list_position(ranking, doc), size + 1), size + 1));

CREATE TABLE pair_weights AS
WITH halves AS (
    SELECT
        p.head, item, slot, docs, rankings, len(teams) AS size,
        IF(list_count(teams[1:slot]) % 2 = 1, slot + 1, slot - 1) AS rival
    FROM placed AS p JOIN lists AS l ON p.list = l.srch
    WHERE NOT $plain AND method = 'competitive_pairs' AND len(rankings) = 2 AND skipped = 0 AND len(docs) = len(teams)
)
SELECT head, item, IF(
    rival > size,
    2 * ln((slot + 3) / (slot + 2)),
    list_sum(list_transform(rankings, lambda r: abs(log_rank(r, docs[slot], size) - log_rank(r, docs[rival], size))))
) AS pair_weight
FROM halves;

CREATE TABLE credits AS
SELECT head, owner AS ranker, CAST(count(*) AS DOUBLE) AS score, sum(coalesce(pair_weight, 1)) AS credit
FROM placed LEFT JOIN pair_weights USING (head, item)
WHERE owner IS NOT NULL
GROUP BY head, owner;

-- The lists whose coins are checked. People repeat the queries that served them well, and get the same coins again,
-- so each user's query counts once.
CREATE VIEW tosses AS
SELECT usr, present, teams, list_filter(teams, lambda name: name IS NOT NULL)[1:1] AS firsts
FROM lists SEMI JOIN (SELECT min_by(srch, head) AS srch FROM impressions GROUP BY usr, query) USING (srch);
