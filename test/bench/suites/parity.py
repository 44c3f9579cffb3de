"""Each learner's test loss against scikit-learn's or LightGBM's, with the same parameters."""

import encode
import report
from context import Context
from datasets import Dataset
from estimators import library_for
from recipes import CLASSES_ONLY, PARAMETERS, recipe_for

# Rows for both sides, so that no peer takes much over 20 s: (few levels, many levels).
MAX_ROWS = {
    "random_forest": (100_000, 10_000),
    "extra_trees": (100_000, 10_000),
    "linear_svm": (None, 15_000),
    "svm": (6_000, 6_000),
    "gaussian_nb": (None, 20_000),
    "knn": (50_000, 15_000),
    "mlp": (50_000, 8_000),
}


def applies(learner: str, data: Dataset) -> bool:
    if data.regression and learner in CLASSES_ONLY:
        return False
    if learner == "multinomial_nb":
        return not any((encode.numbers(data, part) < 0).any() for part in encode.PARTS)
    return True


def run(context: Context) -> None:
    rows = []
    for whole in (data for data in context.data_sets() if data.tabular):
        for learner in PARAMETERS:
            if not (context.wants(whole, learner) and applies(learner, whole)):
                continue
            few, many = MAX_ROWS.get(learner, (None, None))
            data = whole.capped(many if encode.has_many_levels(whole) else few)
            recipe = recipe_for(learner, data)
            peer = library_for(recipe)
            ours = context.fit_recipe(recipe, data)
            theirs = context.peers.run("train", peer, data, recipe)
            rows.append(report.Comparison(learner, str(data), peer, ours, theirs))
    report.comparisons("Parity: the same parameters on both sides", rows, by_loss=True)
