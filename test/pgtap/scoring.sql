-- The scoring functions, the forms of their input, and how ensembles combine their members.
BEGIN;
\ir ../fixtures.sql
SELECT * FROM no_plan();

CREATE TABLE models AS
SELECT ens_fit('train', 'flag', 'vote(logistic_regression, gradient_boosting)', '{b, a}') AS two,
       ens_fit('train', 'grade', 'stack(logistic_regression, knn)', '{a, b, c}') AS three,
       ens_fit('train', 'amount', 'vote(ridge, knn, weights=[3, 1])', '{a, b, c}') AS value;

SELECT ok(bool_and(ens_predict(two, t, NULL::boolean) = (ens_predict_proba(two, t) > 0.5)
                   AND ens_predict(two, t) = ens_predict(two, t, NULL::boolean)::text
                   AND ens_predict(two, t, NULL::integer) = ens_predict(two, t, NULL::boolean)::integer),
          'the class comes as text, boolean or integer')
FROM models, test AS t;
SELECT ok(bool_and(p = ALL (ARRAY[ens_predict_proba(two, t, true), ens_predict_proba(two, t, 'yes'),
                                  ens_predict_proba(two, t, 1), (ens_probabilities(two, t) -> 'true')::float8])
                   AND abs(1 - p - ens_predict_proba(two, t, false)) < 1e-9),
          'true is the positive class, however it is spelt')
FROM models, test AS t, ens_predict_proba(two, t) AS p;
SELECT ok(bool_and(is_distribution(ens_probabilities(three, t), 3)
                   AND ens_predict_proba(three, t, grade) = (ens_probabilities(three, t) -> grade)::float8),
          'the class may change from row to row')
FROM models, test AS t;
SELECT ok(bool_and(ens_predict(value, t, NULL::float8) = v AND ens_predict(value, t, NULL::real) = v::real
                   AND ens_predict(value, t, NULL::numeric) = v::numeric AND ens_predict(value, t, NULL::bigint) = v::bigint
                   AND ens_predict(value, t, NULL::text)::float8 = v
                   AND ens_predict(value, t, NULL::money) = v::numeric::money),
          'a value comes as any kind of number')
FROM models, test AS t, ens_predict_value(value, t) AS v;

CREATE VIEW schedule AS
SELECT i % 30 AS x, date '2024-01-01' + i % 30 AS day, timestamptz '2024-01-01 00:00Z' + i % 30 * interval '90 s' AS at,
       i % 30 * interval '90 s' AS took
FROM train;
SELECT ok(bool_and(ens_predict(by_day, s, day) = day AND abs(extract(epoch FROM ens_predict(by_at, s, at) - at)) < 0.001
                   AND abs(extract(epoch FROM ens_predict(by_took, s, took) - took)) < 0.001),
          'dates, timestamps and intervals are predicted as themselves')
FROM ens_fit('schedule', 'day', 'decision_tree', '{x}') AS by_day, ens_fit('schedule', 'at', 'decision_tree', '{x}') AS by_at,
     ens_fit('schedule', 'took', 'decision_tree', '{x}') AS by_took, schedule AS s;

-- Inputs

CREATE TYPE pair AS (a numeric, b text);
CREATE DOMAIN checked_pair AS pair CHECK ((VALUE).a >= 0);
SELECT is(ens_predict_proba(two, '{"a": 0.5, "b": 0.75}'), p, form)
FROM models, LATERAL (VALUES
    ('a subquery', (SELECT ens_predict_proba(two, r) FROM (SELECT 0.75::real AS b, 0.5 AS a) AS r)),
    ('a composite of other types', ens_predict_proba(two, (0.5, ' 0.75')::pair)),
    ('a domain over one', ens_predict_proba(two, (0.5, '0.75')::checked_pair)),
    ('jsonb', ens_predict_proba(two, jsonb_build_object('b', 0.75, 'a', '0.5', 'more', '[]'::jsonb))),
    ('json', ens_predict_proba(two, json_build_object('a', 0.5, 'b', 0.75))),
    ('JSON as text', ens_predict_proba(two, '{"a": 0.5, "b": 0.75}'::text)),
    ('an array, in the order of the features', ens_predict_proba(two, ARRAY[0.75, 0.5])),
    ('an array of real', ens_predict_proba(two, '{0.75, 0.5}'::real[])),
    ('an array of float8', ens_predict_proba(two, '{0.75, 0.5}'::float8[]))) AS forms (form, p);
