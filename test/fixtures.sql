-- What the SQL tests share. Include it inside a transaction that is rolled back.
SET client_min_messages = error;

-- One quick recipe for each learner. A new learner is tested under its bare name.
CREATE TABLE recipes AS
SELECT learner,
       coalesce(recipe, learner) AS recipe,
       learner !~ '^(logistic_regression|calibrate|threshold|.*_nb)$' AS regresses
FROM (SELECT DISTINCT learner FROM ens_learners()) AS known
LEFT JOIN (VALUES
    ('random_forest', 'random_forest(n_estimators=15)'),
    ('extra_trees', 'extra_trees(n_estimators=15)'),
    ('gradient_boosting', 'gradient_boosting(n_estimators=40, learning_rate=0.2)'),
    ('mlp', 'mlp(hidden_layer_sizes=[16], max_iter=40, learning_rate_init=0.02)'),
    ('blend', 'blend(extra_trees(n_estimators=10), ridge)'),
    ('stack', 'stack(extra_trees(n_estimators=10), ridge, folds=3)'),
    ('vote', 'vote(extra_trees(n_estimators=10), ridge, weights=accuracy)'),
    ('linear_pool', 'stack(blend(decision_tree, ridge), bag(knn), folds=3,
                           meta=stack(ridge, knn, folds=3, meta=linear_pool))'),
    ('greedy', 'stack(decision_tree, ridge, folds=3, meta=greedy)'),
    ('bag', 'bag(decision_tree, folds=3)'),
    ('calibrate', 'calibrate(extra_trees(n_estimators=10), method=isotonic, folds=3)'),
    ('tune', 'tune(decision_tree(max_depth=any(4, 12)), trials=2)'),
    ('threshold', 'threshold(extra_trees(n_estimators=10), metric=accuracy, folds=3)'),
    ('auto', 'auto(max_models=1, folds=3)')
) AS quick (learner, recipe) USING (learner)
ORDER BY learner;

-- Uniform in [0, 1), and the same on every server, which random() is not.
CREATE FUNCTION noise(i bigint, stream integer) RETURNS float8 IMMUTABLE LANGUAGE sql
RETURN ('x' || left(md5(i || ' ' || stream), 7))::bit(28)::integer / 2::float8 ^ 28;

-- Two numbers and a category, with a label for each task. Rows past 200 are for testing.
CREATE TABLE points AS
SELECT i, a, b, c, amount > 1.1 AS flag, amount,
       CASE WHEN amount < 0.85 THEN 'low' WHEN amount < 1.4 THEN 'mid' ELSE 'high' END AS grade
FROM generate_series(1, 400) AS i,
     LATERAL (SELECT noise(i, 1) AS a, noise(i, 2) AS b,
                     (ARRAY['red', 'green', 'blue'])[1 + i % 3] AS c) AS features,
     LATERAL (SELECT a + 0.6 * b + 0.7 * (c = 'red')::integer + 0.2 * noise(i, 3) AS amount) AS label;
CREATE VIEW train AS SELECT * FROM points WHERE i <= 200;
CREATE VIEW test AS SELECT * FROM points WHERE i > 200;

CREATE FUNCTION is_distribution(probabilities jsonb, n_classes integer) RETURNS boolean
IMMUTABLE LANGUAGE sql
RETURN (SELECT count(*) = n_classes AND min(value::float8) >= 0 AND abs(sum(value::float8) - 1) < 1e-6
        FROM jsonb_each(probabilities));
