"""Learners. A named one turns a batch of samples into weights, and a user's takes one sample."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from functools import partial
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

from advsnr._covariance import DenseStack
from advsnr._validation import Array, Names, check_matrix_size, check_size, feature_vector
from advsnr.model import Problem
from advsnr.simulation._statistics import Batch, SampleStatistics
from advsnr.solver import solve_batch


def plug_in(batch: Batch) -> Array:
    return solve_batch(batch.means, DenseStack(batch.covs, batch.factors), batch.problem.adversary)


def plug_in_known_cov(batch: Batch) -> Array:
    return solve_batch(batch.means, batch.problem.cov, batch.problem.adversary)


def averaging(batch: Batch) -> Array:
    return batch.means


def lda(batch: Batch) -> Array:
    # Through the factors: at n = d + 1, their product can be singular in float64.
    white = np.linalg.solve(batch.factors, batch.means[..., None])
    return np.asarray(np.linalg.solve(batch.factors.mT, white)[..., 0])


_NAMED: dict[str, Callable[[Batch], Array]] = {
    "plug-in": plug_in,
    "plug-in-known-cov": plug_in_known_cov,
    "averaging": averaging,
    "lda": lda,
}


def is_classifier(learner: Any) -> bool:
    return hasattr(learner, "fit") and not callable(learner)


def as_learner(learner: Any, sizes: list[int], problem: Problem) -> tuple[str, Any]:
    """Check a caller's learner, and give its name too."""
    name = str(getattr(learner, "__name__", type(learner).__name__))
    dim = len(problem.mean)
    if hasattr(learner, "fit") and isinstance(learner, type):
        raise ValueError(f"learner is the class {name}; pass an instance, such as {name}().")
    if is_classifier(learner):
        check_size(max(sizes) * (dim + 1), f"a sample of n = {max(sizes):.3g}", "lower n")
        return name, partial(_fit_classifier, _seeded_copy(learner), problem.names)
    if callable(learner):
        return name, partial(_call_function, learner, problem.names)
    if not isinstance(learner, str) or learner not in _NAMED:
        raise ValueError(
            f"learner is {learner!r}; use one of {', '.join(_NAMED)}, an unfitted scikit-learn "
            "classifier, or a function of `stats`."
        )
    if _NAMED[learner] in (plug_in, lda):
        check_matrix_size(dim, f"{learner!r} needs one, so use 'plug-in-known-cov' or 'averaging'")
        if min(sizes) <= dim:
            raise ValueError(
                f"learner {learner!r} inverts the sample covariance and needs n > d, but n is "
                f"{min(sizes)} and d is {dim}; raise n, or use 'plug-in-known-cov'."
            )
    return learner, _NAMED[learner]


def _call_function(function: Any, names: Names, stats: SampleStatistics) -> tuple[Array, float]:
    return feature_vector(function(stats), "the learner's result", len(stats.mean), names), 0.0


def _seeded_copy(classifier: Any) -> Any:
    """An unfitted copy, in which no part is left to draw from NumPy's global random state."""
    from sklearn.base import clone  # It is slow to import, and no other learner needs it.

    copy = deepcopy(clone(classifier))  # A clone can share parts, such as a frozen estimator.
    parts: list[Any] = [copy]
    seen = set()
    while parts:
        part = parts.pop()
        if id(part) in seen or isinstance(part, type | FunctionType | ModuleType):
            continue
        seen.add(id(part))
        if isinstance(part, Mapping):
            parts.extend(part.values())
        elif isinstance(part, list | tuple):
            parts.extend(part)
        else:
            for name, value in getattr(part, "__dict__", {}).items():
                if "random_state" in name and not name.startswith("_") and value is None:
                    vars(part)[name] = 0
                parts.append(value)
    return copy


def _fit_classifier(classifier: Any, names: Names, stats: SampleStatistics) -> tuple[Array, float]:
    from sklearn.base import clone

    from advsnr.attacks import weights_and_intercept

    if (stats.y == stats.y[0]).all():
        return np.zeros_like(stats.mean), 0.0
    classifier = clone(classifier)
    X = stats.X if names is None else pd.DataFrame(stats.X, columns=names)
    classifier.fit(X, stats.y)
    if not hasattr(classifier, "classes_"):
        raise ValueError(f"learner, {classifier!r}, predicts no classes; pass a classifier.")
    return weights_and_intercept(classifier, X, stats.y)
