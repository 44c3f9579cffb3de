-- Columns that cannot be read safely, or that give the label away.
\set SHOW_CONTEXT never
\pset tuples_only on
\pset format unaligned
SET DateStyle = ISO;
CREATE FUNCTION pg_temp.becomes(expression text, categorical text[] DEFAULT NULL) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    DROP TABLE IF EXISTS t;
    EXECUTE format('CREATE TEMP TABLE t AS SELECT %s AS x, md5(i::text) < ''8'' AS y
                    FROM generate_series(1, 200) AS i, LATERAL (SELECT date ''2024-01-12'' + i AS day) AS d', expression);
    RETURN ens_describe(ens_fit('t', 'y', 'decision_tree', categorical => categorical)) #>> '{columns, x, becomes}';
END $$;
CREATE TEMP TABLE t ();

-- Text that can be read in more than one way
SELECT pg_temp.becomes($$i || ',5'$$);
SELECT pg_temp.becomes($$to_char(i * 17, 'FM9,999')$$);
SELECT pg_temp.becomes($$i || ' 000.50'$$);
SELECT pg_temp.becomes($$'$' || i$$);
SELECT pg_temp.becomes($$i || '.50 €'$$);
SELECT pg_temp.becomes($$i || '%'$$);
SELECT pg_temp.becomes($$to_char(i - 100.5, 'FM999.9MI')$$);
SELECT pg_temp.becomes($$CASE WHEN i < 50 THEN '(' || i || ')' ELSE i::text END$$);
SELECT pg_temp.becomes($$to_char(day, 'DD/MM/YYYY')$$);
SELECT pg_temp.becomes($$to_char(day, 'FMMM/FMDD/YY HH24:MI')$$);
SELECT pg_temp.becomes($$to_char(day, 'DD.MM.YYYY')$$);
SELECT pg_temp.becomes($$to_char(day, 'DD-Mon-YY')$$);
SELECT pg_temp.becomes($$CASE i WHEN 7 THEN '2024-02-30' ELSE day::text END$$);
SELECT pg_temp.becomes($$to_char(day, 'YYYY-MM-DD "12:00 IST"')$$);
SELECT pg_temp.becomes($$i || ',5'$$, categorical => '{x}');

-- Text that is probably a quantity
SELECT pg_temp.becomes(expression)
FROM unnest(ARRAY[$$replace(to_char(i * 1717, 'FM999,999'), ',', ' ')$$, $$i || ' kg'$$, $$i || '.5K'$$, $$'USD ' || i || '.50'$$,
                  $$'"' || i || '.5"'$$, $$i || ':30:00'$$]) AS expression;

-- Text that only resembles it
SELECT expression, pg_temp.becomes(expression)
FROM unnest(ARRAY[$$'10.0.0.' || i % 20$$, $$i % 9 || '-' || i % 9 + 10$$, $$to_char(day, 'Mon')$$, $$to_char(day, 'YYYY-MM')$$,
                  $$'0x' || i % 20$$, $$(ARRAY['today', 'now', 'epoch'])[1 + i % 3]$$, $$to_char(i % 20, '00')$$,
                  $$CASE i WHEN 7 THEN '#DIV/0!' ELSE (i / 7.0)::text END$$, $$ARRAY[i, 2]::text$$,
                  $$i % 5 || ' months'$$, $$i || 'A'$$, $$1000 + i || ' AB'$$, $$'user' || i$$]) AS expression;

-- Arrays
SELECT pg_temp.becomes($$array_fill(i, ARRAY[2 + i / 100])$$);
SELECT pg_temp.becomes($$array_fill(i % 5, ARRAY[i / 100])$$);
SELECT pg_temp.becomes($$array_fill(i % 5, ARRAY[i / 100])$$, categorical => '{x}');

-- Text that a model cannot read
SELECT pg_temp.becomes('day');
SELECT ens_predict(ens_fit('t', 'y', 'ridge'), '{"x": "03/04/2024"}');
SELECT ens_predict(ens_fit('t', 'y', 'ridge'), '{"x": 20240403}');

-- Labels as text
CREATE TEMP VIEW labels AS
SELECT sin(i) AS x, CASE WHEN i % 20 = 0 THEN 'NA' ELSE i::text END AS with_gaps, '$' || i AS price,
       (ARRAY['no', 'yes', 'Yes'])[1 + i % 3] AS answer, (ARRAY['0', '1', '1.0'])[1 + i % 3] AS flag
FROM generate_series(1, 100) AS i;
SELECT ens_fit('labels', 'with_gaps', 'ridge', '{x}');
SELECT ens_describe(ens_fit('labels', 'with_gaps', 'ridge', '{x}', task => 'regression')) -> 'rows';
SELECT ens_fit('labels', 'price', 'ridge', '{x}');
SELECT ens_fit('labels', 'price', 'ridge', '{x}', task => 'regression');
SELECT ens_describe(ens_fit('labels', label, 'ridge', '{x}')) -> 'classes' FROM unnest('{answer, flag}'::text[]) AS label;

-- Leaks
CREATE TEMP TABLE orders AS
SELECT sin(i) AS honest, md5(i::text) AS id, score > 0.5 AS returned, score AS refund, 2 * score + 1 AS refund_in_cents,
       CASE WHEN score > 0.5 THEN 'back' ELSE 'kept' || i % 3 END AS status,
       CASE WHEN score > 0.5 THEN date '2024-01-01' + i END AS returned_on
FROM generate_series(1, 500) AS i, LATERAL (SELECT sin(i) + cos(i * 2.3) AS score) AS s;
SELECT ens_fit('orders', 'returned', 'ridge', exclude => '{refund_in_cents}') IS NOT NULL;
SELECT ens_fit('orders', 'refund', 'ridge') IS NOT NULL;
SELECT ens_fit('orders', 'returned', 'ridge', '{honest, id}') IS NOT NULL;
