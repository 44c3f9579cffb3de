-- Drift flags a column that has changed, and not a fresh sample of the same data.
BEGIN;
\ir ../fixtures.sql
\ir ../every_type.sql
SELECT * FROM no_plan();

CREATE TABLE models AS SELECT 'plain' AS name, ens_fit('past', 'flag', 'decision_tree(max_depth=2)', exclude => '{i}') AS model;
CREATE VIEW low AS SELECT * FROM past WHERE number < 0.8 AND colour = 'red';
CREATE VIEW rest AS SELECT * FROM past WHERE (number < 0.8 AND colour = 'red') IS NOT TRUE;
INSERT INTO models
SELECT 'combined', ens_combine(array_agg(ens_fit(part, 'flag', 'decision_tree(max_depth=2)', exclude => '{i}')))
FROM unnest('{low, rest}'::regclass[]) AS part;
INSERT INTO models
SELECT 'sharded', ens_combine(array_agg(model ORDER BY shard))
FROM (SELECT i % 25 AS shard, ens_fit_agg(r, 'flag', 'decision_tree(max_depth=2)', '{"exclude": ["i"]}') AS model
      FROM past AS r GROUP BY 1) AS shards;

CREATE TABLE current AS TABLE fresh;
ALTER TABLE current DROP flag;
CREATE FUNCTION drifted_after(model bytea, change text) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
    flagged text[];
BEGIN
    EXECUTE change;
    flagged := ARRAY(SELECT feature FROM ens_drift(model, 'current') WHERE drifted);
    RAISE division_by_zero;
EXCEPTION WHEN division_by_zero THEN
    RETURN flagged;
END $$;

SELECT ok(max(psi) < 0.1 AND NOT bool_or(drifted), name || ': a fresh sample has not drifted')
FROM models, ens_drift(model, 'current') GROUP BY name;
SELECT is(drifted_after(model, 'UPDATE current SET ' || change), ARRAY[split_part(change, ' ', 1)], name || ': ' || change)
FROM models, unnest(ARRAY[
    'number = number + 0.25',
    'number = 1 + (number - 1) * 1.8',
    'number = CASE WHEN i % 5 > 0 THEN number END',
    'count = count + 1',
    'count = coalesce(count, 0)',
    'rare = i % 4 = 0',
    'crowded = crowded + 300',
    $$colour = CASE WHEN i % 2 = 0 THEN 'blue' ELSE colour END$$,
    $$colour = upper(colour)$$,
    $$zip = 'y' || zip$$,
    $$zip = CASE WHEN i % 3 = 0 THEN 'z700' ELSE zip END$$,
    $$seen_at = seen_at + interval '1 year'$$,
    $$seen_at = date_trunc('day', seen_at)$$,
    'embedding = ARRAY[embedding[1], embedding[2] / 2, embedding[3]]',
    $$tags = CASE WHEN tags IS NOT NULL THEN tags || '{new}' END$$,
    $$tags = array_remove(tags, 't1')$$,
    'note = reverse(note)',
    'note = CASE WHEN i % 2 = 0 THEN note END',
    'constant = 8',
    'constant = 6',
    'blank = 1']) AS change;

SELECT is_empty($$SELECT size, start FROM models, unnest('{1, 5, 20, 60}'::integer[]) AS size, generate_series(1501, 2900, 150) AS start
                  WHERE drifted_after(model, format('DELETE FROM current WHERE i - %s NOT BETWEEN 0 AND %s', start, size - 1)) <> '{}'$$,
                'small samples raise no false alarm');
CREATE VIEW tiny AS SELECT * FROM past WHERE i <= 30;
SELECT is(drifted_after(ens_fit('tiny', 'flag', 'decision_tree', '{number, count, colour, zip, embedding, tags}'), 'SELECT'), '{}',
          'nor does a small training table');
SELECT is(drifted_after(ens_combine(array_agg(ens_fit('tiny', 'flag', 'decision_tree', '{number, count, colour, zip}', seed => seed))),
                        'SELECT'), '{}', 'however many parts were trained on it')
FROM generate_series(1, 20) AS seed;

DELETE FROM models WHERE name <> 'plain';
SELECT ok(max(psi) < 0.01 AND max(abs(null_rate_change)) = 0, 'the training rows have not changed at all')
FROM models, ens_drift(model, 'past');

-- Shares of 3/4 and 1/4 that change places have an index of ln 3.
CREATE TABLE before AS SELECT CASE WHEN i % 4 = 0 THEN 'b' ELSE 'a' END AS c, (i % 4 = 0)::integer AS n, i % 3 = 0 AS y
FROM generate_series(1, 400) AS i;
CREATE TABLE after AS SELECT (ARRAY['a', 'b', 'b', 'b'])[1 + i % 4] AS c, (i % 4 > 0)::integer AS n FROM generate_series(1, 400) AS i;
SELECT ens_save('shares', ens_fit('before', 'y', 'ridge')) \gset
SELECT cmp_ok(max(abs(psi - ln(3))), '<', 1e-6::float8, 'the index follows its formula') FROM ens_drift('shares', 'after');
SELECT is_empty($$SELECT FROM ens_drift('shares', 'after', threshold => 1.2) WHERE drifted$$, 'the threshold can be raised');
UPDATE after SET c = 'new', n = NULL WHERE n = 0;
INSERT INTO after SELECT NULL, 1 FROM generate_series(1, 100);
SELECT results_eq($$SELECT feature, null_rate_change, unseen_rate FROM ens_drift('shares', 'after')$$,
                  $$VALUES ('c', 0.2::float8, 0.25::float8), ('n', 0.2, NULL)$$, 'NULLs and unseen levels are counted');

TRUNCATE after;
SELECT throws_ok($$SELECT ens_drift('shares', 'after')$$, 'table "after" has no rows to compare');
SELECT throws_ok($$SELECT ens_drift('shares', 'before', 'NaN')$$, 'threshold is nan, but must be 0 or more');
SELECT throws_ok($$SELECT ens_drift('shares', 'points')$$, 'table "points" has no column "n", which the model needs');

SELECT * FROM finish();
ROLLBACK;
