-- Contributions sum to the prediction, are exact for a linear model, and are zero where they must be.
BEGIN;
\ir ../fixtures.sql
\ir ../every_type.sql
SELECT * FROM no_plan();

CREATE VIEW few AS SELECT * FROM test WHERE i <= 204;
SELECT cmp_ok(max(abs(total - ens_predict_proba(model, few))), '<', 1e-12::float8, learner || ' sums to the probability')
FROM recipes, ens_fit('train', 'flag', recipe, '{a, b, c}') AS model, few,
     LATERAL (SELECT sum(contribution) AS total FROM ens_explain(model, few)) AS e GROUP BY learner;
SELECT cmp_ok(max(abs(total - ens_predict_value(model, few))), '<', 1e-12::float8, learner || ' sums to the value')
FROM recipes, ens_fit('train', 'amount', recipe, '{a, b, c}') AS model, few,
     LATERAL (SELECT sum(contribution) AS total FROM ens_explain(model, few)) AS e WHERE regresses GROUP BY learner;

CREATE TABLE grades AS
SELECT ens_fit('train', 'grade', 'stack(extra_trees(n_estimators=10), ridge, folds=3)', '{a, b, c}') AS model;
SELECT cmp_ok(max(abs(total - ens_predict_proba(model, few, class))), '<', 1e-12::float8, 'a class can be named')
FROM grades, few, unnest('{low, mid, high}'::text[]) AS class,
     LATERAL (SELECT sum(contribution) AS total FROM ens_explain(model, few, class)) AS e;
SELECT results_eq('SELECT e.* FROM grades, few, ens_explain(model, few) AS e',
                  'SELECT e.* FROM grades, few, ens_explain(model, few, ens_predict(model, few)) AS e',
                  'without a positive class, the predicted one is explained');

-- Twelve columns are too many to try every subset.
CREATE TABLE wide AS
SELECT i, x[1] AS x1, x[2] AS x2, x[3] AS x3, x[4] AS x4, x[5] AS x5, x[6] AS x6, x[7] AS x7, x[8] AS x8,
       x[9] AS x9, x[10] AS x10, x[11] AS x11, x[12] AS x12,
       10 + 3 * x[1] - 2 * x[2] + 0.5 * x[12] AS y, x[1] - x[2] + noise(i, 0) > 0.5 AS flag
FROM generate_series(1, 777) AS i,
     LATERAL (SELECT array_agg(noise(i, k) ^ 2 ORDER BY k) AS x FROM generate_series(1, 12) AS k) AS features;
CREATE TABLE means AS
SELECT key AS feature, avg(value::float8) AS mean FROM wide, jsonb_each_text(to_jsonb(wide) - 'flag') GROUP BY key;
CREATE TABLE slopes (feature, slope) AS VALUES ('x1', 3), ('x2', -2), ('x12', 0.5);
SELECT cmp_ok(max(abs(contribution - CASE WHEN feature IS NULL THEN (SELECT avg(y) FROM wide)
                                          ELSE coalesce(slope, 0) * (value::float8 - mean) END)),
              '<', 1e-3::float8, 'a linear model gives each slope times the distance from the mean')
FROM ens_fit('wide', 'y', 'ridge(alpha=0.000001)', exclude => '{i, flag}') AS model, wide,
     ens_explain(model, wide) LEFT JOIN means USING (feature) LEFT JOIN slopes USING (feature)
WHERE i <= 20;

CREATE FUNCTION log_odds(p float8) RETURNS float8 RETURN ln(p / (1 - p));
SELECT cmp_ok(max(abs(contribution - log_odds(ens_predict_proba(model, wide))
                      + log_odds(ens_predict_proba(model, to_jsonb(wide) || jsonb_build_object(feature, mean))))),
              '<', 1e-5::float8, 'a logistic regression is as exact in log-odds')
FROM ens_fit('wide', 'flag', 'logistic_regression', exclude => '{i, y}') AS model, wide,
     ens_explain_log_odds(model, wide) JOIN means USING (feature)
WHERE i <= 20;

