"""The constant in the plug-in rule's 1/n rate, for a fixed model as n grows (chapter 4)."""

from __future__ import annotations

import warnings
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from advsnr._covariance import Covariance, Diagonal
from advsnr._validation import Array, bounded_array, check_range, scalar_or_array
from advsnr.balls import LpBall
from advsnr.balls._lp import LpAdversary, dual_exponent, lp_norm, require_lp
from advsnr.model import GaussianModel, as_problem
from advsnr.solver import Optimum, solve_problem

__all__ = ["effective_dimension", "excess_constant", "predicted_excess"]

_TIE = 1e-9  # Relative differences below this are rounding.


def effective_dimension(model: GaussianModel, ball: LpBall) -> float:
    """k, the number of directions in which noise in the data moves the plug-in rule; at most d.

    A feature on the verge of entering the rule counts ½. That is exact for one such feature, and
    for any number under ℓ∞ with a diagonal Σ. Otherwise it is approximate, and a warning says so.

    Parameters
    ----------
    model : GaussianModel
    ball : LpBall

    Returns
    -------
    float

    Raises
    ------
    ValueError
        If the AdvSNR is 0, or if `ball` is not an `LpBall`.

    Examples
    --------
    >>> import advsnr
    >>> model = advsnr.GaussianModel([2.0, 1.0, 0.1, 0.0], cov=1.0)
    >>> advsnr.rates.effective_dimension(model, advsnr.LpBall(0.5))
    2.0
    """
    return _dimension(*_solved(model, ball))


def excess_constant(model: GaussianModel, ball: LpBall, *, learner: str = "plug-in") -> float:
    """The limit of n × the mean excess risk: φ(Δ)(1 + Δ²)(k − 1)/(2Δ), where Δ = AdvSNR/2.

    Parameters
    ----------
    model : GaussianModel
    ball : LpBall
    learner : str
        "plug-in", or "plug-in-known-cov", which drops the factor 1 + Δ². With no budget, "lda" is
        the same as "plug-in".

    Returns
    -------
    float
        0 if the `effective_dimension` k is 1, since the excess then falls faster than 1/n.

    Examples
    --------
    >>> import advsnr
    >>> model = advsnr.GaussianModel([2.0, 1.0, 0.1, 0.0], cov=1.0)
    >>> round(advsnr.rates.excess_constant(model, advsnr.LpBall(0.5)), 4)
    0.1265
    """
    cov, lp, best = _solved(model, ball)
    estimates_cov = _estimates_cov(learner, lp)
    return _cost_of_a_dimension(best, estimates_cov) * (_dimension(cov, lp, best) - 1)


def predicted_excess(
    model: GaussianModel, ball: LpBall, n: ArrayLike, *, learner: str = "plug-in"
) -> float | Array:
    """The leading term φ(Δ)(1 + Δ²)(k − 1)/(2Δn) of the mean excess risk, where Δ = AdvSNR/2.

    The term is accurate once n is many times d(1 + Δ²), many times k/Δ², and large enough to tell
    which weights are zero or tied.

    Parameters
    ----------
    model : GaussianModel
    ball : LpBall
    n : float or array
        Sample sizes.
    learner : str
        "plug-in", or "plug-in-known-cov", which drops the factor 1 + Δ². With no budget, "lda" is
        the same as "plug-in".

    Returns
    -------
    float or array of the shape of `n`

    Warns
    -----
    RuntimeWarning
        Where the term says nothing: if k = 1, so that it is 0 at every n; if it exceeds the excess
        of a coin toss; or if Σ is to be estimated from n ≤ d points. It can be inaccurate without
        a warning.

    Examples
    --------
    >>> import advsnr
    >>> model = advsnr.GaussianModel([2.0, 1.0, 0.1, 0.0], cov=1.0)
    >>> advsnr.rates.predicted_excess(model, advsnr.LpBall(0.5), [100, 1000]).round(6)
    array([0.001265, 0.000127])
    """
    sizes = bounded_array(n, "n", 1)
    check_range(sizes, "n")
    cov, lp, best = _solved(model, ball)
    estimates_cov = _estimates_cov(learner, lp)
    k = _dimension(cov, lp, best)
    excess = _cost_of_a_dimension(best, estimates_cov) * (k - 1) / sizes
    if k < 1 + _TIE:
        _warn_of_no_prediction("the effective dimension is 1, so it is 0 at every n")
    elif excess.max() > 0.5 - best.risk:
        _warn_of_no_prediction(f"at n = {sizes.min():g} it exceeds the excess of a coin toss")
    elif estimates_cov and sizes.min() <= model.dim:
        _warn_of_no_prediction(f"at n = {sizes.min():g} the sample covariance is singular")
    return scalar_or_array(excess)


