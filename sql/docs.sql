-- The SQL of the guide, the reference and the pages on columns and AutoML runs, and shows what they say it does.
\pset tuples_only on
\pset format unaligned
BEGIN;
\set page docs/guide.md
\i test/run-page.sql
SELECT max(mean) FILTER (WHERE model ~ '^(stack|blend)') < 1.08 * min(mean)
       AND max(mean) FILTER (WHERE model ~ '^(stack|blend)') < 0.9 * max(mean) AS ensembles_find_the_best_member
FROM comparison;
SELECT abs(ens_score(soft.model, 'recent', 'accuracy') - ens_score(hard.model, 'recent', 'accuracy')) < 0.04
       AND ens_score(soft.model, 'recent', 'roc_auc') > ens_score(hard.model, 'recent', 'roc_auc')
       AND ens_score(soft.model, 'recent') < ens_score(hard.model, 'recent') AS soft_votes_rank_better
FROM models AS soft, models AS hard WHERE soft.name = 'soft' AND hard.name = 'hard';
SELECT max(correlation) FILTER (WHERE member_a = 'logistic_regression')
       < min(correlation) FILTER (WHERE member_a <> 'logistic_regression') AS the_linear_model_differs_most
FROM models, ens_diversity(model, 'recent') WHERE name = 'stack';
SELECT level, score IS NULL AS has_no_score
FROM models, ens_members(model) WHERE name = 'two levels' GROUP BY 1, 2 ORDER BY 1;
ROLLBACK;

BEGIN;
\set page docs/columns.md
\i test/run-page.sql
SELECT "column", description ->> 'becomes' FROM ticket_columns ORDER BY 1;
ROLLBACK;

BEGIN;
\set page docs/reference.md
\i test/run-page.sql
SELECT ens_score(model, 'loans', 'roc_auc') > 0.9 FROM models;
\set page docs/automl.md
\i test/run-page.sql
SELECT name, ens_score(model, 'loans', 'roc_auc') > 0.9 FROM models ORDER BY name;
ROLLBACK;
