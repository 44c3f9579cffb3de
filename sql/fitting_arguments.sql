-- What the arguments of the fitting functions do, and what they say when they are wrong.
\set SHOW_CONTEXT never
\pset tuples_only on
\pset format unaligned
CREATE TEMP TABLE t AS
SELECT i % 10 AS a, i % 7 AS b, 'c' || i % 3 AS c, i % 10 + i % 7 > 7 AS y, i % 4 + 0.5 AS w
FROM generate_series(1, 140) AS i;
CREATE FUNCTION pg_temp.summary(model bytea) RETURNS jsonb LANGUAGE sql
RETURN (SELECT jsonb_object_agg(key, value) FROM jsonb_each(ens_describe(model))
        WHERE key IN ('task', 'label', 'classes', 'positive_class', 'features', 'rows'));

-- source and label_col
SELECT pg_temp.summary(ens_fit('t', 'y', 'ridge'));
SELECT ens_fit(NULL, 'y', 'ridge');
SELECT ens_fit('pg_class_oid_index', 'y', 'ridge');
SELECT ens_fit('t', NULL, 'ridge');
SELECT ens_fit('t', 'Y', 'ridge');

-- features, exclude and categorical
CREATE TEMP TABLE keyed (
    id integer PRIMARY KEY, n serial, k integer GENERATED ALWAYS AS IDENTITY, a integer,
    twice integer GENERATED ALWAYS AS (2 * a) STORED, host inet, y boolean);
INSERT INTO keyed (id, a, y) SELECT i, i % 5, i % 3 = 0 FROM generate_series(1, 30) AS i;
SELECT ens_describe(ens_fit('keyed', 'y', 'ridge')) -> 'features';
SELECT ens_describe(ens_fit('keyed', 'y', 'ridge', features => '{twice, id}')) -> 'features';
SELECT ens_describe(ens_fit('keyed', 'y', 'ridge', exclude => '{id, n, k}', categorical => '{host}')) -> 'features';
SELECT ens_describe(ens_fit('t', 'y', 'ridge', weight_col => 'w', group_col => 'c', time_col => 'b')) -> 'features';
SELECT ens_describe(ens_fit('t', 'y', 'ridge', features => '{a, b}', categorical => '{b}')) -> 'columns';
SELECT ens_fit('keyed', 'y', 'ridge', features => '{host}');
SELECT ens_fit('keyed', 'y', 'ridge', features => '{twise}');
SELECT ens_fit('t', 'y', 'ridge', exclude => '{z}');
SELECT ens_fit('t', 'y', 'ridge', categorical => '{z}');
SELECT ens_fit('t', 'y', 'ridge', features => '{a, a}');
SELECT ens_fit('t', 'y', 'ridge', features => '{a, y}');
SELECT ens_fit('t', 'y', 'ridge', features => '{a, NULL}');
SELECT ens_fit('t', 'y', 'ridge', features => '{}');
SELECT ens_fit('t', 'y', 'ridge', weight_col => 'w', group_col => 'w');

-- task
CREATE TEMP VIEW labels AS
SELECT i % 11 AS x, i % 3 AS few, i % 21 AS many, i % 2 * 2.5 AS two, i % 5 / 2.0 AS fraction, i % 2 AS bit,
       'c' || i % 3 AS word, (i % 50)::text AS digits, (ARRAY['0', '1', 'NA'])[1 + i % 3] AS marked, i AS id
FROM generate_series(1, 1001) AS i;
SELECT pg_temp.summary(ens_fit('labels', 'few', 'ridge', '{x}'));
SELECT pg_temp.summary(ens_fit('labels', 'many', 'ridge', '{x}'));
SELECT pg_temp.summary(ens_fit('labels', 'two', 'ridge', '{x}'));
SELECT pg_temp.summary(ens_fit('labels', 'fraction', 'ridge', '{x}'));
SELECT pg_temp.summary(ens_fit('labels', 'bit', 'ridge', '{x}'));
SELECT pg_temp.summary(ens_fit('labels', 'few', 'ridge', '{x}', task => 'regression'));
SELECT pg_temp.summary(ens_fit('labels', 'digits', 'ridge', '{x}', task => 'Regression'));
SELECT jsonb_array_length(ens_describe(ens_fit('labels', 'many', 'knn', '{x}', task => 'classification')) -> 'classes');
SELECT ens_fit('labels', 'few', 'ridge', '{x}', task => 'ranking');
SELECT ens_fit('labels', 'word', 'ridge', '{x}', task => 'regression');
SELECT ens_fit('labels', 'digits', 'ridge', '{x}');
SELECT ens_fit('labels', 'marked', 'ridge', '{x}');
SELECT ens_fit('labels', 'id', 'ridge', '{x}', task => 'classification');
SELECT ens_fit('labels', 'fraction', 'logistic_regression', '{x}');

