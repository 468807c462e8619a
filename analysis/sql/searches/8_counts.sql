CREATE TABLE event_counts AS
SELECT
    CAST($events AS BIGINT) AS events,
    (SELECT coalesce(sum(copies - 1), 0) FROM repeated_keys)
    + (SELECT coalesce(sum(extra), 0) FROM search_copies) AS duplicates;

DROP VIEW staged;
DROP TABLE copies;
DROP TABLE first_copies;
DROP TABLE listed_positions;
DROP TABLE tie_ranks;
