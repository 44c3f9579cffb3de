-- Invent 12,000 customers. The seed makes them the same every time.
DO $$ BEGIN PERFORM setseed(0.42); END $$;

CREATE TEMP TABLE invented AS
WITH people AS (
    SELECT id,
           (ARRAY['monthly', 'monthly', 'one year', 'two years'])[1 + floor(4 * random())] AS contract,
           (ARRAY['fiber', 'fiber', 'dsl', 'mobile'])[1 + floor(4 * random())] AS service,
           (ARRAY['card', 'transfer', 'check', NULL])[1 + floor(4 * random())] AS payment,
           1 + floor(72 * random() ^ 1.5)::int AS tenure_months,
           round((20 + 90 * random())::numeric, 2) AS monthly_bill,
           floor(7 * random() ^ 3)::int AS support_calls,
           CASE WHEN random() > 0.3 THEN 1 + floor(5 * random())::int END AS survey_rating,
           random() < 0.55 AS autopay
    FROM generate_series(1, 12000) AS id
)
-- The rule that the model has to discover, with chance on top.
SELECT *, random() < 1 / (1 + exp(-(
           CASE contract WHEN 'monthly' THEN -0.5 WHEN 'one year' THEN -2.5 ELSE -4 END
           + 2.5 * exp(-tenure_months / 8.0)
           + 2.5 * (service = 'fiber' AND monthly_bill > 80)::int
           + 2.2 * (support_calls >= 3)::int
           + 0.7 * (payment IS NOT DISTINCT FROM 'check')::int
           - 0.7 * coalesce(survey_rating - 3, 0)
           - 0.8 * autopay::int - 1))) AS churned
FROM people;

CREATE TABLE customers AS SELECT * FROM invented WHERE id <= 10000;
CREATE TABLE new_customers AS SELECT * FROM invented WHERE id > 10000;
ALTER TABLE customers ADD PRIMARY KEY (id);
