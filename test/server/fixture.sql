-- A table to learn from, and two models that answer differently.
CREATE TABLE customers AS
SELECT id, id * 7 % 100 AS tenure, id * 13 % 37 AS calls,
       id * 7 % 100 + id * 13 % 37 + id % 11 > 75 AS churned
FROM generate_series(1, 400) id;
ALTER TABLE customers ADD PRIMARY KEY (id);

-- The forest is large enough to be stored out of line, and the other is not.
CREATE TABLE fitted AS
SELECT ens_fit('customers', 'churned', 'random_forest(n_estimators=40)') AS forest,
       ens_fit('customers', 'churned', 'logistic_regression') AS linear;

CREATE VIEW scored_by AS
SELECT CASE WHEN bool_and(by_name = ens_predict_proba(forest, c)) THEN 'forest'
            WHEN bool_and(by_name = ens_predict_proba(linear, c)) THEN 'linear' END AS model
FROM fitted, customers c, ens_predict_proba('churn', c) AS by_name;

-- Many more customers, who churn for the opposite reason, so that a retrained model wins.
CREATE PROCEDURE times_change() LANGUAGE sql AS $$
    INSERT INTO customers (id, tenure, calls, churned)
    SELECT id, id * 7 % 100, id * 13 % 37, id * 7 % 100 + id * 13 % 37 + id % 11 < 75
    FROM generate_series(401, 2000) id
$$;
