-- ens_retrain: the live model is replaced only by one that wins on rows that neither has seen.
BEGIN;
\ir ../fixtures.sql
SELECT * FROM no_plan();

-- From row 301 on, the pattern is another.
CREATE VIEW stream AS
SELECT i AS id, a, b, i / 5 AS visitor, date '2024-01-01' + i / 10 AS day, 1 + i % 3 AS w,
       CASE WHEN i <= 300 THEN a ELSE b END + 0.3 * noise(i, 3) > 0.65 AS y
FROM generate_series(1, 1200) AS i, LATERAL (SELECT noise(i, 1) AS a, noise(i, 2) AS b) AS features;
CREATE TABLE keyed (id integer PRIMARY KEY, a float8, b float8, visitor integer, day date, w integer, y boolean);
INSERT INTO keyed SELECT * FROM stream WHERE id <= 300;
CREATE VIEW keyless AS SELECT * FROM keyed;
CREATE VIEW reordered AS SELECT * FROM keyed ORDER BY a;
CREATE VIEW old_pattern AS SELECT id, a, b, a > 0.5 AS y FROM stream WHERE id > 1000;
CREATE VIEW new_pattern AS SELECT * FROM stream WHERE id > 1000;

CREATE FUNCTION forest(source regclass, group_col text DEFAULT NULL, time_col text DEFAULT NULL) RETURNS bytea LANGUAGE sql
RETURN ens_fit(source, 'y', 'random_forest(n_estimators=15)', '{a, b}', group_col => group_col, time_col => time_col);
CREATE FUNCTION live_version(name text) RETURNS integer LANGUAGE sql
RETURN (SELECT version FROM ens_models m WHERE m.name = live_version.name AND live);

CREATE TABLE kinds (name text, source regclass, group_col text, time_col text);
INSERT INTO kinds VALUES ('key', 'keyed', NULL, NULL), ('features', 'keyless', NULL, NULL),
                         ('group', 'keyed', 'visitor', NULL), ('time', 'keyed', NULL, 'day');
DO $$ BEGIN
    PERFORM ens_save(name, forest(source, group_col, time_col)) FROM kinds;
    PERFORM ens_save(name, forest('keyed')) FROM unnest('{in place, tested, strict, shadow, forced}'::text[]) AS name;
    PERFORM ens_save('arguments', ens_stack_fit('keyed', 'y', '{decision_tree, ridge}', folds => 3,
        exclude => '{day}', categorical => '{visitor}', weight_col => 'w', class_weight => '{"true": 2.5}',
        positive_class => false, max_rows => 400, seed => -5));
    PERFORM ens_save('number', ens_fit('keyed', 'w', 'ridge', '{a, b}', task => 'regression'));
END $$;

SELECT is((outcome, version, test_rows), ('unchanged'::text, 1, 0::bigint), 'the same rows in another order, by ' || name)
FROM kinds, ens_retrain(name, 'reordered', promote => 'always');

-- A table that is updated in place has no new rows.
UPDATE keyed SET y = NOT y WHERE id = 1;
SELECT is((outcome, version, new_score), ('kept'::text, 1, NULL::float8), 'a changed label makes no row new, by ' || name)
FROM kinds, ens_retrain(name, source);
SELECT is((outcome, version), ('promoted'::text, 2), 'unless it is told to promote') FROM ens_retrain('in place', 'keyed', promote => 'always');
UPDATE keyed SET a = a + 0.001, b = b + 0.001 WHERE id > 100;
SELECT is(test_rows, 0::bigint, 'nor do changed features, where there is a key') FROM ens_retrain('in place', 'keyed');
DELETE FROM keyed;
INSERT INTO keyed SELECT * FROM stream WHERE id <= 1000;

-- The old forest has memorized its rows, and would win on them.
CREATE TABLE results AS SELECT name, source, group_col, time_col, r.* FROM kinds, ens_retrain(name, source) AS r;
SELECT is((outcome, version, metric, live_version(name)), ('promoted'::text, 2, 'log_loss'::text, 2), 'the new pattern wins, by ' || name) FROM results;
SELECT ok(new_score < live_score AND test_rows BETWEEN 280 AND 420, 'on half of the new rows, by ' || name) FROM results;
SELECT ok(ens_model(name) = forest(source, group_col, time_col), 'and is refitted on all rows, by ' || name) FROM results;
SELECT is(outcome, 'unchanged', 'which it then knows, by ' || name) FROM kinds, ens_retrain(name, source);
SELECT results_eq($$SELECT name, outcome, version, metric, live_score, new_score, test_rows, reason FROM ens_retrain_log
                    WHERE outcome = 'promoted' AND name <> 'in place' AND started_at <= finished_at ORDER BY 1$$,
                  'SELECT name, outcome, version, metric, live_score, new_score, test_rows, reason FROM results ORDER BY 1',
                  'the log holds what was returned');

