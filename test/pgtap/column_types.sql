-- Every type is learnt from, reads the same from JSON, and owes nothing to a setting.
BEGIN;
\ir ../fixtures.sql
SELECT * FROM no_plan();

CREATE EXTENSION citext;
CREATE TYPE mood AS ENUM ('sad', 'calm', 'glad');
CREATE DOMAIN price AS numeric CHECK (VALUE >= 0);
CREATE DOMAIN dear_price AS price;
CREATE DOMAIN prices AS price[];

-- Each column alone gives y away. The last rows hold extreme values, and then NULLs.
CREATE TABLE typed AS
SELECT y, k::smallint AS a_smallint, k AS an_integer, k + 5000000000 AS a_bigint, (x / 7)::real AS a_real,
       x / 7 AS a_float8, round(x::numeric, 3) AS a_numeric, (1000 * x)::numeric::money AS a_money,
       y AS a_boolean, time '01:00' + x * interval '1 hour' AS a_time,
       (x - 3) * interval '1 mon -2 days 3 s' AS an_interval, date '2020-02-27' + 40 * k AS a_date,
       timestamp '2020-03-28 22:00' + x * interval '1 hour' AS a_timestamp,
       timestamptz '2020-03-28 22:00Z' + x * interval '1 hour' AS a_timestamptz,
       word AS a_text, word::varchar(9) AS a_varchar, word::char(9) AS a_char, word::name AS a_name,
       (CASE i % 4 WHEN 0 THEN upper(word) ELSE word END)::citext AS a_citext,
       (enum_range(NULL::mood))[1 + k / 3] AS an_enum, md5(word)::uuid AS a_uuid,
       prose AS a_prose, to_tsvector('simple', prose) AS a_tsvector,
       ARRAY[k, NULL, i % 5] AS integers, ARRAY[x / 7, i % 5]::real[] AS reals, ARRAY[[x / 7, 1], [2, i % 5]] AS a_matrix,
       ARRAY[y, i % 3 = 0] AS booleans, ARRAY[word, NULL, 'tag ' || i % 5] AS tags,
       ARRAY[(enum_range(NULL::mood))[1 + k / 3]] AS enums,
       round(x::numeric, 2)::dear_price AS a_domain, ARRAY[k, 1]::prices AS a_domain_array
FROM generate_series(1, 150) AS i,
     LATERAL (SELECT i % 6 AS k, i % 6 + noise(i, 1) / 2 AS x, i % 6 >= 3 AS y) AS number,
     LATERAL (SELECT (ARRAY['ant', 'Bee', 'café', 'dog', 'Éel', 'fox'])[k + 1] AS word) AS category,
     LATERAL (SELECT format('Report %s says that a %s was seen at gate %s', i, word, i % 7) AS prose) AS text;
INSERT INTO typed (y, a_bigint, a_real, a_float8, a_numeric, a_money, a_time, a_date, a_timestamp, a_timestamptz,
                   a_text, a_prose, a_tsvector, reals, tags)
