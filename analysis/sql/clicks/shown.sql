-- What each folded search showed, and which of it was clicked.

-- The rule for bots is that of experiments.
CREATE TABLE heads AS
WITH days AS (SELECT usr, count(*) AS searches FROM search_facts GROUP BY usr, ts // $day),
bots AS (
    SELECT usr FROM days
    WHERE searches > (SELECT greatest($bot_searches, $bot_factor * quantile_disc(searches, 0.9)) FROM days)
)
SELECT usr, head, srch, item, ts, last_ts FROM search_facts ANTI JOIN bots USING (usr);

-- Later pages and reloads belong to the search that they were folded into.
CREATE TABLE requests AS
WITH later AS (
    SELECT usr, srch, item, ts FROM keyed_events ANTI JOIN search_facts USING (srch) WHERE type = 'search'
)
SELECT srch, usr, head, item FROM heads
UNION ALL
SELECT DISTINCT ON (l.srch) l.srch, h.usr, h.head, h.item
FROM later AS l ASOF JOIN (FROM heads SEMI JOIN later USING (usr, item)) AS h
    ON l.usr = h.usr AND l.item = h.item AND l.ts >= h.ts
WHERE l.ts <= h.last_ts;

CREATE TABLE lists AS
SELECT r.usr, r.head, srch, r.item, e.ts, coalesce(e.page, 1) AS page, e.results
FROM keyed_events AS e JOIN requests AS r USING (srch) WHERE e.type = 'search' AND e.results_shown > 0;

-- Most searches have one list, with no result twice. Only the others need sorting out.
CREATE TABLE untidy AS
SELECT head FROM lists GROUP BY head
HAVING count(*) > 1 OR bool_or(page > 1 OR list_unique(list_transform(results, lambda doc: hash(doc))) < len(results));

-- A last page may be shorter than the others.
CREATE TABLE placements AS
SELECT
    usr, head, srch, item, ts, unnest(results) AS doc_id,
    generate_subscripts(results, 1) + (page - 1) * max(len(results)) OVER (PARTITION BY head) AS rank
FROM lists SEMI JOIN untidy USING (head);

-- A result that a search showed twice counts where it was seen first.
CREATE TABLE tidied AS
SELECT usr, head, item, doc_id, arg_min(rank, (ts, rank)) AS rank FROM placements GROUP BY ALL;

-- A click on a result that a repeat moved, as in a new sort order, says nothing of the rank where it counts.
CREATE TABLE clicked_results AS
WITH moved AS (
    SELECT p.srch, hash(p.doc_id) AS item
    FROM placements AS p JOIN tidied AS t USING (head, doc_id)
    GROUP BY p.srch, p.doc_id HAVING bool_and(p.rank <> t.rank)
),
clicks AS (SELECT srch, item FROM keyed_events WHERE type = 'click')
SELECT DISTINCT r.head, c.item AS doc FROM clicks AS c ANTI JOIN moved USING (srch, item) JOIN requests AS r USING (srch);

CREATE VIEW keyed_shown AS
WITH results AS (
    SELECT usr, head, item, unnest(results) AS doc_id, generate_subscripts(results, 1) AS rank
    FROM lists ANTI JOIN untidy USING (head)
    UNION ALL
    FROM tidied
)
SELECT r.*, hash(r.item, r.doc_id) AS pair, c.head IS NOT NULL AS clicked
FROM results AS r LEFT JOIN clicked_results AS c ON r.head = c.head AND hash(r.doc_id) = c.doc;

CREATE VIEW shown AS
SELECT usr, head, query_text, doc_id, rank, clicked FROM keyed_shown JOIN queries USING (item);

DROP TABLE requests;
DROP TABLE placements;
