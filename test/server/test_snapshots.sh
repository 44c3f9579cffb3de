# shellcheck shell=bash
# A name means the version that the caller's snapshot sees, on a primary and on a standby.

new_server primary
sql primary 'CREATE EXTENSION ensemble'
sql primary <test/server/fixture.sql
sql primary >/dev/null <<'SQL'
SELECT ens_save('churn', forest), ens_save('churn', linear, deploy => false) FROM fitted;

-- PL/pgSQL keeps this one call for a whole transaction.
CREATE FUNCTION described() RETURNS text LANGUAGE plpgsql AS $$ BEGIN
    RETURN CASE WHEN ens_describe('churn') ->> 'recipe' LIKE '%forest%' THEN 'forest' ELSE 'linear' END;
END $$;
CREATE FUNCTION before_and_after_a_wait() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    before text := described();
BEGIN
    PERFORM pg_advisory_xact_lock(1);
    RETURN before || '|' || described();
END $$;

CREATE ROLE scorer;
GRANT SELECT ON ens_versions TO scorer;
SQL
new_standby standby primary
connect writer primary

# write STATEMENTS: on the primary, and wait until the standby has them, committed or not.
write() {
    tell writer "$1"
    sql primary "SELECT pg_logical_emit_message(true, 'flush', '')" >/dev/null
    catch_up standby primary
}

for server in primary standby; do
    reader=reader_$server
    connect "$reader" "$server"
    tell "$reader" 'PREPARE score AS SELECT model, described() FROM scored_by'
    sees() {
        check "$server: $1" "$2|$2" "$(ask "$reader" 'EXECUTE score')"
    }

    sees 'a prepared query scores with the live model' forest
    write "BEGIN; SELECT ens_deploy('churn', 2)"
    sees 'a deployment in progress neither blocks nor shows' forest
    write ROLLBACK
    sees 'nor does one that was rolled back' forest
    write "SELECT ens_deploy('churn', 2)"
    sees 'a committed one shows' linear

    tell "$reader" 'BEGIN ISOLATION LEVEL REPEATABLE READ; EXECUTE score'
    write "SELECT ens_rollback('churn')"
    sees 'REPEATABLE READ keeps its model' linear
    tell "$reader" 'COMMIT; BEGIN'
    sees 'until the next transaction' forest
    write "SELECT ens_deploy('churn', 2)"
    sees 'READ COMMITTED moves on with the next statement' linear
    tell "$reader" COMMIT

    # The writer begins before, and a later transaction ends before, the first of two snapshots.
    connect "gate_$server" "$server"
    tell "gate_$server" 'SELECT pg_advisory_lock(1)'
    write "BEGIN; SELECT ens_rollback('churn')"
    send "$reader" 'SELECT before_and_after_a_wait()'
    await_lock "$server" "$reader"
    write COMMIT
    tell "gate_$server" 'SELECT pg_advisory_unlock(1)'
    check "$server: PL/pgSQL moves on within one statement" 'linear|forest' "$(receive "$reader")"

    tell "$reader" 'SET ROLE scorer; SELECT described()'
    write 'REVOKE SELECT ON ens_versions FROM scorer'
    check "$server: a REVOKE elsewhere closes a warm cache" \
        'ERROR:  permission denied for table ens_versions' \
        "$(ask "$reader" 'SELECT described()' | sed -n 1p)"
    write 'GRANT SELECT ON ens_versions TO scorer'
done

check_error 'a standby cannot deploy' 'read-only transaction' standby "SELECT ens_deploy('churn', 2)"
check 'but it can train and evaluate' t \
    "$(sql standby "SELECT ens_fit('customers', 'churned', 'logistic_regression') = linear
                           AND ens_score('churn', 'customers', 'accuracy') > 0.9 FROM fitted")"

# Writers of one name take turns, also when the name is new.
connect rival primary
tell writer "BEGIN; SELECT ens_save('new', forest) FROM fitted"
send rival "SELECT ens_save('new', linear) FROM fitted"
await_lock primary rival
check 'a writer of another name does not wait' 1 \
    "$(sql primary "SELECT ens_save('other', linear) FROM fitted")"
tell writer COMMIT
check 'two saves at once get two numbers' 2 "$(receive rival)"
check 'and the later is live' 2 \
    "$(sql primary "SELECT version FROM ens_models WHERE name = 'new' AND live")"

tell rival 'BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1'
tell writer "SELECT ens_deploy('new', 1)"
check 'a writer with a stale snapshot fails, and does not drop what has gone live' \
    'ERROR:  could not serialize access due to concurrent update' \
    "$(ask rival "SELECT ens_drop('new', 1)" | sed -n 1p)"
