-- Prose in any script, and tables that were loaded as text.
BEGIN;
\ir ../fixtures.sql
SELECT * FROM no_plan();

-- Each sentence has a number of filler words around one that gives the label away.
CREATE TABLE scripts (script text, glue text, good text, bad text, filler text[]);
INSERT INTO scripts VALUES
    ('English', ' ', 'superb', 'awful', '{the, film, was, long, and, we, saw, it}'),
    ('Russian', ' ', 'отлично', 'ужасно', '{это, фильм, был, мы, его, видели, и, вчера}'),
    ('Chinese', '', '精彩', '糟糕', '{这部, 电影, 我们, 昨天, 看了, 真的, 非常, 故事}'),
    ('Japanese', '', 'すばらしい', 'ひどい', '{この, 映画, は, とても, です, 昨日, 見た, ストーリー}'),
    ('Thai', '', 'ยอดเยี่ยม', 'แย่มาก', '{หนัง, เรื่อง, นี้, เรา, ดู, เมื่อวาน, จริง, และ}'),
    ('emoji', ' ', '😀', '😡', '{the, film, was, long, and, we, saw, it}'),
    ('word pairs', ' ', 'good not bad', 'bad not good', '{the, film, was, long, and, we, saw, it}');
CREATE TABLE reviews AS
SELECT script, i % 2 = 0 AS y,
       (SELECT string_agg(CASE WHEN j <> 1 + i % 7 THEN filler[1 + floor(8 * noise(i, j))]
                               WHEN i % 2 = 0 THEN good ELSE bad END, glue ORDER BY j)
        FROM generate_series(1, 9) AS j) AS review
FROM scripts, generate_series(1, 160) AS i;
CREATE VIEW in_script AS SELECT review, y FROM reviews WHERE script = current_setting('test.script');

CREATE FUNCTION accuracy_in(script text, recipe text) RETURNS float8 LANGUAGE sql AS $$
    SELECT set_config('test.script', script, true);
    SELECT mean FROM ens_cross_validate('in_script', 'y', ARRAY[recipe], 2, 'accuracy');
$$;
SELECT cmp_ok(accuracy_in(script, recipe), '>', 0.9::float8, format('%s reads %s', recipe, script))
FROM scripts, unnest('{logistic_regression, gradient_boosting}'::text[]) AS recipe;
SELECT cmp_ok(accuracy_in('English', recipe), '>', 0.8::float8, learner || ' reads prose') FROM recipes;

CREATE TABLE reader AS SELECT ens_fit('reviews', 'y', 'logistic_regression', '{review}') AS model;
CREATE FUNCTION opinion(review text) RETURNS float8 LANGUAGE sql
RETURN (SELECT ens_predict_proba(model, jsonb_build_object('review', review)) FROM reader);
SELECT is(opinion(one), opinion(other), what)
FROM (VALUES ('Superb FILM, ОТЛИЧНО.', 'superb film отлично', 'case and punctuation do not matter'),
             ('ｓｕｐｅｒｂ', 'superb', 'nor does width'),
             (normalize('ひどい', NFD), 'ひどい', 'nor how a letter is composed'),
             ('quux', 'xyzzy', 'unknown words are alike')) AS pairs (one, other, what);
SELECT cmp_ok(opinion(repeat('the film ', 100000) || repeat('superb ', 100000)), '>', opinion(repeat('the film ', 100000)),
              'a long text is read to its end');

CREATE VIEW joined AS
SELECT flag, concat_ws(';', 'a' || i % 40, 'b' || i % 37, word) AS list, format('user%s@%s.example', i, word) AS address,
       format('/shop/%s/item%s', word, i) AS path
FROM train, LATERAL (SELECT CASE WHEN flag THEN 'hot' ELSE 'cold' END AS word) AS w;
SELECT cmp_ok(mean, '>', 0.95::float8, 'the parts of a ' || name || ' are words')
FROM unnest('{list, address, path}'::text[]) AS name,
     ens_cross_validate('joined', 'flag', '{logistic_regression}', 2, 'accuracy', ARRAY[name]);

-- CSV

CREATE TABLE clean AS
SELECT CASE WHEN i % 10 > 0 THEN round(2000 * a::numeric - 1000, 2) END AS balance,
       CASE WHEN i % 7 > 0 THEN timestamp '2023-01-01' + round(b * 9000) * interval '1 hour' END AS seen,
       CASE WHEN i % 11 > 0 THEN c END AS colour, i % 5 = 0 AS member, time '08:00' + i * interval '1 min' AS opens,
       CASE WHEN flag THEN 'yes' ELSE 'no' END AS y
FROM train;
CREATE TABLE clean_model AS SELECT ens_fit('clean', 'y', 'vote(ridge, gradient_boosting)') AS model;

