-- Metrics and diversity measures. The expected values are scikit-learn's and NumPy's.
BEGIN;
\ir ../fixtures.sql
SELECT * FROM no_plan();

-- A tree learns these counts as they are, so its probabilities are known, and many of them tie.
CREATE TABLE counts (x integer, a integer, b integer, c integer);
INSERT INTO counts VALUES (1, 6, 1, 1), (2, 3, 4, 1), (3, 1, 2, 5), (4, 0, 2, 6);
CREATE TABLE taught AS
SELECT x, y FROM counts, LATERAL (VALUES ('a', a), ('b', b), ('c', c)) AS class (y, n), generate_series(1, n);
CREATE TABLE asked (x integer, y text, w float8);
INSERT INTO asked VALUES
    (1, 'a', 1), (1, 'a', 2), (1, 'b', 0.5), (2, 'a', 3), (2, 'b', 1), (2, 'b', 1.5), (2, 'c', 1),
    (3, 'a', 1), (3, 'c', 2), (4, 'b', 4), (4, 'c', 1), (4, 'c', 0.25), (4, NULL, 9);

CREATE VIEW asked_without_c AS SELECT * FROM asked WHERE y <> 'c';
CREATE VIEW taught_two AS SELECT x, CASE WHEN y = 'a' THEN 'a' WHEN y > 'a' THEN 'other' END AS y FROM taught;
CREATE VIEW asked_two AS SELECT x, CASE WHEN y = 'a' THEN 'a' WHEN y > 'a' THEN 'other' END AS y, w FROM asked;
CREATE VIEW taught_values AS SELECT x, ascii(y) - ascii('a') AS y FROM taught;
CREATE VIEW asked_values AS SELECT x, ascii(y) - ascii('a') AS y, w FROM asked;

CREATE TABLE models AS
SELECT ens_fit('taught', 'y', 'decision_tree') AS three,
       ens_fit('taught_two', 'y', 'decision_tree', positive_class => 'a') AS positive,
       ens_fit('taught_two', 'y', 'decision_tree') AS no_positive,
       ens_fit('taught_values', 'y', 'decision_tree', task => 'regression') AS regression,
       ens_fit('taught', 'y', 'vote(decision_tree, decision_tree(max_depth=1))') AS pair,
       ens_fit('taught_values', 'y', 'vote(decision_tree, decision_tree(max_depth=1))', task => 'regression') AS regression_pair;

CREATE FUNCTION is_near(actual float8[], wanted float8[], what text) RETURNS text LANGUAGE sql
RETURN (SELECT CASE WHEN bool_and(coalesce(abs(a - w) < 2e-6, a IS NULL AND w IS NULL)) THEN pass(what)
                    ELSE is(actual, wanted, what) END
        FROM unnest(actual, wanted) AS pairs (a, w));

CREATE TABLE expected (metric text, plain float8, weighted float8, absent float8, of_positive float8, macro float8);
INSERT INTO expected VALUES
    ('accuracy',          0.583333, 0.479452, 0.392857, 0.753425, 0.753425),
    ('error_rate',        0.416667, 0.520548, 0.607143, 0.246575, 0.246575),
    ('balanced_accuracy', 0.583333, 0.516807, 0.392857, 0.692063, 0.692063),
    ('precision',         0.588889, 0.545233, 0.437229, 0.857143, 0.792978),
    ('recall',            0.583333, 0.516807, 0.261905, 0.428571, 0.692063),
    ('f1',                0.579365, 0.487266, 0.323810, 0.571429, 0.699176),
    ('roc_auc',           0.703125, 0.683940, 0.698980, 0.841270, 0.841270),
    ('average_precision', 0.511640, 0.476065, 0.652427, 0.701413, 0.789224),
    ('log_loss',          0.967706, 0.963386, 1.014482, 0.465216, 0.465216),
    ('brier',             0.580729, 0.625000, 0.689732, 0.160531, 0.160531);
SELECT is_near(ARRAY[ens_score(three, 'asked', metric), ens_score(three, 'asked', metric, 'w'),
                     ens_score(three, 'asked_without_c', metric, 'w'), ens_score(positive, 'asked_two', metric, 'w'),
                     ens_score(no_positive, 'asked_two', metric, 'w')],
               ARRAY[plain, weighted, absent, of_positive, macro], metric)
FROM models, expected;

SELECT is_near(ARRAY[ens_score(regression, 'asked_values', metric), ens_score(regression, 'asked_values', metric, 'w')],
               ARRAY[plain, weighted], metric)
