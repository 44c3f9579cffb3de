# shellcheck shell=bash
# The registry survives pg_upgrade. UPGRADE_FROM can name the prefix of an older PostgreSQL.

: "${scratch:?}" "${installation:?}"
old_bin=${UPGRADE_FROM:-$installation}/bin

# Versions differ in whether checksums are the default, and pg_upgrade wants them alike.
as_owner "$old_bin/initdb" -D "$(host old)" -U postgres -A trust -E UTF8 --no-locale -kN >/dev/null
as_owner initdb -D "$(host new)" -U postgres -A trust -E UTF8 --no-locale -kN >/dev/null
for server in old new; do
    printf '%s\n' "listen_addresses = ''" 'fsync = off' 'client_min_messages = error' \
        >>"$(host "$server")/postgresql.conf"
done
cp "$scratch/template/postgresql.conf" "$(host new)"

PATH=$old_bin:$PATH start old
sql old >/dev/null <<'SQL'
CREATE EXTENSION ensemble;
\i test/server/fixture.sql
SELECT ens_save('churn', linear), ens_save('churn', forest) FROM fitted;
SELECT ens_retrain('churn', 'customers');
SQL
contents="SELECT name, version, live, created_at, md5(ens_model(name, version)) FROM ens_models ORDER BY 2;
          TABLE ens_retrain_log;
          SELECT sum(ens_predict_proba('churn', c) ORDER BY id) FROM customers c"
expected=$(sql old "$contents")
stop old

# It keeps its sockets in the working directory.
as_owner mkdir -m 700 "$scratch/upgrade"
log=$(as_owner env -C "$scratch/upgrade" pg_upgrade -N -U postgres -b "$old_bin" \
    -B "$installation/bin" -d "$(host old)" -D "$(host new)") || die "$log"

start new
check "from version $(<"$(host old)/PG_VERSION"): the same versions, log and predictions" \
    "$expected" "$(sql new "$contents")"
check 'numbering goes on, and rollbacks go back' '3|2|1' \
    "$(sql new "SELECT ens_save('churn', linear), ens_rollback('churn'), ens_rollback('churn') FROM fitted")"
check 'the same rows give the same model' t \
    "$(sql new "SELECT forest = ens_fit('customers', 'churned', 'random_forest(n_estimators=40)') FROM fitted")"
