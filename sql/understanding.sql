-- The SQL of the page on understanding a model runs, and shows what the page says it does.
\pset tuples_only on
\pset format unaligned
BEGIN;
\set page docs/understanding.md
\i test/run-page.sql
SELECT feature FROM (SELECT * FROM ens_importance('churn', 'this_month', max_rows => 1000) LIMIT 2) AS top ORDER BY 1;
SELECT feature, psi BETWEEN 0.15 AND 0.4 FROM ens_drift('churn', 'this_month') WHERE drifted;
SELECT count(*), min(contribution) > 0 FROM reasons;
CREATE FUNCTION plan_of(query text) RETURNS SETOF text LANGUAGE plpgsql AS $$ BEGIN RETURN QUERY EXECUTE 'EXPLAIN ' || query; END $$;
SELECT bool_or(line LIKE '%Gather%') AS explains_in_parallel FROM plan_of('TABLE all_reasons') AS line;
SELECT substring(page FROM '<title>(.*)</title>') FROM reports;
ROLLBACK;
