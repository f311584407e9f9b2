"""Adversarial training of logistic regression, as a scikit-learn classifier."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning

from advsnr._validation import Array
from advsnr._warnings import FitWarning
from advsnr.balls import LpBall
from advsnr.estimator._inputs import (
    read_test_points,
    read_training_table,
    read_two_classes,
    record_columns,
)
from advsnr.estimator._proximal_newton import TOLERANCE, AttackedLoss, column_medians, minimise


class FitConvergenceWarning(FitWarning, ConvergenceWarning):  # type: ignore[misc]
    """Caught by a filter for the package's cautions, and by one for scikit-learn's."""


class AdversarialLogistic(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Logistic regression for two classes, trained on the worst attack on each of its rows.

    With labels y = ±1 it minimises Σᵢ log(1 + exp(h(w) − yᵢ(wᵀxᵢ + b))) + ‖w‖²/(2C), where h(w) is
    the most by which the adversary can move the score. With ``eps=0`` it is scikit-learn's
    ``LogisticRegression``. Under a positive budget the score is not the log-odds of clean data, so
    there is no ``predict_proba``.

    Parameters
    ----------
    eps : float, array of shape (d,), dict or Series
        The budget, in the units of the `X` that reaches this estimator. A dict or a Series is
        matched to the columns by name, and must cover them all.
    p : float
        The norm of the adversary's ball, from 1 to ``np.inf``.
    C : float
        The inverse strength of the ridge penalty, which spares the intercept. ``np.inf`` means no
        penalty.
    fit_intercept : bool
        Whether b is fitted, or is 0.

    Attributes
    ----------
    classes_ : array of shape (2,)
        The labels, sorted. A positive score means ``classes_[1]``.
    coef_ : array of shape (1, d)
        The weights w. They are 0 if the adversary can move both class means to one point.
    intercept_ : array of shape (1,)
        The intercept b.

    Warns
    -----
    FitWarning
        If every weight is 0, so that the rule is constant; or if a Newton step could still remove
        more than 1e-10 of the loss. The second is also a ``sklearn.exceptions.ConvergenceWarning``.
        With ``C=np.inf`` there is no minimum if some rule withstands the attack on every row, and
        `fit` stops at the first such rule.

    Notes
    -----
    `fit` takes a few times the memory of `X`, whether `X` is tall or wide. Columns that agree to
    more than five digits, yet differ by more than rounding, are fitted by a slower method. It takes
    about a second for a hundred columns, and minutes for thousands.

    Examples
    --------
    The second feature is the better clue to the label, but this adversary can erase it:

    >>> import advsnr
    >>> X, y = advsnr.GaussianModel([2.0, 0.3], cov=[1.0, 0.01]).sample(2000, rng=0)
    >>> advsnr.AdversarialLogistic(eps=0.5).fit(X, y).coef_ != 0
    array([[ True, False]])
    """

    def __init__(
        self,
        *,
        eps: ArrayLike | Mapping[Any, float] = 0.1,
        p: float = np.inf,
        C: float = 1.0,
        fit_intercept: bool = True,
    ) -> None:
        self.eps = eps
        self.p = p
        self.C = C
        self.fit_intercept = fit_intercept

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the rule to `X` of shape (n, d) and `y`, which holds two distinct labels."""
        if isinstance(self.C, bool) or not (isinstance(self.C, Real) and self.C > 0):
            raise ValueError(f"C is {self.C!r}; pass a positive number, or np.inf for no penalty.")
        if not isinstance(self.fit_intercept, bool | np.bool_):
            raise ValueError(f"fit_intercept is {self.fit_intercept!r}; pass True or False.")
        table = read_training_table(X)
        count, dim = table.values.shape
        classes, indices = read_two_classes(y, count)
        adversary = table.adversary(LpBall(self.eps, p=self.p))

        centre = column_medians(table.values) if self.fit_intercept else np.zeros(dim)
        used = np.flatnonzero((table.values != centre).any(axis=0))
        loss = AttackedLoss(
            points=table.values[:, used] - centre[used],
            signs=2.0 * indices - 1,
            adversary=adversary.on_columns(used),
            ridge=np.full(len(used), 1 / self.C),
            ridge_rows=np.zeros((0, len(used))),
            has_intercept=self.fit_intercept,
        )
        weights, intercept, gap = minimise(loss, centre[used])

        record_columns(self, table)
        self.classes_: NDArray[Any] = classes
        self.coef_: Array = np.zeros((1, dim))
        self.coef_[0, used] = weights
        self.intercept_: Array = intercept - self.coef_ @ centre
        if not gap <= TOLERANCE:
            cause = (
                "Its rule withstands the attack on every row, so larger weights always do better; "
                "lower C"
                if loss.has_no_minimum(weights, intercept)
                else "Look for extreme values or nearly collinear columns in X, or lower C"
            )
            warnings.warn(
                f"AdversarialLogistic did not converge: a step could still remove {gap:.2g} of the "
                f"loss, and the tolerance is {TOLERANCE:g}. {cause}.",
                FitConvergenceWarning,
                stacklevel=2,
            )
        elif not weights.any():
            label = classes.tolist()[int(intercept > 0)]
            cause = (
                "the adversary can move both class means to one point. Lower eps, or check that it "
                "is in the units of X"
                if loss.adversary.movable.any()
                else "no column of X tells the two classes' means apart"
            )
            warnings.warn(
                f"Every weight is 0, so AdversarialLogistic always predicts {label!r}: {cause}.",
                FitWarning,
                stacklevel=2,
            )
        return self

    def decision_function(self, X: ArrayLike) -> Array:
        """The score of each row of `X`, which is positive for ``classes_[1]``."""
        return np.asarray(read_test_points(self, X) @ self.coef_.T + self.intercept_)[:, 0]

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The label of each row of `X`. A score of exactly 0 gives ``classes_[0]``."""
        positive = self.decision_function(X) > 0
        return np.asarray(self.classes_[positive.astype(int)])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
