-- Models that earlier releases stored still open, and score just as they did.
BEGIN;
SELECT * FROM no_plan();

CREATE TABLE frozen (name text, base64 text, inputs jsonb, answers jsonb);
\copy frozen FROM PROGRAM 'cat test/frozen/format-*.tsv'

SELECT is(jsonb_agg(CASE ens_describe(model) ->> 'task'
                    WHEN 'regression' THEN to_jsonb(ens_predict_value(model, input))
                    ELSE ens_probabilities(model, input) END ORDER BY place), answers, name)
FROM frozen, decode(base64, 'base64') AS model,
     jsonb_array_elements(inputs) WITH ORDINALITY AS given (input, place)
GROUP BY name, model, answers;

SELECT * FROM finish();
ROLLBACK;
