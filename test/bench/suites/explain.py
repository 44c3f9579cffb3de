"""Understanding a model: explaining a thousand rows in a query, importance, drift, the report."""

import math
from functools import partial

from sklearn.inspection import permutation_importance
from threadpoolctl import threadpool_limits

import estimators
import report
from context import Context
from database import MODEL, Database
from datasets import Dataset, synthetic
from measure import best_seconds
from recipes import Recipe, recipe_for

TRAIN_ROWS, TEST_ROWS, EXPLAINED_ROWS, REPEATS = 20_000, 5_000, 1_000, 5
LEARNERS = ("logistic_regression", "gradient_boosting", "blend")


def our_seconds(database: Database, data: Dataset) -> list[float]:
    table = database.table(data, "test")
    database.run(f"CREATE TABLE IF NOT EXISTS explained AS TABLE {table} LIMIT {EXPLAINED_ROWS}")
    database.run("ANALYZE explained; SET min_parallel_table_scan_size = 0")
    queries = (
        f"SELECT count(why) FROM (SELECT ens_explain({MODEL}, t) AS why FROM explained t) e",
        f"SELECT count(*) FROM ens_importance({MODEL}, '{table}', n_repeats => {REPEATS})",
        f"SELECT count(*) FROM ens_drift({MODEL}, '{table}')",
        f"SELECT length(ens_report({MODEL}, '{table}'))",
    )
    times = [best_seconds(partial(database.run, query)) for query in queries]
    database.run("RESET min_parallel_table_scan_size")
    return times


def peer_seconds(recipe: Recipe, data: Dataset, threads: int) -> list[float]:
    """LightGBM's TreeSHAP, which only trees have, and scikit-learn's permutation importance."""
    peer, m = estimators.library_for(recipe), estimators.matrices(recipe, data)
    with threadpool_limits(threads):
        model = estimators.fit(peer, recipe, data, m, threads)
        explain = partial(model.predict, m.test_x[:EXPLAINED_ROWS], pred_contrib=True)
        shuffle = partial(permutation_importance, model, m.test_x, m.test_y, n_repeats=REPEATS)
        return [best_seconds(explain) if peer == "lightgbm" else math.nan, best_seconds(shuffle)]


def run(context: Context) -> None:
    database, data = context.database, synthetic("narrow", TRAIN_ROWS, TEST_ROWS)
    rows = []
    for learner in LEARNERS:
        if not (database and context.wants(data, learner)):
            continue
        report.progress(f"explaining {learner}")
        recipe = recipe_for(learner, data) if learner != "blend" else None
        fitted = context.fit_recipe(recipe, data) if recipe else context.fit("ens_blend_fit", data)
        if not math.isnan(fitted.loss):
            theirs = peer_seconds(recipe, data, context.peers.threads) if recipe else [math.nan] * 2
            rows.append((learner, *our_seconds(database, data), *theirs))
    if rows:
        header = ["model", f"explain {EXPLAINED_ROWS} rows", "importance", "drift", "report"]
        title = f"Seconds on {TEST_ROWS} rows of {len(data.columns) - 1} columns"
        report.table(title, [*header, "peer explains", "peer importance"], rows)
