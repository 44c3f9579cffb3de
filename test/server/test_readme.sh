# shellcheck shell=bash
# The README's SQL on the demo's tables, and the demo itself.

new_server readme
sql readme '\i test/customers.sql'
page_sql README.md | sql readme >/dev/null
check 'both models predict new customers' 'auto|t churn|t' \
    "$(sql readme "SELECT name, ens_score(model, 'new_customers', 'roc_auc') > 0.85
                   FROM models ORDER BY name" | xargs)"

new_server demo
check 'the demo scores its blend' 1 "$(sql demo '\i test/demo.sql' | grep -c '^the blend| *8[0-9]')"
