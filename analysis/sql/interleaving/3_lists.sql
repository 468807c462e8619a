-- The merged list of each row of a counted search. Documents become 64-bit keys.

CREATE TABLE own_rows AS
SELECT r.*, c.item AS query, c.ts AS search_ts, c.satisfied
FROM kept_rows AS r JOIN counted_searches AS c USING (usr, head);

CREATE TABLE pages AS
SELECT r.*, coalesce(e.page, 1) AS page, e.result_count, list_transform(e.results, lambda doc: hash(doc)) AS shown
FROM keyed_events AS e JOIN own_rows AS r ON e.srch = r.srch AND e.ts = r.ts
WHERE e.kind = 0;

-- Copies are deleted afterwards, since an aggregate over lists is slow and cannot spill to disk.
DELETE FROM pages WHERE rowid IN (
    SELECT rowid FROM pages WHERE srch IN (SELECT srch FROM pages GROUP BY srch HAVING count(*) > 1)
    QUALIFY row_number() OVER (PARTITION BY srch ORDER BY page, hash(shown), result_count) > 1
);

CREATE TABLE drafts AS
WITH wanted AS (
    SELECT srch, min(ts) AS ts FROM kept_exposures SEMI JOIN own_treatments USING (treatment)
    WHERE ts BETWEEN (SELECT since_ts FROM limits) AND (SELECT until_ts FROM limits)
    GROUP BY srch
),
logged AS (
    SELECT
        srch, teams, rankings_differ_at AS differ_at,
        regexp_replace(lower(trim(method)), '[ -]', '_', 'g') AS method,
        -- A search's own results are one page, which its teams may outrun.
        CASE WHEN kind <> 0 THEN list_transform(results, lambda doc: hash(doc)) END AS merged,
        CASE WHEN len(rankings) > 0 THEN list_transform(rankings, lambda entry: entry.key) END AS ranked_by,
        -- A list that names no method follows the plan, unless its owners show that it was drafted.
        CASE WHEN coalesce(method ILIKE '%pair%', $pairwise AND list_count(teams) = 0) THEN
            list_transform(rankings, lambda entry: list_transform(entry.value, lambda doc: hash(doc)))
        END AS rankings
    FROM keyed_events SEMI JOIN wanted USING (srch, ts)
    WHERE experiment = $experiment AND teams IS NOT NULL
)
SELECT * REPLACE (coalesce(method, CASE WHEN len(rankings) > 0 THEN 'pairwise_preference' END) AS method) FROM logged;

DELETE FROM drafts WHERE rowid IN (
    SELECT rowid FROM drafts WHERE srch IN (SELECT srch FROM drafts GROUP BY srch HAVING count(*) > 1)
    QUALIFY row_number() OVER (PARTITION BY srch ORDER BY hash(teams, merged, method, rankings, ranked_by, differ_at)) > 1
);

CREATE TABLE page_sizes AS
SELECT head, coalesce(nullif(max(len(shown)), 0), max(len(teams))) AS page_size, max(page) AS last_page
FROM pages LEFT JOIN drafts USING (srch) GROUP BY head;

CREATE TABLE lists AS
WITH joined AS (
    SELECT
        *, page > 1 AND len(teams) <= page_size AS one_page, list_distinct(teams) AS owners,
        coalesce(method = 'pairwise_preference', false) AS pairwise
    FROM pages JOIN drafts USING (srch) JOIN page_sizes USING (head)
)
SELECT
    usr, srch, ts, head, query, search_ts, satisfied, page, teams, method, pairwise, differ_at, rankings, ranked_by,
    -- The documents that `teams` speaks of, from its start, and the results on the pages before it.
    coalesce(merged, CASE WHEN page = 1 OR one_page THEN shown END) AS docs,
    CASE WHEN one_page THEN (page - 1) * CAST(page_size AS BIGINT) ELSE 0 END AS skipped,
    coalesce(merged IS NULL OR merged = shown, false) AS is_page,
    -- Who took part, since one log may compare different rankers in different searches. Null is everyone.
    coalesce(ranked_by, CASE WHEN len(owners) > 1 THEN owners END) AS present,
    len(list_filter(owners, lambda name: NOT list_contains($rankers, name))) > 0 AS unknown_team,
    CASE
        WHEN pairwise THEN coalesce(len(rankings), 0) < 2 OR docs IS NULL
        ELSE coalesce(len(merged) <> len(teams), false)
    END AS unreadable,
    coalesce(merged IS NULL AND CASE
        WHEN len(teams) <= len(shown) THEN len(teams) < len(shown)
        ELSE last_page = 1 AND NOT coalesce(result_count > len(shown), len(teams) % nullif(len(shown), 0) = 0)
    END, false) AS misfit,
    len(shown) - len(teams) AS surplus
FROM joined;

DROP TABLE drafts;

-- An impression is a folded search, and is described by the first of its lists.
CREATE TABLE first_lists AS
SELECT head, min_by(srch, (ts, page, srch)) AS srch FROM lists GROUP BY head;

CREATE VIEW all_impressions AS SELECT * FROM lists SEMI JOIN first_lists USING (srch);
