"""Each learner's parameters, under scikit-learn's names. Both sides are built from these."""

from dataclasses import dataclass
from typing import Any

from datasets import Dataset

# Spelled out, so that a change of default on either side cannot skew a comparison.
PARAMETERS: dict[str, dict[str, Any]] = {
    "random_forest": {"n_estimators": 100, "max_features": "sqrt", "min_samples_leaf": 1},
    "extra_trees": {"n_estimators": 100, "max_features": "sqrt", "min_samples_leaf": 1},
    "decision_tree": {"max_depth": 8, "min_samples_leaf": 20},
    "gradient_boosting": {
        "n_estimators": 100,
        "max_leaf_nodes": 31,
        "learning_rate": 0.1,
        "min_samples_leaf": 20,
        "subsample": 1.0,
        "max_features": 1.0,
        "l2_regularization": 0.0,
        "early_stopping": False,
    },
    "logistic_regression": {"C": 1.0, "max_iter": 1000},
    "ridge": {"alpha": 1.0},
    "linear_svm": {"C": 1.0},
    "svm": {"kernel": "rbf", "C": 1.0, "gamma": "scale"},
    "bernoulli_nb": {"alpha": 1.0},
    "gaussian_nb": {"var_smoothing": 1e-9},
    "multinomial_nb": {"alpha": 1.0},
    "knn": {"n_neighbors": 15, "weights": "uniform"},
    "mlp": {
        "hidden_layer_sizes": [100],
        "alpha": 0.0001,
        "batch_size": 200,
        "learning_rate_init": 0.001,
        "max_iter": 50,
        "early_stopping": False,
    },
}
FOR_REGRESSION: dict[str, dict[str, Any]] = {
    "random_forest": {"max_features": 1.0},
    "extra_trees": {"max_features": 1.0},
    "linear_svm": {"epsilon": 0.0},
    "svm": {"epsilon": 0.1},
}
CLASSES_ONLY = {"logistic_regression", "bernoulli_nb", "gaussian_nb", "multinomial_nb"}


@dataclass
class Recipe:
    learner: str
    parameters: dict[str, Any]

    def __str__(self) -> str:
        """As ens_fit takes it."""
        pairs = (f"{name}={str(value).lower()}" for name, value in self.parameters.items())
        return f"{self.learner}({', '.join(pairs)})"


def recipe_for(learner: str, data: Dataset, **changes: Any) -> Recipe:
    extra = FOR_REGRESSION.get(learner, {}) if data.regression else {}
    return Recipe(learner, PARAMETERS[learner] | extra | changes)
