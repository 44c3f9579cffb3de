"""What the peers are timed on. Each job takes (peer, data, threads, ...) and gives a Result."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn import ensemble, linear_model, naive_bayes, neural_network, svm
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import encode
import estimators
from datasets import Dataset
from measure import Result, best_seconds, log_loss, rmse
from recipes import Recipe


def timed_fit(fit: Callable[[], Any]) -> tuple[float, Any]:
    models = []
    return best_seconds(lambda: models.append(fit())), models[-1]


def predictor(model: Any, data: Dataset) -> Callable[[Any], np.ndarray]:
    return model.predict if data.regression else model.predict_proba


def loss(data: Dataset, m: encode.Matrices, predicted: np.ndarray) -> float:
    return (rmse if data.regression else log_loss)(m.test_y, predicted)


def train(peer: str, data: Dataset, threads: int, recipe: Recipe) -> Result:
    m = estimators.matrices(recipe, data)
    seconds, model = timed_fit(lambda: estimators.fit(peer, recipe, data, m, threads))
    return Result(seconds, loss(data, m, predictor(model, data)(m.test_x)))


def lightgbm_defaults(peer: str, data: Dataset, threads: int) -> Result:
    from lightgbm import LGBMClassifier, LGBMRegressor  # absent from oneDAL's environment

    m = encode.native(data, dates=True)
    model = (LGBMRegressor if data.regression else LGBMClassifier)(n_jobs=threads, verbose=-1)
    seconds = best_seconds(lambda: model.fit(m.x, m.y, categorical_feature=m.categories))
    return Result(seconds, loss(data, m, predictor(model, data)(m.test_x)))


def score(peer: str, data: Dataset, threads: int, recipe: Recipe) -> Result:
    """All test rows in one batch, by the training library or by ONNX Runtime."""
    m = estimators.matrices(recipe, data)
    library = estimators.library_for(recipe)
    model = estimators.fit(library, recipe, data, m, threads)
    predict = predictor(model, data)
    if peer == "onnxruntime":
        predict = onnx_predictor(model, library, m.x.shape[1], threads)
    seconds = best_seconds(lambda: predict(m.test_x), budget=2)
    return Result(seconds, loss(data, m, predict(m.test_x)))


def onnx_predictor(model: Any, library: str, width: int, threads: int) -> Callable[[Any], Any]:
    """For classifiers. ZipMap is off, since it would build a Python dict for each row."""
    import onnxmltools
    import onnxruntime
    import skl2onnx
    from onnxmltools.convert.common.data_types import FloatTensorType

    if library == "lightgbm":
        inputs = [("X", FloatTensorType([None, width]))]
        graph = onnxmltools.convert_lightgbm(model, initial_types=inputs, zipmap=False)
    else:
        graph = skl2onnx.to_onnx(model, np.zeros((1, width), np.float32), options={"zipmap": False})
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    runtime = onnxruntime.InferenceSession(graph.SerializeToString(), options)
    return lambda x: runtime.run(["probabilities"], {"X": x})[0]


def published_result(fit: Callable[[], Any], predict: Any, m: encode.Matrices, part: str) -> Result:
    """The time to fit, or else to score a row in one large batch. The loss is the error rate."""
    if part == "train":
        seconds = best_seconds(fit, budget=5)
    else:
        fit()
        batch = np.resize(m.test_x, (max(len(m.test_x), 10_000), m.test_x.shape[1]))
        seconds = best_seconds(lambda: predict(batch), budget=2) * 1e6 / len(batch)
    return Result(seconds, float(np.mean(predict(m.test_x) != m.test_y)))


def sentiment_blend(peer: str, data: Dataset, threads: int, part: str) -> Result:
    """Kunapuli, Ensemble Methods for Machine Learning, 3.4.3."""
    m = encode.one_hot(data, "none")
    members = [
        ensemble.RandomForestClassifier(100, n_jobs=threads, random_state=0),
        ensemble.ExtraTreesClassifier(100, n_jobs=threads, random_state=0),
        linear_model.LogisticRegression(C=0.01),
        naive_bayes.BernoulliNB(binarize=0),
        svm.LinearSVC(),
    ]
    meta = neural_network.MLPClassifier((128, 64, 32), alpha=0.001, random_state=0)

    def with_predictions(x: np.ndarray) -> np.ndarray:
        return np.column_stack([x, *(member.predict(x).astype(x.dtype) for member in members)])

    def fit() -> None:
        x, held_x, y, held_y = train_test_split(
            m.x, m.y, test_size=0.2, stratify=m.y, random_state=0
        )
        for member in members:
            member.fit(x, y)
        meta.fit(with_predictions(held_x), held_y)

    return published_result(fit, lambda x: meta.predict(with_predictions(x)), m, part)


def breast_cancer_stack(peer: str, data: Dataset, threads: int, part: str) -> Result:
    m = encode.one_hot(data, "none")
    members = [
        ("forest", ensemble.RandomForestClassifier(100, random_state=0)),
        ("boosting", ensemble.GradientBoostingClassifier(max_depth=3, random_state=0)),
        ("svm", make_pipeline(StandardScaler(), svm.SVC(probability=True, random_state=0))),
    ]
    stack = ensemble.StackingClassifier(
        members, linear_model.LogisticRegression(), cv=5, n_jobs=threads
    )
    return published_result(lambda: stack.fit(m.x, m.y), stack.predict, m, part)
