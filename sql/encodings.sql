-- A model is the same, and scores the same, in a UTF8 database and a LATIN1 one.
\pset tuples_only on
\pset format unaligned
\set home :DBNAME
SELECT $script$
    SET client_encoding = 'UTF8';
    SET client_min_messages = error;
    CREATE TEMP TABLE t AS
    SELECT (ARRAY['Zürich', 'Málaga', 'Besançon'])[1 + i % 3] AS "cité",
           format('Un %s très %s pour la table %s', word, (ARRAY['léger', 'SALÉ'])[1 + i % 2], i) AS avis,
           ARRAY[word] AS "étiquettes", word::tsvector AS mots,
           CASE WHEN i % 3 + i % 2 + i % 5 > 3 THEN 'sûr' ELSE 'déçu' END AS "réponse"
    FROM generate_series(1, 90) AS i,
         LATERAL (SELECT (ARRAY['café', 'thé', 'pâté', 'rôti', 'gâteau'])[1 + i % 5] AS word) AS w;
    CREATE FUNCTION pg_temp.scores(model bytea) RETURNS text LANGUAGE sql
    RETURN (SELECT md5(string_agg(float8send(ens_predict_proba(model, t, 'sûr'))
                                  || float8send(ens_predict_proba(model, to_jsonb(t), 'sûr')), '')) FROM t);
$script$ AS setup \gset
\set ECHO errors
:setup
SELECT model, pg_temp.scores(model) AS scores FROM ens_fit('t', 'réponse', 'vote(ridge, extra_trees)') AS model \gset
CREATE TEMP VIEW greek (x, y) AS VALUES (1, 'α'), (2, 'β');
SELECT ens_fit('greek', 'y', 'decision_tree') AS greek_model \gset

DROP DATABASE IF EXISTS regression_ensemble_latin1;
CREATE DATABASE regression_ensemble_latin1 TEMPLATE template0 ENCODING 'LATIN1' LOCALE_PROVIDER libc LOCALE 'C';
\c regression_ensemble_latin1
CREATE EXTENSION ensemble;
:setup
\set ECHO all
SELECT pg_temp.scores(:'model') = :'scores' AS same_scores;
SELECT ens_fit('t', 'réponse', 'vote(ridge, extra_trees)') = :'model' AS same_bytes;
SELECT ens_describe(:'model'::bytea) -> 'features', ens_describe(:'model'::bytea) -> 'classes';
SELECT DISTINCT ens_predict(:'model'::bytea, t) FROM t ORDER BY 1;
SELECT ens_predict(:'model'::bytea, '{}');

-- A class that the database cannot spell is an error, never another class.
SELECT ens_predict(:'greek_model'::bytea, ARRAY[1]);

\c :home
DROP DATABASE regression_ensemble_latin1;
