-- The SQL of the page on understanding a model runs, and shows what the page says it does.
\pset tuples_only on
\pset format unaligned
BEGIN;
\set page docs/understanding.md
\i test/run-page.sql
SELECT feature FROM (SELECT * FROM ens_importance('churn', 'this_month', max_rows => 1000) LIMIT 2) AS top ORDER BY 1;
SELECT feature, psi BETWEEN 0.15 AND 0.4 FROM ens_drift('churn', 'this_month') WHERE drifted;
SELECT count(*), min(contribution) > 0 FROM reasons;
SELECT substring(page FROM '<title>(.*)</title>') FROM reports;
ROLLBACK;
