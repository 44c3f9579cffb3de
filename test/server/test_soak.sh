# shellcheck shell=bash
# Many clients score by name while the live model keeps changing: no error, no wrong answer, and
# memory levels off.

: "${scratch:?}"
[[ -n ${SOAK_SECONDS:-} ]] || skip 'the soak, which test/scripts/soak runs'

new_server main 'ensemble.cache_size = 1MB' 'ensemble.threads = 2'
sql main 'CREATE EXTENSION ensemble'
sql main <test/server/fixture.sql
sql main >/dev/null <<'SQL'
CREATE TABLE answers (id integer PRIMARY KEY, probability float8);
CREATE TABLE others AS SELECT id + 400 AS id, tenure + 1 AS tenure, calls, churned FROM customers;
CREATE SEQUENCE turns;

-- The answers come from the live model's bytes, in the transaction that makes it live.
CREATE PROCEDURE change_model(turn bigint DEFAULT nextval('turns')) LANGUAGE plpgsql AS $$ BEGIN
    IF turn % 3 = 1 THEN
        PERFORM ens_save('churn', ens_fit('customers', 'churned', seed => turn,
                         recipe => 'vote(random_forest(n_estimators=20), logistic_regression)'));
    ELSIF turn % 3 = 2 THEN
        UPDATE customers SET calls = (calls + 1) % 37 WHERE id = 1 + turn % 400;
        PERFORM ens_retrain('churn', 'customers', 'others', promote => 'always');
    ELSE
        PERFORM ens_rollback('churn');
    END IF;
    INSERT INTO answers
    SELECT id, ens_predict_proba(model, c) FROM ens_versions, customers c WHERE live AND id <= 50
    ON CONFLICT (id) DO UPDATE SET probability = excluded.probability;
END $$;
CALL change_model();
SQL

# A wrong or missing answer divides by zero.
cat >"$scratch/score.sql" <<'SQL'
\set id random(1, 50)
SELECT 1 / count(*) FROM (SELECT id, tenure, calls FROM customers) c JOIN answers USING (id)
WHERE id = :id AND ens_predict_proba('churn', c) = probability;
SQL

# The private memory of the largest of that application's server processes.
kilobytes() {
    sql main "SELECT format('/proc/%s/status', pid) FROM pg_stat_activity WHERE application_name = '$1'" |
        xargs grep -hoP '^RssAnon:\s*\K[0-9]+' | sort -n | tail -1
}

change_models_until() {
    while ((SECONDS < $1)); do
        tell trainer 'CALL change_model()'
    done
}

connect trainer main
start=$SECONDS
pgbench -h "$(host main)" -n -M prepared -c 16 -T $((SOAK_SECONDS + 3)) -f "$scratch/score.sql" \
    >"$scratch/pgbench.log" 2>&1 &
pgbench=$!

change_models_until $((start + SOAK_SECONDS / 2))
halfway=("$(kilobytes pgbench)" "$(kilobytes trainer)")
change_models_until $((start + SOAK_SECONDS))
finally=("$(kilobytes pgbench)" "$(kilobytes trainer)")

wait "$pgbench" || die "$(cat "$scratch/pgbench.log")"
scores=$(grep -oP 'actually processed: \K[0-9]+' "$scratch/pgbench.log")
changes=$(sql main 'SELECT last_value FROM turns')
check "$scores right answers over $changes changes of model" 1 $((scores > 0 && changes > 3))
check "a scorer's memory levels off (${halfway[0]} kB halfway, then ${finally[0]})" 1 \
    $((finally[0] - halfway[0] < 2000))
check "so does the trainer's (${halfway[1]} kB halfway, then ${finally[1]})" 1 \
    $((finally[1] - halfway[1] < 2000))
