-- What ens_fit_agg and ens_retrain say.
CREATE TABLE visits (id integer PRIMARY KEY, shop integer, a float8, y boolean);
INSERT INTO visits
SELECT i, i % 4, sin(i), CASE WHEN i % 25 > 0 THEN sin(i) > cos(i * i) END FROM generate_series(1, 400) AS i;

-- Once, and not for each group.
SELECT count(model) FROM (SELECT ens_fit_agg(v, 'y', 'ridge') AS model FROM visits v GROUP BY shop) AS models;
SELECT ens_fit_agg(v, 'shop', 'ridge', '{"features": ["a"]}') FROM visits v;
SELECT ens_fit_agg(v, 'y', 'ridge', '{"max_row": 10}') FROM visits v;

-- Groups that are never finished leave no temporary file behind.
SET enable_sort = off;
SELECT ens_fit_agg(r, 'y', 'ridge', '{"max_rows": 10}') IS NOT NULL AS fitted
FROM (SELECT i % 2 AS g, i AS a, i % 3 = 0 AS y FROM generate_series(1, 20000) AS i) r GROUP BY g LIMIT 1;
RESET enable_sort;

DELETE FROM visits WHERE y IS NULL;
SELECT ens_save('visits', ens_fit('visits', 'y', 'ridge', '{a}'));
SELECT * FROM ens_retrain('visits', 'visits');
UPDATE visits SET y = NOT y WHERE id < 10;
SELECT * FROM ens_retrain('visits', 'visits');
SELECT * FROM ens_retrain('visits', 'visits', promote => 'always');
SELECT outcome, version FROM ens_retrain_log WHERE name = 'visits' ORDER BY started_at;

SELECT ens_drop('visits');
DELETE FROM ens_retrain_log;
DROP TABLE visits;
