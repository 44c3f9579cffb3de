"""A large model should cost the same a row however it reaches the scoring function."""

import math
from collections import defaultdict
from functools import partial
from itertools import product

import report
from context import Context
from database import MODEL, Database
from datasets import Dataset, synthetic
from measure import seconds
from recipes import recipe_for

ROWS, LARGE_ROWS = 100_000, 1_000_000
MODEL_BYTES = 20e6
REPEATS = 7

FORMS = {
    "subselect": "SELECT sum(ens_predict_proba((SELECT model FROM stored), t)) FROM {table} t",
    "join": "SELECT sum(ens_predict_proba(m.model, t)) FROM {table} t, stored m",
    "CTE": """WITH m AS MATERIALIZED (SELECT model FROM stored)
              SELECT sum(ens_predict_proba(m.model, t)) FROM {table} t, m""",
    "parameter": "SELECT sum(ens_predict_proba(%b, t)) FROM {table} t",
    "PL/pgSQL variable": """DO $$ DECLARE m bytea := (SELECT model FROM stored); BEGIN
                            PERFORM sum(ens_predict_proba(m, t)) FROM {table} t; END $$""",
}


def fit_large_forest(database: Database, data: Dataset) -> bool:
    """A small forest first, to learn how many trees make the size."""

    def fit(trees: int) -> bool:
        recipe = recipe_for("random_forest", data, n_estimators=trees)
        return not math.isnan(database.fit_recipe(recipe, data).loss)

    return fit(10) and fit(math.ceil(10 * MODEL_BYTES / database.value(f"SELECT length({MODEL})")))


def run(context: Context) -> None:
    database, data = context.database, synthetic("narrow", ROWS, ROWS)
    if not (database and context.wants(data, "random_forest") and fit_large_forest(database, data)):
        return
    table = database.table(data, "test")
    # A copy with default storage, as in a user's own table.
    database.run("DROP TABLE IF EXISTS ensemble_bench.stored, ensemble_bench.one_row")
    database.run("CREATE TABLE stored AS SELECT model || '' AS model FROM models; ANALYZE stored")
    database.run(f"CREATE TABLE one_row AS SELECT * FROM {table} LIMIT 1; ANALYZE one_row")
    model = database.value("SELECT model FROM stored")

    # Forms take turns, so that a noisy moment does not fall on one alone.
    best: dict[tuple[str, str], float] = defaultdict(lambda: math.inf)
    with database.one_core():
        for _, form, source in product(range(REPEATS), FORMS, (table, "one_row")):
            parameters = [model] if form == "parameter" else []
            query = partial(database.run, FORMS[form].format(table=source), *parameters)
            best[form, source] = min(best[form, source], seconds(query))

    # The one-row time is what a statement pays once, such as sending the parameter.
    cost = {form: (best[form, table] - best[form, "one_row"]) * 1e6 / ROWS for form in FORMS}
    rows = [
        (form, cost[form] / min(cost.values()), cost[form], 1e3 * best[form, "one_row"])
        for form in sorted(FORMS, key=cost.get, reverse=True)
    ]
    title = f"A {len(model) / 1e6:.1f}MB forest scoring {ROWS} rows"
    report.table(title, ["form", "against the cheapest", "µs/row", "ms/statement"], rows)

    large = database.table(synthetic("narrow", LARGE_ROWS), "train")
    plan = database.run("EXPLAIN " + FORMS["subselect"].format(table=large)).fetchall()
    parallel = any("Parallel Seq Scan" in line for (line,) in plan)
    print(f"\nParallel plan for a scan of {LARGE_ROWS} rows: {'yes' if parallel else 'NO'}")
