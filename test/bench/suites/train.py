"""Training time on synthetic tables of several shapes and sizes."""

import math
from itertools import product

import report
from context import Context
from datasets import SHAPES, Dataset, synthetic
from measure import Result
from recipes import recipe_for

SMALL, MEDIUM, LARGE = 500, 30_000, 1_000_000
SVM_ROWS = 10_000  # past this the peers take minutes
BOOSTERS = ("lightgbm", "lightgbm-quantized", "xgboost")
SCIKIT = ("scikit-learn", "onedal")
FOREST_SHAPES = ("narrow", "wide", "mixed", "multiclass", "regression")

# learner: (peers, shapes at the small and medium sizes, shapes at the large size)
CASES = {
    "gradient_boosting": (BOOSTERS, tuple(SHAPES), ("narrow", "mixed", "regression")),
    "random_forest": (SCIKIT, FOREST_SHAPES, ()),
    "extra_trees": (SCIKIT, FOREST_SHAPES, ()),
    "logistic_regression": (SCIKIT, ("narrow", "wide", "mixed", "multiclass"), ("narrow",)),
    "ridge": (SCIKIT, ("regression",), ("regression",)),
    "linear_svm": (SCIKIT[:1], ("narrow", "wide"), ()),  # oneDAL has neither this nor mlp
    "gaussian_nb": (SCIKIT[:1], ("narrow", "multiclass"), ("narrow",)),
    "bernoulli_nb": (SCIKIT[:1], ("narrow",), ()),
    "mlp": (SCIKIT[:1], ("narrow", "wide", "regression"), ()),
    "svm": (SCIKIT, ("narrow", "regression"), ()),
    "knn": (SCIKIT, ("narrow", "wide"), ()),
}
# These fit in about the time that it takes to read the table, which the peers do not have to.
SCAN_BOUND = ("logistic_regression", "ridge", "linear_svm", "gaussian_nb", "bernoulli_nb", "knn")

# No one library has the fastest of all three, so the peers' time for a stack is the sum of their
# fits alone: five on four fifths of the rows, and one on all. Their predictions are not counted.
STACKED = ("gradient_boosting", "random_forest", "logistic_regression")
FITS_IN_A_STACK = 5


def compare_stacks(context: Context, data: Dataset) -> report.Comparison:
    members = [recipe_for(learner, data) for learner in STACKED]
    recipe = f"stack({', '.join(map(str, members))}, meta=logistic_regression, folds=5)"
    ours = context.fit("ens_fit", data, f"'{recipe}'")
    seconds = 0.0
    for member in members:
        peers = CASES[member.learner][0]
        fastest = min(context.peers.run("train", peer, data, member) for peer in peers)
        seconds += fastest.seconds * FITS_IN_A_STACK
    theirs = Result(seconds, math.nan)
    return report.Comparison("5-fold stack", str(data), "the fastest of each", ours, theirs)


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
    for data in (synthetic("narrow", MEDIUM), synthetic("mixed", MEDIUM)):
        if context.wants(data, "stack"):
            rows.append(compare_stacks(context, data))
    report.comparisons("Training: our whole statement against the peer's fit from memory", rows)
