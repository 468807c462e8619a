-- Two rankers, in the impressions that both took part in.

CREATE OR REPLACE TABLE duels AS
WITH sides AS (
    SELECT
        head, sum(credit) AS total,
        round(sum(IF(ranker = $a, credit, -credit)), 9) AS credit, round(sum(IF(ranker = $a, score, -score)), 9) AS lead
    FROM credits WHERE ranker IN ($a, $b) GROUP BY head
)
SELECT
    usr, query, CAST(floor(search_ts / $day) AS INTEGER) AS day,
    coalesce(credit, 0) AS credit, coalesce(total, 0) AS total, 1 AS impressions,
    CAST(acted.head IS NOT NULL AS INTEGER) AS clicked,
    CAST(coalesce(lead > 0, false) AS INTEGER) AS wins_a, CAST(coalesce(lead < 0, false) AS INTEGER) AS wins_b
FROM impressions AS i
LEFT JOIN sides ON i.head = sides.head
LEFT JOIN (SELECT DISTINCT head FROM placed) AS acted ON i.head = acted.head
WHERE coalesce(list_has_all(present, [$a, $b]), true);

-- Each user's totals stand from one active day to the next, when newer ones replace them.
CREATE OR REPLACE TABLE duel_days AS
SELECT
    day, lead(day) OVER so_far AS next_day,
    sum(sum(credit)) OVER so_far AS credit, sum(sum(total)) OVER so_far AS total,
    sum(sum(impressions)) OVER so_far AS impressions, sum(sum(clicked)) OVER so_far AS clicked,
    sum(sum(wins_a)) OVER so_far AS wins_a, sum(sum(wins_b)) OVER so_far AS wins_b
FROM duels GROUP BY usr, day
WINDOW so_far AS (PARTITION BY usr ORDER BY day ROWS UNBOUNDED PRECEDING);

-- The queries to test are chosen by their users alone, blind to who won.
CREATE OR REPLACE TABLE duel_queries AS
WITH by_user AS (
    SELECT query AS item, sum(credit) AS credit, sum(wins_a) AS wins_a, sum(wins_b) AS wins_b
    FROM duels GROUP BY query, usr
),
by_query AS (
    SELECT
        item, count(*) AS users, sum(wins_a) AS wins_a, sum(wins_b) AS wins_b,
        round(sum(credit), 9) AS credit, sum(credit * credit) AS squares
    FROM by_user GROUP BY item HAVING count(*) >= $query_users
)
SELECT query_text, users, wins_a, wins_b, credit, squares FROM by_query JOIN queries USING (item)
ORDER BY users DESC, query_text LIMIT $most_queries;

-- By user, the slots that each owned: at a rank from 1, as the first pick (0), and in all (-1).
CREATE OR REPLACE TABLE duel_slots AS
WITH own AS (SELECT * FROM tosses WHERE coalesce(list_has_all(present, [$a, $b]), true)),
slots AS (
    SELECT usr, unnest(teams[1:$ranks]) AS name, unnest(range(1, least(len(teams), $ranks) + 1)) AS rank FROM own
),
by_user AS (
    SELECT rank, count(*) FILTER (name = $a) AS a, count(*) FILTER (name = $b) AS b FROM slots GROUP BY usr, rank
    UNION ALL
    SELECT 0, count(*) FILTER (list_contains(firsts, $a)), count(*) FILTER (list_contains(firsts, $b))
    FROM own GROUP BY usr
    UNION ALL
    SELECT -1, sum(len(list_filter(teams, lambda name: name = $a))), sum(len(list_filter(teams, lambda name: name = $b)))
    FROM own GROUP BY usr
)
SELECT rank, sum(a) AS a, sum(b) AS b, sum((a - b) * (a - b)) AS squares FROM by_user GROUP BY rank;
