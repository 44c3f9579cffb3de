-- ens_fit_agg: a model for each group.
BEGIN;
\ir ../fixtures.sql
SELECT * FROM no_plan();

CREATE TABLE sales (id serial PRIMARY KEY, shop integer, a float8, c text, sold boolean, price float8);
INSERT INTO sales (shop, a, c, sold, price)
SELECT shop, a, c, (a > 0.5) = (shop % 2 = 0), shop * a + 0.1 * noise(i, 2)
FROM generate_series(1, 1200) AS i,
     LATERAL (SELECT i % 12 AS shop, noise(i, 1) AS a, 'c' || i % 5 AS c) AS features;

CREATE TABLE by_shop AS
SELECT shop, ens_fit_agg(s, 'sold', 'logistic_regression', '{"exclude": ["price"]}') AS classifier,
       ens_fit_agg(s, 'price', 'ridge(alpha=0.01)', '{"features": ["a"]}') AS regressor
FROM sales s GROUP BY shop;

SELECT cmp_ok(avg((ens_predict(classifier, s, NULL::boolean) = sold)::integer), '>', 0.9,
              'each row is scored by its own group''s model, though groups disagree')
FROM sales s JOIN by_shop USING (shop);
SELECT cmp_ok(max(abs(ens_predict_value(regressor, s) - price)), '<', 0.15::float8, 'and in a regression')
FROM sales s JOIN by_shop USING (shop);
SELECT is(ens_describe(classifier) -> 'features', '["shop", "a", "c"]', 'a table''s primary key is no feature')
FROM by_shop WHERE shop = 1;

-- A group's model is the one that ens_fit gives, however the groups are formed.
CREATE TABLE last_group AS SELECT * FROM points WHERE i % 3 = 2;
CREATE FUNCTION differs_from_ens_fit(recipe text) RETURNS boolean LANGUAGE sql AS $$
    SELECT (array_agg(model ORDER BY g DESC))[1] <> ens_fit('last_group', 'grade', recipe, '{a, b, c}')
    FROM (SELECT i % 3 AS g, ens_fit_agg(p, 'grade', recipe, '{"features": ["a", "b", "c"]}') AS model
          FROM points p GROUP BY 1) AS models
$$;
SELECT is_empty('SELECT learner FROM recipes WHERE differs_from_ens_fit(recipe)', 'every learner, by hashing');
SET enable_hashagg = off;
SELECT ok(NOT differs_from_ens_fit('decision_tree'), 'by sorting');
RESET enable_hashagg;
SELECT is(ens_fit_agg(t, 'flag', 'random_forest(n_estimators=3)',
                      '{"features": ["a", "c", "i"], "exclude": ["c"], "categorical": ["i"], "task": "classification",
                        "weight_col": "b", "class_weight": {"true": 3}, "positive_class": false,
                        "group_col": "grade", "time_col": "amount", "max_rows": 50, "seed": 7}' ORDER BY b),
          ens_fit('last_group', 'flag', 'random_forest(n_estimators=3)', '{a, c, i}', '{c}', '{i}', 'classification',
                  'b', '{"true":3}', false, 'grade', 'amount', 50, 7),
          'every option means what its argument does')
FROM last_group t;

SELECT is(ens_fit_agg(p, 'flag', 'ridge'), NULL, 'no rows give NULL') FROM points p WHERE false;
SELECT is(ens_fit_agg(r, 'y', 'ridge'), NULL, 'as do rows without labels')
FROM (SELECT a, NULL::boolean AS y FROM points) r;
SELECT is(ens_describe(ens_fit_agg(s, 'sold', 'ridge')) ->> 'rows', '100', 'NULL rows are skipped')
FROM generate_series(1, 200) AS i LEFT JOIN sales s ON s.id = i AND i % 2 = 0;
SELECT results_eq($$SELECT left(ens_describe(ens_fit_agg(r, 'flag', recipe)) ->> 'recipe', 3)
                    FROM (SELECT a, flag FROM points) r, unnest('{knn, ridge}'::text[]) AS recipe
                    GROUP BY recipe ORDER BY recipe$$,
                  ARRAY['knn', 'rid'], 'each group may have its own recipe');
SELECT is(count(ens_describe(model)), 5::bigint, 'grouping sets')
FROM (SELECT ens_fit_agg(p, 'flag', 'decision_tree', '{"features": ["a"]}') AS model
      FROM points p GROUP BY GROUPING SETS (c, (), ())) AS models;
