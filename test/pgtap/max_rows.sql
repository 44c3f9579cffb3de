-- max_rows: a uniform sample that keeps every class, in memory proportional to its size.
BEGIN;
\ir ../fixtures.sql
SELECT * FROM no_plan();

-- Long enough for the hashes to spill, and for copies to be counted over several windows.
CREATE TABLE tall AS
SELECT i, i / 280000.0::float8 AS x, 'user' || i AS name, i % 10 = 0 AS tenth,
       CASE WHEN i = 7 THEN 'single' WHEN i % 1000 = 0 THEN 'rare' ELSE 'common' END AS kind,
       -- Half of the rows are copies of a hundred, and the others have none.
       CASE WHEN i % 2 = 0 THEN -(i % 200) ELSE i END AS key, (i % 2 = 0)::integer + 0.5::float8 AS is_copy
FROM generate_series(1, 280000) AS i;
CREATE VIEW backwards AS SELECT * FROM tall ORDER BY key DESC;

CREATE TABLE sampled AS SELECT ens_fit('tall', 'kind', 'decision_tree(min_samples_leaf=2000)', '{x, name}', max_rows => 2000) AS model;
SELECT is(ens_describe(model) -> 'rows', '2000', 'the sample has that many rows') FROM sampled;
SELECT is(ens_describe(model) -> 'classes', '["common", "rare", "single"]', 'and every class') FROM sampled;
SELECT cmp_ok(abs(ens_predict_proba(model, '{"x": 0.5, "name": null}', class) / (n / 280000.0) - 1), '<', 0.02::float8,
              class || ' has the probability that it has in the table')
FROM sampled, (VALUES ('single', 1), ('rare', 280)) AS counts (class, n);
SELECT ok(model = ens_fit('backwards', 'kind', 'decision_tree(min_samples_leaf=2000)', '{x, name}', max_rows => 2000),
          'the order of rows changes nothing')
FROM sampled;

CREATE FUNCTION sample_mean(source regclass, label text, feature text, max_rows bigint, seed bigint) RETURNS float8 LANGUAGE sql
RETURN ens_predict_value(ens_fit(source, label, 'decision_tree(min_samples_leaf=100000)', ARRAY[feature], task => 'regression',
                                 max_rows => max_rows, seed => seed), ARRAY[0]);
SELECT ok(max(abs(mean - 0.5)) < 0.025 AND count(DISTINCT mean) = 3, 'each seed draws another fair sample')
FROM generate_series(1, 3) AS seed, sample_mean('tall', 'x', 'i', 2000, seed) AS mean;
SELECT cmp_ok(abs(sample_mean('tall', 'is_copy', 'key', 2000, 0) - 1), '<', 0.001::float8, 'rows with many copies get their share');
SELECT ok(ens_fit('tall', 'is_copy', 'knn', '{key}', max_rows => 2000) = ens_fit('backwards', 'is_copy', 'knn', '{key}', max_rows => 2000),
          'whether their copies lie together or apart');

CREATE VIEW thrice AS SELECT train.* FROM train, generate_series(1, 3);
SELECT is(ens_score(ens_fit('thrice', 'flag', 'random_forest(n_estimators=5)', '{a, b, c}', max_rows => 600), 'test'),
          ens_score(ens_fit('thrice', 'flag', 'random_forest(n_estimators=5)', '{a, b, c}'), 'test'),
          'a table that is small enough is taken whole');
SELECT is(ens_describe(ens_fit('train', 'i', 'ridge', '{a}', max_rows => 10)) ->> 'task', 'regression',
          'the table decides the task, and not the sample');
SELECT throws_ok($$SELECT ens_fit('train', 'grade', 'ridge', max_rows => 2)$$, 'max_rows is 2, but label "grade" has 3 classes');
SELECT throws_ok($$SELECT ens_fit('train', 'grade', 'ridge', max_rows => 0)$$, 'max_rows must be at least 1');

-- Memory

CREATE FUNCTION memory_hint(label text, recipe text, features text[], max_rows bigint) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    hint text;
BEGIN
    PERFORM ens_fit('heavy', label, recipe, features, max_rows => max_rows);
    RETURN 'it fits';
EXCEPTION WHEN out_of_memory THEN
    GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
    RETURN hint;
END $$;
CREATE VIEW heavy AS
SELECT *, sin(i::float8) AS wave, 'k' || i % 20 AS twenty, array_fill(x, '{50}') AS vector,
       translate(md5(name), '012', '   ') AS prose
FROM tall;

SET ensemble.threads = 2;
SET ensemble.max_memory = '16MB';
SELECT is(memory_hint(label, recipe, features, coalesce(substring(hint FROM '^Pass max_rows => (\d+)')::bigint, 0)), 'it fits',
          format('%s on %s: %s', recipe, features, hint))
FROM (VALUES ('tenth', 'logistic_regression', '{x, name}'::text[], NULL::bigint),
             ('tenth', 'logistic_regression', '{prose}', 200000),
             ('wave', 'ridge', '{vector}', NULL),
             ('twenty', 'gradient_boosting(n_estimators=5)', '{x, name}', NULL),
             ('tenth', 'svm', '{x}', NULL),
             ('wave', 'random_forest', '{x}', 50000),
             ('wave', 'stack', '{x, name}', NULL)) AS cases (label, recipe, features, max_rows),
     memory_hint(label, recipe, features, max_rows) AS hint;
SELECT unalike(memory_hint('tenth', 'mlp(hidden_layer_sizes=[4096, 4096])', '{x}', 100), '%max_rows%',
               'fewer rows are not suggested for a model that is too large by itself');

SELECT * FROM finish();
ROLLBACK;
