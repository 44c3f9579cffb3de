-- pgvector's vectors are arrays of real, where pgvector is installed.
SELECT NOT EXISTS (SELECT FROM pg_available_extensions WHERE name = 'vector') AS is_absent \gset
\if :is_absent
\echo 1..0 # SKIP pgvector is not installed
\quit
\endif

BEGIN;
\ir ../fixtures.sql
SELECT * FROM no_plan();

CREATE EXTENSION vector;
CREATE TABLE arrays AS SELECT CASE WHEN i % 20 > 0 THEN ARRAY[a, b, (c = 'red')::integer]::real[] END AS v, flag FROM train;
CREATE TABLE vectors AS SELECT v::vector(3), flag FROM arrays;
CREATE TABLE models AS SELECT ens_fit('vectors', 'flag', 'vote(ridge, gradient_boosting)') AS model;

SELECT cmp_ok(ens_score(model, 'vectors', 'accuracy'), '>', 0.9::float8, 'a vector is learnt from') FROM models;
SELECT is(ens_score(model, 'vectors'), ens_score(ens_fit('arrays', 'flag', 'vote(ridge, gradient_boosting)'), 'arrays'),
          'as an array of real is')
FROM models;
SELECT ok(bool_and(ens_predict_proba(model, t) = ens_predict_proba(model, to_jsonb(t))
                   AND ens_predict_proba(model, t) = ens_predict_proba(model, v)),
          'it scores in a row, in JSON and on its own')
FROM models, vectors AS t;
SELECT throws_like($$SELECT ens_predict(model, r) FROM models, (SELECT '[1, 2]'::vector AS v) AS r$$,
                   '%"v" holds an array of 2 numbers, where 3%', 'another length is an error');

SELECT * FROM finish();
ROLLBACK;
