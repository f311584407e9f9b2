"""Learn from a table: the paper's plug-in rule as a scikit-learn classifier, and its companions."""

from __future__ import annotations

import warnings
from collections import deque
from collections.abc import Mapping
from itertools import combinations, compress
from numbers import Real
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.distance import squareform
from sklearn.base import BaseEstimator, ClassifierMixin

from advsnr._tables import by_name, listed
from advsnr._validation import Array, Mask, Names, check_size, finite_array
from advsnr._warnings import FitWarning
from advsnr.balls import Ball, LpBall
from advsnr.estimator._cautions import cautions
from advsnr.estimator._duel import Duel, fit_duel
from advsnr.estimator._inputs import (
    read_classes,
    read_test_points,
    read_training_table,
    read_weights,
    record_columns,
)
from advsnr.estimator._interval import adv_snr_interval
from advsnr.estimator._logistic import AdversarialLogistic
from advsnr.estimator._moments import ClassMoments, Shrinkage
from advsnr.model import GaussianModel, Problem, as_problem, from_parts

__all__ = ["AdversarialLogistic", "RobustLDA", "adv_snr_interval"]

_MOST_CLASSES = 1000  # That is half a million duels.


class RobustLDA(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Linear discriminant analysis that expects an adversary at test time.

    It estimates class means m ± μ and one covariance Σ, and returns the rule that would have the
    least robust risk if the classes were Gaussian with those moments. The score is
    2w₀ᵀ(x − m) + log(π₁/π₀), with w₀ from `solve` and the class probabilities π from `priors`.
    With ``eps=0, shrinkage=None`` that is the score of scikit-learn's
    ``LinearDiscriminantAnalysis(solver="lsqr")``. Under a positive budget it is not the log-odds
    of clean data, so there is no ``predict_proba``.

    With K > 2 classes it fits such a rule to each pair, a *duel*, and predicts the class that wins
    most duels. `certified_accuracy` bounds its robust accuracy. A duel sees only its own two
    classes' rows, so with a handful of rows a class, LDA, which pools all classes, does better.

    Parameters
    ----------
    eps : float, array of shape (d,), dict or Series
        The budget, in the units of the `X` that reaches this estimator: after a scaler, in scaled
        units. A dict or a Series is matched to the columns by name, and must cover them all.
    p : float
        The norm of the adversary's ball, from 1 to ``np.inf``.
    ball : Ball, optional
        An adversary of your own. `eps` and `p` are then not used.
    shrinkage : "auto", float or None
        The share, from 0 to 1, by which every correlation is reduced. The variances are kept, so
        units do not matter. "auto" is Ledoit and Wolf's estimate, and None is 0.
    priors : array of shape (K,), dict or Series, optional
        The probabilities of the classes, in the order of `classes_` or indexed by label. By
        default, their shares of `y`. They also weight two classes' covariances when these are
        pooled, as in scikit-learn's "lsqr" solver, but not its default one.

    Attributes
    ----------
    classes_ : array of shape (K,)
        The labels, sorted.
    coef_ : array of shape (K(K − 1)/2, d)
        2w₀, with a row for each pair (i, j) of ``itertools.combinations(range(K), 2)``. A positive
        score is a win for ``classes_[j]``, and any other for ``classes_[i]``. A constant column
        gets weight 0.
    intercept_ : array of shape (K(K − 1)/2,)
        Each score at x = 0.
    pairwise_adv_snr_ : array of shape (K, K)
        The AdvSNR of each pair's fitted model: symmetric, with 0 on the diagonal.
    snr_ : float
        The SNR of the fitted model. With K > 2, the least of any pair.
    adv_snr_ : float
        Its AdvSNR. With K > 2, the least of any pair.
    predicted_risk_ : float
        The rule's robust risk if the fitted model were true. With K > 2, an upper bound on it that
        adds up each class's chances of losing a duel. It can understate the error, above all
        with few rows. It can also overstate it, since real scores need not be Gaussian or equally
        spread. Compare it with `certified_accuracy` on held-out rows.
    model_ : GaussianModel or None
        The fitted μ and shrunk Σ, without the centre and the priors. It covers the columns that
        are not constant, in their order and with their names. None if all are constant, or K > 2.
    model_columns_ : boolean array of shape (d,), or None
        Which columns of `X` are in `model_`, so that ``eps[model_columns_]`` are their budgets.
        None if K > 2.
    optimum_ : Optimum or None
        The solution of `model_`, over the same columns, with its certificate.

    Warns
    -----
    FitWarning
        If an AdvSNR is 0, so that the more probable class always wins; if two classes have fewer
        than 4 rows between them; or if, by a rough estimate, over 40% of an AdvSNR is noise in
        the class means, or noise in the correlations.

    Notes
    -----
    `fit` needs a dense `X` and at most 1,000 classes, and has no limit on the features. With more
    rows than columns it holds a d × d matrix for each class. With fewer, it needs some shrinkage,
    time of order n²d, and two to five times the memory of `X`.

    A fit stores no training rows: `model_` holds only what μ and Σ determine. That does not make it
    anonymous. With fewer rows than columns, Σ gives the span of the centred rows, and its principal
    components can be close to single rows. To share the rule alone, set `model_` to None first.

    In a fit that an earlier version pickled, an attribute that cannot be recovered is None.

    Examples
    --------
    The second feature is the better clue to the label, but this adversary can erase it:

    >>> import advsnr
    >>> X, y = advsnr.GaussianModel([2.0, 0.3], cov=[1.0, 0.01]).sample(2000, rng=0)
    >>> classifier = advsnr.RobustLDA(eps=0.5).fit(X, y)
    >>> classifier.coef_ != 0
    array([[ True, False]])
    >>> advsnr.robust_accuracy(classifier, X, y, advsnr.LpBall(0.5)) > 0.9
    True
    """

    def __init__(
        self,
        *,
        eps: ArrayLike | Mapping[Any, float] = 0.1,
        p: float = np.inf,
        ball: Ball | None = None,
        shrinkage: float | Literal["auto"] | None = "auto",
        priors: ArrayLike | Mapping[Any, float] | None = None,
    ) -> None:
        self.eps = eps
        self.p = p
        self.ball = ball
        self.shrinkage = shrinkage
        self.priors = priors

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the rule.

        Parameters
        ----------
        X : array or data frame of shape (n, d)
        y : array of shape (n,)
            Labels, of two kinds or more.
        sample_weight : array of shape (n,), optional
            How many times each row counts. Rows of weight 0 are left out, and if the others
            average less than 1 they are scaled up to that.

        Returns
        -------
        RobustLDA
            This classifier.
        """
        shrinkage = _checked_shrinkage(self.shrinkage)
        table = read_training_table(X)
        weights = read_weights(sample_weight, len(table.values))
        classes, indices = read_classes(y, weights)
        _check_class_count(len(classes), table.values.shape[1])
        adversary = table.adversary(LpBall(self.eps, p=self.p) if self.ball is None else self.ball)

        members = (indices == index for index in range(len(classes)))
        moments = [ClassMoments(table.values[rows], weights[rows]) for rows in members]
        priors = _checked_priors(self.priors, classes, np.array([each.count for each in moments]))
        pairs = deque(combinations(moments, 2))
        del moments  # With only the queue holding them, a class's rows are freed by its last duel.
        duels = []
        for shares in map(np.array, combinations(priors, 2)):
            duel, problem, best = fit_duel(pairs.popleft(), shares, adversary, shrinkage)
            duels.append(duel)

        record_columns(self, table)
        self.classes_ = classes
        is_binary = len(classes) == 2
        self.model_ = _model(problem, table.names, duel.columns) if is_binary and problem else None
        self.model_columns_ = duel.columns if is_binary else None
        self.optimum_ = best if is_binary else None
        self.coef_ = np.array([duel.coef for duel in duels])
        self.intercept_ = np.array([duel.intercept for duel in duels])
        self.pairwise_adv_snr_ = squareform([duel.adv_snr for duel in duels])
        self.snr_ = min(duel.snr for duel in duels)
        self.adv_snr_ = min(duel.adv_snr for duel in duels)
        self.predicted_risk_ = _predicted_risk(duels, priors)
        label_pairs = combinations(classes.tolist(), 2)
        for message in cautions(dict(zip(label_pairs, duels, strict=True))):
            warnings.warn(message, FitWarning, stacklevel=2)
        return self

    def decision_function(self, X: ArrayLike) -> Array:
        """The score of each row of `X`, which is positive for ``classes_[1]``.

        With K > 2 it has shape (n, K), and is the number of duels that each class wins. To break
        ties, a term between −1/3 and 1/3 is added, which grows with the sum of the class's scores.
        """
        points = read_test_points(self, X)
        count = len(self.classes_)
        if count == 2:
            return np.asarray(points @ self.coef_.T + self.intercept_)[:, 0]
        wins = np.zeros((points.shape[0], count))
        sums = np.zeros((points.shape[0], count))
        earlier_class, _ = np.triu_indices(count, 1)
        # One class's duels with all later classes at a time, so that memory is of order n·K.
        for i in range(count - 1):
            duels = slice(*earlier_class.searchsorted([i, i + 1]))  # its rows of coef_
            scores = points @ self.coef_[duels].T + self.intercept_[duels]
            wins[:, i] += np.sum(scores <= 0, axis=1)
            wins[:, i + 1 :] += scores > 0
            sums[:, i] -= scores.sum(axis=1)
            sums[:, i + 1 :] += scores
        return np.asarray(wins + sums / (3 * (np.abs(sums) + 1)))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The label of each row of `X`. A score of exactly 0 goes to the earlier class."""
        scores = self.decision_function(X)
        indices = scores.argmax(axis=1) if scores.ndim > 1 else (scores > 0).astype(int)
        return np.asarray(self.classes_[indices])

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "coef_" in state and "model_columns_" not in state:  # a fit by an earlier version
            state = dict.fromkeys(["model_", "optimum_", "pairwise_adv_snr_"]) | state
            state["model_columns_"] = _columns_of_old_fit(state) if state["model_"] else None
        super().__setstate__(state)


def _model(problem: Problem, names: Names, columns: Mask) -> GaussianModel:
    """The model that a fit keeps, and that its pickle therefore holds."""
    used_names = None if names is None else list(compress(names, columns))
    return from_parts(problem.mean, problem.cov.canonical(), used_names)


def _columns_of_old_fit(state: dict[str, Any]) -> Mask | None:
    model = state["model_"]
    weighted: Mask = state["coef_"][0] != 0
    if "feature_names_in_" in state:
        return np.isin(state["feature_names_in_"], as_problem(model, LpBall(0)).names or [])
    # Without names, a weight of 0 may belong to a constant column or to one that the rule pruned.
    if model.dim == len(weighted):
        return np.ones_like(weighted)
    return weighted if model.dim == weighted.sum() else None


def _predicted_risk(duels: list[Duel], priors: Array) -> float:
    errors = np.zeros(len(priors))
    for (i, j), duel in zip(combinations(range(len(priors)), 2), duels, strict=True):
        errors[[i, j]] += duel.errors
    return float(priors @ np.minimum(errors, 1))


def _checked_shrinkage(shrinkage: object) -> Shrinkage:
    if shrinkage is None:
        return 0.0
    if isinstance(shrinkage, str) and shrinkage == "auto":
        return "auto"
    is_flag = isinstance(shrinkage, bool)
    if isinstance(shrinkage, Real) and not is_flag and 0 <= float(shrinkage) <= 1:
        return float(shrinkage)
    raise ValueError(f'shrinkage is {shrinkage!r}; pass "auto", None or a number from 0 to 1.')


def _checked_priors(priors: Any, classes: NDArray[Any], counts: Array) -> Array:
    if priors is None:
        return np.asarray(counts / counts.sum())
    shares = finite_array(by_name(priors, classes.tolist(), "priors"), "priors")
    if shares.shape != classes.shape or shares.min() <= 0 or not np.isclose(shares.sum(), 1):
        raise ValueError(
            f"priors is {shares.tolist()}; pass {len(classes)} positive probabilities that add up "
            f"to 1, for the classes {listed(classes)}."
        )
    return np.asarray(shares / shares.sum())


def _check_class_count(count: int, dim: int) -> None:
    if count > _MOST_CLASSES:
        raise ValueError(
            f"y has {count:,} classes, above the limit of {_MOST_CLASSES:,}; merge or drop the "
            "rare ones, and check that y holds labels and not identifiers."
        )
    check_size(count * (count - 1) // 2 * dim, "coef_", "keep fewer classes or features")
