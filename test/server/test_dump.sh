# shellcheck shell=bash
# The registry and its grants survive pg_dump, by a superuser or by the database's owner.

: "${scratch:?}"

new_server old
new_server new
for server in old new; do
    sql "$server" 'CREATE ROLE owner LOGIN; CREATE ROLE scorer LOGIN; CREATE ROLE stranger LOGIN'
done

# new_database SERVER NAME: with the extension in a schema that needs quoting.
new_database() {
    sql "$1" <<SQL
CREATE DATABASE $2 OWNER owner;
ALTER DATABASE $2 SET search_path = public, "M L";
\c $2
CREATE SCHEMA "M L" AUTHORIZATION owner;
CREATE EXTENSION ensemble SCHEMA "M L";
SQL
}

new_database old original
PGDATABASE=original PGUSER=owner sql old >/dev/null <<'SQL'
\i test/server/fixture.sql
SELECT ens_save('churn', linear), ens_save('churn', forest), ens_save('churn', linear, false),
       ens_save('churn', linear, false), ens_drop('churn', 4)
FROM fitted;
SELECT ens_retrain('churn', 'customers');
GRANT USAGE ON SCHEMA "M L" TO scorer, stranger;
GRANT SELECT ON ens_versions, scored_by TO scorer;
SQL

contents="SELECT name, version, live, task, created_at, created_by, md5(ens_model(name, version))
          FROM ens_models ORDER BY name, version;
          TABLE ens_retrain_log;
          SELECT sum(ens_predict_proba('churn', c) ORDER BY id) FROM customers c"
expected=$(PGDATABASE=original sql old "$contents")

check_restored() {
    local -x PGDATABASE=$1 PGUSER=owner
    check "$1: the same versions, log and predictions" "$expected" "$(sql new "$contents")"
    check "$1: a grant came along" forest "$(PGUSER=scorer sql new 'TABLE scored_by')"
    PGUSER=stranger check_error "$1: and no more" 'permission denied for table ens_versions' new \
        "SELECT ens_model('churn')"
    check "$1: numbering goes on, and rollbacks go back" '5|2|1' \
        "$(sql new "SELECT ens_save('churn', linear), ens_rollback('churn'), ens_rollback('churn')
                    FROM fitted")"
}

sql new 'CREATE DATABASE plain OWNER owner; ALTER DATABASE plain SET search_path = public, "M L"'
pg_dump -h "$(host old)" original | PGDATABASE=plain sql new >/dev/null
check_restored plain

# Only a superuser can create the extension, and so comment on it. The owner does the rest.
new_database new by_owner
pg_dump -h "$(host old)" -U owner -Fc -f "$scratch/dump" original
pg_restore -l "$scratch/dump" | grep -vE ' (SCHEMA|EXTENSION) - ' >"$scratch/list"
pg_restore -h "$(host new)" -U owner -d by_owner --exit-on-error --no-comments -j 2 \
    -L "$scratch/list" "$scratch/dump"
check_restored by_owner
