\set ECHO none
-- Runs the blocks of a page that are fenced as sql, so that the docs cannot drift from the product.
-- From a pg_regress input:
--
--   \set page docs/guide.md
--   \i test/run-page.sql
--
-- Results and notices are dropped, since they change with the learners. Errors and warnings reach
-- the expected output. What the page creates is left for the caller to check and to remove.
\setenv page :page
\! sed -n '/^```sql$/,/^```$/{/^```/!p;}' "$page" >results/page.sql
\! test -s results/page.sql || echo "$page has no SQL blocks"
SET client_min_messages = warning;
\o /dev/null
\i results/page.sql
\o
RESET client_min_messages;
\set ECHO all
