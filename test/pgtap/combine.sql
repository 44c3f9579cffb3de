-- ens_combine: one model from models that were fitted apart.
BEGIN;
\ir ../fixtures.sql
SELECT * FROM no_plan();

-- Shard 0 lacks a class, 1 lacks a category, 2 has one class, and 3 is empty.
CREATE VIEW sharded AS
SELECT i / 3 % 3 AS shard, * FROM train;
CREATE TABLE shards AS
SELECT n, ens_fit_agg(s, 'grade', 'gradient_boosting(n_estimators=20, min_samples_leaf=3)', '{"features": ["a", "b", "c"]}') AS model,
       ens_fit_agg(s, 'amount', 'ridge', '{"features": ["a", "b", "c"]}') AS regressor, count(s) AS n_rows
FROM generate_series(0, 3) AS n
LEFT JOIN sharded s ON shard = n AND CASE n WHEN 0 THEN grade <> 'high' WHEN 1 THEN c <> 'red' ELSE grade = 'high' END
GROUP BY n;
CREATE TABLE combined AS
SELECT ens_combine(array_agg(model ORDER BY n)) AS vote,
       ens_combine(array_agg(model ORDER BY n), weights => 'rows') AS by_rows,
       ens_combine(array_agg(model ORDER BY n), weights => ARRAY[1, 0, 3, 100]) AS weighted,
       ens_combine(array_agg(model ORDER BY n), 'test') AS blend,
       ens_combine(array_agg(regressor ORDER BY n)) AS mean
FROM shards;

-- The largest gap between a combined model's probabilities and a weighted mean of its parts'.
CREATE FUNCTION gap(whole bytea, parts bytea[], weights float8[], source regclass) RETURNS float8
LANGUAGE plpgsql AS $$
DECLARE
    largest float8;
BEGIN
    EXECUTE format($query$
        SELECT max(abs(value::float8 - (
            SELECT sum(weight * coalesce((ens_probabilities(part, s) ->> key)::float8, 0)) / sum(weight)
            FROM unnest($2, $3) AS p (part, weight) WHERE part IS NOT NULL)))
        FROM %s s, jsonb_each(ens_probabilities($1, s))$query$, source)
    INTO largest USING whole, parts, weights;
    RETURN largest;
END $$;

SELECT results_eq('SELECT jsonb_array_length(ens_describe(model) -> ''classes'') FROM shards WHERE n IN (0, 2) ORDER BY n',
                  ARRAY[2, 1], 'the shards do lack classes');
SELECT is(ens_describe(vote) -> 'classes', '["high", "low", "mid"]', 'the whole has them all') FROM combined;
SELECT is((ens_describe(vote) ->> 'rows')::numeric, (SELECT sum(n_rows) FROM shards), 'and all their rows') FROM combined;
SELECT cmp_ok(gap(whole, ARRAY(SELECT model FROM shards ORDER BY n), weights, 'test'), '<', 1e-12::float8, name)
FROM combined, LATERAL (VALUES (vote, '{1, 1, 1, 1}'::float8[], 'a vote is the mean of its parts'),
                               (by_rows, ARRAY(SELECT n_rows FROM shards ORDER BY n), 'weighted by rows'),
                               (weighted, '{1, 0, 3, 100}', 'weighted as given')) AS v (whole, weights, name);
SELECT cmp_ok(max(abs(ens_predict_value(mean, t) - (SELECT avg(ens_predict_value(regressor, t)) FROM shards WHERE n < 3))),
              '<', 1e-12::float8, 'a regression is the mean of its parts')
FROM combined, test t;
SELECT cmp_ok(gap(ens_combine(ARRAY[vote, blend]), ARRAY[vote, blend], '{1, 1}', 'test'), '<', 1e-12::float8,
              'combined models combine')
FROM combined;
SELECT is(ens_combine(models), NULL, 'no models give NULL') FROM (VALUES (NULL::bytea[]), ('{}'), ('{NULL}')) AS v (models);

-- A blend learns whom to trust.
CREATE VIEW holdout AS SELECT * FROM points WHERE i BETWEEN 201 AND 300;
CREATE VIEW reversed_holdout AS SELECT * FROM holdout ORDER BY i DESC;
CREATE VIEW unseen AS SELECT * FROM points WHERE i > 300;
CREATE TABLE rivals AS
SELECT label, ARRAY[ens_fit('train', label, 'ridge', '{a, b, c}'), ens_fit('train', label, 'decision_tree', '{b}')] AS models
FROM unnest('{flag, grade, amount}'::text[]) AS label;
SELECT cmp_ok(ens_score(ens_combine(models, 'holdout', label, meta), 'unseen'), '<', 0.9 * ens_score(ens_combine(models), 'unseen'),
              format('a blend beats a vote on %s with %s', label, coalesce(meta, 'the default')))
FROM rivals, unnest('{NULL, greedy}'::text[]) AS meta;
SELECT is(ens_combine(models, 'holdout', meta => 'extra_trees(n_estimators=3)'),
          ens_combine(models, 'reversed_holdout', meta => 'extra_trees(n_estimators=3)'), 'the order of rows changes nothing')
FROM rivals;