SELECT is(ens_predict_proba(two, '{"a": null, "b": 1}'), p, 'a missing number as ' || form)
FROM models, LATERAL (VALUES ('a NULL element', ens_predict_proba(two, ARRAY[1, NULL])),
                             ('NaN', ens_predict_proba(two, '{1, NaN}'::float8[])),
                             ('a NULL field', ens_predict_proba(two, (NULL, '1')::pair))) AS forms (form, p);
SELECT is(num_nonnulls(ens_predict(two, NULL::pair), ens_predict(two, NULL::jsonb, NULL::boolean),
                       ens_predict_proba(two, NULL::real[]), ens_predict_proba(two, 'null', true),
                       ens_probabilities(two, NULL), ens_predict_value(value, NULL::points),
                       (SELECT min(level) FROM ens_member_predictions(two, NULL::pair))), 0, 'a NULL input gives NULL')
FROM models;

CREATE TABLE changing (a float8, b float8);
INSERT INTO changing VALUES (0.5, 0.75);
CREATE FUNCTION score_changing(model bytea) RETURNS float8 LANGUAGE plpgsql AS $$
DECLARE
    r changing;
BEGIN
    SELECT * INTO r FROM changing;
    RETURN ens_predict_proba(model, r);
END $$;
SELECT is(score_changing(two), ens_predict_proba(two, ARRAY[0.75, 0.5]), 'a PL/pgSQL row') FROM models;
ALTER TABLE changing RENAME a TO was_a;
ALTER TABLE changing ADD a float8 DEFAULT 0.25;
SELECT is(score_changing(two), ens_predict_proba(two, ARRAY[0.75, 0.25]), 'is bound again once its type changes') FROM models;

-- Combining

SELECT cmp_ok(max(abs(gap)), '<', 1e-9::float8, 'a soft vote is the weighted mean of its members')
FROM models, test AS t,
     LATERAL (SELECT sum(p.value * CASE member WHEN 'ridge' THEN 0.75 WHEN 'knn' THEN 0.25 END)
                     - ens_predict_value(models.value, t) AS gap
              FROM ens_member_predictions(models.value, t) AS p) AS mean;
SELECT ok(bool_and(abs(ens_predict_proba(model, t) - share) < 1e-9 AND ens_predict(model, t, NULL::boolean) = (share > 0.5))
          AND bool_or(share = 0.5), 'a hard vote gives its shares, and a tie goes to the first class')
FROM ens_vote_fit('train', 'flag', '{ridge, knn, gaussian_nb}', 'hard', '{2, 1, 1}', '{a, b}') AS model, test AS t,
     LATERAL (SELECT sum((value > 0.5)::integer * CASE member WHEN 'ridge' THEN 0.5 ELSE 0.25 END) AS share
              FROM ens_member_predictions(model, t) WHERE class = 'true') AS votes;
SELECT ok(ens_predict_proba(model, t, class) = p.value, 'a member of a stack is the learner refitted on all rows')
FROM models, test AS t, ens_member_predictions(three, t) AS p, ens_fit('train', 'grade', 'knn', '{a, b, c}') AS model
WHERE t.i = 201 AND member = 'knn';

CREATE FUNCTION loss(model bytea, of_member text DEFAULT NULL) RETURNS float8 LANGUAGE sql
RETURN coalesce((SELECT score FROM ens_members(model, 'train') WHERE member = of_member), ens_score(model, 'test'));
SELECT ok(loss(ens_blend_fit('train', 'amount', '{decision_tree}', refit => true, features => '{a, b, c}'), 'decision_tree') < 0.02
          AND loss(ens_blend_fit('train', 'amount', '{decision_tree}', features => '{a, b, c}'), 'decision_tree') > 0.03,
          'refit lets the members see the holdout');
