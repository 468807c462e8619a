-- Each ranker's credit in each impression: `score` decides who won it, and `credit` is weighted by rank.

CREATE TABLE credits AS
SELECT head, owner AS ranker, CAST(count(*) AS DOUBLE) AS score, sum(weight) AS credit
FROM placed JOIN rank_weights ON least(placed.rank, $deepest) = rank_weights.rank
WHERE owner IS NOT NULL
GROUP BY head, owner;

-- The lists whose coins are checked. People repeat the queries that served them well, and get the same coins again,
-- so each user's query counts once.
CREATE VIEW tosses AS
SELECT usr, present, teams, list_filter(teams, lambda name: name IS NOT NULL)[1:1] AS firsts
FROM lists SEMI JOIN (SELECT min_by(srch, head) AS srch FROM impressions GROUP BY usr, query) USING (srch);
