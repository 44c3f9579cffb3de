# shellcheck shell=bash
# docs/clusters.md on a coordinator whose partitions are on two other servers.

for server in coordinator shard_1 shard_2; do
    new_server "$server"
    sql "$server" <test/server/orders.sql
done
sql coordinator <<'SQL'
CREATE EXTENSION postgres_fdw;
ALTER TABLE orders RENAME TO local_orders;
INSERT INTO local_orders TABLE past_orders;
CREATE TABLE orders (LIKE local_orders) PARTITION BY HASH (id);
SQL
for n in 1 2; do
    page_sql docs/clusters.md 'On each shard server' | sql "shard_$n"
    sql coordinator <<SQL
CREATE SERVER shard_$n FOREIGN DATA WRAPPER postgres_fdw
    OPTIONS (host '$(host "shard_$n")', port '5432', dbname 'postgres', batch_size '1000');
CREATE USER MAPPING FOR postgres SERVER shard_$n;
CREATE FOREIGN TABLE orders_$n PARTITION OF orders FOR VALUES WITH (MODULUS 2, REMAINDER $((n - 1)))
    SERVER shard_$n OPTIONS (table_name 'orders');
SQL
done
sql coordinator 'INSERT INTO orders TABLE past_orders'
page_sql docs/clusters.md 'On the coordinator' | sql coordinator
train=$(page_sql docs/clusters.md 'Training and scoring through postgres_fdw')
sql coordinator "$train" >/dev/null

check 'the model has every shard, and not the key' '2|4000|["store", "channel", "amount", "items"]' \
    "$(sql coordinator "SELECT (SELECT count(*) FROM ens_members('returns') WHERE level = 1),
                               d -> 'rows', d -> 'features' FROM ens_describe('returns') d")"
check 'and predicts new rows' t \
    "$(sql coordinator "SELECT ens_score('returns', 'future_orders', 'roc_auc') > 0.93")"
check 'the shards train at once, and each sends one row' 2 \
    "$(sql coordinator 'EXPLAIN (ANALYZE, TIMING OFF, COSTS OFF)
                        SELECT array_agg(model ORDER BY shard) FROM orders_models' |
        grep -c 'Async Foreign Scan.*rows=1[. ]')"
check 'the shards score' 2 \
    "$(sql coordinator 'EXPLAIN (VERBOSE) SELECT id, risk FROM orders_risk' |
        grep -c 'Remote SQL: SELECT id, risk FROM public.orders_risk')"
check 'as one server does' 4000 \
    "$(sql coordinator "SELECT count(*) FROM orders_risk JOIN local_orders o USING (id)
                        WHERE risk = ens_predict_proba('returns', o)")"
check 'a fit on the partitioned table is the fit on its rows' t \
    "$(sql coordinator "SELECT bool_and(ens_predict_proba(remote, o) = ens_predict_proba(local, o))
                        FROM ens_fit('orders', 'returned', 'ridge', exclude => '{id}') remote,
                             ens_fit('local_orders', 'returned', 'ridge') local, local_orders o")"

# The second server has two partitions that hold rows, and one that is empty.
for server in coordinator shard_1 shard_2; do
    sql "$server" <test/server/uneven.sql
done
for placement in 1:1 2:2 3:2 4:2; do
    part=${placement%:*} server=shard_${placement#*:}
    sql "$server" "CREATE VIEW part_$part AS
                   SELECT ens_fit_agg(r, 'grade', 'logistic_regression') AS model
                   FROM (SELECT size, color, grade FROM uneven_rows WHERE part = $part) r"
    sql coordinator "CREATE FOREIGN TABLE part_$part (model bytea) SERVER $server"
done
check 'shards that lack classes and categories, or are empty, combine' '4|3|t' \
    "$(sql coordinator "SELECT count(*), count(model),
                               is_vote_of_uneven_parts(ens_combine(array_agg(model), weights => 'rows'))
                        FROM (TABLE part_1 UNION ALL TABLE part_2 UNION ALL
                              TABLE part_3 UNION ALL TABLE part_4) parts")"

sql shard_2 'ALTER TABLE ens_names ADD CHECK (last_version < 2)'
check_error 'a shard that cannot save is an error' 'violates check constraint' coordinator "$train"
stop shard_2
check_error 'so is one that is stopped' 'could not connect to server "shard_2"' coordinator "$train"
start shard_2
for server in coordinator shard_1 shard_2; do
    check "$server keeps its live model" '1|t' "$(sql "$server" 'SELECT version, live FROM ens_models')"
done

# The rest of the page needs only one server.
sql shard_1 >/dev/null <<SQL
$(page_sql docs/clusters.md 'Tables larger than memory')
$(page_sql docs/clusters.md 'A model for each group')
$(page_sql docs/clusters.md 'Combining models')
SQL
check 'each store gets its model' 5 "$(sql shard_1 'SELECT count(DISTINCT model) FROM store_models')"
