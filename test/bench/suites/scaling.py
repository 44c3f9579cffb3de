"""Two threads against one, ten times the rows, and peak memory beside LightGBM's."""

import multiprocessing
from pathlib import Path

import numpy as np

import estimators
import report
from context import Context
from database import Database, fit_cost
from datasets import Dataset, synthetic
from measure import process_megabytes
from recipes import recipe_for

ROWS = 1_000_000
THREADED = {
    "random_forest(n_estimators=20)": ROWS,
    "stack(gradient_boosting, random_forest(n_estimators=30), logistic_regression)": 100_000,
}


def compare_threads(database: Database) -> None:
    rows = []
    for recipe, count in THREADED.items():
        table = database.table(synthetic("narrow", count), "train")
        one, two = (fit_cost(table, recipe, threads)[0] for threads in (1, 2))
        rows.append((recipe.partition("(")[0], count, one / two, one, two))
    report.table("Two threads against one", ["what", "rows", "speedup", "one s", "two s"], rows)


def lightgbm_megabytes(data: Dataset, threads: int) -> float:
    """What its input and its fit add to a fresh process. The values do not matter to that."""
    model = estimators.lightgbm(recipe_for("gradient_boosting", data), data, threads)
    status = Path("/proc/self/status")
    before = process_megabytes(status.read_text())["VmRSS"]
    x = np.random.default_rng(0).standard_normal((ROWS, len(data.columns) - 1), dtype=np.float32)
    model.fit(x, x[:, 0] * x[:, 1] > x[:, 2])
    return process_megabytes(status.read_text())["VmHWM"] - before


def compare_sizes(database: Database, threads: int) -> None:
    data = synthetic("narrow", ROWS)
    table, recipe = database.table(data, "train"), str(recipe_for("gradient_boosting", data))
    database.run(f"""DROP TABLE IF EXISTS tenfold; CREATE UNLOGGED TABLE tenfold AS
                     SELECT t.* FROM {table} t, generate_series(1, 10)""")
    database.run("VACUUM (FREEZE, ANALYZE) tenfold")
    small, large = (fit_cost(name, recipe, threads) for name in (table, "tenfold"))
    database.run("DROP TABLE tenfold")
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        theirs = pool.apply(lightgbm_megabytes, (data, threads))
    rows = [
        ("1M rows", *small),
        ("10M rows", *large),
        ("ratio", large[0] / small[0], large[1] / small[1]),
        ("LightGBM with its input, 1M rows", "", theirs),
    ]
    report.table("Boosting: time and peak memory", ["what", "s", "MB"], rows)


def run(context: Context) -> None:
    if context.database and context.wants(synthetic("narrow", ROWS)):
        compare_threads(context.database)
        compare_sizes(context.database, context.peers.threads)
