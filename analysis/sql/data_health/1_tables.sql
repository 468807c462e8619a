-- What the rules set aside, which search facts no longer show. Days are counted from 1970, in UTC.

CREATE TABLE tallies (name VARCHAR, day INTEGER, n BIGINT);

CREATE MACRO day_of(ts) AS CAST(floor(ts / 86400000000) AS INTEGER);
