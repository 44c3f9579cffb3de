-- Only grants open the registry, whatever is cached and whatever is in the search_path.
BEGIN;
SELECT * FROM no_plan();
SET client_min_messages = error;

CREATE ROLE regress_owner;
CREATE ROLE regress_scorer;
CREATE ROLE regress_stranger;
SELECT current_database() AS database \gset
ALTER DATABASE :"database" OWNER TO regress_owner;

CREATE TABLE t AS
SELECT i % 10 AS a, i % 10 + i % 3 > 5 AS y FROM generate_series(1, 90) i;
CREATE TABLE m AS SELECT ens_fit('t', 'y', 'logistic_regression') AS model;
GRANT SELECT ON t, m TO PUBLIC;

-- PL/pgSQL keeps one call of each expression for the whole transaction, whoever runs it.
CREATE FUNCTION score() RETURNS float8 LANGUAGE plpgsql AS
$$ BEGIN RETURN ens_predict_proba('churn', '{"a": 1}'); END $$;
CREATE FUNCTION fetch_model() RETURNS bytea LANGUAGE plpgsql AS
$$ BEGIN RETURN ens_model('churn'); END $$;
CREATE FUNCTION score_as_definer() RETURNS float8 LANGUAGE sql SECURITY DEFINER AS 'SELECT score()';
PREPARE prepared AS SELECT ens_predict('churn', t) FROM t;

CREATE VIEW reads (statement) AS VALUES
    ($$SELECT ens_predict('churn', t) FROM t$$), ($$SELECT ens_describe('churn')$$),
    ($$SELECT ens_score('churn', 't')$$), ($$SELECT ens_model('churn')$$),
    ($$SELECT ens_model('churn', 1)$$), ('SELECT model FROM ens_versions'), ('SELECT score()'),
    ('SELECT fetch_model()'), ('EXECUTE prepared');
CREATE VIEW writes (statement) AS VALUES
    ($$SELECT ens_save('churn', model) FROM m$$), ($$SELECT ens_save('new', model) FROM m$$),
    ($$SELECT ens_deploy('churn', 2)$$), ($$SELECT ens_rollback('churn')$$),
    ($$SELECT ens_lock('churn')$$), ($$SELECT ens_drop('churn', 2)$$),
    ($$SELECT ens_prune('churn', 1)$$), ($$SELECT ens_drop('new')$$),
    ('UPDATE ens_versions SET model = model'), ('UPDATE ens_models SET task = task');
GRANT SELECT ON reads, writes TO PUBLIC;

SET ROLE regress_owner;
SELECT is(ens_save('churn', model), 1, 'the owner of the database saves') FROM m;
SELECT lives_ok(statement, 'owner: ' || statement) FROM (TABLE reads UNION ALL TABLE writes) s;
SELECT is(min(created_by), 'regress_owner', 'and is recorded') FROM ens_models;
GRANT SELECT ON ens_versions TO regress_scorer;

SET ROLE regress_scorer;
SELECT lives_ok(statement, 'scorer: ' || statement) FROM reads;
SELECT throws_ok(statement, '42501', NULL, 'not the scorer: ' || statement) FROM writes;

SET ROLE regress_stranger;
SELECT throws_ok(statement, '42501', NULL, 'not a stranger: ' || statement)
FROM (TABLE reads UNION ALL TABLE writes UNION ALL VALUES ('TABLE ens_models'), ('TABLE ens_names'),
      ($$SELECT ens_model('nobody')$$)) s;
SELECT lives_ok('SELECT ens_predict(model, t) FROM m, t', 'a model of their own needs no grant');
SELECT throws_ok('SELECT score_as_definer(), score()', '42501', NULL,
                 'what a definer scored in this statement is not theirs to score');

SET ROLE regress_scorer;
SELECT lives_ok(statement, 'warm again: ' || statement) FROM reads;
SET ROLE regress_owner;
REVOKE SELECT ON ens_versions FROM regress_scorer;
GRANT SELECT ON ens_models TO regress_scorer;
SET ROLE regress_scorer;
SELECT throws_ok(statement, '42501', NULL, 'not after REVOKE: ' || statement) FROM reads;
SELECT isnt_empty('TABLE ens_models', 'the list can be granted without the models');
RESET ROLE;

-- Namesakes of all that the registry uses: empty tables, and functions and operators that fail.
CREATE SCHEMA namesakes;
CREATE TABLE namesakes.ens_versions (LIKE ens_versions);
CREATE TEMP TABLE ens_versions (LIKE ens_versions);
CREATE TEMP TABLE ens_names (LIKE ens_names);
CREATE DOMAIN pg_temp.jsonb AS boolean;
DO $$
DECLARE
    f record;
BEGIN
    FOR f IN SELECT proname, oidvectortypes(proargtypes) AS types, prorettype::regtype, oprname
             FROM pg_proc p LEFT JOIN pg_operator o ON o.oprcode = p.oid
             WHERE proname IN ('ens_lock', 'ens_model', 'ens_deploy', 'ens_describe', 'texteq',
                               'int4eq', 'int4pl', 'starts_with', 'clock_timestamp') LOOP
        EXECUTE format('CREATE FUNCTION namesakes.%I(%s) RETURNS %s LANGUAGE plpgsql AS %L',
                       f.proname, f.types, f.prorettype, 'BEGIN RAISE ''namesake''; END');
        CONTINUE WHEN f.oprname IS NULL;
        EXECUTE format('CREATE OPERATOR namesakes.%s (FUNCTION = namesakes.%I, LEFTARG = %3$s, '
                       'RIGHTARG = %3$s)', f.oprname, f.proname, split_part(f.types, ',', 1));
    END LOOP;
END $$;
CREATE FUNCTION among_namesakes(statement text) RETURNS void LANGUAGE plpgsql
SET search_path = pg_temp, namesakes, pg_catalog, public AS $$ BEGIN EXECUTE statement; END $$;

SELECT throws_ok($$SELECT among_namesakes('SELECT 1 = 1')$$, 'namesake', 'the namesakes are found');
SELECT lives_ok(format('SELECT among_namesakes(%L)', statement), 'among namesakes: ' || statement)
FROM (VALUES ($$SELECT public.ens_save('other', model) FROM m, generate_series(1, 3)$$),
             ($$SELECT public.ens_predict('other', t) FROM t$$),
             ($$SELECT public.ens_model('other', 2)$$), ($$SELECT public.ens_rollback('other')$$),
             ($$SELECT public.ens_deploy('other', 1)$$), ($$SELECT public.ens_drop('other', 2)$$),
             ($$SELECT public.ens_prune('other', 1)$$),
             ($$SELECT public.ens_drop('churn')$$)) AS s (statement);
SELECT results_eq('SELECT name, version, live FROM public.ens_models ORDER BY version',
                  $$VALUES ('other', 1, true), ('other', 3, false)$$, 'the real tables changed');
SELECT is_empty('TABLE pg_temp.ens_versions UNION ALL TABLE namesakes.ens_versions',
                'and their namesakes did not');

SELECT * FROM finish();
ROLLBACK;
