-- tune, auto and threshold.
BEGIN;
\i test/fixtures.sql
SELECT no_plan();

CREATE FUNCTION fit(recipe text, label text DEFAULT 'flag') RETURNS bytea LANGUAGE sql
RETURN ens_fit('train', label, recipe, '{a,b,c}');
CREATE FUNCTION chosen(model bytea) RETURNS text LANGUAGE sql RETURN ens_describe(model) ->> 'recipe';

SELECT matches(chosen(fit('tune(decision_tree(max_depth=any(1, 5)))', 'amount')),
               '^decision_tree\(max_depth=5,', 'tune chooses the better value');
SELECT matches(chosen(fit('tune(any(decision_tree(max_depth=1), ridge))', 'amount')), '^ridge',
               'or the better model');
SELECT cmp_ok(substring(chosen(fit('tune(ridge(alpha=log_range(0.001, 1e6)))', 'amount'))
                        FROM 'alpha=([^,]*)')::float8, '<', 20::float8, 'or a number in a range');
SELECT matches(chosen(fit('tune(vote(ridge, decision_tree(max_depth=1), weights=any([0, 1], [1, 0])))',
                          'amount')), 'weights=\[1, 0\]', 'an ensemble''s own parameters are tuned');
SELECT cmp_ok(ens_score(fit('tune(decision_tree)'), 'test'), '<',
              ens_score(fit('decision_tree'), 'test'), 'with no ranges it uses the learner''s own');
CREATE TABLE nested AS SELECT fit('stack(tune(knn(n_neighbors=range(2, 9)), trials=3), ridge)') AS model;
SELECT matches(chosen(model), '^stack\(tune\(knn\(n_neighbors=range\(2, 9\)\), trials=3,',
               'a nested search is described with its ranges') FROM nested;
SELECT is(ens_score(fit(chosen(model)), 'test'), ens_score(model, 'test'), 'and that fits the same')
FROM nested;

SELECT throws_like(format('SELECT fit(%L)', recipe), message, recipe) FROM (VALUES
    ('svm(C=any(1, 2))', 'any can only be used inside tune'),
    ('tune', 'tune needs a model'),
    ('tune(svm, knn)', 'tune takes one model'),
    ('tune(bag(tune(knn)))', 'tune cannot be inside tune'),
    ('tune(svm(C=range(2, 1)))', 'range takes two numbers of one kind%'),
    ('tune(svm(C=any(1, -1)), trials=1)', 'invalid value "-1"%'),
    ('tune(svm, metric=rmse)', '"rmse" is not a metric for classification'),
    ('vote(auto(time_limit=5), knn)', 'only the outermost auto%'),
    ('bag(threshold(knn))', 'threshold cannot be inside another recipe'),
    ('threshold(knn, at=[0.1, 0.2, 0.7])', 'the label has 2 classes, but at has 3 thresholds')
) AS bad (recipe, message);
SELECT throws_like($$SELECT ens_auto_fit('train', 'flag', '-1 s')$$, 'invalid value%time_limit%');

CREATE TABLE automatic AS
SELECT label, ens_auto_fit('train', label, max_models => 5, features => '{a,b,c}') AS model
FROM unnest('{flag,grade,amount}'::text[]) AS label;
SELECT cmp_ok(ens_score(model, 'test'), '<', ens_score(fit('gradient_boosting', label), 'test'),
              'auto beats one model: ' || label) FROM automatic;
SELECT is(count(score), 5::bigint, 'the leaderboard has all that were tried: ' || label)
FROM automatic, ens_members(model) GROUP BY label;
SELECT is((SELECT count(*) FROM ens_members(model) WHERE weight > 0),
          (SELECT count(*) FROM ens_members(model, 'test') WHERE level = 1),
          'only those with weight are stored: ' || label) FROM automatic;
SELECT ok(ens_score(fit(chosen(model), label), 'test') < 1.25 * ens_score(model, 'test'),
          'its recipe refits without the search: ' || label) FROM automatic;
