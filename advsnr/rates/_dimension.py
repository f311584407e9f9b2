"""The effective dimension of a solved problem, under each ℓp norm."""

import warnings

import numpy as np
from numpy.typing import ArrayLike

from advsnr._covariance import Covariance, Diagonal
from advsnr._validation import Array, Mask
from advsnr.balls._lp import LpAdversary, dual_exponent, lp_norm
from advsnr.solver import Optimum

TIE = 1e-9  # Relative differences below this are rounding.


def unused_features(cov: Covariance, best: Optimum) -> Mask:
    return np.asarray(np.abs(best.weights) * np.sqrt(cov.variances) <= TIE * best.adv_snr)


def dimension(cov: Covariance, ball: LpAdversary, best: Optimum) -> float:
    eps = ball.eps
    movable = ball.movable
    dim = len(eps)
    spent = np.abs(best.shift[movable]) / eps[movable]
    unused = unused_features(cov, best)[movable]
    if ball.p == np.inf:
        undecided = unused & (spent >= 1 - TIE)
        if not isinstance(cov, Diagonal):
            _warn_if_several(undecided)
        return float(dim - unused.sum() + undecided.sum() / 2)
    if unused.all():
        # The adversary erases all that it can move, so the rule rests on the other features.
        if lp_norm(spent, ball.p) < 1 - TIE:
            return float(dim - movable.sum())
        _warn_if_several(movable)
        return float(dim - movable.sum() + 0.5)
    if ball.p == 1:
        exposure = np.abs(eps * best.weights)[movable]
        tied = exposure >= (1 - TIE) * exposure.max()
        undecided = tied & (spent <= TIE)
        _warn_if_several(undecided)
        return float(dim + 1 - tied.sum() + undecided.sum() / 2)
    return _curved_dimension(cov, eps, dual_exponent(ball.p), best.weights)


def _curved_dimension(cov: Covariance, eps: Array, q: float, w: Array) -> float:
    """tr(H⁻¹Σ) for H = Σ + ∇²h(w). The Hessian of h is a diagonal minus a term of rank one."""
    dim = len(w)
    reach = lp_norm(eps * w, q)
    u = eps * w / reach
    # For q < 2 the curvature at a zero weight is infinite, and a huge one pins it just as well.
    pinned = (q < 2) & (np.abs(u) <= TIE)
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