FROM models, (VALUES ('rmse', 0.713523, 0.706198), ('mae', 0.593750, 0.623288), ('r2', 0.236328, 0.160033))
     AS expected (metric, plain, weighted);
SELECT is_near(ARRAY[ens_score(three, 'asked'), ens_score(regression, 'asked_values')], '{0.967706, 0.713523}',
               'the default metrics are log_loss and rmse')
FROM models;

SELECT is_near(array_agg(value ORDER BY metric), array_agg(weighted ORDER BY metric), 'ens_evaluate has every metric')
FROM (SELECT e.* FROM models, ens_evaluate(three, 'asked', 'w') AS e WHERE class IS NULL) AS overall
FULL JOIN expected USING (metric);
SELECT is_near((SELECT array_agg(value ORDER BY metric) FROM ens_evaluate(three, 'asked', 'w') AS e WHERE e.class = by_class.class),
               wanted::float8[], 'average_precision, f1, precision, recall and roc_auc of class ' || class)
FROM models, (VALUES ('a', '{0.701413, 0.571429, 0.857143, 0.428571, 0.841270}'),
                     ('b', '{0.416576, 0.370370, 0.384615, 0.357143, 0.563492}'),
                     ('c', '{0.310206, 0.520000, 0.393939, 0.764706, 0.647059}')) AS by_class (class, wanted);
SELECT is_near(array_agg(value ORDER BY metric), '{NULL, 0, 0, 0, NULL}', 'an absent class has no ranking')
FROM models, ens_evaluate(three, 'asked_without_c') WHERE class = 'c';

CREATE VIEW only_a AS SELECT x, y FROM asked WHERE y = 'a';
CREATE VIEW only_zero AS SELECT x, y FROM asked_values WHERE y = 0;
SELECT is_near(ARRAY[ens_score(positive, 'only_a', 'roc_auc'), ens_score(regression, 'only_zero', 'r2')],
               '{NULL, NULL}', 'an undefined score is NULL')
FROM models;
CREATE VIEW with_new_class (x, y) AS VALUES (1, 'a'), (1, 'z');
SELECT is_near(ARRAY[ens_score(three, 'with_new_class', 'accuracy'), ens_score(three, 'with_new_class')],
               ARRAY[0.5, -(ln(0.75) + ln(1e-15)) / 2], 'a class that the model lacks counts against it')
FROM models;

SELECT is_near(ARRAY[correlation, error_correlation, disagreement, double_fault, q_statistic, kappa],
               wanted::float8[], format('diversity on %s, weighted by %L', source, weight_col))
FROM models,
     LATERAL (VALUES (pair, 'asked', NULL, '{0.713003, 0.507093, 0.333333, 0.333333, 0.818182, 0.510204}'),
             (pair, 'asked', 'w', '{0.751350, 0.398197, 0.356164, 0.356164, 0.688312, 0.484239}'),
             (regression_pair, 'asked_values', NULL, '{0.955063, 0.978479, NULL, NULL, NULL, NULL}'),
             (regression_pair, 'asked_values', 'w', '{0.957925, 0.973736, NULL, NULL, NULL, NULL}'))
     AS expected (model, source, weight_col, wanted)
     LEFT JOIN ens_diversity(model, source::regclass, weight_col) ON true;

SELECT is_near(array_agg(score ORDER BY n) FILTER (WHERE n <> 2), ARRAY[0.963386, ens_score(pair, 'asked', weight_col => 'w')],
               'ens_members scores each member, and last the whole model')
FROM models, ens_members(pair, 'asked', weight_col => 'w') WITH ORDINALITY AS m (level, member, weight, metric, score, n)
GROUP BY pair;

-- Each fold is one time, and is predicted by the mean of those before it: the errors are 2, 4 and 9.
CREATE VIEW steps (at, x, y) AS VALUES (1, 0, 0.5), (2, 0, 2.5), (3, 0, 5.5), (4, 0, 35.5 / 3);
SELECT is_near(ARRAY[mean, stddev], ARRAY[5, sqrt(13)], 'ens_cross_validate gives the mean and sample deviation')
FROM ens_cross_validate('steps', 'y', '{decision_tree}', 3, 'mae', time_col => 'at');
SELECT is(count(DISTINCT (mean, stddev)) FILTER (WHERE model <> 'knn'), 1::bigint, 'recipes share their folds')
FROM ens_cross_validate('train', 'flag', '{extra_trees, knn, extra_trees}', features => '{a, b, c}');

SELECT * FROM finish();
ROLLBACK;
