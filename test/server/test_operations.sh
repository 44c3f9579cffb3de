# shellcheck shell=bash
# docs/operations.md does what it says, with the real pg_cron.

has_extension pg_cron || skip 'the page on operations, since pg_cron is not installed'

new_server main "shared_preload_libraries = 'pg_cron'" 'cron.use_background_workers = on' \
    "cron.host = '$(host main)'"
sql main 'CREATE EXTENSION ensemble; CREATE EXTENSION pg_cron; CREATE EXTENSION pgtap'
sql main <test/server/fixture.sql

output=$(page_sql docs/operations.md | sql main)
check "the page's pgTAP test passes" 3 "$(grep -c '^ok ' <<<"$output")"
check 'and its pg_regress test' t "$(tail -1 <<<"$output")"

live="SELECT version FROM ens_models WHERE name = 'churn' AND live"
check 'the rollback left version 1 live' 1 "$(sql main "$live")"
check 'batch scoring scored every row' 400 \
    "$(sql main 'SELECT count(*) FROM customers JOIN churn_scores USING (id) WHERE risk = churn_risk')"
check 'the trigger scores a new row' t \
    "$(sql main "BEGIN; INSERT INTO customers VALUES (0, 50, 20)
                 RETURNING churn_risk = ens_predict_proba('churn', customers); ROLLBACK")"

score="SELECT ens_predict('churn', '{\"tenure\": 99, \"calls\": 30}')"
check 'a viewer lists' 1 "$(sql main "SET ROLE model_viewer; $live")"
check_error 'but does not score' 'permission denied' main "SET ROLE model_viewer; $score"
check 'a scorer scores' true "$(sql main "SET ROLE model_scorer; $score")"
check_error 'but does not retrain' 'permission denied' main \
    "SET ROLE model_scorer; SELECT ens_retrain('churn', 'customers')"
check 'a function lends one model' t \
    "$(sql main 'SET ROLE support_desk; SELECT churn_risk((0, 99, 30, NULL, NULL)) > 0.5')"
check_error 'and no more' 'permission denied' main "SET ROLE support_desk; SELECT ens_model('churn')"

# run_job: run the page's job now. pg_cron has no finer time than the minute, except for this one.
run_job() {
    sql main "TRUNCATE cron.job_run_details; UPDATE cron.job SET schedule = '@reboot'"
    stop main
    start main
    await main "SELECT bool_or(status IN ('succeeded', 'failed')) FROM cron.job_run_details"
}

sql main <<'SQL'
CALL times_change();
ALTER ROLE model_trainer LOGIN;
UPDATE cron.job SET username = 'model_trainer';
ALTER TABLE customers RENAME calls TO complaints;
SQL
logged=$(sql main 'SELECT count(*) FROM ens_retrain_log')
run_job
check "a failed job's error is in pg_cron's log" t \
    "$(sql main "SELECT status = 'failed' AND return_message LIKE '%no column \"calls\"%'
                 FROM cron.job_run_details")"
check 'and it changed nothing' "1|2|$logged" \
    "$(sql main "SELECT ($live), count(*), (SELECT count(*) FROM ens_retrain_log) FROM ens_models")"

sql main 'ALTER TABLE customers RENAME complaints TO calls'
run_job
check "a job with the trainer's grants succeeds" succeeded \
    "$(sql main 'SELECT status FROM cron.job_run_details')"
check 'and promotes its model' '3|promoted' \
    "$(sql main "SELECT version, outcome FROM ens_retrain_log WHERE version = ($live)")"
check 'which has learnt the new pattern' false "$(sql main "$score")"
