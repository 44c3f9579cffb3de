-- A column of each kind, for the tests of explanations and drift. Include it after fixtures.sql.
-- Rows up to 1500 are for training, and the rest are a fresh sample.
CREATE TABLE everything AS
SELECT i,
       noise(i, 1) + noise(i, 2) AS number,
       CASE WHEN noise(i, 3) > 0.2 THEN floor(5 * noise(i, 4))::integer END AS count,
       noise(i, 5) < 0.03 AS rare,
       (1700000000000000 + 1000 * noise(i, 6))::bigint AS crowded,
       (ARRAY['red', 'green', 'blue', NULL])[1 + floor(4 * noise(i, 7) ^ 2)] AS colour,
       'z' || floor(3000 * noise(i, 8) ^ 3) AS zip,
       md5(i::text)::uuid AS token,
       timestamptz '2024-01-01Z' + noise(i, 9) * interval '8760 hours' AS seen_at,
       ARRAY[noise(i, 10), noise(i, 11), noise(i, 12)]::real[] AS embedding,
       CASE WHEN noise(i, 13) > 0.1
            THEN ARRAY['t' || floor(5 * noise(i, 14)), 'u' || floor(40 * noise(i, 15))] END AS tags,
       (SELECT string_agg(translate(floor(400 * noise(i, 20 + w) ^ 3)::text, '0123456789', 'abcdefghij') || 'o', ' ')
        FROM generate_series(1, 8) AS w WHERE noise(i, 16) > 0.1) AS note,
       7 AS constant,
       NULL::float8 AS blank,
       noise(i, 1) + (noise(i, 7) < 0.5)::integer + noise(i, 17) / 4 > 1.1 AS flag
FROM generate_series(1, 3000) AS i;
CREATE VIEW past AS SELECT * FROM everything WHERE i <= 1500;
CREATE VIEW fresh AS SELECT * FROM everything WHERE i > 1500;