VALUES (true, 9223372036854775807, 'Infinity', 1e300, 1e400, 92233720368547758, '24:00', 'infinity',
        '294276-01-01', 'infinity', '', '', '', '{Infinity, NaN}', '{}'),
       (false, -9223372036854775807, 'NaN', '-Infinity', 'NaN', -5, '00:00', '0044-03-15 BC', '-infinity',
        '1800-01-01 00:00Z', 'NA', '"\', 'a:1A b', '{-1e30, 1e-40}', '{""}');
INSERT INTO typed (y) VALUES (true);

CREATE VIEW columns AS
SELECT attname::text AS name FROM pg_attribute WHERE attrelid = 'typed'::regclass AND attnum > 1;
CREATE FUNCTION fit_column(name text) RETURNS bytea LANGUAGE sql
RETURN ens_fit('typed', 'y', 'vote(logistic_regression, extra_trees(n_estimators=5))', ARRAY[name]);
CREATE TABLE models AS SELECT name, fit_column(name) AS model FROM columns;

SELECT is(ens_describe(model) #>> ARRAY['columns', name, 'becomes'],
          CASE WHEN name ~ 'date|timestamp' THEN 'instant'
               WHEN name ~ 'text|char|name|an_enum|uuid' THEN 'category'
               WHEN name ~ 'prose|tsvector' THEN 'prose'
               WHEN name ~ 'tags|enums' THEN 'tags'
               WHEN name ~ 's$|matrix|array' THEN 'vector' ELSE 'number' END, 'what ' || name || ' becomes')
FROM models;
SELECT cmp_ok(ens_score(model, 'typed', 'accuracy'), '>', 0.97::float8, name || ' is learnt from') FROM models;
SELECT is(ens_describe(model) #>> '{columns, a_citext, levels}', '6', 'citext ignores case') FROM models WHERE name = 'a_citext';

CREATE FUNCTION predictions(as_json boolean) RETURNS TABLE (name text, digest text) LANGUAGE sql AS $$
    SELECT name, md5(string_agg(float8send(CASE WHEN as_json THEN ens_predict_proba(model, json)
                                                ELSE ens_predict_proba(model, t) END), '' ORDER BY place))
    FROM models, (SELECT ctid AS place, t, to_jsonb(t) AS json FROM typed AS t OFFSET 0) AS input GROUP BY name
$$;
CREATE TABLE expected AS SELECT * FROM predictions(false);
SELECT is(actual.digest, expected.digest, name || ' reads the same from JSON')
FROM predictions(true) AS actual JOIN expected USING (name);

CREATE FUNCTION check_setting(setting text, value text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    before text := current_setting(setting);
    change text := format(' with %s = %s', setting, value);
BEGIN
    BEGIN
        PERFORM set_config(setting, value, true);
    EXCEPTION WHEN invalid_parameter_value THEN
        RETURN NEXT skip('this system has no ' || value);
        RETURN;
    END;
    RETURN NEXT is_empty('SELECT name FROM models WHERE model <> fit_column(name)', 'the same bytes' || change);
    RETURN NEXT is_empty('SELECT * FROM predictions(false) EXCEPT TABLE expected', 'the same predictions' || change);
    IF setting <> 'extra_float_digits' THEN -- to_jsonb() itself then drops digits
        RETURN NEXT is_empty('SELECT * FROM predictions(true) EXCEPT TABLE expected', 'the same from JSON' || change);
    END IF;
    RETURN NEXT is_empty('SELECT name FROM as_label WHERE model <> fit_label(name)', 'the same class names' || change);
    PERFORM set_config(setting, before, true);
END $$;

CREATE VIEW two_rows AS SELECT * FROM typed WHERE an_integer IN (2, 3) ORDER BY a_float8 LIMIT 2 OFFSET 24;
CREATE FUNCTION fit_label(name text) RETURNS bytea LANGUAGE sql RETURN ens_fit('two_rows', name, 'decision_tree', '{y}');
CREATE TABLE as_label AS SELECT name, fit_label(name) AS model FROM columns WHERE name ~ 'real|float|money|interval|date|time';

SELECT check_setting(setting, value)
FROM (VALUES ('TimeZone', 'Europe/Berlin'), ('TimeZone', 'Pacific/Chatham'), ('DateStyle', 'SQL, DMY'),
             ('IntervalStyle', 'sql_standard'), ('IntervalStyle', 'iso_8601'), ('extra_float_digits', '-10'),
             ('lc_monetary', 'de_DE.UTF-8'), ('lc_monetary', 'ja_JP.UTF-8')) AS settings (setting, value);

SELECT coalesce(min(collname) FILTER (WHERE collname = 'und-x-icu'), 'POSIX') AS collation FROM pg_collation \gset
CREATE VIEW collated AS SELECT a_text COLLATE :"collation", tags COLLATE :"collation", a_prose COLLATE :"collation" FROM typed;
CREATE VIEW uncollated AS SELECT a_text, tags, a_prose FROM typed;
SELECT ok(ens_fit('collated', 'a_text', 'ridge') = ens_fit('uncollated', 'a_text', 'ridge'), 'the collation changes nothing');

-- Calendar parts

CREATE TABLE hours AS
SELECT at, extract(isodow FROM at) > 5 AS weekend, extract(hour FROM at) < 6 AS night, extract(month FROM at) IN (12, 1) AS winter,
       extract(day FROM at) > 20 AS late
FROM generate_series(1, 1500) AS i, LATERAL (SELECT timestamp '2015-01-01' + noise(i, 1) * interval '2000 days' AS at) AS instant;
SELECT cmp_ok(mean, '>', 0.97::float8, 'a timestamp foretells ' || label)
FROM unnest('{weekend, night, winter, late}'::text[]) AS label,
     ens_cross_validate('hours', label, '{decision_tree}', 2, 'accuracy', '{at}', time_col => 'at');

-- Precision and range

CREATE TABLE extremes AS
SELECT 1700000000000000 + 1000000 * (i % 2) AS microseconds, timestamp '2024-01-01' + i % 2 * interval '1 s' AS at,
       i % 2 = 1 AS is_later, a, c, flag, amount, b * 1e-300 AS tiny, b * 1e300 AS huge,
       CASE i WHEN 1 THEN 1e300 WHEN 2 THEN 'Infinity' WHEN 3 THEN '-Infinity' ELSE b END AS wild
FROM train;
SELECT is(ens_score(ens_fit('extremes', 'is_later', recipe, ARRAY[name, 'c']), 'extremes', 'accuracy'), 1::float8,
          format('%s sees one second in %s', learner, name))
FROM recipes, unnest('{microseconds, at}'::text[]) AS name;
SELECT cmp_ok(ens_score(ens_fit('extremes', 'flag', recipe, ARRAY['a', name, 'c']), 'extremes', 'roc_auc'), '>',
              ens_score(ens_fit('train', 'flag', recipe, '{a, b, c}'), 'train', 'roc_auc') - 0.03,
              format('%s is not spoilt by %s values', learner, name))
FROM recipes, unnest('{tiny, huge, wild}'::text[]) AS name;
SELECT ok(is_distribution(ens_probabilities(ens_fit('train', 'flag', recipe, '{a, b, c}'), '{"a": 1e300, "b": "-Infinity", "c": "red"}'), 2),
          learner || ' scores wild values that training never saw')
FROM recipes;

CREATE VIEW other_units AS SELECT a - 10 AS a, b, c, flag, 1e6 * amount AS amount FROM train;
SELECT cmp_ok(ens_score(ens_fit('other_units', 'amount', recipe, '{a, b, c}'), 'other_units', 'r2'), '>', 0.7::float8,
              learner || ' regresses on a label in millions')
FROM recipes WHERE regresses;
SELECT cmp_ok(ens_score(ens_fit('other_units', 'flag', 'multinomial_nb', '{a, b, c}'), 'other_units', 'roc_auc'), '>', 0.8::float8,
              'multinomial_nb takes negative numbers');

-- Many levels

CREATE TABLE all_shops AS
SELECT i, 'shop' || i % 300 AS shop, i % 300 AS shop_number, noise(i % 300, 1) + noise(i, 2) / 4 > 0.6 AS y FROM generate_series(1, 2100) AS i;
CREATE VIEW shops AS SELECT * FROM all_shops WHERE i <= 1800;
CREATE VIEW later_shops AS SELECT * FROM all_shops WHERE i > 1800;
SELECT cmp_ok(ens_score(ens_fit('shops', 'y', recipe, '{shop}'), 'later_shops', 'roc_auc'), '>', 0.85::float8, learner || ' learns 300 levels')
FROM recipes;
SELECT cmp_ok(ens_score(ens_fit('shops', 'y', 'ridge', '{shop_number}', categorical => '{shop_number}'), 'later_shops', 'roc_auc'), '>',
              ens_score(ens_fit('shops', 'y', 'ridge', '{shop_number}'), 'later_shops', 'roc_auc') + 0.3, 'categorical makes levels of numbers');

SELECT * FROM finish();
ROLLBACK;
