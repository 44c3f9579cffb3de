-- Every learner copes with odd names, labels, NULLs and sizes.
BEGIN;
\ir ../fixtures.sql
SELECT * FROM no_plan();

CREATE TABLE models AS
SELECT learner, recipe, ens_fit('train', 'grade', recipe, features => '{a, b, c}') AS model FROM recipes;

SELECT cmp_ok(ens_score(model, 'test', 'accuracy'), '>', 0.5::float8, learner || ' learns three classes')
FROM models;

SELECT ok(bool_and(ens_probabilities(model, t) = ens_probabilities(model, reversed)
                   AND ens_probabilities(model, t) = ens_probabilities(model, padded)),
          learner || ' binds columns by name')
FROM models, test AS t, LATERAL (SELECT t.c, t.b, t.a) AS reversed,
     LATERAL (SELECT point(1, 2) AS extra, t.b, t.c, t.a) AS padded
WHERE t.i <= 220 GROUP BY learner;

SELECT ok(bool_and(ens_probabilities(model, one) = ens_probabilities(model, other)),
          learner || ' treats unseen categories alike')
FROM models, test AS t, LATERAL (SELECT t.a, t.b, 'amber' AS c) AS one,
     LATERAL (SELECT t.a, t.b, 'zinc' AS c) AS other
WHERE t.i <= 220 GROUP BY learner;

-- Names

CREATE TABLE "Odd; ""table""" AS
SELECT 0 AS gone, a AS "1st-A", b AS "b""; DROP TABLE points; --", 0 AS gone_too, c AS "select",
       grade AS "It's Ü" FROM train;
ALTER TABLE "Odd; ""table""" DROP gone, DROP gone_too;
CREATE VIEW "Odd view" AS TABLE "Odd; ""table""";
CREATE TABLE odd_models AS
SELECT learner, ens_fit('"Odd view"', 'It''s Ü', recipe) AS model FROM recipes;

SELECT is((SELECT array_agg(ens_probabilities(odd.model, t) ORDER BY "1st-A") FROM "Odd; ""table""" AS t),
          (SELECT array_agg(ens_probabilities(plain.model, t) ORDER BY a) FROM train AS t),
          learner || ' ignores how columns are named')
FROM odd_models AS odd JOIN models AS plain USING (learner);
SELECT ok(ens_fit('"Odd; ""table"""', 'It''s Ü', 'ridge') = model, 'dropped columns change nothing')
FROM odd_models WHERE learner = 'ridge';

-- Labels

CREATE VIEW label_first AS SELECT grade, a, b, c FROM train;
CREATE VIEW label_between AS SELECT a, grade, b, c FROM train;
SELECT ok(ens_fit('label_first', 'grade', recipe) = model AND ens_fit('label_between', 'grade', recipe) = model,
          learner || ' ignores where the label is')
FROM models;

CREATE TYPE size AS ENUM ('mid', 'low', 'high');
CREATE TABLE labels AS
SELECT k + noise(i, 1) / 2 AS x, (ARRAY['p', 'q', 'r'])[k + 1] AS k,
       k > 0 AS as_boolean, (enum_range(NULL::size))[k + 1] AS as_enum,
       (ARRAY['a', 'bb', 'ccccc'])[k + 1]::char(5) AS as_char, (ARRAY[1000, -5, 7])[k + 1] AS as_integer,
       round(k, 1 + i % 2) AS as_numeric
FROM generate_series(1, 90) AS i, LATERAL (SELECT i % 3 AS k) AS class;

