"""A table larger than memory, and a model for each of a thousand groups."""

import os

import numpy as np
import pandas as pd
from sklearn import ensemble, linear_model, pipeline, preprocessing, tree
from threadpoolctl import threadpool_limits

import report
from context import Context
from database import Database
from measure import Result, best_seconds, log_loss, seconds

SCALE = float(os.environ.get("BENCH_SCALE", "1"))  # less than 1 for a quick check
TABLE_ROWS, SAMPLE_ROWS = int(20_000_000 * SCALE), int(500_000 * SCALE)
GROUPS, GROUP_ROWS = int(1000 * SCALE), 200
FEATURES = [f"x{i}" for i in range(8)]

SAMPLED = (
    "gradient_boosting(n_estimators=100, learning_rate=0.1, early_stopping=false)",
    "logistic_regression",
)
GROUPED = {
    "logistic_regression(C=1)": lambda: pipeline.make_pipeline(
        preprocessing.StandardScaler(), linear_model.LogisticRegression()
    ),
    "decision_tree(max_depth=4, min_samples_leaf=10)": lambda: tree.DecisionTreeClassifier(
        max_depth=4, min_samples_leaf=10
    ),
    "random_forest(n_estimators=20, max_features=sqrt, min_samples_leaf=5)": lambda: (
        ensemble.RandomForestClassifier(20, min_samples_leaf=5)
    ),
}


def make_table(database: Database, rows: int, groups: int) -> str:
    """Kept for later runs on this server. Each group has a slope of its own."""
    name = f"large_{rows}_{groups}"
    if database.value("SELECT to_regclass(%s)", f"ensemble_bench.{name}") is None:
        columns = ", ".join(f"(2 * random() - 1)::float4 AS {x}" for x in FEATURES)
        database.run("SELECT setseed(0)")
        database.run(f"""
            CREATE UNLOGGED TABLE {name} AS
            SELECT *, random() < 1 / (1 + exp(-3 * cos(g) * x0 - 2 * x1 - 2 * x2 * x3)) AS y
            FROM (SELECT mod(i, {groups}) AS g, {columns} FROM generate_series(1, {rows}) i) r""")
        database.run(f"VACUUM (FREEZE, ANALYZE) {name}")
    return name


def time_sampling(database: Database) -> None:
    table, sample = make_table(database, TABLE_ROWS, 1), make_table(database, SAMPLE_ROWS, 1)
    counts = ", ".join(f"count({column})" for column in (*FEATURES, "y"))
    database.run("SET ensemble.max_memory = '512MB'; SET jit = off")
    with database.one_core():
        scan = best_seconds(lambda: database.run(f"SELECT {counts} FROM {table}"), budget=10)

    def fit(source: str, recipe: str, max_rows: int | None) -> float:
        call = "SELECT length(ens_fit(%s, 'y', %s, %s, max_rows => %s))"
        return best_seconds(lambda: database.run(call, source, recipe, FEATURES, max_rows))

    rows = []
    for recipe in SAMPLED:
        alone, whole = fit(sample, recipe, None), fit(table, recipe, SAMPLE_ROWS)
        rows.append((recipe.split("(")[0], whole, scan, alone, whole / (scan + alone)))
    database.run("RESET ensemble.max_memory; RESET jit")
    report.table(
        f"A sample of {SAMPLE_ROWS} rows from {TABLE_ROWS}, in 512MB",
        ["learner", "with max_rows s", "plain scan s", "sample's fit s", "ratio to their sum"],
        rows,
    )


def peer_loop(frame: pd.DataFrame, recipe: str) -> Result:
    """Only the fits are timed: each group's arrays are ready in memory."""
    groups = [(g[FEATURES].to_numpy(), g["y"].to_numpy(int)) for _, g in frame.groupby("g")]
    models = []
    with threadpool_limits(1):
        GROUPED[recipe]().fit(*groups[0])
        elapsed = seconds(lambda: models.extend(GROUPED[recipe]().fit(x, y) for x, y in groups))
    losses = [log_loss(y, m.predict_proba(x)) for m, (x, y) in zip(models, groups, strict=True)]
    return Result(elapsed, float(np.mean(losses)))


def score_by_join(database: Database, table: str) -> tuple[float, float, int]:
    """The seconds, the loss, and how many models were decoded."""
    messages: list[str] = []

    def hear(notice: object) -> None:
        messages.append(getattr(notice, "message_primary", ""))

    query = f"""SELECT avg(-ln(greatest(ens_predict_proba(model, r, y), 1e-15)))
                FROM {table} r JOIN group_models USING (g)"""
    database.connection.add_notice_handler(hear)
    database.run("SET client_min_messages = debug1")
    with database.one_core():
        loss = database.value(query)
        elapsed = best_seconds(lambda: database.run(query))
    database.run("RESET client_min_messages")
    database.connection.remove_notice_handler(hear)
    return elapsed, loss, sum("decoded a model" in message for message in messages)


def time_groups(database: Database) -> None:
    table = make_table(database, GROUPS * GROUP_ROWS, GROUPS)
    frame = pd.DataFrame(database.run(f"TABLE {table}").fetchall(), columns=["g", *FEATURES, "y"])
    database.run("CREATE UNLOGGED TABLE IF NOT EXISTS group_models (g integer, model bytea)")
    database.run("ALTER TABLE group_models ALTER model SET STORAGE EXTERNAL")
    fits, joins = [], []
    for recipe in GROUPED:
        learner = recipe.split("(")[0]
        statement = f"""TRUNCATE group_models; INSERT INTO group_models
            SELECT g, ens_fit_agg(r, 'y', '{recipe}', '{{"exclude": ["g"]}}')
            FROM {table} r GROUP BY g"""
        elapsed = best_seconds(lambda s=statement: database.run(s))
        database.run("ANALYZE group_models")
        join_seconds, loss, decoded = score_by_join(database, table)
        ours, theirs = Result(elapsed, loss), peer_loop(frame, recipe)
        fits.append(report.Comparison(learner, table, "scikit-learn", ours, theirs))
        joins.append((learner, join_seconds, decoded))
    title = f"{GROUPS} groups of {GROUP_ROWS} rows: one GROUP BY against a loop (training loss)"
    report.comparisons(title, fits)
    report.table("Scoring every row by one join", ["learner", "s", "models decoded"], joins)


def run(context: Context) -> None:
    if context.database:
        time_groups(context.database)
        time_sampling(context.database)
