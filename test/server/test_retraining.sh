# shellcheck shell=bash
# A retrain among other sessions, and in a server that dies.

new_server main
sql main 'CREATE EXTENSION ensemble'
sql main <test/server/fixture.sql
sql main >/dev/null <<'SQL'
SELECT ens_save('churn', forest), ens_save('other', forest) FROM fitted;
CALL times_change();

-- Whoever holds lock 1 stops a retrain in its scan. Lock 2 stops it once its version is written.
CREATE VIEW gated AS
SELECT * FROM customers WHERE (SELECT pg_advisory_xact_lock_shared(1)::text) = '';
CREATE FUNCTION wait_for_lock_2() RETURNS trigger LANGUAGE plpgsql AS
$$ BEGIN PERFORM pg_advisory_xact_lock_shared(2); RETURN NULL; END $$;
CREATE TRIGGER gate AFTER INSERT ON ens_retrain_log EXECUTE FUNCTION wait_for_lock_2();
SQL

state="SELECT (SELECT string_agg(version || ':' || live, ' ' ORDER BY version) FROM ens_models
               WHERE name = 'churn'),
              (SELECT last_version FROM ens_names WHERE name = 'churn'),
              (SELECT count(*) FROM ens_retrain_log WHERE name = 'churn'), (TABLE scored_by)"
untouched='1:true|1|0|forest'

# stall_retrain SESSION LOCK: the session gate_SESSION holds the lock.
stall_retrain() {
    connect "gate_$1" main
    connect "$1" main
    tell "gate_$1" "SELECT pg_advisory_lock($2)"
    send "$1" "SELECT outcome, version FROM ens_retrain('churn', 'gated')"
    await_lock main "$1"
}

stall_retrain scanning 1
kill_server main
start main
check 'killed in the scan, the server recovers with the old model' "$untouched" "$(sql main "$state")"

stall_retrain writing 2
check 'a retrain that has written its version does not block scoring' "$untouched" \
    "$(sql main "$state")"
sql main CHECKPOINT # so that the unfinished version is on disk
kill_server main
start main
check 'killed after the writing, it has no half-written version' "$untouched" "$(sql main "$state")"
check 'both kills were crashes' 2 "$(grep -c 'automatic recovery in progress' "$(host main)/server.log")"

stall_retrain first 1
connect second main
send second "SELECT outcome FROM ens_retrain('churn', 'customers')"
await_lock main second
check 'a second retrain of the name waits for the first' first \
    "$(sql main "SELECT holder.application_name FROM pg_stat_activity holder, pg_stat_activity waiter
                 WHERE waiter.application_name = 'second'
                   AND holder.pid = ANY (pg_blocking_pids(waiter.pid))")"
check 'neither blocks scoring' "$untouched" "$(sql main "$state")"
check 'nor a retrain of another name' promoted \
    "$(sql main "SELECT outcome FROM ens_retrain('other', 'customers')")"
tell gate_first 'SELECT pg_advisory_unlock(1)'
check 'the first promotes its model' 'promoted|2' "$(receive first)"
check 'the second starts from that one, and finds nothing new' unchanged "$(receive second)"
check 'so there is one new version' '1:false 2:true|2|2|' "$(sql main "$state")"
