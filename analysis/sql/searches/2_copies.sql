-- Events with one id, or with no id and the same contents, are copies.

CREATE TABLE repeated_keys AS
SELECT copy_key, count(*) AS copies FROM staged GROUP BY copy_key HAVING count(*) > 1;

CREATE TABLE copies AS
SELECT * FROM staged SEMI JOIN repeated_keys USING (copy_key);

CREATE TABLE earliest_copies AS
SELECT * FROM copies
QUALIFY rank() OVER (PARTITION BY copy_key ORDER BY ts, kind) = 1;

-- Two cases need the raw events again. `$contested` and `$unplaced` in the next step say whether there are any.
CREATE TABLE contested AS
SELECT copy_key FROM earliest_copies GROUP BY copy_key HAVING min(hash(srch, item)) <> max(hash(srch, item));

CREATE TABLE unplaced AS
SELECT DISTINCT srch, item FROM staged WHERE kind = 1 AND number IS NULL;
