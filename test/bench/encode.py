"""Turn a data set into the matrices that a peer takes. None of this counts in the peer's time."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from datasets import TIME_TYPES, Dataset, rows

PARTS = ("train", "test")
MANY_LEVELS = 300  # past this, one-hot columns are kept sparse


@dataclass
class Matrices:
    x: Any
    y: np.ndarray
    test_x: Any
    test_y: np.ndarray
    categories: list[int]  # the columns of x that hold category codes


def has_many_levels(data: Dataset) -> bool:
    return rows(data, "train")[data.features("text")].nunique().sum() > MANY_LEVELS


def numbers(data: Dataset, part: str, dates: bool = False) -> np.ndarray:
    """The columns that are not categories, with NaN for NULL."""
    frame = rows(data, part)
    blocks = [np.empty((len(frame), 0), np.float32)]
    for name, sql_type in data.columns.items():
        column = frame[name]
        if name == data.label or sql_type == "text" or (sql_type in TIME_TYPES and not dates):
            continue
        if sql_type in TIME_TYPES:
            column = (pd.to_datetime(column) - pd.Timestamp(0)).dt.total_seconds()
        elif sql_type == "boolean":
            column = column.str.lower().map({"true": 1, "t": 1, "false": 0, "f": 0})
        elif sql_type.endswith("[]"):
            column = np.loadtxt(column.str.strip("{}"), delimiter=",")
        blocks.append(np.asarray(column, np.float32))
    return np.column_stack(blocks)


def labels(data: Dataset) -> list[np.ndarray]:
    """Values, or class numbers. A class that training never saw is -1."""
    train, test = (rows(data, part)[data.label] for part in PARTS)
    if data.regression:
        return [np.asarray(y, np.float64) for y in (train, test)]
    classes = pd.Index(np.unique(train))
    return [classes.get_indexer(y) for y in (train, test)]


@lru_cache(maxsize=1)
def native(data: Dataset, dates: bool = False) -> Matrices:
    """For the boosting libraries, which take NaN and category codes as they are."""
    x, test_x = (numbers(data, part, dates) for part in PARTS)
    first = x.shape[1]
    for name in data.features("text"):
        train, test = (rows(data, part)[name] for part in PARTS)
        code = {level: i for i, level in enumerate(sorted(train.dropna().unique()))}
        x = np.column_stack([x, train.map(code).to_numpy(np.float32)])
        test_x = np.column_stack([test_x, test.map(code).to_numpy(np.float32)])
    y, test_y = labels(data)
    return Matrices(x, y, test_x, test_y, list(range(first, x.shape[1])))


@lru_cache(maxsize=1)
def one_hot(data: Dataset, scaling: str = "standard", dense: bool = False) -> Matrices:
    """Numbers imputed, with indicators, and scaled ("standard", "median", "none"); then levels."""
    parts = [numbers(data, part) for part in PARTS]
    if parts[0].size:
        imputer = SimpleImputer(add_indicator=True)
        imputer.set_params(strategy="median" if scaling == "median" else "mean").fit(parts[0])
        parts = [imputer.transform(x) for x in parts]
        if scaling == "standard":
            scaler = StandardScaler().fit(parts[0])
            parts = [scaler.transform(x) for x in parts]
        elif scaling == "median":
            # A column that is mostly its maximum would otherwise become all zeros.
            median, top = np.median(parts[0], axis=0), parts[0].max(axis=0)
            parts = [((x > median) | (x >= top)).astype(np.float32) for x in parts]

    if categories := data.features("text"):
        levels = [rows(data, part)[categories].fillna("") for part in PARTS]
        encoder = OneHotEncoder(handle_unknown="ignore", dtype=np.float32).fit(levels[0])
        parts = [
            sparse.hstack([sparse.csr_matrix(x), encoder.transform(c)], format="csr")
            for x, c in zip(parts, levels, strict=True)
        ]
        if dense or not has_many_levels(data):
            parts = [x.toarray() for x in parts]
    y, test_y = labels(data)
    return Matrices(parts[0], y, parts[1], test_y, [])
