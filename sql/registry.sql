-- Versions: saving, deploying, rolling back, pruning and dropping.
\set SHOW_CONTEXT never
SET client_min_messages = error;
CREATE TABLE points AS SELECT i % 10 AS x, 100.0 * (i % 10) AS y FROM generate_series(1, 100) i;
CREATE TABLE fitted AS SELECT ens_fit('points', 'y', 'ridge', task => 'regression') AS model;
CREATE VIEW state AS
SELECT string_agg(name || version || CASE WHEN live THEN '*' ELSE '' END, ' ' ORDER BY name, version)
FROM ens_models;

SELECT ens_save('a', model) FROM fitted;
SELECT ens_save('a', model, deploy => false) FROM fitted;
SELECT ens_save('a', model) FROM fitted;
SELECT ens_save('b', model, deploy => false) FROM fitted;
SELECT name, version, live, task, recipe = ens_describe(model) ->> 'recipe' AS recipe,
       bytes = length(model) AS bytes, created_at BETWEEN now() - interval '1 hour' AND now() AS at,
       created_by = current_user AS by, ens_model(name, version) = model AS model
FROM ens_models, fitted ORDER BY name, version;

-- A rollback retraces the deployments, so it passes over a version that was never live.
SELECT ens_rollback('a');
SELECT ens_rollback('a');
SELECT ens_deploy('a', 3), ens_deploy('a', 2), ens_deploy('a', 2);
TABLE state;
SELECT ens_rollback('a'), ens_rollback('a');

-- It passes over a dropped version too, and a dropped version's number is not used again.
SELECT ens_deploy('a', 3), ens_deploy('a', 2), ens_drop('a', 3), ens_rollback('a');
SELECT ens_save('a', model, false), ens_save('a', model, false) FROM fitted;
TABLE state;

-- Pruning keeps the newest and the live one.
SELECT ens_prune('a', 10), ens_prune('a', 2), ens_prune('a', 1);
TABLE state;

-- All of it is transactional.
BEGIN;
SELECT ens_drop('a'), ens_save('c', model) FROM fitted;
TABLE state;
ROLLBACK;
TABLE state;

-- What is missing.
SELECT ens_model('nobody');
SELECT ens_model('A');
SELECT ens_model('b');
SELECT ens_model('a', 2);
SELECT ens_predict_value('nobody', p) FROM points p;
SELECT ens_predict_value('b', p) FROM points p;
SELECT ens_deploy('nobody', 1);
SELECT ens_deploy('a', 9);
SELECT ens_rollback('nobody');
SELECT ens_rollback('b');
SELECT ens_drop('nobody');
SELECT ens_drop('a', 9);

-- What is refused.
SELECT ens_drop('a', 1);
SELECT ens_drop('a', NULL);
SELECT ens_drop(NULL);
SELECT ens_deploy('a', NULL);
SELECT ens_model(NULL);
SELECT ens_model('a', NULL);
SELECT ens_prune('a', 0);
SELECT ens_save('a', NULL);
SELECT ens_save('a', 'not a model');
SELECT ens_save(NULL, model) FROM fitted;
SELECT ens_save('a', model, NULL) FROM fitted;
SELECT ens_save('', model) FROM fitted;
SELECT ens_save(repeat('n', 201), model) FROM fitted;
SELECT ens_save('\x41', model) FROM fitted;
SELECT ens_predict_value('\x454e534d', p) FROM points p;
SELECT ens_predict_value(NULL::text, p) FROM points p;
TABLE state;

-- A version that cannot be scored cannot go live.
UPDATE ens_versions SET model = substr(model, 1, 10) WHERE name = 'b';
SELECT ens_deploy('b', 1);

-- A name is only text.
\set odd '''''; DROP TABLE points; -- "%s" é'
SELECT ens_save(:'odd', model), ens_lock(:'odd') FROM fitted;
SELECT ens_describe(:'odd') ->> 'label' AS label;
SELECT ens_drop(:'odd'), ens_drop('a'), ens_drop('b');
SELECT (SELECT count(*) FROM ens_names) AS names, (SELECT count(*) FROM ens_versions) AS versions;
DROP VIEW state;
DROP TABLE points, fitted;
