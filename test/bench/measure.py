"""One way to time and one way to count loss, for both sides."""

import re
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

CLIP = 1e-15
WARM_UP_SECONDS = 2  # a first run this short may be mostly lazy imports and starting workers


class Result(NamedTuple):
    seconds: float
    loss: float


MISSING = Result(float("nan"), float("nan"))


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def best_seconds(action: Callable[[], object], budget: float = 0.5) -> float:
    """The fastest of up to five runs: short ones are noisy, and long ones too dear to repeat."""
    times = [seconds(action)]
    if times[0] < WARM_UP_SECONDS:
        times.append(seconds(action))
    while len(times) < 5 and sum(times) < budget:
        times.append(seconds(action))
    return min(times)


def process_megabytes(status: str) -> dict[str, float]:
    """From the text of /proc/self/status."""
    return {name: int(size) / 1024 for name, size in re.findall(r"(\w+):\s+(\d+) kB", status)}


def rmse(y: np.ndarray, predicted: np.ndarray) -> float:
    return float(np.sqrt(np.mean((y - predicted.ravel()) ** 2)))


def log_loss(y: np.ndarray, probabilities: np.ndarray) -> float:
    """Not scikit-learn's, which clips at the epsilon of whatever type it is given."""
    given = np.where(y >= 0, probabilities[np.arange(len(y)), y], 0).astype(np.float64)
    return float(-np.log(given.clip(CLIP, 1 - CLIP)).mean())
