"""Training time on synthetic tables of several shapes and sizes."""

from itertools import product

import report
from context import Context
from datasets import SHAPES, synthetic
from recipes import recipe_for

SMALL, MEDIUM, LARGE = 500, 30_000, 1_000_000
SVM_ROWS = 10_000  # past this the peers take minutes
BOOSTERS = ("lightgbm", "lightgbm-quantized", "xgboost")
SCIKIT = ("scikit-learn", "onedal")

# learner: (peers, shapes at the small and medium sizes, shapes at the large size)
CASES = {
    "gradient_boosting": (BOOSTERS, tuple(SHAPES), ("narrow", "mixed", "regression")),
    "random_forest": (SCIKIT, tuple(SHAPES), ()),
    "extra_trees": (SCIKIT, tuple(SHAPES), ()),
    "logistic_regression": (SCIKIT, ("narrow", "wide", "mixed", "multiclass"), ("narrow",)),
    "ridge": (SCIKIT, ("regression",), ("regression",)),
    "linear_svm": (SCIKIT[:1], ("narrow", "wide"), ()),  # oneDAL has neither this nor mlp
    "mlp": (SCIKIT[:1], ("narrow", "wide", "regression"), ()),
    "svm": (SCIKIT, ("narrow", "regression"), ()),
    "knn": (SCIKIT, ("narrow", "wide"), ()),
}
# These fit in about the time that it takes to read the table, which the peers do not have to.
SCAN_BOUND = ("logistic_regression", "ridge", "knn")


def run(context: Context) -> None:
    rows = []
    for size, shape, learner in product((SMALL, MEDIUM, LARGE), SHAPES, CASES):
        peers, shapes, large_shapes = CASES[learner]
        data = synthetic(shape, min(size, SVM_ROWS) if learner == "svm" else size)
        included = large_shapes if size == LARGE else shapes
        if shape not in included or not context.wants(data, learner):
            continue
        recipe = recipe_for(learner, data)
        ours = context.fit_recipe(recipe, data)
        results = {peer: context.peers.run("train", peer, data, recipe) for peer in peers}
        rows += [report.Comparison(learner, str(data), p, ours, results[p]) for p in peers]

        if learner in SCAN_BOUND and context.database:
            peer = min(results, key=results.get)
            seconds = results[peer].seconds + context.database.copy_out_seconds(data)
            theirs = results[peer]._replace(seconds=seconds)
            rows.append(report.Comparison(learner, str(data), f"{peer} + COPY", ours, theirs))
    report.comparisons("Training: our whole statement against the peer's fit from memory", rows)
