-- What each argument of the fitting functions does, and what it says when it is wrong.
\set SHOW_CONTEXT never
CREATE TEMP TABLE t AS
SELECT i % 10 AS a, i % 7 AS b, i % 10 + i % 7 > 7 AS y FROM generate_series(1, 140) i;
SELECT ens_describe(ens_fit('t', 'y', 'decision_tree')) -> 'features' AS features;
SELECT ens_fit(NULL, 'y', 'decision_tree');
SELECT ens_fit('t', NULL, 'decision_tree');
SELECT ens_fit('t', 'Y', 'decision_tree');
