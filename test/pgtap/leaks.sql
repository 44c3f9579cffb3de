-- No reported score has seen its own answer. Each leak is also shown without its guard.
BEGIN;
\ir ../fixtures.sql
SELECT * FROM no_plan();

-- 200 patients with five near-copies each and a random label. The chart gives the patient away.
CREATE TABLE all_visits AS
SELECT patient, patient % 200 AS day, 'chart' || patient AS chart,
       noise(patient, 1) + noise(5 * patient + visit, 4) / 1000 AS a,
       noise(patient, 2) + noise(5 * patient + visit, 5) / 1000 AS b, noise(patient, 3) < 0.5 AS y
FROM generate_series(0, 399) AS patient, generate_series(1, 5) AS visit
ORDER BY noise(5 * patient + visit, 6);
CREATE VIEW visits AS SELECT * FROM all_visits WHERE patient < 200;
CREATE VIEW new_visits AS SELECT * FROM all_visits WHERE patient >= 200;

CREATE FUNCTION validated_auc(recipe text, group_col text, time_col text) RETURNS float8 LANGUAGE sql
RETURN (SELECT mean FROM ens_cross_validate('visits', 'y', ARRAY[recipe], 3, 'roc_auc',
            features => '{chart, a, b}', group_col => group_col, time_col => time_col));

SELECT cmp_ok(validated_auc(recipe, NULL, NULL), '>', 0.85::float8, learner || ' leaks without a guard')
FROM recipes;
SELECT cmp_ok(validated_auc(recipe, 'patient', NULL), '<', 0.63::float8, learner || ' keeps groups together')
FROM recipes;
SELECT cmp_ok(validated_auc(recipe, NULL, 'day'), '<', 0.63::float8, learner || ' keeps equal times together')
FROM recipes;

-- An inner split that leaks makes a model sure of itself, which costs it dearly on new patients.
CREATE TABLE inner_splits AS
SELECT recipe, guard,
       ens_fit('visits', 'y', recipe, features => '{chart, a, b}',
               group_col => CASE WHEN guard IN ('group', 'both') THEN 'patient' END,
               time_col => CASE WHEN guard IN ('time', 'both') THEN 'day' END) AS model
FROM unnest(ARRAY['blend(knn, decision_tree)', 'stack(knn, decision_tree)',
                  'stack(knn, decision_tree, meta=stack(knn, decision_tree))',
                  'vote(knn, decision_tree, weights=accuracy)']) AS recipe,
     unnest('{none, group, time, both}'::text[]) AS guard;
SELECT ok(CASE guard WHEN 'none' THEN min(score) > 0.85 ELSE max(score) < 0.7 END,
          format('the leaderboard of %s with guard %s', recipe, guard))
FROM inner_splits, ens_members(model, metric => 'roc_auc') WHERE score IS NOT NULL GROUP BY recipe, guard;

CREATE FUNCTION new_loss(recipe text, group_col text, time_col text) RETURNS float8 LANGUAGE sql
RETURN ens_score(ens_fit('visits', 'y', recipe, features => '{a, b}', group_col => group_col,
                         time_col => time_col), 'new_visits');
SELECT ok(unguarded > 1.1 * greatest(by_group, by_time) AND greatest(by_group, by_time) < 0.95,
          format('the guards reach inside %s', recipe))
FROM unnest(ARRAY['gradient_boosting(n_estimators=100, min_samples_leaf=2)', 'svm(gamma=30, C=100)',
                  'calibrate(knn)', 'calibrate(knn, method=isotonic)', 'stack(knn, decision_tree)',
                  'blend(knn, decision_tree)']) AS recipe,
     new_loss(recipe, NULL, NULL) AS unguarded, new_loss(recipe, 'patient', NULL) AS by_group,
     new_loss(recipe, NULL, 'day') AS by_time;

-- The label is the day, so a tree predicts the last day that it saw. Each fold is ten days, and
-- any row from its own time or later would bring the mean error below that of 1, 2, ..., 10.
CREATE TABLE days AS
SELECT date '2024-01-01' + day AS at, day AS x, day AS y
FROM generate_series(1, 60) AS day, generate_series(1, 4) AS copy ORDER BY noise(4 * day + copy, 1);
SELECT is(round(mean::numeric, 4), 5.5, 'folds train on the past alone')
FROM ens_cross_validate('days', 'y', '{decision_tree}', metric => 'mae', time_col => 'at');
SELECT is(round(score::numeric, 4), 5.5, 'so do those of a stack')
FROM ens_members(ens_fit('days', 'y', 'stack(decision_tree)', time_col => 'at'), metric => 'mae') WHERE level = 1;
SELECT is(round(score::numeric, 4), 6.5, 'a blend holds out the last twelve days')
FROM ens_members(ens_fit('days', 'y', 'blend(decision_tree)', time_col => 'at'), metric => 'mae') WHERE level = 1;
SELECT cmp_ok(mean, '<', 0.5::float8, 'without time_col, the future leaks')
FROM ens_cross_validate('days', 'y', '{decision_tree}', metric => 'mae');

