# shellcheck shell=bash
# A long fit can be watched from another connection, and tells psql how far it has got.

new_server main
sql main 'CREATE EXTENSION ensemble; CREATE ROLE stranger'
sql main <test/server/fixture.sql

endless="SELECT ens_fit('customers', 'churned',
    'mlp(hidden_layer_sizes=[512, 512], max_iter=100000, n_iter_no_change=100000)')"

connect trainer main
pid=$(ask trainer 'SELECT pg_backend_pid()')
send trainer "$endless"
await main "SELECT bool_or(percent > 0 AND time_left IS NOT NULL) FROM ens_progress"
check 'the view shows the fit' "$pid|training" "$(sql main 'SELECT pid, stage FROM ens_progress')"
check 'but only its process to a stranger' "$pid|||" "$(sql main 'SET ROLE stranger; TABLE ens_progress')"
sql main "SELECT pg_cancel_backend($pid)" >/dev/null
receive trainer >/dev/null
check 'a cancelled fit leaves the view' 0 "$(sql main 'SELECT count(*) FROM ens_progress')"
check 'and so does one that has ended' $'t\n0' \
    "$(sql main "BEGIN; SELECT ens_fit('customers', 'churned', 'random_forest') IS NOT NULL;
                 SELECT count(*) FROM ens_progress")"

# notices SETTINGS: how many progress notices come before a timeout.
notices() {
    { sql main "SET client_min_messages = notice; SET statement_timeout = 2600; $1; $endless" || true; } 2>&1 |
        grep -cE 'NOTICE:  training: [0-9]+%, about [0-9]+ s left' || true
}

check 'psql hears of its progress' 1 "$(notices 'SET application_name = psql')"
check 'pg_regress does not' 0 "$(notices "SET application_name = 'pg_regress/fit'")"
