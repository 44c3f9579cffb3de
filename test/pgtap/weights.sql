-- Row weights and class weights reach every learner and every level.
BEGIN;
\ir ../fixtures.sql
SELECT * FROM no_plan();

-- Each point twice, with opposite labels.
CREATE TABLE twins AS
SELECT i, a, b, c, flag = is_heavy AS flag, CASE WHEN is_heavy THEN amount ELSE 2.2 - amount END AS amount,
       CASE WHEN is_heavy THEN 99 ELSE 1 END AS w
FROM train, unnest('{true, false}'::boolean[]) AS is_heavy;

SELECT cmp_ok(min(score), '>', 0.7::float8, learner || ' follows the heavy class at every level')
FROM recipes, ens_fit('twins', 'flag', recipe, '{a, b, c}', weight_col => 'w', group_col => 'i') AS model,
     ens_members(model, 'test', 'accuracy') GROUP BY learner;
SELECT cmp_ok(min(score), '>', 0.4::float8, learner || ' follows the heavy value at every level')
FROM recipes, ens_fit('twins', 'amount', recipe, '{a, b, c}', weight_col => 'w', group_col => 'i') AS model,
     ens_members(model, 'test', 'r2') WHERE regresses GROUP BY learner;
SELECT cmp_ok(ens_score(ens_fit('twins', 'flag', 'logistic_regression', '{a, b, c}'), 'test'), '>', 0.68::float8,
              'without the weights there is nothing to learn');

CREATE VIEW weighted AS SELECT a, b, c, grade, 1 + i % 3 AS w FROM train;
CREATE VIEW with_zeros AS
TABLE weighted UNION ALL SELECT 1e6 * a, NULL, 'other', 'unheard of', 0 FROM test;
CREATE VIEW in_other_units AS SELECT a, b, c, grade, 1024 * w AS w FROM weighted;
SELECT ok(ens_fit('weighted', 'grade', recipe, weight_col => 'w') = ens_fit('with_zeros', 'grade', recipe, weight_col => 'w'),
          learner || ' ignores rows of weight zero')
FROM recipes;
SELECT cmp_ok(abs(ens_score(ens_fit('weighted', 'grade', 'logistic_regression', weight_col => 'w'), 'test')
                  - ens_score(ens_fit('in_other_units', 'grade', 'logistic_regression', weight_col => 'w'), 'test')),
              '<', 0.001::float8, 'only the ratios of weights matter');

CREATE VIEW one_heavy AS SELECT i AS x, i = 1 AS y, CASE i WHEN 1 THEN 30 ELSE 1 END AS w FROM generate_series(1, 100) AS i;
SELECT is(ens_score(ens_fit('one_heavy', 'y', 'decision_tree(min_samples_leaf=10)', '{x}', weight_col => w), 'one_heavy', 'recall'),
          (w IS NOT NULL)::integer::float8, format('min_samples_leaf counts by weight, with weight_col => %L', w))
FROM unnest('{w, NULL}'::text[]) AS w;

-- The classes overlap, so that weight moves the boundary.
CREATE TABLE all_claims AS
SELECT i, round(a::numeric, 1) AS a, c, CASE WHEN noise(i, 7) < 0.45 * a THEN 'fraud' ELSE 'fine' END AS y FROM points;
CREATE VIEW claims AS SELECT a, c, y FROM all_claims;
CREATE FUNCTION recall(recipe text, class_weight text) RETURNS float8 LANGUAGE sql
RETURN ens_score(ens_fit('claims', 'y', recipe, class_weight => class_weight, positive_class => 'fraud'),
                 'claims', 'recall');
SELECT cmp_ok(recall(recipe, '{"fraud": 10}'), '>', recall(recipe, NULL) + 0.2, learner || ': more weight, more recall')
FROM recipes WHERE learner <> 'threshold';  -- which is tuned for an unweighted metric
SELECT cmp_ok(recall('logistic_regression', 'balanced'), '>', recall('logistic_regression', NULL) + 0.3,
              'balanced favours the rare class');
SELECT cmp_ok(abs(ens_predict_proba(ens_fit('claims', 'y', 'decision_tree(min_samples_split=1000)',
                  class_weight => 'balanced'), '{"a": 0, "c": "red"}', 'fraud') - 0.5), '<', 1e-4::float8,
              'balanced gives each class the same total');
SELECT ok(ens_fit('train', 'flag', 'ridge', '{a}', class_weight => '{"true": 3}'::jsonb)
          = ens_fit('train', 'flag', 'ridge', '{a}', class_weight => '{"t": 3, "false": 1}'),
          'a class may be spelt in any way that its type reads');

-- A stump that always says "fraud" is right as often as there is fraud.
SELECT cmp_ok(abs(mean - (SELECT avg((y = 'fraud')::integer) FROM claims)), '<', 0.01::float8,
              'class_weight does not weight a reported metric')
FROM ens_cross_validate('claims', 'y', '{decision_tree(min_samples_split=1000)}', metric => 'accuracy',
                        class_weight => '{"fraud": 100}');
SELECT cmp_ok(mean, '>', 0.8::float8, 'weight_col does')
FROM ens_cross_validate('twins', 'flag', '{logistic_regression}', metric => 'accuracy', features => '{a, b, c}',
                        weight_col => 'w');

SELECT * FROM finish();
ROLLBACK;
