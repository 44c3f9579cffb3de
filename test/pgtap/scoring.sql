-- The scoring functions agree with each other.
BEGIN;
SELECT * FROM no_plan();
CREATE TABLE t AS
SELECT i % 10 AS a, i % 7 AS b, i % 10 + i % 7 > 7 AS y FROM generate_series(1, 140) i;
CREATE TABLE m AS SELECT ens_fit('t', 'y', 'logistic_regression') AS model;
SELECT ok(bool_and(ens_predict(model, t, NULL::boolean) = (ens_predict_proba(model, t) > 0.5)),
          'the class is the most probable one') FROM m, t;
SELECT * FROM finish();
ROLLBACK;
