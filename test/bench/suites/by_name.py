"""Scoring by name should cost what a subselect costs, for a whole table and for a single row."""

import math
from collections import defaultdict
from functools import partial
from itertools import product

import report
from context import Context
from database import MODEL, Database
from datasets import synthetic
from measure import seconds
from recipes import recipe_for

ROWS, STATEMENTS, REPEATS = 200_000, 2_000, 7
NAME = "ensemble_bench"

# The cheapest model shows the overhead most, and the others are stored out of line.
LEARNERS = ("logistic_regression", "gradient_boosting", "random_forest")
FORMS = {
    "subselect": f"(SELECT model FROM named WHERE name = '{NAME}')",
    "name": f"'{NAME}'",
    "ens_model": f"ens_model('{NAME}')",
}


def repeat(database: Database, statement: str, count: int) -> None:
    for _ in range(count):
        database.run(statement)


def compare(database: Database, table: str) -> dict[tuple[str, str], float]:
    """The best time in µs of each workload and form. Forms take turns, so they share the noise."""
    statements = {}
    for form, model in FORMS.items():
        scan = f"SELECT sum(ens_predict_proba({model}, t)) FROM {table} t"
        single = f"SELECT ens_predict_proba({model}, t) FROM first_row t"
        database.run(f"PREPARE by_{form} AS {single}")
        statements["a row of a scan", form] = (scan, 1, ROWS)
        statements["a one-row query", form] = (single, STATEMENTS, STATEMENTS)
        statements["a prepared one", form] = (f"EXECUTE by_{form}", STATEMENTS, STATEMENTS)

    best: dict[tuple[str, str], float] = defaultdict(lambda: math.inf)
    with database.one_core():
        for _, key in product(range(REPEATS), sorted(statements)):
            statement, count, rows = statements[key]
            taken = seconds(partial(repeat, database, statement, count))
            best[key] = min(best[key], taken * 1e6 / rows)
    database.run("DEALLOCATE ALL")
    return best


def run(context: Context) -> None:
    database, data = context.database, synthetic("narrow", 10_000, ROWS)
    learners = [learner for learner in LEARNERS if context.wants(data, learner)]
    if not (database and learners):
        return
    table = database.table(data, "test")
    database.run(f"CREATE TEMP TABLE first_row AS TABLE {table} LIMIT 1")
    database.run("CREATE TABLE IF NOT EXISTS named (name text PRIMARY KEY, model bytea)")

    rows = []
    for learner in learners:
        if math.isnan(database.fit_recipe(recipe_for(learner, data), data).loss):
            continue
        database.run(f"TRUNCATE named; INSERT INTO named VALUES ('{NAME}', {MODEL} || '')")
        database.run(f"SELECT ens_save('{NAME}', {MODEL})")
        best = compare(database, table)
        database.run(f"SELECT ens_drop('{NAME}')")
        for (workload, form), cost in best.items():
            baseline = best[workload, "subselect"]
            if form != "subselect":
                rows.append((learner, workload, form, cost / baseline, cost, baseline))
    header = ["model", "workload", "form", "against a subselect", "µs", "subselect µs"]
    report.table("Scoring by name", header, sorted(rows, key=lambda row: -row[3]))

    query = f"EXPLAIN SELECT sum(ens_predict_proba('{NAME}', t)) FROM {table} t"
    parallel = any("Parallel Seq Scan" in line for (line,) in database.run(query))
    print(f"\nParallel plan by name for a scan of {ROWS} rows: {'yes' if parallel else 'NO'}")
