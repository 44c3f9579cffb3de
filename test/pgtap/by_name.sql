-- A name stands for its live model in every function, and follows the caller's snapshot.
BEGIN;
SELECT * FROM no_plan();
SET client_min_messages = error;

CREATE TABLE t AS
SELECT i % 10 AS a, i % 7 AS b, i % 10 + i % 7 + i % 3 > 8 AS y, i % 10 * 1.5 + i % 3 AS amount
FROM generate_series(1, 420) i;
CREATE TABLE m AS
SELECT ens_vote_fit('t', 'y', ARRAY['random_forest(n_estimators=20)', 'logistic_regression'],
                    features => '{a,b}') AS large,
       ens_fit('t', 'y', 'logistic_regression', features => '{b}') AS small,
       ens_fit('t', 'amount', 'ridge', features => '{a}') AS regression;
DO $$ BEGIN
    PERFORM ens_save('churn', large), ens_save('churn', small, deploy => false),
            ens_save('small', small), ens_save('amount', regression) FROM m;
END $$;

SELECT is_empty($$
    SELECT p.oid::regprocedure FROM pg_proc p
    WHERE proname LIKE 'ens\_%' AND proargnames[1] = 'model' AND proargtypes[0] = 'bytea'::regtype
      AND NOT EXISTS (
        SELECT FROM pg_proc q
        WHERE (q.proname, q.prosrc, q.proparallel) = (p.proname, p.prosrc, p.proparallel)
          AND q.provolatile::text = translate(p.provolatile::text, 'i', 's')
          AND pg_get_function_result(q.oid) = pg_get_function_result(p.oid)
          AND pg_get_function_arguments(q.oid) =
              replace(pg_get_function_arguments(p.oid), 'model bytea', 'model text'))$$,
    'every function of a model has a twin that takes a name, and is not immutable');

SELECT results_eq(format(query, quote_literal(name)), format(query, 'ens_model(''' || name || ''')'),
                  format(query, 'name'))
FROM (VALUES ('churn', 'SELECT ens_predict(%s, t) FROM t'),
             ('churn', 'SELECT ens_predict(%s, t, NULL::boolean) FROM t'),
             ('churn', 'SELECT ens_predict_proba(%s, t) FROM t'),
             ('churn', 'SELECT ens_predict_proba(input => t, class => false, model => %s) FROM t'),
             ('churn', 'SELECT ens_probabilities(%s, t) FROM t'),
             ('amount', 'SELECT ens_predict_value(%s, t) FROM t'),
             ('churn', 'SELECT p.* FROM t, ens_member_predictions(%s, t) p'),
             ('churn', 'SELECT ens_describe(%s)'),
             ('churn', 'SELECT ens_score(%s, ''t'')'),
             ('churn', 'SELECT * FROM ens_evaluate(%s, ''t'')'),
             ('churn', 'SELECT * FROM ens_members(%s)'),
             ('churn', 'SELECT * FROM ens_diversity(%s, ''t'')')) AS calls (name, query);

SELECT ok(bool_and(ens_predict_proba(name, t) = expected
                   AND ens_predict_proba(name::varchar, t) = expected
                   AND ens_predict_proba(ens_model(name), t) = expected
                   AND ens_predict_proba(ens_model('churn', a % 2 + 1), t) = expected),
          'the name and the version may change from row to row')
FROM m, t, LATERAL (SELECT (ARRAY['churn', 'small'])[a % 2 + 1],
                           ens_predict_proba(CASE a % 2 WHEN 0 THEN large ELSE small END, t))
                   AS chosen (name, expected);

CREATE FUNCTION registry_scans() RETURNS bigint LANGUAGE sql AS
$$ SELECT seq_scan + idx_scan FROM pg_stat_xact_user_tables WHERE relname = 'ens_versions' $$;
SELECT registry_scans() AS scans \gset
SELECT sum(ens_predict_proba(CASE a % 2 WHEN 0 THEN 'churn' ELSE 'small' END, t)) AS by_name,
       sum(ens_predict_proba(ens_model('churn'), t)) AS by_function FROM t \gset
SELECT is(registry_scans() - :scans, 3::bigint, 'a call looks each name up once, not once a row');

-- PL/pgSQL keeps one call of each of these expressions for the whole transaction.
CREATE FUNCTION version_scored() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    by_name jsonb := ens_describe('churn');
    by_function jsonb := ens_describe(ens_model('churn'));
BEGIN
    RETURN (SELECT string_agg(version::text, '') FROM ens_versions
            WHERE name = 'churn' AND ens_describe(model) = by_name AND by_name = by_function);
END $$;
CREATE FUNCTION versions_in_one_statement() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    seen text := version_scored();
BEGIN
    BEGIN
        PERFORM ens_deploy('churn', 2);
        seen := seen || version_scored();
        RAISE division_by_zero;
    EXCEPTION WHEN division_by_zero THEN
        seen := seen || version_scored();
    END;
    PERFORM ens_deploy('churn', 2);
    seen := seen || version_scored();
    PERFORM ens_rollback('churn');
    RETURN seen || version_scored();
END $$;
SELECT is(versions_in_one_statement(), '12121',
          'PL/pgSQL sees its own deployments, and the undoing of a subtransaction');

DECLARE earlier CURSOR FOR SELECT ens_describe('churn') -> 'features' AS features FROM t;
FETCH earlier \gset before_
SELECT ens_deploy('churn', 2) AS version \gset
FETCH earlier \gset after_
SELECT is(ARRAY[:'before_features', :'after_features', ens_describe('churn') ->> 'features'],
          ARRAY['["a", "b"]', '["a", "b"]', '["b"]'], 'a cursor keeps the model of its snapshot');
CLOSE earlier;

SELECT ens_drop('churn') AS dropped, ens_save('churn', regression) AS version FROM m \gset
SELECT is(ens_describe('churn') ->> 'task', 'regression',
          'a name and a version that are used again mean the new model');

SET ensemble.cache_size = 0;
SELECT is(count(DISTINCT ens_describe((ARRAY['churn', 'small'])[a % 2 + 1])), 2::bigint,
          'names work when nothing stays in the cache') FROM t;
RESET ensemble.cache_size;

SET parallel_setup_cost = 0;
SET min_parallel_table_scan_size = 0;
SET parallel_leader_participation = off;
CREATE FUNCTION plan_of(query text) RETURNS json LANGUAGE plpgsql AS
$$ DECLARE plan json; BEGIN EXECUTE 'EXPLAIN (VERBOSE, FORMAT JSON) ' || query INTO plan;
   RETURN plan; END $$;
SELECT ok(jsonb_path_exists(plan_of('SELECT ens_predict(''small'', t) FROM t')::jsonb,
                            '$.** ? (@."Parallel Aware" == true).Output[*]
                                  ? (@ starts with "ens_predict(")'),
          'scoring by name is planned in parallel workers');
CREATE TABLE scored AS
SELECT t, ens_predict_proba('small', t) AS by_name,
       ens_predict_proba(ens_model('small'), t) AS by_function FROM t;
SELECT ok(bool_and(by_name = ens_predict_proba(small, t) AND by_function = by_name),
          'and the workers see a model that this transaction saved') FROM scored, m;

SELECT * FROM finish();
ROLLBACK;
