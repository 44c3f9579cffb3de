"""What a model adds to a prepared query for one row, and to a connection's first call."""

import math
from functools import partial

import psycopg

import report
from context import Context
from database import MODEL, Database
from datasets import synthetic
from measure import best_seconds, seconds
from recipes import recipe_for
from suites.forms import fit_large_forest

ROWS, QUERIES = 30_000, 3000


def query_microseconds(database: Database, expression: str) -> float:
    query = f"SELECT {expression} FROM keyed t WHERE id = %s"

    def ask() -> None:
        for key in range(QUERIES):
            database.connection.execute(query, [key + 1], prepare=True)

    database.connection.prepare_threshold = 0
    taken = best_seconds(ask, budget=2)
    database.connection.prepare_threshold = None
    return taken * 1e6 / QUERIES


def first_call_milliseconds(expression: str) -> float:
    """The best of five connections, each of which has loaded the library and the catalogs."""
    times = []
    for _ in range(5):
        with psycopg.connect(autocommit=True) as connection:
            connection.execute("SET search_path = ensemble_bench, public; SELECT ens_learners()")
            query = f"SELECT {expression} FROM stored, keyed t WHERE id = %s"
            connection.execute(query, [0])
            times.append(seconds(partial(connection.execute, query, [1])))
    return 1e3 * min(times)


def run(context: Context) -> None:
    database, data = context.database, synthetic("narrow", ROWS)
    recipe = recipe_for("gradient_boosting", data, n_estimators=500)
    if not (database and context.wants(data)) or math.isnan(database.fit_recipe(recipe, data).loss):
        return
    database.run(f"""DROP TABLE IF EXISTS keyed, stored; CREATE TABLE keyed AS
                     SELECT row_number() OVER () AS id, * FROM {database.table(data, "train")};
                     ALTER TABLE keyed ADD PRIMARY KEY (id); ANALYZE keyed""")
    scored = query_microseconds(database, f"ens_predict_proba({MODEL}, t)")
    plain = query_microseconds(database, "x0")
    rows = [("500 trees, a prepared query by key, µs", scored / plain, scored, plain)]

    if fit_large_forest(database, data):
        database.run("CREATE TABLE stored AS SELECT model || '' AS model FROM models")
        first = first_call_milliseconds("ens_predict_proba(model, t)")
        detoasted = first_call_milliseconds("get_byte(model, 0)")
        rows.append(
            ("20MB, the first call against detoasting, ms", first / detoasted, first, detoasted)
        )
    report.table("Latency", ["what", "ratio", "with the model", "without"], rows)
