-- Parts of unequal size. The first two each lack a class and a category, and the third has only one.
CREATE VIEW uneven_rows AS
SELECT part, i % 50 + 0.5::float8 AS size, colors[i % 2 + 1] AS color,
       grades[1 + (i % 50 + i % 13 > 30)::integer] AS grade
FROM (VALUES (1, 300, '{red,green}'::text[], '{a,b}'::text[]), (2, 200, '{green,blue}', '{b,c}'),
             (3, 20, '{blue,blue}', '{c,c}')) AS parts (part, n_rows, colors, grades),
     generate_series(1, n_rows) i;

-- Does it give each class the mean, by rows, of what models of those parts give that class?
CREATE FUNCTION is_vote_of_uneven_parts(combined bytea) RETURNS boolean LANGUAGE sql AS $$
    WITH parts AS MATERIALIZED (
        SELECT ens_fit_agg(r, 'grade', 'logistic_regression', '{"features": ["size", "color"]}')
               AS model, count(*) / 520.0 AS share
        FROM uneven_rows r GROUP BY part)
    SELECT bool_and(1e-6 > abs(ens_predict_proba(combined, r, class) - (
        SELECT sum(share * (ens_probabilities(model, r) ->> class)::float8) FROM parts)))
    FROM uneven_rows r, unnest('{a,b,c}'::text[]) AS class
$$;
