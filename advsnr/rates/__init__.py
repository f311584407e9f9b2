"""The constant in the plug-in rule's 1/n rate, for a fixed model as n grows (chapter 4)."""

from __future__ import annotations

import warnings
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from advsnr._covariance import Covariance
from advsnr._validation import Array, bounded_array, check_range, scalar_or_array
from advsnr.balls import LpBall
from advsnr.balls._lp import LpAdversary, dual_exponent, require_lp
from advsnr.model import GaussianModel, as_problem
from advsnr.rates._dimension import TIE, dimension
from advsnr.rates._finite_sample import extra_dimension
from advsnr.solver import Optimum, solve_problem

__all__ = ["effective_dimension", "excess_constant", "predicted_excess"]

_FAR_OFF = 1.5  # `predicted_excess` warns if it expects to be wrong by this factor.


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
    return dimension(*_solved(model, ball))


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
    return _cost_of_a_dimension(best, estimates_cov) * (dimension(cov, lp, best) - 1)


def predicted_excess(
    model: GaussianModel, ball: LpBall, n: ArrayLike, *, learner: str = "plug-in"
) -> float | Array:
    """The leading term of the mean excess risk: `excess_constant` divided by n.

    With Δ = AdvSNR/2 and the `effective_dimension` k, the term is accurate once n is many times
    d(1 + Δ²), many times k/Δ², and large enough to tell which weights are zero or tied.

    Parameters
    ----------
    model : GaussianModel
    ball : LpBall
    n : float or array
        Sample sizes.
    learner : str
        As for `excess_constant`.

    Returns
    -------
    float or array of the shape of `n`

    Warns
    -----
    RuntimeWarning
        Where the term says nothing: if k = 1, so that it is 0 at every n; if it exceeds the excess
        of a coin toss; or if Σ is to be estimated from n ≤ d points. Also where the least n is too
        small to tell which weights are zero or tied, if by an estimate from the model that changes
        the excess by a factor of 1.5 or more. It can be inaccurate without a warning.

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
    k = dimension(cov, lp, best)
    excess = _cost_of_a_dimension(best, estimates_cov) * (k - 1) / sizes
    if k < 1 + TIE:
        _warn_of_no_prediction("the effective dimension is 1, so it is 0 at every n")
    elif excess.max() > 0.5 - best.risk:
        _warn_of_no_prediction(f"at n = {sizes.min():g} it exceeds the excess of a coin toss")
    elif estimates_cov and sizes.min() <= model.dim:
        _warn_of_no_prediction(f"at n = {sizes.min():g} the sample covariance is singular")
    else:
        noise = np.sqrt(_noise_factor(best, estimates_cov) / sizes.min())
        factor = 1 + extra_dimension(cov, lp, best, noise) / (k - 1)
        if not 1 / _FAR_OFF < factor < _FAR_OFF:
            _warn_of_no_prediction(
                f"n = {sizes.min():g} is too small to tell which weights are zero or tied, so the "
                f"formula is too {'low' if factor > 1 else 'high'}"
            )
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
    return float(density * _noise_factor(best, estimates_cov) / (2 * margin))


def _noise_factor(best: Optimum, estimates_cov: bool) -> float:
    """The error μ̂ − Σ̂w₀ − z₀ has this many times the covariance Σ/n, away from w₀."""
    return 1 + (best.adv_snr / 2) ** 2 if estimates_cov else 1.0


def _warn_of_no_prediction(cause: str) -> None:
    message = f"The 1/n formula says nothing here: {cause}; use simulate_excess instead."
    warnings.warn(message, RuntimeWarning, stacklevel=3)


def _solved(model: GaussianModel, ball: LpBall) -> tuple[Covariance, LpAdversary, Optimum]:
    problem = as_problem(model, ball)
    lp = require_lp(
        problem.adversary, "its curvature is unknown; measure the rate with simulate_excess"
    )
    # A ball this close to a polytope has the polytope's ties, which its own solver makes exact.
    if lp.p > 1 / TIE:
        lp = LpAdversary(lp.eps, np.inf)
    elif dual_exponent(lp.p) > 1 / TIE:
        lp = LpAdversary(lp.eps, 1)
    best = solve_problem(replace(problem, adversary=lp))
    if best.adv_snr == 0:
        raise ValueError(
            "the AdvSNR is 0, so no rule beats a coin and there is no rate; use a smaller eps."
        )
    return problem.cov, lp, best
