-- What search facts sum away and credit needs: the rows that were folded together, and each click in its own row.

CREATE TABLE kept_rows (usr UBIGINT, srch UBIGINT, ts BIGINT, head INTEGER);

CREATE TABLE kept_clicks (usr UBIGINT, srch UBIGINT, item UBIGINT, ts BIGINT, satisfies BOOLEAN, position INTEGER);

CREATE TABLE kept_exposures (srch UBIGINT, ts BIGINT, treatment UBIGINT);
