-- The same rows, arguments and seed give the same bytes.
BEGIN;
\ir ../fixtures.sql
SELECT * FROM no_plan();

CREATE TABLE mixed AS
SELECT a, CASE WHEN i % 9 > 0 THEN b END AS b, c, 'shop' || i % 50 AS shop,
       format('%s item number %s of lot %s', c, i % 17, i % 23) AS note, date '2024-01-01' + i / 3 AS day,
       1 + i % 4 AS w, i / 2 AS pair, flag, grade, amount
FROM (TABLE train UNION ALL SELECT * FROM train WHERE i <= 10) AS with_copies;
CREATE TABLE shuffled AS SELECT * FROM mixed ORDER BY md5(mixed::text);

-- Big enough for threads to share one fit's work, and for every vector loop to have a remainder.
CREATE TABLE tall AS
SELECT a, b, ARRAY(SELECT sin(i * j) FROM generate_series(1, 5) AS j) AS v, i % 11 || 'x' AS c, a + b * b + sin(i) / 3 > 1 AS y
FROM generate_series(1, 20011) AS i, LATERAL (SELECT abs(sin(i * 1.7)) AS a, abs(cos(i * 0.3)) AS b) AS features;
CREATE TABLE tall_shuffled AS SELECT * FROM tall ORDER BY a;

CREATE FUNCTION digests(small regclass, large regclass) RETURNS TABLE (what text, digest text) LANGUAGE sql AS $$
    WITH fitted AS MATERIALIZED (
        SELECT learner || ' on ' || label AS what,
               ens_fit(small, label, recipe, '{a, b, c, shop, note, day}',
                       weight_col => CASE label WHEN 'grade' THEN 'w' END,
                       group_col => CASE label WHEN 'grade' THEN 'pair' END,
                       time_col => CASE label WHEN 'amount' THEN 'day' END) AS model
        FROM recipes, unnest('{flag, grade, amount}'::text[]) AS label WHERE regresses OR label <> 'amount')
    SELECT what, md5(model) || ens_score(model, 'mixed') FROM fitted
    UNION ALL
    SELECT 'a tall table', md5(ens_fit(large, 'y', 'vote(gradient_boosting(n_estimators=5),
        random_forest(n_estimators=2, max_depth=8), logistic_regression, mlp(hidden_layer_sizes=[9], max_iter=1))'))
$$;

SET ensemble.threads = 1;
CREATE TABLE expected AS SELECT * FROM digests('mixed', 'tall');
CREATE FUNCTION is_unchanged(small regclass, large regclass, change text) RETURNS text LANGUAGE sql
RETURN is_empty(format('SELECT * FROM digests(%L, %L) EXCEPT TABLE expected', small, large), change || ' changes nothing');

SELECT is_unchanged('shuffled', 'tall_shuffled', 'the order of rows');
SET ensemble.threads = 2;
SELECT is_unchanged('mixed', 'tall', 'a second thread');

CREATE FUNCTION check_instruction_set(name text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    BEGIN
        PERFORM set_config('ensemble.simd', name, true);
    EXCEPTION WHEN invalid_parameter_value THEN
        RETURN skip('this processor has no ' || name);
    END;
    RETURN is_unchanged('mixed', 'tall', name);
END $$;
SELECT check_instruction_set(name) FROM unnest('{avx512, avx2, portable}'::text[]) AS name;
RESET ensemble.simd;

SELECT ok(ens_fit('train', 'flag', recipe, '{a, b, c}', seed => 1) <> ens_fit('train', 'flag', recipe, '{a, b, c}'),
          learner || ' changes with the seed')
FROM recipes WHERE learner IN ('random_forest', 'extra_trees', 'mlp', 'blend', 'stack', 'bag', 'calibrate');
SELECT isnt(ens_score(ens_fit('train', 'flag', 'extra_trees(n_estimators=3, random_state=1)', '{a, b, c}'), 'test'),
            ens_score(ens_fit('train', 'flag', 'extra_trees(n_estimators=3, random_state=2)', '{a, b, c}'), 'test'),
            'random_state gives another forest');

SELECT * FROM finish();
ROLLBACK;
