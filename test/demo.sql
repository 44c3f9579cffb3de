-- Which customers will leave? "make demo" runs this file; it also runs in any empty database.

CREATE EXTENSION IF NOT EXISTS ensemble;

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
CREATE TABLE models (name text PRIMARY KEY, model bytea);

\echo
\echo '1. An ordinary table of 10,000 customers, with categories and NULLs. Some of them left.'
\echo
\pset null NULL
\set ECHO queries
SELECT * FROM customers ORDER BY id LIMIT 5;
\set ECHO none

\echo '2. Blend three models to predict the column "churned". The result is a value to store.'
\echo
\timing on
\set ECHO queries
INSERT INTO models VALUES ('churn', ens_blend_fit('customers', 'churned',
    ARRAY['random_forest(n_estimators=200)', 'gradient_boosting', 'logistic_regression']));
\set ECHO none
\timing off

\echo
\echo '3. Score 2,000 customers that the model never saw. These are the likeliest to leave.'
\echo
\set ECHO queries
SELECT id, contract, tenure_months, support_calls, churned AS really_left,
       round(ens_predict_proba((SELECT model FROM models WHERE name = 'churn'), c)::numeric, 3) AS risk
FROM new_customers c ORDER BY risk DESC, id LIMIT 5;
\set ECHO none

\echo '4. How often is it right about them?'
\echo
SELECT 'the blend' AS method,
       to_char(100 * ens_score(model, 'new_customers', 'accuracy'), '990.0%') AS right_answers
FROM models
UNION ALL
SELECT 'guessing that nobody leaves', to_char(100 * avg((NOT churned)::int), '990.0%')
FROM new_customers;

\echo '5. Can the probabilities be trusted? In each band, about as many left as it expected.'
\echo
SELECT format('%s%% to %s%%', 20 * band, 20 * band + 20) AS risk, count(*) AS customers,
       round(sum(p)) AS expected_to_leave, count(*) FILTER (WHERE churned) AS really_left
FROM new_customers c,
     ens_predict_proba((SELECT model FROM models WHERE name = 'churn'), c) AS p,
     least(floor(5 * p), 4) AS band
GROUP BY band ORDER BY band;
