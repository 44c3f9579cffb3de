-- Every kind of source gives the same model, within the caller's privileges.
BEGIN;
\ir ../fixtures.sql
SELECT * FROM no_plan();

CREATE TABLE plain AS SELECT a, b, c, flag FROM train;
CREATE FUNCTION fit(source regclass) RETURNS bytea LANGUAGE sql RETURN ens_fit(source, 'flag', 'blend(ridge, knn)', '{a, b, c}');
CREATE TABLE expected AS SELECT model, ens_score(model, 'plain') AS score FROM fit('plain') AS model;

CREATE MATERIALIZED VIEW materialized AS TABLE plain;
CREATE TEMPORARY TABLE temporary AS TABLE plain;
CREATE UNLOGGED TABLE unlogged AS TABLE plain;
CREATE TABLE partitioned (LIKE plain) PARTITION BY LIST (c);
CREATE TABLE red PARTITION OF partitioned FOR VALUES IN ('red');
CREATE TABLE reordered (flag boolean, c text, b float8, a float8);
ALTER TABLE partitioned ATTACH PARTITION reordered DEFAULT;
INSERT INTO partitioned TABLE plain;
CREATE TABLE parent (LIKE plain);
CREATE TABLE child (more integer) INHERITS (parent);
INSERT INTO child TABLE plain;
CREATE SCHEMA "Else where";
CREATE TABLE "Else where".plain AS TABLE plain;

SELECT ok(fit(source) = model AND ens_score(model, source) = ens_score(model, 'plain'), source || ' trains and scores')
FROM expected, unnest(ARRAY['train', 'materialized', 'temporary', 'unlogged', 'partitioned', 'parent', '"Else where".plain']::regclass[]) AS source;

CREATE EXTENSION file_fdw;
CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
CREATE FOREIGN TABLE outside (x integer, y boolean) SERVER files
OPTIONS (program 'printf "1,f\n2,f\n8,t\n9,t\n"', format 'csv');
CREATE TABLE inside AS TABLE outside;
SELECT ok(ens_fit('outside', 'y', 'ridge') = ens_fit('inside', 'y', 'ridge'), 'a foreign table trains');

CREATE SEQUENCE rows_read;
CREATE VIEW counted AS SELECT * FROM plain WHERE nextval('rows_read') > 0;
SELECT ok(fit('counted') = model, 'a view with a volatile function trains') FROM expected;
SELECT is(currval('rows_read'), 200::bigint, 'and is read once');

CREATE ROLE regress_ensemble_analyst;
GRANT SELECT ON expected TO regress_ensemble_analyst;
GRANT SELECT (i, a, b, c, flag) ON points TO regress_ensemble_analyst;
ALTER TABLE points ENABLE ROW LEVEL SECURITY;
CREATE POLICY first_half ON points TO regress_ensemble_analyst USING (i <= 200);
SELECT ok(fit('points') <> model, 'the owner sees every row') FROM expected;

SET ROLE regress_ensemble_analyst;
SELECT ok(fit('points') = model, 'row security applies, and the named columns are enough') FROM expected;
SELECT is(ens_describe(ens_fit('points', 'flag', 'ridge', exclude => '{i, amount, grade}')) -> 'features', '["a", "b", "c"]',
          'so is excluding the others');
SELECT is(ens_score(model, 'points'), score, 'both apply to a score') FROM expected;
SELECT throws_ok(query, '42501', NULL, what)
FROM (VALUES ($$SELECT ens_fit('points', 'flag', 'ridge')$$, 'a forbidden feature is refused'),
             ($$SELECT ens_fit('points', 'grade', 'ridge', '{a}')$$, 'a forbidden label is refused'),
             ($$SELECT ens_fit('points', 'flag', 'ridge', '{a}', weight_col => 'amount')$$, 'a forbidden weight is refused'),
             ($$SELECT fit('plain')$$, 'a forbidden table is refused'),
             ($$SELECT ens_score(model, 'plain') FROM expected$$, 'also for a score')) AS refusals (query, what);
RESET ROLE;

SELECT * FROM finish();
ROLLBACK;
