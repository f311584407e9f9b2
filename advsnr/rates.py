"""The constant in the plug-in rule's 1/n rate, for a fixed model as n grows (chapter 4)."""

from __future__ import annotations

import warnings
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from advsnr._covariance import Covariance, Diagonal
from advsnr._validation import Array, Mask, bounded_array, check_range, scalar_or_array
from advsnr.balls import LpBall
from advsnr.balls._lp import LpAdversary, dual_exponent, lp_norm, require_lp
from advsnr.model import GaussianModel, as_problem
from advsnr.solver import Optimum, solve_problem

__all__ = ["effective_dimension", "excess_constant", "predicted_excess"]

_TIE = 1e-9  # Relative differences below this are rounding.
_FAR_OFF = 1.5  # `predicted_excess` warns if it expects to be wrong by this factor.
# Errors of a weight, in standard errors, for the trapezoid rule in their logarithm.
_LOG_STEP = 0.4
_ERRORS = np.exp(np.arange(-8, 2, _LOG_STEP))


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
    k = _dimension(cov, lp, best)
    excess = _cost_of_a_dimension(best, estimates_cov) * (k - 1) / sizes
    if k < 1 + _TIE:
        _warn_of_no_prediction("the effective dimension is 1, so it is 0 at every n")
    elif excess.max() > 0.5 - best.risk:
        _warn_of_no_prediction(f"at n = {sizes.min():g} it exceeds the excess of a coin toss")
    elif estimates_cov and sizes.min() <= model.dim:
        _warn_of_no_prediction(f"at n = {sizes.min():g} the sample covariance is singular")
    else:
        noise = np.sqrt(_noise_factor(best, estimates_cov) / sizes.min())
        factor = 1 + _extra_dimension(cov, lp, best, noise) / (k - 1)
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
    if lp.p > 1 / _TIE:
        lp = LpAdversary(lp.eps, np.inf)
    elif dual_exponent(lp.p) > 1 / _TIE:
        lp = LpAdversary(lp.eps, 1)
    best = solve_problem(replace(problem, adversary=lp))
    if best.adv_snr == 0:
        raise ValueError(
            "the AdvSNR is 0, so no rule beats a coin and there is no rate; use a smaller eps."
        )
    return problem.cov, lp, best


def _unused(cov: Covariance, best: Optimum) -> Mask:
    return np.asarray(np.abs(best.weights) * np.sqrt(cov.variances) <= _TIE * best.adv_snr)


def _dimension(cov: Covariance, ball: LpAdversary, best: Optimum) -> float:
    eps = ball.eps
    movable = ball.movable
    dim = len(eps)
    spent = np.abs(best.shift[movable]) / eps[movable]
    unused = _unused(cov, best)[movable]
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
    dim = len(w)
    reach = lp_norm(eps * w, q)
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


def _extra_dimension(cov: Covariance, ball: LpAdversary, best: Optimum, noise: float) -> float:
    """Roughly what must be added to k, when each mean has an error of `noise` standard deviations.

    k counts a weight by its response to an infinitely small error. A finite one can free a weight
    that is zero or tied, or stop a free one. This follows each weight alone, with h(w) held fixed.
    """
    movable = ball.movable
    if noise < _TIE * best.adv_snr or not movable.any():
        return 0.0
    unused = _unused(cov, best)[movable]
    eps = ball.eps[movable]
    spent = np.abs(best.shift[movable]) / eps
    if ball.p < np.inf and unused.all():
        # These weights stay at 0 together, until noise carries their means out of the ball.
        variances = _own_variances(cov, ~movable)[movable]
        length = lp_norm(np.hypot(spent, noise * np.sqrt(variances) / eps), ball.p)
        return len(eps) * max(1 - length**-2, 0)

    # Each weight becomes its exposure ε|w|/h(w), whose shift is exposure^(q − 1) budgets.
    q = dual_exponent(ball.p)
    exposure = np.where(unused, 0, eps * np.abs(best.weights[movable]))
    reach = lp_norm(exposure, q) or 1.0
    exposure /= reach
    bend = _bend(exposure, q)
    free = ~movable
    free[movable] = bend * eps**2 <= reach * cov.variances[movable]
    variances = _own_variances(cov, free)[movable]
    stiffness = reach * variances / eps**2
    limit = stiffness / (stiffness + bend)
    if q in (1, np.inf):
        on_the_verge = (bend > 0) & (np.abs(spent - (q == 1)) <= _TIE)
        limit[on_the_verge] = 0.5

    # If it takes g(u) standard errors of the mean to move a weight by u of its own, then the weight
    # counts 2∫|g|·Q(|g|) du. That is 1 where g(u) = u.
    mean_error = noise * np.sqrt(variances) / eps
    counts = np.zeros(len(eps))
    for u in np.concatenate([-_ERRORS, _ERRORS]):
        moved = exposure + u * mean_error / stiffness
        with np.errstate(over="ignore"):
            shift = np.sign(moved) * np.abs(moved) ** (q - 1)
            g = np.minimum(np.abs(u + (shift - spent) / mean_error), 40)  # Q(40) is 0
        counts += 2 * g * ndtr(-g) * abs(u) * _LOG_STEP
    extra = counts - limit
    if q > 1:
        extra[exposure.argmax()] = 0  # h(w) follows this weight, and so cannot hold it back.
    return float(extra.sum())


def _bend(exposure: Array, q: float) -> Array:
    """The slope of exposure^(q − 1). It is infinite where a weight is pinned at zero or tied."""
    if q == 1:
        return np.where(exposure == 0, np.inf, 0.0)
    if q == np.inf:
        return np.where(exposure >= 1 - _TIE, np.inf, 0.0)
    with np.errstate(divide="ignore"):
        return (q - 1) * exposure ** (q - 2)


def _own_variances(cov: Covariance, free: Mask) -> Array:
    """Each feature's variance given the `free` features, other than itself."""
    variances = cov.variances.copy()
    if free.any():
        variances[free] = 1 / cov.block(free).inverse().variances
    if free.any() and not free.all():
        variances[~free] = cov.given(free).variances
    return variances


def _warn_if_several(undecided: ArrayLike) -> None:
    if (count := np.count_nonzero(undecided)) > 1:
        warnings.warn(
            f"{count} features lie exactly on the verge of changing the rule, so the effective "
            "dimension is only approximate; measure the rate with simulate_excess.",
            RuntimeWarning,
            stacklevel=4,
        )
