-- A model is decoded once, however it arrives. Each DEBUG line is one decoding.
\pset tuples_only on
\pset format unaligned
\set VERBOSITY sqlstate
SET jit = off;
SET max_parallel_workers_per_gather = 0;
SET client_min_messages = error;
CREATE TEMP TABLE t AS SELECT 'k' || i % 50000 AS x, 'c' || i % 125 AS y FROM generate_series(1, 100000) AS i;
CREATE TEMP VIEW some_rows AS SELECT * FROM t LIMIT 2000;
CREATE TEMP TABLE big (model bytea);
ALTER TABLE big ALTER model SET STORAGE EXTERNAL;
INSERT INTO big SELECT ens_fit('t', 'y', 'multinomial_nb');
SELECT length(model) > 20e6 FROM big;

CREATE FUNCTION pg_temp.through_variable() RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    m bytea := (SELECT model || ''::bytea FROM big);
BEGIN
    RETURN (SELECT count(ens_predict(m, r)) FROM some_rows AS r);
END $$;

SET client_min_messages = debug1;
SELECT count(ens_predict((SELECT model FROM big), t)) FROM t;
SELECT count(ens_predict(model, r)) FROM big, some_rows AS r;
WITH m AS MATERIALIZED (TABLE big) SELECT count(ens_predict(model, r)) FROM m, some_rows AS r;
SELECT pg_temp.through_variable();
SET client_min_messages = warning;

-- A stored copy with one bit flipped is not taken for the sound one.
UPDATE big SET model = set_byte(model, 15000000, get_byte(model, 15000000) # 1);
\set VERBOSITY terse
SELECT ens_predict(model, '{"x": "k1"}') FROM big;
\set VERBOSITY sqlstate

-- 200 models of one size, each of which predicts its own number.
CREATE TEMP VIEW constant AS
SELECT ARRAY(SELECT sin(i * j) FROM generate_series(1, 100) AS j) AS v, current_setting('test.number')::integer AS y
FROM generate_series(1, 30) AS i;
CREATE TEMP TABLE models AS
SELECT n, CASE WHEN set_config('test.number', n::text, false) <> '' THEN ens_fit('constant', 'y', 'knn', task => 'regression') END AS model
FROM generate_series(1, 200) AS n;
CREATE TEMP VIEW answers AS SELECT n, round(ens_predict_value(model, array_fill(0, '{100}'))) AS answer FROM models;

-- A join that goes back and forth among three models decodes each of them once.
SET client_min_messages = debug1;
SELECT count(*) FILTER (WHERE round(ens_predict_value(model, array_fill(0, '{100}'))) = n)
FROM (SELECT i, 5 + i % 3 AS n FROM generate_series(1, 90) AS i) AS r,
     LATERAL (SELECT model FROM models WHERE models.n = r.n OFFSET 0) AS own;
SET client_min_messages = warning;

SET ensemble.cache_size = '1MB';
SELECT count(*) FROM answers WHERE answer = n;

-- The cache is bounded: it has kept the last, and not the first.
SET client_min_messages = debug1;
SELECT answer FROM answers WHERE n = 200;
SELECT answer FROM answers WHERE n = 1;
SET client_min_messages = warning;

-- In a loop, different models arrive at one address.
CREATE FUNCTION pg_temp.alternate() RETURNS float8[] LANGUAGE plpgsql AS $$
DECLARE
    m bytea;
    answers float8[];
BEGIN
    FOR turn IN 1..8 LOOP
        m := (SELECT model || ''::bytea FROM models WHERE n = 1 + turn % 2);
        answers := answers || round(ens_predict_value(m, array_fill(0, '{100}')));
    END LOOP;
    RETURN answers;
END $$;
SELECT pg_temp.alternate();