CREATE TABLE stumps AS
SELECT ens_fit('wide', 'y', 'vote(decision_tree(max_depth=1), decision_tree(max_depth=2))', exclude => '{i, flag}') AS model;
SELECT set_eq('SELECT feature FROM stumps, wide, ens_explain(model, wide) WHERE i <= 50 AND contribution <> 0 AND feature > ''''',
              '{x1, x2}'::text[], 'columns that no member splits on get exactly zero');

-- A function of two flags, each true in half of the rows, has known Shapley values.
CREATE TABLE gate AS
SELECT i % 2 AS p, i / 2 % 2 AS q, 8.5 * (i % 2) * (i / 2 % 2) AS y FROM generate_series(0, 399) AS i;
SELECT ok(abs(max(contribution) - min(contribution)) < 1e-6 AND min(contribution) > 2,
          'two columns that act only together share the credit equally')
FROM ens_explain(ens_fit('gate', 'y', 'decision_tree', task => 'regression'), '{"p": 1, "q": 1}') WHERE feature IS NOT NULL;

CREATE TABLE twins AS
SELECT noise(i, 1) AS a, noise(i, 1) + noise(i, 2) / 100 AS b, noise(i, 1) ^ 2 AS y FROM generate_series(1, 500) AS i;
CREATE TABLE apart AS
SELECT a, b, 0.0::float8 AS gap FROM twins UNION ALL SELECT a, 1 - b, abs(2 * a - 1) FROM twins LIMIT 530;
SELECT cmp_ok(contribution, '<', 0.1::float8, 'the typical rows keep the correlation of columns')
FROM ens_explain(ens_fit('apart', 'gap', 'knn(n_neighbors=1)'), '{"a": 0.5, "b": 0.5}') WHERE feature IS NULL;

CREATE TABLE mixed AS
SELECT ens_fit('past', 'flag', 'blend(gradient_boosting(n_estimators=30, learning_rate=0.2), logistic_regression)',
               exclude => '{i}') AS model;
CREATE TABLE reasons AS SELECT i, e.* FROM mixed, fresh, ens_explain(model, fresh) WITH ORDINALITY AS e WHERE i <= 1540;
SELECT cmp_ok(max(abs(total - ens_predict_proba(model, fresh))), '<', 1e-12::float8, 'every kind of column sums up')
FROM mixed, fresh JOIN (SELECT i, sum(contribution) AS total FROM reasons GROUP BY i) AS totals USING (i);
SELECT set_eq('SELECT feature FROM reasons WHERE i = 1501',
              $$SELECT jsonb_array_elements_text(ens_describe(model)->'features') FROM mixed UNION SELECT NULL$$,
              'there is a row for each source column, and the baseline');
SELECT set_eq('SELECT feature FROM reasons WHERE feature > '''' GROUP BY 1 ORDER BY avg(abs(contribution)) DESC LIMIT 2',
              '{number, colour}'::text[], 'the planted columns get the most');
SELECT is(max(abs(contribution)), 0::float8, 'a constant and a blank column get zero')
FROM reasons WHERE feature IN ('constant', 'blank');
SELECT ok(count(DISTINCT contribution) = 1 AND abs(min(contribution) - (SELECT avg(flag::integer) FROM past)) < 0.1,
          'the baseline is the same for all rows, and near the base rate')
FROM reasons WHERE feature IS NULL;
SELECT is_empty('SELECT FROM reasons a JOIN reasons b ON (a.i, a.ordinality + 1) = (b.i, b.ordinality)
                 WHERE b.feature IS NULL OR (a.feature IS NOT NULL AND abs(a.contribution) < abs(b.contribution))',
                'the baseline comes first, and then the largest');
SELECT set_eq('SELECT i, feature, value FROM reasons WHERE feature IN (''count'', ''rare'', ''seen_at'', ''tags'', ''embedding'', ''note'')',
              $$SELECT i, v.* FROM fresh, LATERAL (VALUES ('count', count::text), ('rare', rare::text), ('seen_at', seen_at::text),
                       ('tags', tags::text), ('embedding', embedding::text), ('note', note)) AS v WHERE i <= 1540$$,
              'a value is the column as text');