SELECT matches(chosen(model), CASE label WHEN 'amount' THEN '^stack\(ridge' ELSE '^stack\(bag\(mlp' END,
               'it bags a network, but not a linear model: ' || label) FROM automatic;
SELECT matches(chosen(fit('auto(max_models=2, folds=1)')), '^blend\(', 'or is a blend, on a holdout');
SELECT cmp_ok(ens_score(ens_auto_fit('train', 'flag', '1 ms', features => '{a,b,c}'), 'test', 'roc_auc'),
              '>', 0.7::float8, 'one model finishes, however short the limit');

CREATE TABLE rare AS
SELECT i, noise(i, 1) AS a, noise(i, 2) AS b, noise(i, 3) < 0.4 * noise(i, 1) ^ 4 AS hit,
       noise(i, 4) < 0.5 AS coin, md5(i::text) AS id
FROM generate_series(1, 1500) AS i;
CREATE TABLE decided AS
SELECT name, ens_fit('rare', 'hit', recipe, '{a,b}') AS model FROM (VALUES
    ('plain', 'logistic_regression'), ('given', 'threshold(logistic_regression, at=0.2)'),
    ('tuned', 'threshold(logistic_regression)'), ('auto', 'auto(max_models=2, metric=f1)')
) AS recipes (name, recipe);
SELECT ok(bool_and(ens_predict(model, r, NULL::boolean) = (ens_predict_proba(model, r) > 0.2))
          AND bool_or(ens_predict(model, r) = 'true'), 'a given threshold decides the class')
FROM decided, rare r WHERE name = 'given';
SELECT is(ens_describe(model) -> 'thresholds', '{"true": 0.2, "false": 0.8}', 'and is described')
FROM decided WHERE name = 'given';
SELECT ok((ens_score(model, 'rare', 'f1') > 0.3) = (name <> 'plain'), 'a threshold finds a rare class: ' || name)
FROM decided;
SELECT matches(chosen(model), '^threshold\(.*at=\[0\.[0-3]', 'the recipe holds it: ' || name)
FROM decided WHERE name IN ('tuned', 'auto');
SELECT ok((mean > 0.3) = (model LIKE 'threshold%'), 'cross-validation applies it: ' || model)
FROM ens_cross_validate('rare', 'hit', '{logistic_regression,threshold(logistic_regression)}',
                        metric => 'f1', features => '{a,b}');

SELECT ok(max(abs(score - 0.5)) < 0.07 AND count(score) = 4, 'random labels score near chance')
FROM ens_members(ens_auto_fit('rare', 'coin', max_models => 4, metric => 'roc_auc', features => '{a,b,id}'),
                 metric => 'roc_auc');

-- The features that the portfolio's members make for themselves.
CREATE TABLE homes AS
SELECT i, people, people * (1 + 0.2 * noise(i, 2)) AS rooms, noise(i, 2) > 0.5 AS is_roomy,
       'a' || i % 20 AS a, 'b' || i / 20 % 20 AS b, noise(i % 400, 3) > 0.5 AS of_pair
FROM generate_series(1, 2400) AS i, LATERAL (SELECT 1 + 100 * noise(i, 1) AS people) AS size;
CREATE VIEW old_homes AS SELECT * FROM homes WHERE i <= 2000;
CREATE VIEW new_homes AS SELECT * FROM homes WHERE i > 2000;
SELECT ok((ens_score(ens_fit('old_homes', label, format('gradient_boosting(max_depth=1, %s=%s)', parameter, count),
                             features), 'new_homes', 'accuracy') > 0.9) = (count > 0),
          format('stumps learn %s only with %s: %s', label, parameter, count))
FROM (VALUES ('is_roomy', 'number_pairs', '{people,rooms}'::text[]), ('of_pair', 'category_pairs', '{a,b}'))
     AS cases (label, parameter, features), generate_series(0, 1) AS count;

SELECT * FROM finish();
ROLLBACK;