SELECT is((SELECT count(*) FROM ens_members(blend) WHERE level = 1 AND score > 0), 3::bigint, 'the parts are its members') FROM combined;
SELECT is((SELECT count(*) FROM ens_diversity(vote, 'test')), 3::bigint, 'ens_diversity') FROM combined;
SELECT is((SELECT sum(value)::numeric(9, 6) FROM ens_member_predictions(vote, t) WHERE level = 1), 3.0, 'ens_member_predictions')
FROM combined, test t WHERE i = 201;
SELECT is(ens_predict(vote, to_jsonb(t)), ens_predict(vote, t), 'JSON input') FROM combined, test t WHERE i = 201;

-- Each part keeps its own reading of a column: its kind, scale and dictionary.
CREATE TABLE varied AS
SELECT i % 2 AS side, flag,
       CASE WHEN i % 2 = 0 THEN round(a::numeric, 3)::text ELSE c END AS number_or_word,
       CASE WHEN i % 2 = 0 THEN c ELSE format('a %s and rather long sentence about %s number %s', grade, c, i) END AS word_or_prose,
       CASE WHEN i % 2 = 1 THEN (date '2024-01-01' + (100 * amount)::integer)::text END AS null_or_date,
       CASE WHEN i % 2 = 1 THEN ARRAY[a, b] END AS null_or_vector,
       CASE WHEN i % 2 = 0 THEN 1.7e15 + 1000 * amount ELSE amount END AS huge_or_small,
       ARRAY[grade, 'side' || i % 2] AS tags
FROM points;
CREATE VIEW first_side AS SELECT * FROM varied WHERE side = 0;
SELECT cmp_ok(gap(ens_combine(models), models, '{1, 1}', source), '<', 1e-12::float8, format('%s, side %s first', feature, first))
FROM (SELECT feature, first, array_agg(model ORDER BY side <> first) AS models
      FROM (SELECT feature, side, ens_fit_agg(v, 'flag', 'vote(decision_tree, ridge)',
                                              jsonb_build_object('features', ARRAY[feature])) AS model
            FROM varied v, unnest('{number_or_word, word_or_prose, null_or_date, null_or_vector, huge_or_small, tags}'::text[]) AS feature
            GROUP BY feature, side) AS fitted, generate_series(0, 1) AS first
      GROUP BY feature, first) AS pairs,
     LATERAL (SELECT CASE feature WHEN 'number_or_word' THEN 'first_side' ELSE 'varied' END::regclass AS source) AS s;

CREATE VIEW spellings AS SELECT i % 2 AS side, a, CASE i % 2 WHEN 0 THEN 1.0 ELSE 1.00 END * flag::integer AS y FROM points;
SELECT is(ens_describe(ens_combine(array_agg(model))) - '{columns, features, format, label, recipe, rows, task}'::text[] @>
          '{"classes": ["0.0", "1.0"], "positive_class": "1.0"}', true, 'equal values are one class, and 1 stays positive')
FROM (SELECT ens_fit_agg(s, 'y', 'ridge', '{"task": "classification"}') AS model FROM spellings s GROUP BY side, y) AS fitted;

CREATE FUNCTION quick(label text, feature text, source regclass DEFAULT 'train') RETURNS bytea LANGUAGE sql
RETURN ens_fit(source, label, 'decision_tree(max_depth=2)', ARRAY[feature]);
CREATE VIEW dated AS SELECT date '2024-01-01' + i AS a, flag FROM train;
CREATE VIEW low_and_mid AS SELECT * FROM train WHERE grade <> 'high';
SELECT is(ens_describe(ens_combine(ARRAY[quick('flag', 'a'), quick('flag', 'c')])) -> 'features', '["a", "c"]', 'features are united');
SELECT throws_like(format('SELECT ens_combine(%s)', arguments), message)
FROM (VALUES
    ($$ARRAY[quick('flag', 'a'), quick('amount', 'a')]$$, 'some of the models predict classes, and others a number'),
    ($$ARRAY[quick('c', 'a'), quick('grade', 'a')]$$, 'the models predict different labels, "c" and "grade"'),
    ($$ARRAY[quick('flag', 'a'), quick('grade', 'a')], label_col => 'flag'$$, '%labels have different types'),
    ($$ARRAY[quick('flag', 'a'), quick('flag', 'a', 'dated')]$$, 'the models read column "a" in different ways'),
    ($$ARRAY[quick('grade', 'a', 'low_and_mid')], 'test'$$, '%holds a class that none of the models knows'),
    ($$ARRAY[quick('flag', 'a'), '\x00']$$, 'value is not an ensemble model'),
    ($$array_fill(quick('flag', 'a'), '{257}')$$, 'ens_combine takes at most 256 models'),
    ($$ARRAY[ens_combine(ARRAY[ens_combine(ARRAY[ens_combine(ARRAY[ens_combine(ARRAY[quick('flag', 'a')])])])])]$$, '%nested only 4 deep'),
    ($$ARRAY[quick('flag', 'a')], meta => 'ridge'$$, 'meta needs a source%'),
    ($$ARRAY[quick('flag', 'a')], 'test', weights => 'rows'$$, 'weights are for a vote%'),
    ($$ARRAY[quick('flag', 'a')], weights => 'size'$$, 'invalid weights "size"'),
    ($$ARRAY[quick('flag', 'a')], weights => '{1, 2}'$$, 'weights must hold a number for each%'),
    ($$ARRAY[quick('flag', 'a')], weights => '{-1}'$$, 'weights must be finite, and zero or more'),
    ($$ARRAY[quick('flag', 'a')], weights => '{0}'$$, '%weights are all zero')
) AS bad (arguments, message);

SELECT * FROM finish();
ROLLBACK;