CREATE FUNCTION check_saved_as(name text, expression text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    saved_model bytea;
    is_same boolean;
BEGIN
    EXECUTE format('CREATE TABLE saved AS SELECT %s FROM clean', (
        SELECT string_agg(format('(%s)::text AS %I', CASE WHEN attname = name THEN expression ELSE attname::text END, attname),
                          ', ' ORDER BY attnum)
        FROM pg_attribute WHERE attrelid = 'clean'::regclass AND attnum > 0));
    saved_model := ens_fit('saved', 'y', 'vote(ridge, gradient_boosting)');
    SELECT array_agg(ens_score(m, source::regclass)) <@ ARRAY[ens_score(model, 'clean')] INTO is_same
    FROM clean_model, unnest(ARRAY[model, saved_model]) AS m, unnest('{clean, saved}'::text[]) AS source GROUP BY model;
    DROP TABLE saved;
    RETURN ok(is_same, format('%s as %s gives the same model, and either scores either table', name, expression));
END $$;

SET DateStyle = 'ISO, YMD';
SET TimeZone = 'Asia/Tokyo';
SELECT check_saved_as(name, expression) FROM (VALUES
    ('balance', $$coalesce(balance::text, '')$$),
    ('balance', $$coalesce(balance::text, (ARRAY['NA', '?', 'n/a', 'NULL', '-', 'NaN', '#N/A'])[1 + extract(minute FROM opens)::integer % 7])$$),
    ('balance', $$concat('  ', balance, E'\t\r', chr(160))$$),
    ('balance', $$to_char(balance, '9.999999EEEE')$$),
    ('balance', $$to_char(balance, 'S0000.000')$$),
    ('balance', $$replace(balance::text, '-', '−')$$),
    ('seen', $$coalesce(seen::text, 'NA')$$),
    ('seen', $$to_char(seen, 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')$$),
    ('seen', $$to_char(seen + '5:30', 'YYYY-MM-DD HH24:MI "+05:30"')$$),
    ('seen', $$to_char(seen, 'YYYY/MM/DD HH12:MI AM')$$),
    ('seen', $$to_char(seen, 'FMDD Mon YYYY HH24:MI')$$),
    ('seen', $$to_char(seen, 'DD-MON-YYYY HH24:MI')$$),
    ('seen', $$to_char(seen, 'FMMonth FMDD, YYYY HH12:MI am')$$),
    ('seen', $$to_char(seen, 'Dy, DD Mon YYYY HH24:MI:SS "GMT"')$$),
    ('seen', $$to_char(seen, 'Dy Mon DD HH24:MI:SS YYYY')$$),
    ('colour', $$concat(' ', colour, CASE WHEN member THEN '  ' END)$$),
    ('member', $$CASE WHEN member THEN 'Yes' ELSE 'No' END$$),
    ('member', $$member::integer$$),
    ('y', $$y || CASE WHEN member THEN ' ' ELSE '' END$$)) AS variants (name, expression);

CREATE VIEW float_labels AS SELECT a, (a > 0.5)::integer || '.0' AS y FROM train;
SELECT ok(ens_predict(model, ARRAY[0.9]) = '1.0' AND ens_predict(model, ARRAY[0.9], NULL::integer) = 1
          AND ens_predict(model, ARRAY[0.9], NULL::boolean) AND ens_predict_proba(model, ARRAY[0.9], 1) = 1,
          'a class saved as 1.0 is also 1')
FROM ens_fit('float_labels', 'y', 'decision_tree') AS model;

CREATE TABLE codes AS
SELECT to_char(i % 20, 'FM000') AS zip, (ARRAY['7', '07', '007'])[1 + i % 3] AS padded, i % 3 = 1 AS is_middle,
       CASE WHEN i % 21 > 0 THEN (i % 21)::text ELSE 'NA' END AS ward, noise(i % 20, 1) > 0.5 AS by_zip, noise(i % 21, 1) > 0.5 AS by_ward,
       CASE WHEN i % 2 > 0 THEN round(a::numeric, 4)::text ELSE 'E' || i END AS result, a > 0.5 AS is_high
FROM points;
CREATE VIEW whole_numbers AS
SELECT floor(20 + 50 * a)::text AS age, (100 + i % 25)::text AS branch, flag, amount,
       noise(i % 25, 1) > b AS by_branch, noise(i % 25, 1) + b AS takings,
       round(8 * a + 2 * b)::text AS size, 'kind ' || floor(8 * a) AS by_size,
       CASE WHEN a < 0.4 THEN 100 WHEN a < 0.8 THEN 110 ELSE 100 + i % 25 END::text AS agent,
       a < 0.4 OR a >= 0.8 AND noise(i % 25, 1) > 0.5 AS by_agent
FROM points;
SELECT is(ens_score(ens_fit('codes', 'by_zip', 'ridge', '{zip}'), 'codes', 'accuracy'), 1::float8, 'codes that look like numbers are levels too');
SELECT is(ens_score(ens_fit('codes', 'is_middle', 'ridge', '{padded}'), 'codes', 'accuracy'), 1::float8, 'leading zeros tell codes apart');
SELECT is(ens_predict_proba(model, jsonb_build_object('ward', one)), ens_predict_proba(model, jsonb_build_object('ward', other)),
          format('the code %s is %s', one, other))
FROM ens_fit('codes', 'by_ward', 'ridge', '{ward}') AS model,
     (VALUES ('"10"'::jsonb, '"10.0"'::jsonb), ('"10"', '10'), ('"NA"', 'null'), ('"NA"', '"?"')) AS spellings (one, other);
SELECT is(ens_describe(ens_fit('whole_numbers', label, 'ridge', ARRAY[name])) #>> ARRAY['columns', name, 'becomes'], kind,
          format('%s is a %s for %s', name, kind, label))
FROM (VALUES ('age', 'flag', 'number'), ('age', 'amount', 'number'), ('branch', 'flag', 'number'),
             ('size', 'by_size', 'number'), ('agent', 'by_agent', 'number and category'),
             ('branch', 'by_branch', 'number and category'), ('branch', 'takings', 'number and category')) AS cases (name, label, kind);
SELECT cmp_ok(mean, '>', 0.75::float8, 'measurements among many other entries stay numbers')
FROM ens_cross_validate('codes', 'is_high', '{decision_tree(max_depth=3)}', 2, 'roc_auc', '{result}');

SELECT * FROM finish();
ROLLBACK;