-- With time_col, the split is known exactly.
CREATE VIEW earlier AS SELECT * FROM keyed WHERE id < 650;
CREATE VIEW later AS SELECT * FROM keyed WHERE id >= 650;
SELECT is(test_rows, 351::bigint, 'the later half is held out, in whole days') FROM results WHERE name = 'time';
SELECT is((live_score, new_score), (ens_score(ens_model('time', 1), 'later'), ens_score(forest('earlier', time_col => 'day'), 'later')),
          'and neither model was trained on it')
FROM results WHERE name = 'time';

-- With random labels, a forest can do well only on rows or groups that it has seen.
CREATE TABLE random_labels AS
SELECT i, i / 4 AS visitor, noise(i / 4, 1) + noise(i, 2) / 1e4 AS a, noise(i / 4, 3) AS b, noise(i / 4, 4) > 0.5 AS y
FROM generate_series(0, 3999) AS i;
CREATE VIEW random_start AS SELECT * FROM random_labels WHERE i < 1600;
CREATE VIEW copied_start AS SELECT visitor, noise(visitor, 1) AS a, b, y FROM random_start;
CREATE VIEW copied AS SELECT visitor, noise(visitor, 1) AS a, b, y FROM random_labels;
DO $$ BEGIN
    PERFORM ens_save('random groups', forest('random_start', 'visitor')), ens_save('random copies', forest('copied_start'));
END $$;
SELECT ok(greatest(live_score, new_score) < 0.62, 'nothing leaks through ' || name)
FROM (VALUES ('random groups', 'random_labels'::regclass), ('random copies', 'copied')) AS v (name, source),
     ens_retrain(name, source, metric => 'roc_auc');

SELECT is(outcome, 'promoted', 'a stack with many arguments') FROM ens_retrain('arguments', 'keyed');
SELECT ok(ens_model('arguments') = ens_stack_fit('keyed', 'y', '{decision_tree, ridge}', folds => 3,
              exclude => '{day}', categorical => '{visitor}', weight_col => 'w', class_weight => '{"true": 2.5}',
              positive_class => false, max_rows => 400, seed => -5), 'keeps them all');
CREATE VIEW wider AS SELECT *, a * b AS extra FROM keyed;
SELECT is(metric, 'rmse', 'a regression') FROM ens_retrain('number', 'wider', promote => 'always');
SELECT ok(ens_describe('number') @> '{"task": "regression", "rows": 1000}' AND ens_describe('number') -> 'features' = '["a", "b"]',
          'keeps its task and features');

-- A test table, and the rules of promotion.
SELECT is((outcome, version, test_rows, live_score), ('kept'::text, 1, 200::bigint, ens_score('tested', 'old_pattern')), 'a worse model is not promoted')
FROM ens_retrain('tested', 'keyed', 'old_pattern');
SELECT is(count(*), 1::bigint, 'nor stored') FROM ens_models WHERE name = 'tested';
CREATE VIEW one_class AS SELECT * FROM new_pattern WHERE y;
SELECT is((outcome, new_score), ('kept'::text, NULL::float8), 'an undefined score promotes nothing') FROM ens_retrain('tested', 'keyed', 'one_class', 'roc_auc');
SELECT is((outcome, version, new_score), ('promoted'::text, 2, ens_score(forest('keyed'), 'new_pattern', 'accuracy')), 'a higher accuracy is better')
FROM ens_retrain('tested', 'keyed', 'new_pattern', 'accuracy', 0.05);
SELECT is(outcome, 'kept', 'min_gain is an improvement in ' || m) FROM unnest('{brier, accuracy}'::text[]) AS m, ens_retrain('strict', 'keyed', metric => m, min_gain => 0.9);
SELECT is((outcome, version, reason), ('kept'::text, 1, 'promote is ''never''; the new model is better; saved as version 2'::text), 'promote => never')
FROM ens_retrain('shadow', 'keyed', promote => 'never');
SELECT is((outcome, new_score > live_score), ('promoted'::text, true), 'promote => always') FROM ens_retrain('forced', 'keyed', 'old_pattern', promote => 'always');
SELECT is(version, 1, 'keep') FROM generate_series(1, 2) AS n, ens_retrain('shadow', 'keyed', promote => 'never', keep => 3 - n);
SELECT results_eq($$SELECT version FROM ens_models WHERE name = 'shadow' ORDER BY 1$$, ARRAY[1, 4], 'spares the live version');

