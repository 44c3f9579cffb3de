-- Which customers will leave? "make demo" runs this file; it also runs in any empty database.

CREATE EXTENSION IF NOT EXISTS ensemble;

\ir customers.sql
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
