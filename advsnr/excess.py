"""The robust risk of a linear rule above the optimum, without subtracting two close numbers."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_ndtr

from advsnr._validation import ROUNDING, Array, feature_vector, finite_number
from advsnr.balls import Ball
from advsnr.model import GaussianModel, Problem, as_problem
from advsnr.risk import unit_intercepts, unit_weights
from advsnr.solver import Optimum, solve_problem

_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(8)
# At each node t of an interval, margin·t − t²/2 is linear in margin·width and width².
_EXPONENTS = np.array([(1 + _NODES) / 2, -((1 + _NODES) ** 2) / 8])
_ONLY_ROUNDING = 1e-10  # A difference below this share of its terms has too few digits left.


def excess_risk(
    model: GaussianModel, ball: Ball, weights: ArrayLike, *, intercept: ArrayLike = 0.0
) -> float:
    """The robust risk of ``sign(weights @ x + intercept)`` minus the least of any classifier.

    Parameters
    ----------
    model, ball, weights, intercept
        As for `robust_risk`.

    Returns
    -------
    float

    Examples
    --------
    >>> import advsnr
    >>> model = advsnr.GaussianModel([2.0, 0.5], cov=1.0)
    >>> round(advsnr.excess_risk(model, advsnr.LpBall(1.0), model.mean), 4)
    0.0393
    """
    return float(np.exp(log_excess_risk(model, ball, weights, intercept=intercept)))


def log_excess_risk(
    model: GaussianModel, ball: Ball, weights: ArrayLike, *, intercept: ArrayLike = 0.0
) -> float:
    """The natural logarithm of `excess_risk`, accurate where it underflows.

    Parameters
    ----------
    model, ball, weights, intercept
        As for `robust_risk`.

    Returns
    -------
    float
        -inf at the optimum.

    Examples
    --------
    >>> import advsnr
    >>> model = advsnr.GaussianModel([100.0, 0.0], cov=1.0)
    >>> round(advsnr.log_excess_risk(model, advsnr.LpBall(0.0), [1.0, 1e-9]), 2)
    -5038.45
    """
    problem = as_problem(model, ball)
    w = feature_vector(weights, "weights", model.dim, problem.names)
    offset = finite_number(intercept, "intercept")
    return float(log_excesses(problem, solve_problem(problem), w[None], offset)[0])


def log_excesses(
    problem: Problem, best: Optimum, weights: Array, intercepts: Array | float = 0.0
) -> Array:
    """The log excess risk of each row of `weights`, with its intercept."""
    unit = unit_weights(problem.cov, weights)
    offsets = np.abs(unit_intercepts(weights, unit, intercepts))
    margin = best.adv_snr / 2
    lost = _lost_margin(problem, best, unit)
    result = log_tail_increase(margin, lost)
    # A rule with margin F and intercept b has the risk (Q(F − b) + Q(F + b))/2. Its excess is
    # written as a sum of two positive terms, so that nothing cancels.
    own_margin = margin - lost
    good = (offsets > 0) & (own_margin > 0)
    bad = (offsets > 0) & (own_margin <= 0)
    result[good] = np.logaddexp(result[good], _log_intercept_cost(own_margin[good], offsets[good]))
    # For F ≤ 0 the terms are the excess of a coin toss, and the rule's risk above ½.
    coin = log_tail_increase(margin, np.array([margin]))
    shortfall = -own_margin[bad]
    above_half = log_tail_increase(offsets[bad] + shortfall, 2 * shortfall) - np.log(2)
    result[bad] = np.logaddexp(coin, above_half)
    return result


def _lost_margin(problem: Problem, best: Optimum, unit: Array) -> Array:
    """F(w₀) − F(w) for unit weights, as two terms that are each small when w is near w₀.

    `turning` is the cost of the angle between the rules. `exposure` is what the adversary gains by
    using its best attack on w in place of the shift z₀.
    """
    cov = problem.cov
    adversary = problem.adversary
    margin = best.adv_snr / 2
    optimal = unit_weights(cov, best.weights)
    move = unit - optimal
    shift = problem.mean - cov.times(best.weights)
    turning = margin / 2 * cov.norm(move) ** 2
    support = adversary.support(unit)
    exposure = support - adversary.support(optimal) - move @ shift
    # Near w₀ that subtraction leaves only rounding error. There, integrate the gradient of h, which
    # is the support point, by the midpoint rule.
    close = np.abs(exposure) < _ONLY_ROUNDING * support
    if close.any():
        halfway = adversary.support_points(optimal + move[close] / 2)
        exposure[close] = np.vecdot(move[close], halfway - shift)
    return np.where(unit.any(axis=-1), np.maximum(turning + exposure, 0), margin)


def log_tail_increase(margin: Array | float, lost: Array) -> Array:
    """log(Q(margin − lost) − Q(margin)), for margin ≥ 0 and lost ≥ 0."""
    result = np.full(lost.shape, -np.inf)
    margin = np.broadcast_to(margin, lost.shape)
    wide = lost * (1 + margin) >= 1
    worse = log_ndtr(lost[wide] - margin[wide])
    better = log_ndtr(-margin[wide])
    # The logs differ by more than ½ here, though rounding hides that at a huge margin.
    result[wide] = worse + np.log(-np.expm1(np.minimum(better - worse, -0.5)))
    # Over a short interval, integrate the density.
    short = (lost > 0) & ~wide
    width = lost[short]
    end = margin[short]
    exponents = np.column_stack([end * width, width**2]) @ _EXPONENTS
    density = np.exp(exponents, out=exponents) @ _NODE_WEIGHTS / 2 / np.sqrt(2 * np.pi)
    result[short] = np.log(width) + np.log(density) - end**2 / 2
    return result


def _log_intercept_cost(margin: Array, b: Array) -> Array:
    """log((Q(margin − b) + Q(margin + b))/2 − Q(margin)), for margin > 0 and b > 0."""
    risk = np.logaddexp(log_ndtr(b - margin), log_ndtr(-b - margin)) - np.log(2)
    result: Array = risk + np.log(-np.expm1(np.minimum(log_ndtr(-margin) - risk, -ROUNDING)))
    # For small b that subtraction cancels. Integrate φ(margin)·exp(−t²/2)·sinh(margin·t) up to b.
    short = b * (1 + margin) < 1
    t = b[short, None] * (1 + _NODES) / 2
    mean = (np.exp(-(t**2) / 2) * np.sinh(margin[short, None] * t)) @ _NODE_WEIGHTS / 2
    with np.errstate(divide="ignore"):  # where margin·b underflows
        result[short] = (
            np.log(b[short] / np.sqrt(2 * np.pi)) + np.log(mean) - margin[short] ** 2 / 2
        )
    return result