-- Rows that only look new.
SELECT is((outcome, test_rows), ('kept'::text, 0::bigint), 'a source without the key') FROM ens_retrain('strict', 'copied');
CREATE VIEW retyped AS SELECT id::text, a, b, y FROM keyed;
SELECT is((outcome, test_rows), ('kept'::text, 0::bigint), 'a key of another type') FROM ens_retrain('strict', 'retyped');
CREATE VIEW widened AS SELECT id::bigint, a, b, y FROM keyed WHERE id <= 301;
SELECT matches(reason, 'too few are new', 'a wider integer is the same key') FROM ens_retrain('strict', 'widened');

-- A model's memory of its rows is bounded, and still takes no old row for new.
CREATE TABLE tall AS SELECT i::float8 AS a, i % 7 = 0 AS y FROM generate_series(1, 300000) AS i;
SELECT is(ens_save('tall', ens_fit('tall', 'y', 'gaussian_nb', max_rows => 1000)), 1);
SELECT cmp_ok(bytes, '<', 140000, 'the filter is bounded') FROM ens_models WHERE name = 'tall';
DELETE FROM tall WHERE a = 1;
SELECT is(test_rows, 0::bigint, 'no old row is new') FROM ens_retrain('tall', 'tall');
INSERT INTO tall SELECT -i, i % 7 = 0 FROM generate_series(1, 4000) AS i;
SELECT ok(test_rows BETWEEN 800 AND 2100, 'and many new ones are found') FROM ens_retrain('tall', 'tall');

-- The fit sees the caller's search_path, and ens_retrain's own names do not.
CREATE SCHEMA own;
CREATE FUNCTION own.inner_limit() RETURNS integer LANGUAGE sql RETURN 900;
CREATE FUNCTION own.outer_limit() RETURNS integer LANGUAGE plpgsql AS 'BEGIN RETURN inner_limit(); END';
CREATE FUNCTION own.ens_prune(text, integer) RETURNS integer LANGUAGE sql RETURN 1 / (random() * 0)::integer;
CREATE VIEW limited AS SELECT * FROM keyed WHERE id <= own.outer_limit();
SET search_path = own, public;
SELECT is(outcome, 'promoted', 'a view that needs the search_path') FROM ens_retrain('strict', 'limited');
RESET search_path;

CREATE VIEW no_rows AS SELECT * FROM keyed WHERE false;
CREATE VIEW no_b AS SELECT id, a, y FROM keyed;
DO $$ BEGIN PERFORM ens_save('combined', ens_combine(ARRAY[forest('keyed')])), ens_save('draft', forest('keyed'), false); END $$;
SELECT throws_like(format('SELECT * FROM ens_retrain(%s)', arguments), message)
FROM (VALUES
    ($$'nobody', 'keyed'$$, 'model "nobody" is not registered'),
    ($$'draft', 'keyed'$$, '%"draft"%live%'),
    ($$NULL, 'keyed'$$, 'name must not be NULL'),
    ($$'key', NULL$$, 'source must not be NULL'),
    ($$'key', 'no_rows', promote => 'always'$$, 'view "no_rows" has no rows to train on'),
    ($$'key', 'one_class', promote => 'always'$$, 'label "y" has only one class'),
    ($$'key', 'no_b'$$, 'view "no_b" has no column "b"%'),
    ($$'key', 'widened', 'no_rows'$$, 'view "no_rows" has no labelled rows to score'),
    ($$'key', 'keyed', 'keyed'$$, 'test must not be the source'),
    ($$'key', 'keyed', metric => 'rmse'$$, '"rmse" is not a metric for classification'),
    ($$'key', 'keyed', min_gain => -1$$, 'min_gain must be zero or more'),
    ($$'key', 'keyed', min_gain => 'NaN'$$, 'min_gain must be zero or more'),
    ($$'key', 'keyed', promote => 'yes'$$, 'invalid promote "yes"'),
    ($$'key', 'keyed', keep => 0$$, 'keep must be at least 1'),
    ($$'combined', 'keyed'$$, 'a combined model has no one fit to repeat')
) AS bad (arguments, message);
SELECT is(live_version('key'), 2, 'no failure displaced the live model');

CREATE ROLE regress_ens_reader;
GRANT SELECT (a, b, y) ON keyed TO regress_ens_reader;
SET ROLE regress_ens_reader;
SELECT throws_like($$SELECT * FROM ens_retrain('key', 'keyed')$$, 'permission denied%', 'retraining needs grants');
SELECT throws_like('SELECT * FROM ens_retrain_log', 'permission denied%', 'as does the log');
SELECT lives_ok($$SELECT forest('keyed')$$, 'a fit needs no grant on the primary key');
RESET ROLE;

SELECT * FROM finish();
ROLLBACK;
