-- Who was exposed, to what and from when. `arms` numbers the plan's variants; a dropped one is arm -2, and any other -1.

CREATE OR REPLACE TABLE own_treatments AS
SELECT treatment, CAST(coalesce(arm, -1) AS INTEGER) AS arm
FROM treatments LEFT JOIN arms USING (variant)
WHERE experiment = $experiment;

CREATE OR REPLACE VIEW own_exposures AS
SELECT e.*, t.arm
FROM exposures AS e JOIN own_treatments AS t USING (treatment)
WHERE e.ts BETWEEN (SELECT since_ts FROM limits) AND (SELECT until_ts FROM limits);

CREATE OR REPLACE TABLE first_exposures AS
WITH firsts AS (
    SELECT usr, min(ts) AS exposed_ts, min(arm) <> max(arm) AS several FROM own_exposures GROUP BY usr
)
SELECT
    f.usr, f.exposed_ts, f.several, min(e.arm) AS arm, min(e.head) AS named_head,
    least(f.exposed_ts, min(e.search_ts)) AS start_ts
FROM firsts AS f JOIN own_exposures AS e ON f.usr = e.usr AND f.exposed_ts = e.ts
GROUP BY f.usr, f.exposed_ts, f.several;

CREATE OR REPLACE TABLE overridden AS
SELECT usr FROM first_exposures WHERE usr IN (SELECT hash(user_id) FROM overrides);

CREATE OR REPLACE VIEW exposed AS
SELECT * FROM first_exposures ANTI JOIN overridden USING (usr);
