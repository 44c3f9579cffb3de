"""The rows that both sides train on: real ones from a catalog, or synthetic ones from a seed."""

import csv
import json
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

TIME_TYPES = ("date", "timestamp", "timestamptz")

# name: (task, numeric columns, category columns). Those with categories have NULLs too.
SHAPES = {
    "narrow": ("binary", 28, 0),
    "wide": ("binary", 200, 0),
    "mixed": ("binary", 20, 8),
    "multiclass": ("multiclass", 28, 0),
    "regression": ("regression", 28, 0),
    "broad": ("multiclass", 60, 4),
    "coded": ("regression", 14, 20),
}


@dataclass(frozen=True)
class Dataset:
    """Says how to get the rows without holding them, so it is cheap to send to another process."""

    name: str
    task: str  # binary, multiclass or regression
    label: str
    columns: dict[str, str] = field(compare=False)  # name: SQL type
    folder: Path | None = None  # None for synthetic rows
    train_rows: int | None = None  # None for all that the file has
    test_rows: int | None = None

    def __str__(self) -> str:
        return f"{self.name}_{self.train_rows}" if self.train_rows else self.name

    @property
    def regression(self) -> bool:
        return self.task == "regression"

    @property
    def metric(self) -> str:
        return "rmse" if self.regression else "log_loss"

    @property
    def tabular(self) -> bool:
        """False when the only feature is a document or its vector."""
        return len(self.columns) > 2

    def features(self, *types: str) -> list[str]:
        return [c for c, t in self.columns.items() if c != self.label and t in types]

    def capped(self, limit: int | None) -> "Dataset":
        if limit is None or len(rows(self, "train")) <= limit:
            return self
        return replace(self, train_rows=limit, test_rows=min(limit, len(rows(self, "test"))))


def catalog(folder: Path) -> list[Dataset]:
    entries = json.loads((folder / "catalog.json").read_text())
    return [Dataset(e["name"], e["task"], e["label"], e["columns"], folder) for e in entries]


def reference(data: Dataset) -> dict[str, dict[str, float]]:
    """The peers' recorded figures, by peer, from the data folder's reference.tsv if it has one."""
    if data.folder is None or not (path := data.folder / "reference.tsv").exists():
        return {}
    lines = csv.DictReader(path.read_text().splitlines(), delimiter="\t")
    return {
        line["peer"]: {key: float(line[key]) for key in ("test_loss", "scoring_us_per_row")}
        for line in lines
        if line["data"] == data.name
    }


def synthetic(shape: str, train_rows: int, test_rows: int = 10_000) -> Dataset:
    task, numbers, categories = SHAPES[shape]
    columns = {f"x{i}": "real" for i in range(numbers)}
    columns |= {f"c{i}": "text" for i in range(categories)}
    columns["y"] = {"binary": "boolean", "multiclass": "text", "regression": "real"}[task]
    return Dataset(shape, task, "y", columns, None, train_rows, test_rows)


@lru_cache(maxsize=4)
def rows(data: Dataset, part: str) -> pd.DataFrame:
    """The "train" or "test" rows. Real ones stay text, so PostgreSQL gets what the file says."""
    count = data.train_rows if part == "train" else data.test_rows
    if data.folder is None:
        return generate(data, count, np.random.default_rng(1 if part == "train" else 2))
    path = data.folder / f"{data.name}.{part}.csv.gz"
    frame = pd.read_csv(path, dtype=str, keep_default_na=False, na_values=[""])
    return frame.sample(count, random_state=0) if count else frame


def generate(data: Dataset, count: int, random: np.random.Generator) -> pd.DataFrame:
    """A label with a linear part, interactions and noise, so that every learner finds something."""
    truth = np.random.default_rng(0)  # the same function for training and test rows
    numbers, categories = data.features("real"), data.features("text")
    outputs = 5 if data.task == "multiclass" else 1
    x = random.standard_normal((count, len(numbers)), dtype=np.float32)
    frame = pd.DataFrame(x, columns=numbers)

    terms = np.hstack([x[:, :10], x[:, :4] * x[:, 4:8], np.sin(2 * x[:, 8:14])])
    signal = terms @ truth.normal(0, 0.6, (terms.shape[1], outputs))
    for i, column in enumerate(categories):
        levels = 3 + 4 * i
        codes = random.integers(levels, size=count)
        signal += truth.normal(0, 0.5, (levels, outputs))[codes]
        frame[column] = np.char.add("level", codes.astype(str))
    if categories:
        frame = frame.mask(random.random(frame.shape) < 0.1)

    signal += random.logistic(size=signal.shape)
    if data.task == "multiclass":
        frame["y"] = np.char.add("class", signal.argmax(axis=1).astype(str))
    else:
        frame["y"] = signal[:, 0].astype(np.float32) if data.regression else signal[:, 0] > 0
    return frame