def _estimates_cov(learner: str, ball: LpAdversary) -> bool:
    if learner == "plug-in" or (learner == "lda" and not ball.movable.any()):
        return True
    if learner == "plug-in-known-cov":
        return False
    raise ValueError(
        f"learner is {learner!r}, which has no 1/n rate here; use 'plug-in' or "
        "'plug-in-known-cov'. For a rule that levels off, pass its limit to excess_risk."
    )


def _cost_of_a_dimension(best: Optimum, estimates_cov: bool) -> float:
    """What each effective dimension after the first adds to n × excess."""
    margin = best.adv_snr / 2
    density = np.exp(-(margin**2) / 2) / np.sqrt(2 * np.pi)
    noise = 1 + margin**2 if estimates_cov else 1
    return float(density * noise / (2 * margin))


def _warn_of_no_prediction(cause: str) -> None:
    message = f"The 1/n formula says nothing here: {cause}; use simulate_excess instead."
    warnings.warn(message, RuntimeWarning, stacklevel=3)


def _solved(model: GaussianModel, ball: LpBall) -> tuple[Covariance, LpAdversary, Optimum]:
    problem = as_problem(model, ball)
    lp = require_lp(
        problem.adversary, "its curvature is unknown; measure the rate with simulate_excess"
    )
    # A ball this close to a polytope has the polytope's ties, which its own solver makes exact.
    p = np.inf if lp.p > 1 / _TIE else 1 if dual_exponent(lp.p) > 1 / _TIE else lp.p
    lp = LpAdversary(lp.eps, p)
    best = solve_problem(replace(problem, adversary=lp))
    if best.adv_snr == 0:
        raise ValueError(
            "the AdvSNR is 0, so no rule beats a coin and there is no rate; use a smaller eps."
        )
    return problem.cov, lp, best


def _dimension(cov: Covariance, ball: LpAdversary, best: Optimum) -> float:
    eps, movable, dim = ball.eps, ball.movable, len(ball.eps)
    spent = np.abs(best.shift[movable]) / eps[movable]
    unused = (np.abs(best.weights) * np.sqrt(cov.variances) <= _TIE * best.adv_snr)[movable]
    if ball.p == np.inf:
        undecided = unused & (spent >= 1 - _TIE)
        if not isinstance(cov, Diagonal):
            _warn_if_several(undecided)
        return float(dim - unused.sum() + undecided.sum() / 2)
    if unused.all():
        # The adversary erases all that it can move, so the rule rests on the other features.
        if lp_norm(spent, ball.p) < 1 - _TIE:
            return float(dim - movable.sum())
        _warn_if_several(movable)
        return float(dim - movable.sum() + 0.5)
    if ball.p == 1:
        exposure = np.abs(eps * best.weights)[movable]
        tied = exposure >= (1 - _TIE) * exposure.max()
        undecided = tied & (spent <= _TIE)
        _warn_if_several(undecided)
        return float(dim + 1 - tied.sum() + undecided.sum() / 2)
    return _curved_dimension(cov, eps, dual_exponent(ball.p), best.weights)


def _curved_dimension(cov: Covariance, eps: Array, q: float, w: Array) -> float:
    """tr(H⁻¹Σ) for H = Σ + ∇²h(w). The Hessian of h is a diagonal minus a term of rank one."""
    dim, reach = len(w), lp_norm(eps * w, q)
    u = eps * w / reach
    # For q < 2 the curvature at a zero weight is infinite, and a huge one pins it just as well.
    pinned = (q < 2) & (np.abs(u) <= _TIE)
    bend = np.where(pinned, 1e100, np.abs(np.where(pinned, 1, u)) ** (q - 2))
    diagonal = (q - 1) / reach * eps**2 * bend
    stiffened = cov.plus_diagonal(diagonal)
    trace = dim - diagonal @ stiffened.inverse().variances
    image = stiffened.solve(eps * u * bend * ~pinned)
    rank_one = (q - 1) * (image @ cov.times(image)) / (image @ cov.times(w))
    return float(np.clip(trace + rank_one, 1, dim))


def _warn_if_several(undecided: ArrayLike) -> None:
    if (count := np.count_nonzero(undecided)) > 1:
        warnings.warn(
            f"{count} features lie exactly on the verge of changing the rule, so the effective "
            "dimension is only approximate; measure the rate with simulate_excess.",
            RuntimeWarning,
            stacklevel=4,
        )