-- Rows that cannot be trained on
CREATE TEMP TABLE bad (x integer, y float8, w float8, at text);
SELECT ens_fit('bad', 'y', 'ridge');
INSERT INTO bad VALUES (1, NULL, 1, '1'), (2, NULL, 1, '2');
SELECT ens_fit('bad', 'y', 'ridge');
INSERT INTO bad VALUES (3, 0.5, 0, '3'), (4, 0.5, 0, '3');
SELECT ens_fit('bad', 'y', 'ridge');
SELECT ens_fit('bad', 'y', 'ridge', weight_col => 'w');
INSERT INTO bad VALUES (5, 1.5, -1, '3'), (6, 2.5, 1, '3');
SELECT ens_describe(ens_fit('bad', 'y', 'ridge')) -> 'rows';
SELECT ens_fit('bad', 'y', 'ridge', weight_col => 'w');
SET client_min_messages = warning;
SELECT ens_stack_fit('bad', 'y', '{ridge}', time_col => 'at');
SELECT ens_blend_fit('bad', 'y', '{ridge}', group_col => 'at');
UPDATE bad SET w = NULL, at = NULL WHERE x = 5;
SELECT ens_fit('bad', 'y', 'ridge', weight_col => 'w');
SELECT ens_fit('bad', 'y', 'ridge', time_col => 'at');
UPDATE bad SET y = 'NaN' WHERE x = 5;
SELECT ens_fit('bad', 'y', 'ridge');
UPDATE bad SET y = '-Infinity' WHERE x = 5;
SELECT ens_fit('bad', 'y', 'ridge');
SELECT ens_fit('t', 'y', 'ridge', weight_col => 'c');
SELECT ens_fit('t', 'y', 'ridge', time_col => 'c');
SELECT ens_fit('t', 'y', 'ridge', seed => NULL);

-- class_weight and positive_class
SELECT ens_describe(ens_fit('t', 'y', 'ridge', positive_class => false)) -> 'positive_class';
SELECT ens_describe(ens_fit('labels', 'two', 'ridge', '{x}', positive_class => 2.50)) -> 'positive_class';
SELECT ens_fit('t', 'y', 'ridge', positive_class => 'maybe');
SELECT ens_fit('t', 'c', 'ridge', positive_class => 'c1');
SELECT ens_fit('t', 'w', 'ridge', class_weight => 'balanced');
SELECT ens_fit('t', 'c', 'ridge', class_weight => '{"c1": 2, "C2": 3}');
SELECT ens_fit('t', 'c', 'ridge', class_weight => '{"c1": -2}');
SELECT ens_fit('t', 'c', 'ridge', class_weight => '{"c1": "heavy"}');
SELECT ens_fit('t', 'c', 'ridge', class_weight => 'even');

-- Each function's own arguments are the parameters of its recipe.
SELECT ens_score(ens_blend_fit('t', 'y', '{ridge, knn}', 'gaussian_nb', 0.4, false, false, true, seed => 3), 't')
     = ens_score(ens_fit('t', 'y', 'blend(ridge, knn, meta=gaussian_nb, holdout=0.4, passthrough=false,
                                          use_probabilities=false, refit=true)', seed => 3), 't');
SELECT ens_score(ens_stack_fit('t', 'y', '{ridge, knn}', 'gaussian_nb', 3, true, false), 't')
     = ens_score(ens_fit('t', 'y', 'STACK(Ridge, knn, meta=gaussian_nb, folds=3, passthrough=true,
                                          use_probabilities=false)'), 't');
SELECT ens_score(ens_vote_fit('t', 'y', '{ridge, knn}', 'hard', '{1, 2.5}'), 't')
     = ens_score(ens_fit('t', 'y', 'vote(ridge, knn, voting=''hard'', weights=[1, 2.5])'), 't');
SELECT ens_blend_fit('t', 'y', '{}');
SELECT ens_blend_fit('t', 'y', '{ridge, NULL}');
SELECT ens_blend_fit('t', 'y', '{ridge}', holdout => 1);
SELECT ens_blend_fit('t', 'y', '{ridge}', holdout => 'NaN');
SELECT ens_stack_fit('t', 'y', '{ridge}', folds => 1);
SELECT ens_vote_fit('t', 'y', '{ridge}', voting => 'loud');
SELECT ens_vote_fit('t', 'w', '{ridge}', voting => 'hard');
SELECT ens_vote_fit('t', 'y', '{ridge, knn}', weights => '{1}');
SELECT ens_vote_fit('t', 'y', '{ridge, knn}', weights => '{0, 0}');
SELECT ens_vote_fit('t', 'y', '{ridge, knn}', weights => '{1, -1}');
SELECT ens_vote_fit('t', 'y', '{ridge, knn}', weights => '{1, NULL}');
SELECT ens_cross_validate('t', 'y', NULL);
SELECT ens_cross_validate('t', 'y', '{ridge}', folds => 1);
SELECT ens_cross_validate('t', 'y', '{ridge}', metric => 'rmse');

-- Recipes
SELECT ens_fit('t', 'y', NULL);
SELECT ens_fit('t', 'y', '');
SELECT ens_fit('t', 'y', 'random_forrest');
SELECT ens_stack_fit('t', 'y', '{ridge}', meta => 'gredy');
SELECT ens_fit('t', 'y', 'random_forest(n_estimator=5)');
SELECT ens_fit('t', 'y', 'knn(weights=heavy)');
SELECT ens_fit('t', 'y', 'knn(n_neighbors=3, n_neighbors=4)');
SELECT ens_fit('t', 'y', 'stack(ridge, knn');
SELECT ens_fit('t', 'y', 'ridge(knn)');
SELECT ens_fit('t', 'y', 'bag');
SELECT ens_fit('t', 'y', 'greedy');
\set VERBOSITY terse
SELECT ens_fit('t', 'y', repeat('bag(', 20) || 'ridge' || repeat(')', 20));
SELECT ens_fit('t', 'y', 'ridge' || repeat(' ', 70000));
SELECT ens_vote_fit('t', 'y', array_fill('ridge'::text, '{257}'));
