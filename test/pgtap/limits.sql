-- At each limit a fit works, and just past it there is a refusal that needs little memory.
BEGIN;
\ir ../fixtures.sql
SELECT * FROM no_plan();
SET LOCAL ensemble.max_memory = '100MB';

CREATE FUNCTION refuses(call text, pattern text) RETURNS text LANGUAGE sql
RETURN throws_matching('SELECT ' || call, pattern, pattern);

CREATE VIEW classes AS SELECT i % 7 AS a, 'c' || i AS label, i FROM generate_series(1, 1001) AS i;
CREATE VIEW most_classes AS SELECT * FROM classes WHERE i <= 1000;
SELECT is(jsonb_array_length(ens_describe(ens_fit('most_classes', 'label', 'gaussian_nb')) -> 'classes'),
          1000, '1000 classes');
SELECT refuses($$ ens_fit('classes', 'label', 'gaussian_nb') $$, 'more than 1000');

CREATE TABLE wide AS
SELECT array_fill(i::real, '{20000}') AS most, array_fill(i::real, '{20001}') AS too_many,
       i AS one_more, i > 2 AS flag
FROM generate_series(1, 4) AS i;
SELECT results_eq($$ SELECT ens_predict(m, wide, NULL::boolean) FROM wide, ens_fit('wide', 'flag', 'gaussian_nb', '{most}') AS m $$,
                  'SELECT flag FROM wide', '20000 features');
SELECT refuses($$ ens_fit('wide', 'flag', 'ridge', '{too_many}') $$, '20001 numbers.* 20000');
SELECT refuses($$ ens_fit('wide', 'flag', 'ridge', '{most, one_more}') $$, '20001 features, and the limit is 20000');

SELECT is(count(*), 256::bigint, '256 members')
FROM ens_members(ens_vote_fit('train', 'flag', array_fill('gaussian_nb'::text, '{256}'))) WHERE level = 1;
SELECT refuses($$ ens_vote_fit('train', 'flag', array_fill('gaussian_nb'::text, '{257}')) $$, '256');
SELECT refuses($$ ens_stack_fit('most_classes', 'label', array_fill('gaussian_nb'::text, '{33}')) $$,
               'features, and the limit is 32767');

SELECT lives_ok($$ SELECT ens_fit('train', 'flag', repeat('vote(', 7) || 'ridge' || repeat(')', 7)) $$, '8 levels');
SELECT refuses($$ ens_fit('train', 'flag', repeat('vote(', 8) || 'ridge' || repeat(')', 8)) $$, 'more than 8 deep');
SELECT refuses($$ ens_vote_fit('train', 'flag', ARRAY[repeat('vote(', 7) || 'ridge' || repeat(')', 7)]) $$,
               'more than 8 deep');
SELECT lives_ok($$ SELECT ens_fit('train', 'flag', rpad('ridge', 65536)) $$, 'a recipe of 65536 bytes');
SELECT refuses($$ ens_fit('train', 'flag', rpad('ridge', 65537)) $$, 'the limit is 65536');

SELECT refuses($$ ens_fit('train', 'flag', 'mlp(hidden_layer_sizes=[8192, 8192, 8192])') $$, 'too large to store');
SELECT refuses($$ ens_fit('most_classes', 'label', 'random_forest(n_estimators=100000, max_leaf_nodes=none)') $$,
               'too large to store');
SELECT refuses($$ ens_fit('train', 'flag', 'mlp(hidden_layer_sizes=[8192, 8192])') $$, 'ensemble.max_memory');

SELECT * FROM finish();
ROLLBACK;
