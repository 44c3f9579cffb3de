"""Tables as they come: raw prose, ids, every column as text, and growth with rows and levels.

--learners chooses among TEXT_RECIPES by name, and --sets also matches "growth".
"""

from fnmatch import fnmatch

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

import report
from context import Context
from database import MODEL, Database, fit_cost
from datasets import Dataset, rows
from measure import Result, best_seconds

# data set: (our function, the metric, its target)
TARGETS = {
    "sms_spam": ("ens_stack_fit", "accuracy", 0.985),
    "amazon_access": ("ens_stack_fit", "roc_auc", 0.87),
}
TEXT_RECIPES = ("gradient_boosting", "ridge", "blend")

# Both do a fixed amount of work for each row, whatever they find.
GROWTH_RECIPES = (
    "gradient_boosting(n_estimators=50, early_stopping=false)",
    "logistic_regression(max_iter=20)",
)
GROWTH_ROWS = (200_000, 2_000_000)
GROWTH_COLUMNS = {
    "a level for two rows": "'id' || i / 2",
    "1,000 levels": "'id' || i % 1000",
    "prose": "concat_ws(' ', 'w' || i % 7, 'w' || i % 101, 'w' || i % 1009, 'w' || i % 10007)",
}


def tf_idf_error(data: Dataset, threads: int) -> Result:
    """Words and word pairs under a logistic regression, timed from strings in memory."""
    (column,) = data.features("text")
    train, test = rows(data, "train"), rows(data, "test")
    model = make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True, dtype=np.float32),
        LogisticRegression(C=10),
    )
    with threadpool_limits(threads):
        taken = best_seconds(lambda: model.fit(train[column], train[data.label]))
    return Result(taken, float(np.mean(model.predict(test[column]) != test[data.label])))


def raw_reviews(context: Context, data: Dataset) -> None:
    ours = context.fit("ens_blend_fit", data, metric="error_rate")
    theirs = tf_idf_error(data, context.peers.threads)
    row = report.Comparison("default blend", data.name, "tf-idf, logistic", ours, theirs)
    report.comparisons("Raw prose: the loss is the test error rate", [row])


def targets(context: Context, sets: list[Dataset]) -> None:
    lines = []
    for data in sets:
        function, metric, target = TARGETS[data.name]
        result = context.fit(function, data, metric=metric)
        lines.append((data.name, function, metric, result.loss, target, result.seconds))
    if lines:
        report.table("Short text and ids", ["data", "by", "metric", "score", "target", "s"], lines)


def loss_with(database: Database, data: Dataset, recipe: str, cast: str) -> float:
    """The test loss when every feature column, in training and in testing, has that cast."""
    columns = ", ".join(f'"{c}"{"" if c == data.label else cast}' for c in data.columns)
    task = "regression" if data.regression else "classification"
    tables = {part: database.table(data, part) for part in ("train", "test")}
    with database.connection.transaction(force_rollback=True):
        for part, table in tables.items():
            database.run(f"CREATE TEMPORARY VIEW {part} AS SELECT {columns} FROM {table}")
        fit = "ens_fit('train', %s, %s, task => %s)"
        database.run("TRUNCATE models")
        database.run(f"INSERT INTO models SELECT {fit}", data.label, recipe, task)
        return database.value(f"SELECT ens_score({MODEL}, 'test')")


def cast_to_text(context: Context, database: Database) -> None:
    lines = []
    for data in context.data_sets():
        for recipe in TEXT_RECIPES:
            has_types = len(data.features("text")) < len(data.columns) - 1
            if has_types and context.wants(data, recipe):
                report.progress(f"{recipe} on {data} as text")
                typed, text = (loss_with(database, data, recipe, cast) for cast in ("", "::text"))
                lines.append((str(data), recipe, text / typed, typed, text))
    if lines:
        lines.sort(key=lambda line: report.worst_first(line[2]))
        header = ["data", "recipe", "text/typed", "typed loss", "text loss"]
        report.table("Every feature column cast to text", header, lines)
        print(f"\n{sum(line[2] < 1.02 for line in lines)} of {len(lines)} lose less than 2%.")


def growth(database: Database, threads: int) -> None:
    lines = []
    for name, expression in GROWTH_COLUMNS.items():
        report.progress(f"growth with {name}")
        costs: dict[str, list[tuple[float, float]]] = {recipe: [] for recipe in GROWTH_RECIPES}
        for count in GROWTH_ROWS:
            database.run(f"""
                DROP TABLE IF EXISTS growth;
                CREATE UNLOGGED TABLE growth AS
                SELECT x, sin(i) AS a, cos(3 * i) AS b,
                       hashtext(x) / 2e9 + sin(i) + sin(7.7 * i) > 0 AS y
                FROM generate_series(1, {count}) AS n, CAST(n AS float8) AS i,
                     LATERAL (SELECT {expression} AS x FROM (SELECT n AS i) AS whole) AS text""")
            database.run("VACUUM (FREEZE, ANALYZE) growth")
            for recipe, measured in costs.items():
                measured.append(fit_cost("growth", recipe, threads))
        for recipe, ((small_s, small_mb), (large_s, large_mb)) in costs.items():
            ratios = (large_s / small_s, large_mb / small_mb)
            lines.append((name, recipe.partition("(")[0], *ratios, large_s, large_mb))
    database.run("DROP TABLE growth")
    title = f"Growth from {GROWTH_ROWS[0]:,} rows to {GROWTH_ROWS[1]:,}"
    report.table(title, ["text column", "learner", "time ratio", "memory ratio", "s", "MB"], lines)


def run(context: Context) -> None:
    real = {data.name: data for data in context.real if context.wants(data, "blend")}
    if "imdb" in real:
        raw_reviews(context, real["imdb"])
    targets(context, [real[name] for name in TARGETS if name in real])
    if context.database:
        cast_to_text(context, context.database)
        if any(fnmatch("growth", pattern) for pattern in context.sets):
            growth(context.database, context.peers.threads)
