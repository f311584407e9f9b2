"""Read and check what a classifier is given: the table, its labels and its weights."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import assert_all_finite
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from advsnr._tables import Table, listed, read_labels, read_numbers
from advsnr._validation import Array, bounded_array, check_range


def read_training_table(X: ArrayLike) -> Table:
    table = read_numbers(X)
    extremes = np.array([table.values.min(axis=0), table.values.max(axis=0)])
    check_range(extremes, "a value in X")
    spreads = np.ptp(extremes, axis=0)
    check_range(spreads[spreads > 0] / 2, "the spread of a column of X", is_deviation=True)
    return table


def read_test_points(classifier: Any, X: ArrayLike) -> Any:
    """The numbers in X, dense or sparse, if its columns are those that the classifier knows."""
    check_is_fitted(classifier, "coef_")
    table = read_numbers(X, accept_sparse=True)
    validate_data(classifier, _with_names(table), skip_check_array=True, reset=False)
    return table.values


def record_columns(classifier: Any, table: Table) -> None:
    """Call this once a fit has succeeded, so that a failed refit leaves the earlier fit whole."""
    validate_data(classifier, _with_names(table), skip_check_array=True)


def _with_names(table: Table) -> Any:
    # Every version of scikit-learn finds the column names of a pandas table, but not of others.
    if table.names is None:
        return table.values
    return pd.DataFrame(table.values, columns=table.names, copy=False)


def read_classes(y: Any, weights: Array) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The sorted labels, and each row's index among them, which is −1 if the row has no weight."""
    labels = read_labels(y, len(weights))
    column_or_1d(np.asarray(y), warn=True)  # only for scikit-learn's warning about a column
    assert_all_finite(labels, input_name="y")
    labels = labels[weights > 0]
    is_mixed = labels.dtype == object and not all(isinstance(label, str) for label in labels)
    if is_mixed or type_of_target(labels, input_name="y") not in ("binary", "multiclass"):
        raise ValueError(
            "Unknown label type: y is continuous, or holds objects other than strings; pass "
            "class labels, for example y.astype(str) or y > threshold."
        )
    indices = np.full(len(weights), -1)
    classes, positions = np.unique(labels, return_inverse=True)
    indices[weights > 0] = positions
    if len(classes) == 1:
        where = "" if weights.all() else " in the rows with a positive sample_weight"
        raise ValueError(
            f"y has only one class{where}, {listed(classes)}; pass rows of two classes."
        )
    return classes, indices


def read_two_classes(y: Any, count: int) -> tuple[NDArray[Any], NDArray[np.intp]]:
    classes, indices = read_classes(y, np.ones(count))
    if len(classes) > 2:
        raise ValueError(
            f"Only binary classification is supported. y has {len(classes)} classes: "
            f"{listed(classes)}; keep the rows of two."
        )
    return classes, indices


def read_weights(sample_weight: ArrayLike | None, count: int) -> Array:
    """How many observations each row stands for."""
    if sample_weight is None:
        return np.ones(count)
    weights = bounded_array(np.asarray(sample_weight), "sample_weight", 0)
    if weights.shape != (count,):
        raise ValueError(
            f"sample_weight has shape {weights.shape} but X has {count} rows; pass a weight a row."
        )
    if not weights.any():
        raise ValueError("sample_weight is zero in every row; give some rows a positive weight.")
    # Shares that add up to 1, as boosting passes, do not mean that there is only one observation.
    return np.asarray(weights / min(weights[weights > 0].mean(), 1))