SELECT is((SELECT count(model) FROM generate_series(1, 3) AS n,
           LATERAL (SELECT ens_fit_agg(p, 'flag', 'ridge', jsonb_build_object('seed', n)) AS model
                    FROM points p WHERE i > n GROUP BY c LIMIT 2) AS models),
          6::bigint, 'a rescan, with groups left unfinished');

-- Groups that lack classes.
CREATE TABLE pure AS
SELECT flag, ens_fit_agg(p, 'flag', 'gradient_boosting', '{"features": ["a"], "class_weight": {"true": 2}}') AS model
FROM points p GROUP BY flag;
SELECT is(ens_predict_proba(model, '{"a": 0.5}'), flag::integer::float8, 'a group of one class is certain of it')
FROM pure;
SELECT is(ens_probabilities(ens_fit_agg(p, 'grade', 'svm', '{"features": ["a"], "class_weight": {"high": 2}}'), '{"a": 0}'),
          '{"low": 1}', 'also for text, with a weight for a class that it lacks')
FROM points p WHERE grade = 'low';
SELECT is(ens_predict_proba(ens_fit_agg(p, 'grade', 'knn', '{"features": ["a"], "positive_class": "low"}'), '{"a": 0}'),
          (grade = 'low')::integer::float8, 'every group knows the positive class')
FROM points p WHERE grade <> 'mid' GROUP BY grade;

-- Groups agree on the task.
SELECT throws_like($$SELECT ens_fit_agg(s, 'shop', 'ridge') FROM sales s$$, '%"shop" holds whole numbers%needs a task');
SELECT throws_like($$SELECT ens_fit_agg(r, 'y', 'ridge') FROM (SELECT a, shop::numeric AS y FROM sales) r$$,
                   '%"y" holds whole numbers%');
SELECT is(ens_describe(ens_fit_agg(r, 'y', 'ridge')) ->> 'task', 'regression', 'two fractions are not classes')
FROM (SELECT a, 0.5 + flag::integer AS y FROM points) r;

SELECT throws_like(format('SELECT ens_fit_agg(%s) FROM points p', arguments), message)
FROM (VALUES
    ($$a, 'flag', 'ridge'$$, 'input has type double precision, but must be a row'),
    ($$ROW(a, flag), 'flag', 'ridge'$$, 'row has no column "flag"%'),
    ($$p, NULL, 'ridge'$$, 'label_col must not be NULL'),
    ($$p, 'flag', NULL$$, 'recipe must not be NULL'),
    ($$p, 'flag', 'rigde'$$, 'unknown learner "rigde"'),
    ($$p, 'flag', 'ridge', '[]'$$, 'options must be a JSON object'),
    ($$p, 'flag', 'ridge', '{"sed": 1}'$$, 'unknown option "sed"'),
    ($$p, 'flag', 'ridge', '{"seed": 1.5}'$$, 'option "seed" must be a whole number'),
    ($$p, 'flag', 'ridge', '{"features": "a"}'$$, 'option "features" must be an array of strings'),
    ($$p, 'flag', 'ridge', '{"features": [1]}'$$, 'option "features" must be an array of strings'),
    ($$p, 'flag', 'ridge', '{"task": "ranking"}'$$, 'invalid task "ranking"'),
    ($$p, 'flag', 'ridge(alpha=' || i || ')'$$, '%must not change within a group'),
    ($$p, 'flag', 'ridge', jsonb_build_object('seed', i)$$, '%must not change within a group')
) AS bad (arguments, message);

-- Groups that are held together share the limit.
CREATE VIEW many_groups AS
SELECT count(model) FROM (SELECT ens_fit_agg(r, 'y', 'ridge') AS model
                          FROM (SELECT i % 60 AS g, sin(i) AS a, cos(i) AS b, i / 7.0::float8 AS y
                                FROM generate_series(1, 60000) AS i) r GROUP BY g) AS models;
SET ensemble.max_memory = '2MB';
SET enable_sort = off;
SELECT throws_like('SELECT * FROM many_groups', '%ensemble.max_memory%', 'all groups count together');
RESET enable_sort;
SET enable_hashagg = off;
SELECT is(count, 60::bigint, 'and a finished group no longer does') FROM many_groups;

SELECT * FROM finish();
ROLLBACK;
