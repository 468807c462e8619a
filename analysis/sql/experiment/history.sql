-- A pretend experiment with one arm, to which everyone is exposed by their first search in a window.

CREATE OR REPLACE TABLE first_exposures AS
SELECT usr, min(ts) AS exposed_ts, false AS several, 0 AS arm, min(head) AS named_head, min(ts) AS start_ts
FROM search_facts
WHERE ts BETWEEN (SELECT since_ts FROM limits) AND (SELECT until_ts FROM limits)
GROUP BY usr;

CREATE OR REPLACE VIEW exposed AS SELECT * FROM first_exposures;
