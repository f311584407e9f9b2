"""How far a finite sample moves the effective dimension from its limit."""

import numpy as np
from scipy.special import ndtr

from advsnr._covariance import Covariance
from advsnr._validation import Array, Mask
from advsnr.balls._lp import LpAdversary, dual_exponent, lp_norm
from advsnr.rates._dimension import TIE, unused_features
from advsnr.solver import Optimum

# Errors of a weight, in standard errors, for the trapezoid rule in their logarithm.
_LOG_STEP = 0.4
_ERRORS = np.exp(np.arange(-8, 2, _LOG_STEP))


def extra_dimension(cov: Covariance, ball: LpAdversary, best: Optimum, noise: float) -> float:
    """Roughly what must be added to k, when each mean has an error of `noise` standard deviations.

    k counts a weight by its response to an infinitely small error. A finite one can free a weight
    that is zero or tied, or stop a free one. This follows each weight alone, with h(w) held fixed.
    """
    movable = ball.movable
    if noise < TIE * best.adv_snr or not movable.any():
        return 0.0
    unused = unused_features(cov, best)[movable]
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
        on_the_verge = (bend > 0) & (np.abs(spent - (q == 1)) <= TIE)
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
        return np.where(exposure >= 1 - TIE, np.inf, 0.0)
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
