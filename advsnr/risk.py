"""The error of a linear rule under attack, in closed form (Lemma 6.2 of the paper)."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_ndtr, ndtr

from advsnr._covariance import Covariance, DenseStack
from advsnr._validation import Array, feature_vector, finite_array, finite_number, named_values
from advsnr.balls import Ball
from advsnr.balls._interface import Adversary
from advsnr.model import GaussianModel, as_problem


def robust_risk(
    model: GaussianModel,
    ball: Ball,
    weights: ArrayLike,
    *,
    intercept: ArrayLike = 0.0,
    priors: ArrayLike = (0.5, 0.5),
) -> float:
    """The probability that the adversary can make ``sign(weights @ x + intercept)`` wrong.

    Parameters
    ----------
    model : GaussianModel
    ball : LpBall or Ball
        The adversary.
    weights : array of shape (d,) or (1, d)
        Such as a fitted classifier's ``coef_``.
    intercept : float or array of shape (1,)
        Such as its ``intercept_``.
    priors : array of shape (2,)
        The probabilities of y = −1 and of y = +1, in that order. ``[1, 0]`` gives the error on the
        class y = −1 alone. A dict or a Series is taken in the order of its sorted labels.

    Returns
    -------
    float
        If the weights are all zero the rule is constant: +1 for a positive intercept, and
        otherwise −1. Its risk is then the other class's probability.

    Examples
    --------
    >>> import advsnr
    >>> model = advsnr.GaussianModel([2.0, 0.0], cov=1.0)
    >>> round(advsnr.robust_risk(model, advsnr.LpBall(1.0), [1.0, 0.0]), 4)
    0.1587

    An intercept that favours the more probable class:

    >>> import advsnr
    >>> model = advsnr.GaussianModel([2.0], cov=1.0)
    >>> risk = advsnr.robust_risk(model, advsnr.LpBall(1.0), [1.0], intercept=1, priors=[0.2, 0.8])
    >>> round(risk, 4)
    0.1182
    """
    margins = _class_margins(model, ball, weights, intercept)
    return float(_checked_priors(priors) @ ndtr(-margins))


def log_robust_risk(
    model: GaussianModel,
    ball: Ball,
    weights: ArrayLike,
    *,
    intercept: ArrayLike = 0.0,
    priors: ArrayLike = (0.5, 0.5),
) -> float:
    """The natural logarithm of `robust_risk`, accurate where the risk itself underflows.

    Parameters
    ----------
    model, ball, weights, intercept, priors
        As for `robust_risk`.

    Returns
    -------
    float

    Examples
    --------
    >>> import advsnr
    >>> model = advsnr.GaussianModel([101.0], cov=1.0)
    >>> round(advsnr.log_robust_risk(model, advsnr.LpBall(1.0), [1.0]), 2)
    -5005.52
    """
    margins = _class_margins(model, ball, weights, intercept)
    shares = _checked_priors(priors)
    accuracy = shares @ ndtr(margins)
    if accuracy < 0.5:
        return float(np.log1p(-accuracy))
    with np.errstate(divide="ignore"):  # a class of probability 0
        return float(np.logaddexp(*(np.log(shares) + log_ndtr(-margins))))


def unit_weights(cov: Covariance | DenseStack, weights: Array) -> Array:
    """The same rules, scaled so that their scores have variance 1. Zero weights stay zero."""
    largest = np.abs(weights).max(axis=-1, keepdims=True)
    constant = largest == 0
    # Adding `constant` divides zero weights by 1 in place of 0.
    bounded = weights / (largest + constant)  # so that no square overflows
    return np.asarray(bounded / (cov.norm(bounded)[..., None] + constant))


def unit_intercepts(weights: Array, unit: Array, intercepts: Array | float) -> Array:
    """The intercepts, scaled by the factor that turned `weights` into `unit`."""
    largest = np.abs(weights).max(axis=-1)
    with np.errstate(over="ignore"):
        scaled = intercepts / np.where(largest > 0, largest, 1) * np.abs(unit).max(axis=-1)
    return np.asarray(np.clip(scaled, -1e150, 1e150))  # so that its square is finite


def robust_margin(mean: Array, adversary: Adversary, unit: Array) -> Array:
    """F(w) = wᵀμ − h(w), for unit weights: one rule or a stack. The rule's risk is Q(F(w))."""
    return np.asarray(np.vecdot(unit, mean) - adversary.support(unit))


def _class_margins(
    model: GaussianModel, ball: Ball, weights: ArrayLike, intercept: ArrayLike
) -> Array:
    """How many standard deviations the attacked classes −1 and +1 lie on their own sides."""
    problem = as_problem(model, ball)
    w = feature_vector(weights, "weights", model.dim, problem.names)
    b = finite_number(intercept, "intercept")
    if not w.any():
        return np.array([-np.inf, np.inf] if b > 0 else [np.inf, -np.inf])
    unit = unit_weights(problem.cov, w)
    offset = unit_intercepts(w, unit, b)
    margin = robust_margin(problem.mean, problem.adversary, unit)
    return np.add(margin, [-offset, offset])


def _checked_priors(priors: ArrayLike) -> Array:
    values, labels = named_values(priors)
    shares = finite_array(values, "priors")
    if shares.shape != (2,) or shares.min() < 0 or not np.isclose(shares.sum(), 1):
        raise ValueError(
            f"priors is {shares.tolist()}; pass the probabilities of y = −1 and of y = +1, "
            "which add up to 1."
        )
    if labels is not None:
        shares = shares[np.argsort(labels)]
    return np.asarray(shares / shares.sum())
