# shellcheck shell=bash
# docs/clusters.md on a Citus coordinator with two workers.

has_extension citus || skip 'the Citus tests, since Citus is not installed'

for server in coordinator worker_1 worker_2; do
    new_server "$server" "shared_preload_libraries = 'citus'" \
        "citus.local_hostname = '$(host "$server")'" "citus.node_conninfo = 'sslmode=disable'" \
        'citus.enable_statistics_collection = off' 'citus.shard_count = 4' \
        'parallel_setup_cost = 0' 'min_parallel_table_scan_size = 0'
    sql "$server" 'CREATE EXTENSION citus'
done
sql coordinator >/dev/null <<SQL
SELECT citus_set_coordinator_host('$(host coordinator)', 5432);
SELECT citus_add_node('$(host worker_1)', 5432);
SELECT citus_add_node('$(host worker_2)', 5432);
\i test/server/orders.sql
INSERT INTO orders TABLE past_orders;
CREATE TABLE local_orders AS TABLE orders;
SQL
for section in 'Setting up Citus' 'Training on the shards' 'Scoring on the workers'; do
    page_sql docs/clusters.md "$section" | sql coordinator >/dev/null
done

check 'the model has every shard, and not the key' '4|4000|["store", "channel", "amount", "items"]' \
    "$(sql coordinator "SELECT (SELECT count(*) FROM ens_members('returns') WHERE level = 1),
                               d -> 'rows', d -> 'features' FROM ens_describe('returns') d")"
check 'and predicts new rows' t \
    "$(sql coordinator "SELECT ens_score('returns', 'future_orders', 'roc_auc') > 0.93")"

# scores MODEL TABLE: the query for a digest of every row's score.
scores() {
    echo "SELECT sum(hashtext(id || ':' || ens_predict_proba($1, o))) FROM $2 o"
}

single=$(sql coordinator "$(scores "'returns'" local_orders)")
for model in "'returns'" "ens_model('returns')" "(SELECT ens_model('returns'))" \
    "(SELECT model FROM ens_versions WHERE live)"; do
    check "$model scores as on one server" "$single" "$(sql coordinator "$(scores "$model" orders)")"
    check 'and on the workers' 4 \
        "$(sql coordinator "SET citus.explain_all_tasks = on;
                            EXPLAIN (VERBOSE) $(scores "$model" orders)" |
            grep -A1 'Query: .*ens_predict_proba' | grep -c 'Node: .*/worker_')"
done
check 'so does an UPDATE' "$single" \
    "$(sql coordinator "SELECT sum(hashtext(id || ':' || risk)) FROM orders")"
check 'and a query that a worker coordinates' "$single" \
    "$(sql worker_1 "$(scores "'returns'" orders)")"

sql coordinator 'CREATE ROLE scorer LOGIN; GRANT SELECT ON orders TO scorer'
PGUSER=scorer check_error "a worker's copy of the registry needs the grant" 'permission denied' \
    coordinator "$(scores "'returns'" orders)"
sql coordinator 'GRANT SELECT ON ens_versions TO scorer'
check 'which Citus passes on' "$single" \
    "$(PGUSER=scorer sql coordinator "$(scores "'returns'" orders)")"

# This gives each shard its own connection, and only one connection to a worker sees the new version.
replace="SET citus.force_max_query_parallelization = on; BEGIN;
         SELECT FROM ens_save('returns', ens_fit('orders', 'returned', 'logistic_regression',
                                                 exclude => '{risk}'))"
check_error 'shards never mix a new version with the old' 'transaction that changed the registry' \
    coordinator "$replace; $(scores "'returns'" orders)"
connect writer coordinator
tell writer "$replace"
replaced=$(ask writer "$(scores "'returns'" local_orders)")
check 'a subselect takes it to all of them' "$replaced" \
    "$(ask writer "$(scores "(SELECT ens_model('returns'))" orders)")"
check 'others score on with the old one' "$single" \
    "$(sql coordinator "$(scores "'returns'" orders)")"
tell writer COMMIT
check 'until the commit' "$replaced" "$(sql coordinator "$(scores "'returns'" orders)")"
check 'a rollback reaches the workers' "1 $single" \
    "$(sql coordinator "SELECT ens_rollback('returns'); $(scores "'returns'" orders)" | xargs)"

sql coordinator >/dev/null <<'SQL'
\i test/server/uneven.sql
CREATE TABLE "un%even" (key integer, n bigserial, size float8, color text, "it's 100%" text);
SELECT create_distributed_table('"un%even"', 'key');
CREATE TEMP TABLE keys AS
SELECT row_number() OVER (ORDER BY min(key)) AS part, min(key) AS key
FROM generate_series(1, 100) key GROUP BY get_shard_id_for_distribution_column('"un%even"', key);
INSERT INTO "un%even" (key, size, color, "it's 100%")
SELECT key, size, color, grade FROM uneven_rows JOIN keys USING (part);
SQL
check 'shards that lack classes and categories, or are empty, combine; a serial is no feature' \
    '4|3|t' "$(sql coordinator <<'SQL'
SELECT cardinality(models), cardinality(array_remove(models, NULL)),
       is_vote_of_uneven_parts(ens_combine(models, weights => 'rows'))
FROM ens_fit_shards('"un%even"', 'it''s 100%', 'logistic_regression', '{"exclude": ["key"]}',
                    parallel => false) AS models
SQL
)"

train=$(page_sql docs/clusters.md 'Training on the shards')
sql coordinator 'ALTER TABLE orders DROP risk; UPDATE orders SET items = -1 WHERE id = 1'
check_error 'one shard that fails is an error, with its cause' 'negative' coordinator \
    "SELECT ens_fit_shards('orders', 'returned', 'ridge', '{\"weight_col\": \"items\"}')"
check_error 'so are rows that the shards could not see yet' 'has changed or locked' coordinator \
    "BEGIN; DELETE FROM orders WHERE id = 1; $train"
check_error 'and a local table' 'is not a Citus table' coordinator \
    "SELECT ens_fit_shards('local_orders', 'returned', 'ridge')"
stop worker_2
check_error 'and a worker that is stopped' 'could not train on shard' coordinator "$train"
start worker_2
check 'after which the live model is the same' "1|2 $single" \
    "$(sql coordinator "UPDATE orders SET items = 1 WHERE id = 1;
                        SELECT max(version) FILTER (WHERE live), count(*) FROM ens_models;
                        $(scores "'returns'" orders)" | xargs)"

check 'ens_retrain works on a distributed table' 'promoted|2' "$(sql coordinator <<'SQL'
SELECT FROM ens_save('central', ens_fit('orders', 'returned', 'logistic_regression'));
INSERT INTO orders SELECT id, store, channel, amount, items, NOT returned FROM future_orders;
SELECT outcome, version FROM ens_retrain('central', 'orders');
SQL
)"