SELECT cmp_ok(loss(ens_blend_fit('train', 'amount', '{decision_tree}', holdout => 0.9, features => '{a, b, c}'), 'decision_tree'), '>',
              2 * loss(ens_blend_fit('train', 'amount', '{decision_tree}', holdout => 0.1, features => '{a, b, c}'), 'decision_tree'),
              'a larger holdout leaves the members less');
SELECT cmp_ok(2 * loss(ens_fit('train', 'amount', format('%s(decision_tree(max_depth=1), meta=ridge, passthrough=true)', kind), '{a, b, c}')), '<',
              loss(ens_fit('train', 'amount', format('%s(decision_tree(max_depth=1), meta=ridge, passthrough=false)', kind), '{a, b, c}')),
              'passthrough shows the features to the meta-model of a ' || kind)
FROM unnest('{blend, stack}'::text[]) AS kind;
SELECT is(count(DISTINCT ens_predict_proba(model, t)) = 2, NOT uses, 'use_probabilities => ' || uses)
FROM unnest('{true, false}'::boolean[]) AS uses,
     ens_stack_fit('train', 'flag', '{ridge}', use_probabilities => uses, features => '{a, b, c}') AS model, test AS t
GROUP BY uses;
SELECT is(array_agg(member ORDER BY member) FILTER (WHERE level = 1), '{ridge}', 'greedy drops a member with no weight')
FROM ens_members(ens_stack_fit('train', 'amount', '{ridge, decision_tree(max_depth=1)}', 'greedy(rounds=3)', features => '{a, b, c}'));
SELECT is(array_agg(level ORDER BY level), '{1, 1, 2, 2, 3}', 'an ensemble as meta is one more level')
FROM ens_members(ens_stack_fit('train', 'flag', '{ridge, knn}', 'stack(ridge, gaussian_nb)', features => '{a, b}'));
SELECT cmp_ok(2 * loss(ens_fit('train', 'flag', recipe, '{a, b, c}')), '<', loss(ens_fit('train', 'flag', 'decision_tree', '{a, b, c}')),
              recipe || ' tempers a tree')
FROM unnest(ARRAY['calibrate(decision_tree)', 'calibrate(decision_tree, method=isotonic)', 'bag(decision_tree)']) AS recipe;
SELECT cmp_ok(ens_score(model, 'test', 'accuracy'), '>', 0.88::float8, name || ' needs only a table and a label')
FROM (VALUES ('ens_blend_fit', ens_blend_fit('train', 'flag', features => '{a, b, c}')),
             ('ens_stack_fit', ens_stack_fit('train', 'flag', features => '{a, b, c}')),
             ('ens_vote_fit', ens_vote_fit('train', 'flag', features => '{a, b, c}'))) AS defaults (name, model);
SELECT is(ens_score(ens_fit('train', 'grade', ens_describe(three) ->> 'recipe', '{a, b, c}'), 'test'), ens_score(three, 'test'),
          'the resolved recipe gives the same model')
FROM models;

-- Plans

CREATE FUNCTION plan_of(query text) RETURNS SETOF text LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY EXECUTE 'EXPLAIN (COSTS OFF) ' || query;
END $$;
CREATE TABLE large AS SELECT (i % 100) / 100::float8 AS a, (i % 77) / 77::float8 AS b FROM generate_series(1, 200000) AS i;
ANALYZE large;
CREATE VIEW total AS SELECT sum(ens_predict_proba((SELECT two FROM models), l)::numeric) FROM large AS l;
SET max_parallel_workers_per_gather = 0;
CREATE TABLE serial_total AS TABLE total;
SET max_parallel_workers_per_gather = 2;
SELECT ok(bool_or(line ~ 'Parallel Seq Scan on large'), 'a large scan is parallel at the default costs')
FROM plan_of('TABLE total') AS line;
CREATE TABLE parallel_total AS TABLE total;
SELECT is((TABLE parallel_total), (TABLE serial_total), 'and gives the same answer');

SELECT * FROM finish();
ROLLBACK;
