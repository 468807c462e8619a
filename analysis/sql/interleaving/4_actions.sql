-- What earns credit: once for each document of an impression, in the row where it first happened.

CREATE TABLE impressions AS
SELECT usr, srch, head, query, search_ts, satisfied, present FROM all_impressions
WHERE pairwise = $pairwise AND NOT unreadable AND NOT unknown_team;

CREATE TABLE earned AS
WITH events_of_type AS (
    SELECT usr, srch, item, ts, position FROM keyed_events
    WHERE $by_event AND lower(type) = lower($credit) AND doc_id IS NOT NULL AND ts <= (SELECT until_ts FROM limits)
    QUALIFY row_number() OVER (PARTITION BY copy_key ORDER BY ts, search_id, doc_id, usr, position) = 1
),
clicked AS (SELECT * FROM kept_clicks WHERE $by_event),
deeds AS (
    SELECT srch, item, ts, position FROM kept_clicks WHERE NOT $by_event AND (satisfies OR $credit = 'click')
    UNION ALL
    SELECT e.srch, e.item, e.ts, coalesce(c.position, e.position)
    FROM events_of_type AS e LEFT JOIN clicked AS c USING (srch, item)
    UNION ALL
    -- An event with no search belongs to the user's latest click on its document.
    SELECT c.srch, c.item, e.ts, c.position
    FROM (SELECT * FROM events_of_type ANTI JOIN kept_rows USING (srch)) AS e
    JOIN clicked AS c ON e.usr = c.usr AND e.item = c.item AND e.ts - c.ts BETWEEN 0 AND $attribution
    QUALIFY row_number() OVER (PARTITION BY e.usr, e.item, e.ts ORDER BY c.ts DESC, c.srch) = 1
)
SELECT
    head, item, srch, p.ts AS row_ts,
    coalesce(position, list_position(shown, item) + (page - 1) * CAST(page_size AS BIGINT)) AS position
FROM deeds AS d JOIN pages AS p USING (srch) JOIN page_sizes USING (head) SEMI JOIN impressions USING (head)
QUALIFY row_number() OVER (PARTITION BY head, item ORDER BY d.ts, srch, d.position) = 1;

-- `slot` is the place in `teams`. A row with no list of its own continues the latest one before it.
CREATE TABLE placed AS
WITH sources AS (
    SELECT e.*, l.srch AS list, l.srch = e.srch AS own
    FROM earned AS e JOIN lists AS l ON e.head = l.head AND l.ts <= e.row_ts
    QUALIFY row_number() OVER (PARTITION BY e.head, e.item ORDER BY own DESC, l.ts DESC, l.srch) = 1
),
slots AS (
    SELECT
        s.head, s.item, s.list, s.position, teams, skipped, list_position(docs, item) IS NULL AS by_position,
        CASE WHEN own AND s.position > skipped THEN s.position - skipped ELSE s.position - IF(own, 0, skipped) END AS at_position,
        coalesce(
            list_position(docs, item), CASE WHEN own OR at_position > coalesce(len(docs), 0) THEN at_position END
        ) AS slot
    FROM sources AS s JOIN lists AS l ON s.list = l.srch
    WHERE pairwise = $pairwise AND NOT unreadable
)
SELECT
    head, item, list, slot, teams[slot] AS owner, coalesce(position, slot + skipped) AS rank, by_position
FROM slots WHERE slot > 0;
