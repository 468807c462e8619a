-- Pairwise preference (Oosterhuis and de Rijke, 2017). A clicked result is preferred to the unclicked ones above it
-- and to the next one. A pair counts only if neither was placed before both could be, since from there on they are
-- placed alike, and is weighted by one over the chance of that.

CREATE TABLE clicked_lists AS
WITH cleaned AS (
    SELECT
        srch AS list, head, docs, ranked_by, CASE WHEN is_page THEN skipped ELSE 0 END AS skipped,
        list_transform(
            rankings, lambda ranking: list_filter(ranking, lambda doc, place: list_position(ranking, doc) = place)
        ) AS rankings
    FROM lists SEMI JOIN (SELECT list AS srch FROM placed) USING (srch)
)
SELECT
    *,
    -- The first rank at which each result could be drawn, and how many there were to draw from at each rank.
    list_transform(docs, lambda doc: list_min(list_transform(rankings, lambda r: list_position(r, doc)))) AS entries,
    list_transform(
        range(1, least(skipped + len(docs), list_max(list_transform(rankings, lambda r: len(r)))) + 1),
        lambda x: list_unique(flatten(list_transform(rankings, lambda r: r[1:x]))) - x + 1
    ) AS choices
FROM cleaned;

CREATE TABLE credits AS
WITH liked AS (SELECT head, list(item) AS items FROM earned GROUP BY head),
candidates AS (
    SELECT l.*, items, list_position(docs, item) AS won, unnest(range(1, least(won + 1, len(docs)) + 1)) AS lost
    FROM placed AS p JOIN clicked_lists AS l USING (list) JOIN liked ON l.head = liked.head
),
preferences AS (
    SELECT
        *, greatest(entries[won], entries[lost]) AS threshold,
        coalesce(list_product(list_transform(
            choices[least(entries[won], entries[lost]):threshold - 1], lambda n: 1 - 1 / greatest(n, 1)
        )), 1) AS chance
    FROM candidates
    WHERE NOT list_contains(items, docs[lost]) AND entries[won] IS NOT NULL AND entries[lost] IS NOT NULL
),
orders AS (
    SELECT
        head, chance, unnest(ranked_by) AS ranker,
        unnest(list_transform(rankings, lambda r: sign(
            coalesce(list_position(r, docs[lost]), 1000000) - coalesce(list_position(r, docs[won]), 1000000)
        ))) AS agrees
    FROM preferences WHERE skipped + least(won, lost) >= threshold AND chance > 0
)
-- Adding one to every ranker's mark changes no difference, and makes credit a positive amount that has shares.
SELECT head, ranker, sum((1 + agrees) / chance) / 2 AS score, score AS credit FROM orders GROUP BY head, ranker;

-- No result has an owner, but every ranker's top result should come first as often as any other's.
CREATE VIEW tosses AS
SELECT
    usr, present, CAST([] AS VARCHAR[]) AS teams,
    list_filter(ranked_by, lambda name, place: rankings[place][1] = docs[1]) AS firsts
FROM lists SEMI JOIN (SELECT min_by(srch, head) AS srch FROM impressions GROUP BY usr, query) USING (srch)
WHERE page = 1;