SELECT set_eq('SELECT i, feature, contribution FROM mixed, fresh, ens_explain(model, to_jsonb(fresh)) WHERE i <= 1540',
              'SELECT i, feature, contribution FROM reasons', 'JSON is explained as the row is');
SELECT set_eq($$SELECT feature, value FROM grades, ens_explain(model, '{"a": 0.50, "b": null, "c": "r\"d"}')$$,
              $$VALUES (NULL, NULL), ('a', '0.50'), ('b', NULL), ('c', 'r"d')$$, 'JSON values are given as text');
SELECT set_eq($$SELECT feature, value FROM ens_explain(ens_fit('train', 'flag', 'ridge', '{a, b}'), ARRAY[0.25, NULL])$$,
              $$VALUES (NULL, NULL), ('a', '0.25'), ('b', NULL)$$, 'and so are the numbers of an array');

CREATE TABLE reviews AS
SELECT concat_ws(' ', 'this thing that we bought', md5(i::text), 'is', CASE WHEN i % 2 = 0 THEN 'great' ELSE 'awful' END) AS body,
       ARRAY['x', CASE WHEN i % 3 = 0 THEN 'gift' ELSE 'own' END] AS tags, 10.5 * (1 - i % 2) + 4 * (i % 3 = 0)::integer AS y
FROM generate_series(1, 300) AS i;
SELECT results_eq($$SELECT sign(contribution)::integer FROM ens_fit('reviews', 'y', 'ridge', task => 'regression') AS model,
                    unnest(ARRAY['{"body": "it is great", "tags": ["x", "own"]}', '{"body": "it is awful", "tags": ["x", "gift"]}']) WITH ORDINALITY AS input,
                    ens_explain(model, input) WHERE feature > '' ORDER BY ordinality, feature$$,
                  ARRAY[1, -1, -1, 1], 'prose and tags are compared with typical ones');

SELECT ens_save('explained', model) FROM mixed \gset
SELECT set_eq($$SELECT i, e.* FROM fresh, ens_explain('explained', fresh) WITH ORDINALITY AS e WHERE i <= 1540$$, 'TABLE reasons',
              'a name gives what the model gives');
SELECT is_empty($$SELECT FROM ens_explain('explained', NULL::fresh)$$, 'a NULL input has no explanation');
SELECT is_empty($$SELECT FROM fresh, ens_explain('explained', fresh, NULL::boolean)$$, 'nor has a NULL class');
SELECT throws_like($$SELECT FROM fresh, ens_explain('explained', fresh, 'maybe')$$, '%maybe%', 'an unknown class is an error');
SELECT throws_ok($$SELECT FROM stumps, wide, ens_explain(model, wide, 1)$$, 'this model predicts a number, not a class');
SELECT throws_ok($$SELECT FROM stumps, wide, ens_explain_log_odds(model, wide)$$, 'this model predicts a number, not a class');
SELECT throws_ok($$SELECT FROM points, ens_explain(NULL::bytea, points)$$, 'model is NULL');

-- The parts have different columns, levels and classes.
CREATE VIEW reds AS SELECT * FROM train WHERE c = 'red';
CREATE VIEW others AS SELECT * FROM train WHERE c <> 'red';
CREATE TABLE combined AS
SELECT ens_combine(ARRAY[ens_fit('reds', 'grade', 'decision_tree', '{a, c}'),
                         ens_fit('others', 'grade', 'logistic_regression', '{c, b, a}')]) AS model;
SELECT cmp_ok(max(abs(total - ens_predict_proba(model, few, 'high'))), '<', 1e-12::float8, 'a combined model sums up')
FROM combined, few, LATERAL (SELECT sum(contribution) AS total FROM ens_explain(model, few, 'high')) AS e;
SELECT results_eq($$SELECT sign(contribution)::integer FROM combined, ens_explain(model, '{"a": 0.99, "b": 0.01, "c": "red"}', 'high')
                    WHERE feature IN ('a', 'b') ORDER BY feature$$, ARRAY[1, -1], 'and credits the right columns');

SELECT * FROM finish();
ROLLBACK;
