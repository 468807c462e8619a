-- Each user's attributes as they were at first exposure: the exposure's own, or those of a search just before it.
-- Only the commonest attributes and values get segments of their own.

CREATE OR REPLACE TABLE user_attributes AS
WITH described AS (
    SELECT usr, ts, attributes FROM keyed_events
    WHERE len(attributes) > 0 AND (type = 'search' OR experiment = $experiment)
),
entries AS (
    SELECT e.usr, e.ts, unnest(e.attributes) AS entry
    FROM described AS e JOIN users AS u ON e.usr = u.usr
    WHERE e.ts BETWEEN u.start_ts - $just_before AND u.exposed_ts
)
SELECT usr, entry.key AS attribute, max_by(entry.value, (ts, entry.value)) AS value FROM entries GROUP BY usr, entry.key;

CREATE OR REPLACE TABLE segment_values AS
WITH sizes AS (
    SELECT
        attribute, value, count(*) AS users, sum(count(*)) OVER (PARTITION BY attribute) AS known,
        row_number() OVER (PARTITION BY attribute ORDER BY count(*) DESC, value) AS place
    FROM user_attributes GROUP BY attribute, value
),
-- An attribute with one value for all, or with no common value (an id), splits nothing.
useful AS (
    SELECT attribute FROM sizes
    WHERE place = 1 AND users < (SELECT count(*) FROM users) AND users > 1 AND users >= known / 200
    ORDER BY known DESC, attribute LIMIT $attributes
)
SELECT attribute, value, CAST(row_number() OVER (ORDER BY attribute, place) AS INTEGER) AS segment
FROM (
    SELECT attribute, value, place FROM sizes SEMI JOIN useful USING (attribute) WHERE place <= $values
    UNION ALL
    SELECT attribute, NULL, $values + 1 FROM useful
);

CREATE OR REPLACE TABLE user_segments AS
SELECT u.usr, u.arm, coalesce(v.segment, rest.segment) AS segment
FROM users AS u
CROSS JOIN (SELECT attribute, segment FROM segment_values WHERE value IS NULL) AS rest
LEFT JOIN (
    SELECT usr, attribute, segment FROM user_attributes JOIN segment_values USING (attribute, value)
) AS v ON u.usr = v.usr AND rest.attribute = v.attribute;

DROP TABLE user_attributes;