-- With both guards, a patient who returns is still on one side only.
CREATE VIEW returning_visits AS SELECT patient, a, b, y, row_number() OVER (ORDER BY noise((a * 1e9)::bigint, 1)) AS at FROM visits;
SELECT cmp_ok(mean, '>', 0.75::float8, 'time alone does not keep returning patients apart')
FROM ens_cross_validate('returning_visits', 'y', '{decision_tree}', 3, 'roc_auc', '{a, b}', time_col => 'at');
SELECT cmp_ok(mean, '<', 0.63::float8, 'time and group together do')
FROM ens_cross_validate('returning_visits', 'y', '{decision_tree}', 3, 'roc_auc', '{a, b}',
                        time_col => 'at', group_col => 'patient');

-- Five of 100 groups hold one positive row each.
CREATE VIEW rare_in_groups AS SELECT i / 10 AS family, i % 200 = 0 AS y, (i % 200 = 0)::integer AS x FROM generate_series(0, 999) AS i;
SELECT is(array_agg(DISTINCT mean), '{1}', 'a rare class inside groups reaches every fold')
FROM generate_series(1, 10) AS seed,
     ens_cross_validate('rare_in_groups', 'y', '{decision_tree}', 5, 'recall', group_col => 'family', seed => seed);
SELECT is(count(score), 10::bigint, 'and every holdout')
FROM generate_series(1, 10) AS seed,
     ens_members(ens_blend_fit('rare_in_groups', 'y', '{decision_tree}', group_col => 'family', seed => seed), metric => 'roc_auc');

-- The early folds see one class only, and the last time is infinite.
CREATE VIEW late_class AS SELECT CASE WHEN i > 150 THEN 'Infinity'::float8 ELSE i END AS at, a, i > 100 AND flag AS y FROM train;
SELECT ok(is_distribution(ens_probabilities(ens_fit('late_class', 'y', recipe, time_col => 'at'), '{"a": 0.5}'), 2),
          learner || ' copes with a class that comes late')
FROM recipes;

-- A random label beside ids. Those that occur twice are target-encoded; so are the rare words.
CREATE TABLE ids AS
SELECT md5(i::text) AS id, 'pair' || i / 2 AS pair, format('note %s on %s and %s', i, i / 2, i / 3) AS note,
       noise(i, 1) AS x, noise(i, 2) < 0.5 AS y
FROM generate_series(1, 600) AS i;
SELECT cmp_ok(abs(mean - 0.5), '<', 0.1::float8, learner || ' finds nothing in ids')
FROM recipes, ens_cross_validate('ids', 'y', ARRAY[recipe], 3, 'roc_auc');

CREATE TABLE forests AS
SELECT ens_stack_fit('ids', 'y', ARRAY['random_forest(n_estimators=15)', 'extra_trees(n_estimators=15)'],
    meta => 'stack(random_forest(n_estimators=15), extra_trees(n_estimators=15), folds=3)',
    folds => 3, passthrough => true) AS model;
SELECT ok(count(score) = 4 AND max(abs(score - 0.5)) < 0.1, 'two levels of forests report chance')
FROM forests, ens_members(model, metric => 'roc_auc') WHERE level <= 2;
CREATE VIEW encoded_in_place AS SELECT avg(y::integer) OVER (PARTITION BY pair) AS pair, x, y FROM ids;
SELECT cmp_ok(mean, '>', 0.75::float8, 'target statistics that include their own row would leak')
FROM ens_cross_validate('encoded_in_place', 'y', '{random_forest(n_estimators=15)}', 3, 'roc_auc');
SELECT cmp_ok(min(score), '>', 0.75::float8, 'and so would scoring the forests on their own rows')
FROM ens_members(ens_stack_fit('ids', 'y', '{random_forest, extra_trees}', folds => 2, features => '{id, x}'), 'ids', 'roc_auc')
WHERE level = 1;

SELECT * FROM finish();
ROLLBACK;
