-- Importance ranks planted columns above noise, and is repeatable.
BEGIN;
\ir ../fixtures.sql
\ir ../every_type.sql
SELECT * FROM no_plan();

CREATE VIEW noisy_train AS SELECT *, noise(i, 9) AS junk FROM train;
CREATE VIEW noisy_test AS SELECT *, noise(i, 9) AS junk FROM test;
SELECT cmp_ok(min(importance) FILTER (WHERE feature IN ('a', 'c')), '>', 2 * abs(max(importance) FILTER (WHERE feature = 'junk')),
              learner || ' ranks planted columns above noise')
FROM recipes, ens_fit('noisy_train', 'flag', recipe, '{junk, a, b, c}') AS model, ens_importance(model, 'noisy_test', 'brier')
WHERE learner <> 'multinomial_nb' GROUP BY learner;

CREATE TABLE mixed AS
SELECT ens_fit('past', 'flag', 'stack(gradient_boosting(n_estimators=30, learning_rate=0.2), logistic_regression, folds=3)',
               exclude => '{i}') AS model;
CREATE TABLE ranked AS SELECT r.* FROM mixed, ens_importance(model, 'fresh') WITH ORDINALITY AS r;
SELECT results_eq('SELECT feature FROM ranked ORDER BY ordinality LIMIT 2', '{colour, number}'::text[],
                  'the planted columns come first, among every kind');
SELECT set_eq('SELECT feature FROM ranked', $$SELECT jsonb_array_elements_text(ens_describe(model)->'features') FROM mixed$$,
              'there is a row for each source column');
SELECT cmp_ok(importance, '>', 0.05::float8, metric || ' counts harm as positive')
FROM mixed, unnest('{accuracy, error_rate, f1, roc_auc, brier}'::text[]) AS metric,
     ens_importance(model, 'fresh', metric, n_repeats => 1, max_rows => 300) WHERE feature = 'colour';

-- Shuffling a column of a perfect linear model adds twice the variance that the column explains.
CREATE TABLE line AS
SELECT noise(i, 1) AS a, noise(i, 2) AS b, noise(i, 3) AS unused, 3 * noise(i, 1) + noise(i, 2) AS y FROM generate_series(1, 3000) AS i;
SELECT ok(abs(importance / (slope * sqrt(2.0 / 12)) - 1) < 0.03 AND stddev BETWEEN 1e-5 AND 0.03 * slope, feature || ' has its known value')
FROM ens_importance(ens_fit('line', 'y', 'ridge(alpha=0.000001)'), 'line') JOIN (VALUES ('a', 3), ('b', 1)) AS s (feature, slope) USING (feature);
SELECT results_eq($$SELECT importance, stddev FROM ens_importance(ens_fit('line', 'y', 'decision_tree(max_depth=2)'), 'line', 'r2')
                    WHERE feature = 'unused'$$, 'VALUES (0::float8, 0::float8)', 'an ignored column gets exactly zero');

CREATE VIEW backwards AS SELECT * FROM fresh ORDER BY i DESC;
CREATE VIEW sampled AS SELECT r.* FROM mixed, ens_importance(model, 'fresh', max_rows => 200) AS r;
SELECT results_eq($$SELECT r.* FROM mixed, ens_importance(model, 'backwards', max_rows => 200) AS r$$, 'TABLE sampled',
                  'the order of rows changes nothing, even in a sample');
SELECT results_ne($$SELECT r.* FROM mixed, ens_importance(model, 'fresh', max_rows => 200, seed => 1) AS r$$, 'TABLE sampled',
                  'the seed does');
SELECT ens_save('ranked', model) FROM mixed \gset
SET ensemble.threads = 1;
SELECT results_eq($$SELECT * FROM ens_importance('ranked', 'fresh') WITH ORDINALITY$$, 'TABLE ranked', 'one thread gives the same');
SET ensemble.threads = 3;
SELECT results_eq($$SELECT * FROM ens_importance('ranked', 'fresh') WITH ORDINALITY$$, 'TABLE ranked', 'and so do three');

-- Few distinct rows, and a class that a plain sample of 100 would miss.
CREATE TABLE flags AS SELECT i % 2 AS p, (i % 1000 = 1)::integer AS q, i % 2 = 0 AS even, i % 1000 = 1 AS rare
FROM generate_series(1, 10000) AS i;
SELECT ok(importance BETWEEN 0.4 AND 0.6, 'identical rows part in the sample')
FROM ens_importance(ens_fit('flags', 'even', 'decision_tree', '{p, q}'), 'flags', 'accuracy', max_rows => 200) WHERE feature = 'p';
SELECT ok(importance > 0.9, 'a rare class stays in the sample, at its own rate')
FROM ens_importance(ens_fit('flags', 'rare', 'decision_tree', '{p, q}'), 'flags', 'recall', max_rows => 100) WHERE feature = 'q';

CREATE TABLE halves AS SELECT noise(i, 1) AS a, noise(i, 2) AS b, i % 2 AS side, noise(i, 1 + i % 2) AS y,
                              1 + 99 * (i % 2) AS odd, 100 - 99 * (i % 2) AS even FROM generate_series(1, 600) AS i;
SELECT is((SELECT feature FROM ens_importance(ens_fit('halves', 'y', 'decision_tree', '{a, b, side}'), 'halves', weight_col => w)
           WHERE feature <> 'side' LIMIT 1), first, 'weights decide which column matters')
FROM (VALUES ('odd', 'b'), ('even', 'a')) AS cases (w, first);

CREATE VIEW one_class AS SELECT * FROM fresh WHERE flag;
SELECT is(count(importance), 0::bigint, 'an undefined metric gives NULL') FROM ens_importance('ranked', 'one_class', 'roc_auc', max_rows => 50);
CREATE VIEW nothing AS SELECT * FROM fresh WHERE false;
SELECT throws_ok($$SELECT ens_importance('ranked', 'nothing')$$, 'view "nothing" has no labelled rows to score');
SELECT throws_ok($$SELECT ens_importance('ranked', 'fresh', n_repeats => 0)$$, 'n_repeats is 0, but must be from 1 to 1000');
SELECT throws_like($$SELECT ens_importance('ranked', 'fresh', max_rows => -1)$$, 'max_rows is -1, but must be from 1 to %');
SELECT throws_ok($$SELECT ens_importance('ranked', 'fresh', 'rmse')$$, '"rmse" is not a metric for classification');

CREATE VIEW reds AS SELECT * FROM noisy_train WHERE c = 'red';
SELECT results_eq($$SELECT feature FROM ens_importance(ens_combine(ARRAY[ens_fit('reds', 'amount', 'ridge', '{junk, a}'),
                    ens_fit('train', 'amount', 'ridge', '{b, c}')]), 'noisy_test') OFFSET 3$$, '{junk}'::text[],
                  'a combined model ranks the columns of all its parts');

CREATE VIEW many AS SELECT line.* FROM line, generate_series(1, 10);
CREATE TABLE fitted AS SELECT ens_fit('line', 'y', 'ridge') AS model;
SET ensemble.max_memory = '2MB';
SELECT lives_ok($$SELECT FROM fitted, ens_importance(model, 'many', max_rows => 1000)$$, 'a sample bounds the memory');
SELECT throws_ok($$SELECT FROM fitted, ens_importance(model, 'many', max_rows => 30000)$$,
                 'the call needs more memory than ensemble.max_memory allows');

SELECT * FROM finish();
ROLLBACK;
