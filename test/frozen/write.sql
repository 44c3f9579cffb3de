-- Fits small models that hold every model kind and column kind between them. Prints each, with
-- rows to score and its answers.
BEGIN;
CREATE EXTENSION ensemble;
\ir ../fixtures.sql
\ir ../every_type.sql

CREATE VIEW labelled AS
SELECT *, number + flag::integer AS amount, chr(97 + floor(1.5 * number)::integer) AS grade
FROM everything;
CREATE VIEW few AS SELECT * FROM labelled WHERE i <= 30;
CREATE VIEW more AS SELECT * FROM labelled WHERE i <= 120;

CREATE TABLE frozen AS
SELECT name, ens_fit(source::regclass, label, recipe, features::text[]) AS model
FROM (VALUES
    ('deep trees', 'more', 'grade', 'random_forest(n_estimators=2)', '{number, count, colour}'),
    ('swept trees', 'few', 'flag', 'gradient_boosting(n_estimators=64, max_depth=1, min_samples_leaf=2,
                                                      early_stopping=false)', '{number, colour}'),
    ('summaries of levels', 'more', 'amount', 'gradient_boosting(n_estimators=3, category_pairs=1,
                                               min_samples_leaf=5)', '{zip, colour, count}'),
    ('contrasts and thresholds', 'more', 'grade', 'threshold(extra_trees(n_estimators=2, max_depth=3, number_pairs=2),
                                                             at=[0.5, 0.3, 0.2])', '{number, amount, count}'),
    ('leaderboard', 'few', 'flag', 'auto(max_models=2, folds=1)', '{tags}'),
    ('summaries of terms', 'few', 'flag', 'extra_trees(n_estimators=2)', '{note, tags}'),
    ('linear', 'few', 'grade', 'logistic_regression',
     '{number, count, rare, crowded, colour, seen_at, embedding, tags, note}'),
    ('gaussian', 'few', 'grade', 'gaussian_nb', '{number, colour}'),
    ('counts', 'few', 'flag', 'vote(bernoulli_nb, multinomial_nb, voting=hard)', '{count, tags}'),
    ('network', 'few', 'amount', 'mlp(hidden_layer_sizes=[4, 3], max_iter=5)', '{number, count, colour}'),
    ('support vectors', 'few', 'grade', 'vote(svm, svm(kernel=poly))', '{number, count}'),
    ('isotonic neighbours', 'few', 'flag', 'calibrate(knn(weights=distance), method=isotonic)', '{number, count}'),
    ('blend', 'more', 'grade', 'blend(decision_tree(max_depth=2), linear_svm)', '{number, colour}'),
    ('two levels', 'few', 'amount', 'stack(ridge, bag(decision_tree(max_depth=2), folds=2), passthrough=true,
                                           meta=stack(ridge, decision_tree(max_depth=2), meta=greedy))', '{number}')
) AS fits (name, source, label, recipe, features);
INSERT INTO frozen
SELECT 'certain', ens_fit_agg(r, 'grade', 'ridge') FROM (SELECT number, grade FROM few WHERE grade = 'b') AS r;
INSERT INTO frozen
SELECT 'parts', ens_combine(array_agg(model ORDER BY name)) FROM frozen WHERE name IN ('gaussian', 'certain');

-- Rows that the models were fitted on, and rows that they were not.
COPY (
    SELECT name, translate(encode(model, 'base64'), E'\n', ''), jsonb_agg(input ORDER BY i),
           jsonb_agg(CASE task WHEN 'regression' THEN to_jsonb(ens_predict_value(model, input))
                               ELSE ens_probabilities(model, input) END ORDER BY i)
    FROM frozen, ens_describe(model) AS about, jsonb_extract_path_text(about, 'task') AS task,
         LATERAL (SELECT i, jsonb_object_agg(key, value) AS input
                  FROM labelled AS r, jsonb_each(to_jsonb(r))
                  WHERE (i <= 4 OR i > 2996) AND about -> 'columns' ? key GROUP BY i) AS inputs
    GROUP BY name, model ORDER BY name
) TO STDOUT;
ROLLBACK;