CREATE FUNCTION gives_labels_back(label text, recipe text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    model bytea := ens_fit('labels', label, recipe, features => '{x, k}');
    result boolean;
BEGIN
    EXECUTE format('SELECT bool_and(ens_predict($1, t, %I) = %1$I) FROM labels t', label)
    INTO result USING model;
    RETURN result;
END $$;

SELECT ok(gives_labels_back(label, recipe), learner || ' gives back a label ' || label)
FROM recipes, unnest('{as_boolean, as_enum, as_char, as_integer, as_numeric}'::text[]) AS label;
SELECT is(ens_describe(ens_fit('labels', label, 'decision_tree', features => '{x}')) -> 'classes', classes::jsonb,
          'the classes of a label ' || label)
FROM (VALUES ('as_numeric', '["0.0", "1.0", "2.0"]'), ('as_integer', '["-5", "7", "1000"]'),
             ('as_char', '["a", "bb", "ccccc"]'), ('as_boolean', '["false", "true"]')) AS expected (label, classes);

-- NULLs

SELECT ok(is_distribution(ens_probabilities(model, '{"a": null, "b": null, "c": null}'), 3),
          learner || ' scores NULLs that training never saw')
FROM models;

CREATE TABLE holes AS
SELECT CASE WHEN i % 4 <> 0 THEN a END AS a, CASE WHEN i % 4 <> 1 THEN b END AS b,
       CASE WHEN i % 4 < 2 THEN c END AS c, NULL::float8 AS no_number, NULL::text AS no_text,
       NULL::date AS no_date, NULL::real[] AS no_vector, grade, amount
FROM train;
SELECT ok(ens_describe(model) ->> 'rows' = '200' AND ens_score(model, 'holes', 'accuracy') > 0.45
          AND is_distribution(ens_probabilities(model, '{"a": 1, "b": 1, "c": "red", "no_number": 5,
              "no_text": "x", "no_date": "2020-01-01", "no_vector": [1, 2]}'), 3),
          learner || ' trains on rows that all have a NULL')
FROM recipes, ens_fit('holes', 'grade', recipe, exclude => '{amount}') AS model;
SELECT cmp_ok(ens_score(model, 'holes', 'r2'), '>', 0.3::float8, learner || ' regresses on them')
FROM recipes, ens_fit('holes', 'amount', recipe, exclude => '{grade}') AS model WHERE regresses;

CREATE VIEW with_constants AS SELECT a, b, c, NULL::text[] AS no_tags, '{x}'::text[] AS same_tags, i, grade FROM points;
CREATE VIEW constants_train AS SELECT * FROM with_constants WHERE i <= 200;
SELECT cmp_ok(ens_score(ens_fit('constants_train', 'grade', recipe, exclude => '{i}'), 'with_constants', 'accuracy'),
              '>', 0.5::float8, learner || ' is not upset by constant tags')
FROM recipes;

CREATE TABLE null_or_zero AS
SELECT CASE i % 3 WHEN 0 THEN NULL WHEN 1 THEN 0 ELSE 2 * (i % 2) - 1 END AS x, i % 3 = 0 AS y
FROM generate_series(1, 120) AS i;
SELECT cmp_ok(ens_predict_proba(model, '{"x": null}'), '>', ens_predict_proba(model, '{"x": 0}'),
              learner || ' tells NULL from zero')
FROM recipes, ens_fit('null_or_zero', 'y', recipe) AS model;

-- Few rows

CREATE TABLE rare AS
SELECT i + noise(i, 1) AS x, CASE WHEN i <= 40 THEN 'a' WHEN i = 41 THEN 'b' ELSE 'c' END AS y,
       CASE WHEN i <= 40 THEN 'left' ELSE 'right' END AS side
FROM generate_series(1, 81) AS i;
SELECT ok(is_distribution(ens_probabilities(model, '{"x": 41, "side": "right"}'), 3)
          AND ens_predict(model, '{"x": 5, "side": "left"}') = 'a'
          AND ens_predict(model, '{"x": 75, "side": "right"}') = 'c',
          learner || ' keeps a class of one row in its place')
FROM recipes, ens_fit('rare', 'y', replace(recipe, 'folds=3', 'folds=5')) AS model;

CREATE VIEW thirty AS SELECT a, b, c, grade FROM train WHERE i <= 30;
SELECT ok(bool_and(ens_predict_proba(model, t, ens_predict(model, t))
                   = (SELECT max(value::float8) FROM jsonb_each(ens_probabilities(model, t)))),
          learner || ' predicts the most probable class')
FROM recipes, ens_fit('thirty', 'grade', recipe) AS model, test AS t WHERE t.i <= 250 GROUP BY learner;

CREATE FUNCTION fits_or_says_why(source regclass, label text, recipe text) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    RETURN ens_score(ens_fit(source, label, recipe, features => '{a, b, c}'), 'test') < 'infinity';
EXCEPTION WHEN data_exception THEN
    RETURN SQLERRM LIKE 'too few rows%';
END $$;
CREATE VIEW five AS SELECT * FROM train WHERE i <= 5;
SELECT ok(fits_or_says_why('five', label, recipe), learner || ' on five rows of ' || label)
FROM recipes, unnest('{flag, grade, amount}'::text[]) AS label WHERE regresses OR label <> 'amount';

CREATE TABLE sorted AS SELECT a, b, c, flag FROM train WHERE i <= 100 ORDER BY flag;
SELECT cmp_ok(ens_score(ens_fit('sorted', 'flag', recipe), 'test', 'roc_auc'), '>', 0.75::float8,
              learner || ' learns from rows sorted by label')
FROM recipes;

SELECT * FROM finish();
ROLLBACK;
