# shellcheck shell=bash
# ens_report in a real browser.

: "${scratch:?}"
command -v chromium >/dev/null || skip 'the report in a browser, since chromium is not installed'

new_server main
sql main >/dev/null <<'SQL'
CREATE EXTENSION ensemble;
\i test/fixtures.sql
CREATE VIEW shifted AS SELECT a, b + 0.5 AS b, c, flag FROM test;
CREATE VIEW many AS SELECT a, b, 'class ' || floor(14 * a) AS kind FROM points;
CREATE VIEW one_row AS SELECT * FROM test LIMIT 1;
CREATE VIEW "<img src=x>" AS
SELECT a AS "<script>alert(1)</script>", '</td><img src=x>' || c AS """><img src=x> &amp; é",
       CASE WHEN flag THEN '" onclick="alert(1)' ELSE '</svg><iframe>%s''' END AS "</title><u>"
FROM points;
SELECT ens_save(label, ens_stack_fit('train', label, '{ridge, knn, decision_tree}', features => '{a, b, c}'))
FROM unnest('{flag, grade, amount}'::text[]) AS label;
SQL

# browse EXPRESSION [WIDTH]: open that page. The browser can resolve no host's name.
browse() {
    sql main "SELECT $1" |
        sed '2s|<head>|&<script src="inspect_report.js"></script>|' >"$scratch/report.html"
    cp test/server/inspect_report.js "$scratch"
    timeout 60 chromium --headless --no-sandbox --user-data-dir="$scratch/browser" \
        --disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND' \
        --window-size="${2:-1200},900" --virtual-time-budget=5000 \
        --dump-dom "file://$scratch/report.html" 2>/dev/null |
        grep -oP 'findings \K[\w+/=]+' | base64 -d >"$scratch/findings"
}

# part ID: the text that the browser showed there.
part() {
    sed -n "s/^$1: //p" "$scratch/findings"
}

# shows CLAIM ID TEXT
shows() {
    check "$1" "$3" "$(part "$2" | grep -m1 -oF -- "$3" | head -1 || part "$2")"
}

cards() {
    grep -oP '^(roc|precision-recall|fit|residuals|calibration|importance|drift|leaderboard|confusion|errors|correlation)(?=:)' \
        "$scratch/findings" | xargs
}

browse "ens_report('flag', 'shifted')"
check 'two classes: no script, no request, and it fits the window' none "$(part faults)"
check 'it has every card' 'roc precision-recall calibration importance drift leaderboard confusion correlation' "$(cards)"
check "its figures are ens_score's" \
    "$(sql main "SELECT round(ens_score('flag', 'shifted', m)::numeric, 3) FROM unnest('{roc_auc, log_loss}'::text[]) m" | xargs)" \
    "$(part roc_auc) $(part log_loss)"
check "its matrix counts ens_predict's answers" \
    "$(sql main "SELECT count(*) FILTER (WHERE flag = actual AND ens_predict('flag', s, flag) = given)
                 FROM shifted s, unnest('{f, t}'::boolean[]) actual, unnest('{f, t}'::boolean[]) given
                 GROUP BY actual, given ORDER BY actual, given" | xargs)" \
    "$(part confusion | grep -oP '\d+(?= [\d.]+%)' | xargs)"
shows 'it names the column that drifted' summary 'The values of b have changed'
shows 'and what the top of its list holds' summary 'rates highest, 100.0% are true'

browse "ens_report('amount', 'test')" 500
check 'a regression, in a narrow window' none "$(part faults)"
check 'has residuals' 'fit residuals calibration importance drift leaderboard errors correlation' "$(cards)"
check "and ens_score's error" "$(sql main "SELECT round(ens_score('amount', 'test')::numeric, 3)")" "$(part rmse)"

browse "ens_report(ens_fit('many', 'kind', 'gaussian_nb'), 'many')"
check 'many classes, and no members' none "$(part faults)"
shows 'it says what it leaves out' confusion 'The 10 most confused of 14 classes'

for label in flag grade amount; do
    browse "ens_report('$label', 'one_row', CASE WHEN '$label' = 'amount' THEN 'r2' ELSE 'roc_auc' END)"
    check "one row of $label, where the metric is undefined" none "$(part faults)"
done

browse "ens_report(ens_blend_fit('\"<img src=x>\"', '</title><u>', '{ridge, knn}'), '\"<img src=x>\"')"
check 'markup in names, classes and values makes no element' none "$(part faults)"
check 'a label stays text' 'Predicting </title><u>' "$(part title)"
shows 'so does a column' importance '<script>alert(1)</script>'
shows 'with quotes, entities and accents' drift '"><img src=x> &amp; é'
shows 'a class' confusion '" onclick="alert(1)'
shows 'and another' confusion "</svg><iframe>%s'"

browse "replace(ens_report('flag', 'test', title => '<img src=x>'), '<h1>&#60;img src=x&#62;', '<h1><img src=x>')"
check 'so does a title' '<img src=x>' "$(part title)"
check 'markup that got through would be seen' 'attribute src, element img, request img-src' "$(part faults)"
