"""Scoring on one core: one call a row in SQL, against the peers' best case of one large batch."""

import math

from sklearn.linear_model import Ridge

import encode
import report
from context import Context
from database import MODEL
from datasets import Dataset, synthetic
from estimators import library_for
from measure import MISSING, Result, best_seconds, rmse
from recipes import Recipe, recipe_for

TRAIN_ROWS, TEST_ROWS = 30_000, 50_000
BOOSTED = {"n_estimators": 500}

# (what, shape, learner, parameters)
CASES = [
    ("500 boosted trees", "narrow", "gradient_boosting", BOOSTED),
    ("500 boosted trees", "wide", "gradient_boosting", BOOSTED),
    ("500 boosted trees", "mixed", "gradient_boosting", BOOSTED),
    ("500 boosted trees", "multiclass", "gradient_boosting", {"n_estimators": 100}),  # 5 a round
    ("100 of 255 leaves", "narrow", "gradient_boosting", {"max_leaf_nodes": 255}),
    ("deep forest", "narrow", "random_forest", {"n_estimators": 128}),
]
FUNCTIONS = {
    "binary": "ens_predict_proba",
    "multiclass": "ens_predict",
    "regression": "ens_predict_value",
}


def per_row(result: Result) -> Result:
    return result._replace(seconds=result.seconds * 1e6 / TEST_ROWS)


def scan(context: Context, data: Dataset, expression: str, loss: float) -> Result:
    database = context.database
    if database is None or math.isnan(loss):
        return MISSING
    query = f"SELECT count({expression}) FROM {database.table(data, 'test')} t"
    with database.one_core():
        return per_row(Result(best_seconds(lambda: database.run(query), budget=2), loss))


def score_ours(context: Context, recipe: Recipe, data: Dataset) -> Result:
    loss = context.fit_recipe(recipe, data).loss
    return scan(context, data, f"{FUNCTIONS[data.task]}({MODEL}, t)", loss)


def score_weighted_sum(context: Context, data: Dataset) -> Result:
    """scikit-learn's ridge regression, written out in SQL."""
    m = encode.native(data)
    model = Ridge().fit(m.x, m.y)
    weights = zip(data.features("real"), model.coef_, strict=True)
    terms = [f"{model.intercept_}::float8", *(f"{w}::float8 * {column}" for column, w in weights)]
    return scan(context, data, " + ".join(terms), rmse(m.test_y, model.predict(m.test_x)))


def run(context: Context) -> None:
    rows = []
    for what, shape, learner, parameters in CASES:
        data = synthetic(shape, TRAIN_ROWS, TEST_ROWS)
        if not context.wants(data, learner):
            continue
        recipe = recipe_for(learner, data, **parameters)
        ours = score_ours(context, recipe, data)
        for peer in (library_for(recipe), "onnxruntime"):
            theirs = per_row(context.peers.run("score", peer, data, recipe, threads=1))
            rows.append(report.Comparison(what, shape, peer, ours, theirs))

    data = synthetic("regression", TRAIN_ROWS, TEST_ROWS)
    if context.wants(data, "ridge"):
        ours = score_ours(context, recipe_for("ridge", data), data)
        theirs = score_weighted_sum(context, data)
        rows.append(report.Comparison("linear model", data.name, "the sum in SQL", ours, theirs))
    report.comparisons("Scoring on one core", rows, unit="µs/row")
