"""The peer's estimator, and its input, for one of our recipes."""

from typing import Any

from sklearn import ensemble, linear_model, naive_bayes, neighbors, neural_network, svm, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler

import encode
from datasets import Dataset
from recipes import Recipe

# learner: (classifier, regressor)
SCIKIT_LEARN = {
    "random_forest": (ensemble.RandomForestClassifier, ensemble.RandomForestRegressor),
    "extra_trees": (ensemble.ExtraTreesClassifier, ensemble.ExtraTreesRegressor),
    "decision_tree": (tree.DecisionTreeClassifier, tree.DecisionTreeRegressor),
    "logistic_regression": (linear_model.LogisticRegression, None),
    "ridge": (linear_model.RidgeClassifier, linear_model.Ridge),
    "linear_svm": (svm.LinearSVC, svm.LinearSVR),
    "svm": (svm.SVC, svm.SVR),
    "bernoulli_nb": (naive_bayes.BernoulliNB, None),
    "gaussian_nb": (naive_bayes.GaussianNB, None),
    "multinomial_nb": (naive_bayes.MultinomialNB, None),
    "knn": (neighbors.KNeighborsClassifier, neighbors.KNeighborsRegressor),
    "mlp": (neural_network.MLPClassifier, neural_network.MLPRegressor),
}


def library_for(recipe: Recipe) -> str:
    return "lightgbm" if recipe.learner == "gradient_boosting" else "scikit-learn"


def matrices(recipe: Recipe, data: Dataset) -> encode.Matrices:
    if recipe.learner == "gradient_boosting":
        return encode.native(data)
    scaling = {"bernoulli_nb": "median", "multinomial_nb": "none"}.get(recipe.learner, "standard")
    return encode.one_hot(data, scaling, recipe.learner == "gaussian_nb")


def fit(peer: str, recipe: Recipe, data: Dataset, m: encode.Matrices, threads: int) -> Any:
    if peer.startswith("lightgbm"):
        model = lightgbm(recipe, data, threads).set_params(use_quantized_grad="quantized" in peer)
        return model.fit(m.x, m.y, categorical_feature=m.categories)
    if peer == "xgboost":
        return xgboost(recipe, data, m, threads).fit(m.x, m.y)
    return scikit_learn(recipe, data, m, threads).fit(m.x, m.y)


def lightgbm(recipe: Recipe, data: Dataset, threads: int) -> Any:
    from lightgbm import LGBMClassifier, LGBMRegressor  # absent from oneDAL's environment

    p = recipe.parameters
    return (LGBMRegressor if data.regression else LGBMClassifier)(
        n_estimators=p["n_estimators"],
        num_leaves=p["max_leaf_nodes"],
        learning_rate=p["learning_rate"],
        min_child_samples=p["min_samples_leaf"],
        reg_lambda=p["l2_regularization"],
        n_jobs=threads,
        verbose=-1,
    )


def xgboost(recipe: Recipe, data: Dataset, m: encode.Matrices, threads: int) -> Any:
    from xgboost import XGBClassifier, XGBRegressor  # absent from oneDAL's environment

    # XGBoost has no least number of rows a leaf, so it keeps its own guards against small ones.
    p = recipe.parameters
    return (XGBRegressor if data.regression else XGBClassifier)(
        n_estimators=p["n_estimators"],
        max_leaves=p["max_leaf_nodes"],
        learning_rate=p["learning_rate"],
        max_depth=0,
        grow_policy="lossguide",
        tree_method="hist",
        enable_categorical=True,
        feature_types=["c" if i in m.categories else "q" for i in range(m.x.shape[1])],
        n_jobs=threads,
    )


def scikit_learn(recipe: Recipe, data: Dataset, m: encode.Matrices, threads: int) -> Any:
    """Also oneDAL, which replaces these classes when it patches scikit-learn."""
    model = SCIKIT_LEARN[recipe.learner][data.regression](**recipe.parameters)
    wanted = {"n_jobs": threads, "random_state": 0, "cache_size": 1000, "probability": True}
    if recipe.learner == "logistic_regression":
        del wanted["n_jobs"]  # it would only start idle processes; the solver has its own threads
    model.set_params(**{name: wanted[name] for name in wanted.keys() & model.get_params().keys()})

    if data.regression and recipe.learner in ("linear_svm", "svm", "mlp"):
        if recipe.learner == "linear_svm":
            model.set_params(loss="squared_epsilon_insensitive")
        return TransformedTargetRegressor(model, transformer=StandardScaler(), check_inverse=False)
    if not data.regression and recipe.learner in ("linear_svm", "ridge"):
        # Given as a list, the folds may lack a very rare class.
        folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(m.x, m.y))
        return CalibratedClassifierCV(model, cv=folds, ensemble=False, n_jobs=threads)
    return model
