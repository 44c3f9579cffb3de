-- What scoring and evaluating say to a wrong model, input or class.
\set SHOW_CONTEXT never
CREATE TEMP TABLE t AS
SELECT i % 10 AS a, i % 7 AS tenure, CASE WHEN i % 10 + i % 7 > 7 THEN 'yes' ELSE 'no' END AS y,
       'c' || i % 3 AS c, i % 10 + i % 7 + 0.5 AS v
FROM generate_series(1, 140) AS i;
CREATE TEMP TABLE m AS
SELECT ens_fit('t', 'y', 'ridge', '{a, tenure}') AS classes, ens_fit('t', 'v', 'ridge', '{a, c}') AS value;

-- The wrong function for the task
SELECT ens_predict(value, t) FROM m, t;
SELECT ens_predict_proba(value, t) FROM m, t;
SELECT ens_probabilities(value, t) FROM m, t;
SELECT ens_predict_value(classes, t) FROM m, t;
SELECT ens_predict(value, t, NULL::date) FROM m, t;
SELECT ens_predict(classes, t, NULL::integer) FROM m, t;
CREATE DOMAIN pg_temp.negative AS float8 CHECK (VALUE < 0);
SELECT ens_predict(value, t, NULL::pg_temp.negative) FROM m, t;

-- Classes
SELECT ens_predict_proba(classes, t) FROM m, t;
SELECT ens_predict_proba(classes, t, 'Yes') FROM m, t;
SELECT ens_predict_proba(classes, t, 1) FROM m, t;

-- Rows
SELECT ens_predict(classes, r) FROM m, (SELECT tenure FROM t) AS r;
SELECT ens_predict(classes, r) FROM m, (SELECT a, tenure AS "Tenure" FROM t) AS r;
SELECT ens_predict(classes, r) FROM m, (SELECT a, tenure, a FROM t) AS r;
SELECT ens_predict(classes, r) FROM m, (SELECT now() AS a, tenure FROM t) AS r;
SELECT ens_predict(classes, r) FROM m, (SELECT ARRAY[a] AS a, tenure FROM t) AS r;
SELECT ens_predict(classes, r) FROM m, (SELECT c AS a, tenure FROM t) AS r;
SELECT ens_predict(classes, ROW(a, tenure)) FROM m, t;
SELECT ens_predict(classes, a) FROM m, t;

-- JSON
SELECT ens_predict(classes, '{"a": 1}') FROM m;
SELECT ens_predict(classes, '{"a": 1, "tenure": "long"}') FROM m;
SELECT ens_predict(classes, '{"a": 1, "tenure": [2]}') FROM m;
SELECT ens_predict(classes, '[1, 2]'::jsonb) FROM m;
SELECT ens_predict(classes, '{1, 2}') FROM m;

-- Arrays
SELECT ens_predict(classes, ARRAY[1, 2, 3]) FROM m;
SELECT ens_predict(classes, '{}'::real[]) FROM m;
SELECT ens_predict_value(value, ARRAY[1, 2]) FROM m;
SELECT ens_predict(classes, ARRAY['1', '2']) FROM m;

-- Evaluating
CREATE TEMP VIEW unlabelled AS SELECT a, tenure FROM t;
CREATE TEMP VIEW null_labels AS SELECT a, tenure, NULL::text AS y FROM t;
CREATE TEMP VIEW other_labels AS SELECT a, tenure, upper(y) AS y FROM t;
SELECT ens_score(classes, 'unlabelled') FROM m;
SELECT ens_score(classes, 'null_labels') FROM m;
SELECT ens_score(classes, 'other_labels') FROM m;
SELECT ens_score(classes, 't', 'auc') FROM m;
SELECT ens_score(value, 't', 'accuracy') FROM m;
SELECT ens_evaluate(classes, NULL) FROM m;
SELECT ens_members(classes, weight_col => 'v') FROM m;
SELECT ens_diversity(classes, 't') FROM m;

-- Damaged models, in a connection that has scored the sound one
\set VERBOSITY terse
SELECT ens_predict(classes, ARRAY[9, 6]) FROM m;
SELECT ens_predict((SELECT classes FROM m WHERE false), t) FROM t;
SELECT ens_predict(''::bytea, t) FROM t;
SELECT ens_predict('not a model'::bytea, t) FROM t;
SELECT ens_predict(substr(classes, 1, 10), t) FROM m, t;
SELECT ens_predict(substr(classes, 1, length(classes) - 1), t) FROM m, t;
SELECT ens_predict(classes || '\x00'::bytea, t) FROM m, t;
SELECT ens_predict(set_bit(classes, 8 * length(classes) - 20, 1 - get_bit(classes, 8 * length(classes) - 20)), t) FROM m, t;
DO $$
BEGIN
    PERFORM ens_describe(set_byte(classes, 4, 200)) FROM m;
EXCEPTION WHEN feature_not_supported THEN
    RAISE NOTICE '%', regexp_replace(SQLERRM, '\d+$', 'N');
END $$;
