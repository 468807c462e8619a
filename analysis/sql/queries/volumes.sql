-- From `query_searches` to each query's group and tallies. Queries are chosen and grouped blind to the arm.

CREATE OR REPLACE TABLE query_volumes AS SELECT item, count(*) AS searches FROM query_searches GROUP BY item;

CREATE OR REPLACE TABLE query_users AS
SELECT item, arm, count(*) AS searches, sum(numerator) AS numerator, sum(denominator) AS denominator
FROM query_searches SEMI JOIN (SELECT item FROM query_volumes WHERE searches >= $fewest_users) USING (item)
GROUP BY item, usr, arm;

-- The head (0) makes the first third of the searches and the torso (1) the second. All other queries are the tail (2).
CREATE OR REPLACE TABLE common_queries AS
WITH common AS (
    SELECT item, count(*) AS users, sum(searches) AS searches, avg(numerator / nullif(denominator, 0)) AS centre
    FROM query_users GROUP BY item HAVING count(*) >= $fewest_users
)
SELECT
    item, query_text, centre,
    row_number() OVER (ORDER BY users DESC, query_text) <= $most_queries AS tested,
    CAST(least(2, 3 * (sum(searches) OVER busiest - searches) // (SELECT count(*) FROM query_searches)) AS INTEGER) AS band
FROM common JOIN queries USING (item)
WINDOW busiest AS (ORDER BY searches DESC, query_text ROWS UNBOUNDED PRECEDING);

-- Each user adds at most one hit, however often they searched: their own rate or, for a metric that is no rate,
-- whether their mean is above the query's.
CREATE OR REPLACE VIEW scored_users AS
SELECT item, arm, searches, numerator, denominator, numerator / denominator AS own, centre
FROM query_users JOIN common_queries USING (item)
WHERE tested AND denominator > 0;

CREATE OR REPLACE TABLE query_tallies AS
SELECT
    item, arm, count(*) AS users, sum(searches) AS searches, sum(numerator) AS numerator, sum(denominator) AS denominator,
    sum(CASE WHEN $is_rate THEN least(own, 1) ELSE CAST(own > centre + 1e-9 AS DOUBLE) END) AS hits
FROM scored_users GROUP BY item, arm;

DROP TABLE query_users;
