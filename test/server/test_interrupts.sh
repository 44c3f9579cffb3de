# shellcheck shell=bash
# A timeout, a cancel or a termination ends any fit, and no thread or memory outlives it.
# The fits here would take hours, so one that fails to stop exhausts the harness's patience.

new_server main 'ensemble.threads = 3'
sql main <<'SQL'
CREATE EXTENSION ensemble;
\i test/fixtures.sql
CREATE TABLE large AS
SELECT noise(i, 1) AS a, noise(i, 2) AS b, noise(i, 3) > 0.5 AS flag, i % 300 AS code
FROM generate_series(1, 30000) AS i;

CREATE FUNCTION endless(recipe text) RETURNS text LANGUAGE sql
RETURN CASE WHEN recipe LIKE 'threshold%' -- which can only be outermost
            THEN 'threshold(' || repeat('stack(folds=100, meta=ridge, ', 4) || 'knn)))))'
            ELSE repeat('stack(folds=100, meta=ridge, ', 4) || recipe || '))))' END;
SQL
connect user main
backend=$(ask user 'SELECT pg_backend_pid()')
tell user '\set VERBOSITY terse
           SELECT'

n_threads() {
    echo $(($(ps -o nlwp= -p "$backend")))
}

has_workers() {
    (($(n_threads) > 1))
}

# check_times_out CLAIM MILLISECONDS CALL
check_times_out() {
    local answer
    answer=$(ask user "BEGIN; SET LOCAL statement_timeout = $2; SELECT $3; ROLLBACK")
    check "$1" 'ERROR:  canceling statement due to statement timeout, 1 thread' \
        "$answer, $(n_threads) thread"
}

for learner in $(sql main 'SELECT learner FROM recipes'); do
    check_times_out "a timeout stops $learner" 60 \
        "ens_fit('train', 'flag', endless(recipe), '{a, b, c}') FROM recipes WHERE learner = '$learner'"
done

for recipe in 'svm(max_samples=none, C=1e9, gamma=1000, tol=1e-6, max_iter=2e9)' \
    'gradient_boosting(n_estimators=100000, early_stopping=false, learning_rate=0.001)' \
    'mlp(max_iter=1e6, n_iter_no_change=1e6)' 'random_forest(n_estimators=20000, max_depth=8)'; do
    check_times_out "a timeout stops one long ${recipe%%(*}" 200 \
        "ens_fit('large', 'flag', '$recipe', '{a, b}')"
done

check_times_out 'a timeout stops cross-validation' 60 \
    "ens_cross_validate('train', 'flag', ARRAY[endless('knn')], features => '{a, b}')"
tell user 'CREATE VIEW slow AS SELECT a, flag FROM train WHERE pg_sleep(1000 * a) IS NOT NULL'
check_times_out 'a timeout stops the scan' 60 "ens_fit('slow', 'flag', 'ridge')"

start_endless_fit() {
    send user "SELECT ens_fit('train', 'flag', endless('knn'), '{a, b, c}')"
    eventually has_workers
}

start_endless_fit
sql main "SELECT pg_cancel_backend($backend)" >/dev/null
check 'a cancel stops a fit' 'ERROR:  canceling statement due to user request, 1 thread' \
    "$(receive user), $(n_threads) thread"

check '300 classes under a small memory cap are refused' \
    'ERROR:  the call needs more memory than ensemble.max_memory allows' \
    "$(ask user "BEGIN; SET LOCAL ensemble.max_memory = '16MB';
                 SELECT ens_stack_fit('large', 'code', task => 'classification'); ROLLBACK")"

check 'the connection still works' t \
    "$(ask user "SELECT ens_score(ens_fit('train', 'flag', 'ridge', '{a, b, c}'), 'test', 'accuracy') > 0.8")"

# Of every three fits, one fails on a worker and one during the scan.
tell user "CREATE VIEW broken AS SELECT a, 1 / (200 - i) AS b, c, flag, 0 AS day FROM train;
CREATE VIEW dated AS SELECT *, 0 AS day FROM train;
CREATE PROCEDURE fit_many(count integer) LANGUAGE plpgsql AS \$\$ BEGIN
    FOR i IN 1..count LOOP
        BEGIN
            PERFORM ens_fit(CASE i % 3 WHEN 0 THEN 'broken' ELSE 'dated' END::regclass, 'flag',
                            'blend(ridge, extra_trees(n_estimators=3))', '{a, b, c}',
                            time_col => CASE i % 3 WHEN 1 THEN 'day' END);
            ASSERT i % 3 = 2;
        EXCEPTION WHEN data_exception THEN
            ASSERT i % 3 < 2;
        END;
    END LOOP;
END \$\$"

kilobytes_after() {
    tell user "CALL fit_many($1)"
    ps -o rss= -p "$backend"
}

connect user main # a new process, in which no freed memory waits to hide a leak
backend=$(ask user 'SELECT pg_backend_pid()')
warm=$(kilobytes_after 200)
growth=$(($(kilobytes_after 1000) - warm))
check "memory levels off over 1000 fits (it grew by $growth kB)" 1 $((growth < 2000))

connect bystander main
tell bystander 'SELECT'
start_endless_fit
sql main "SELECT pg_terminate_backend($backend)" >/dev/null
eventually have_ended "$backend"
check 'terminating a fit leaves other connections alone' 1 "$(ask bystander 'SELECT 1')"
