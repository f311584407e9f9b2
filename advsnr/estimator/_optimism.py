"""Rough estimates of how much of a fitted AdvSNR is sampling noise, from two sources."""

import numpy as np

from advsnr._validation import Array
from advsnr.balls._lp import LpAdversary, dual_exponent
from advsnr.model import Problem
from advsnr.solver import Optimum

_SHARPEST = 1e6  # stands in for the infinite curvature at a corner of the ℓ₁ ball's h


def noise_in_means(problem: Problem, best: Optimum, counts: Array) -> float:
    """By Stein's identity, ŵᵀμ̂ exceeds ŵᵀμ by k·(1/n₀ + 1/n₁)/4. This is its share of Δ̂²."""
    if best.adv_snr == 0:
        return 0.0
    return _free_weights(problem, best) * float(np.sum(1 / counts)) / best.adv_snr**2


def noise_in_correlations(
    problem: Problem, best: Optimum, counts: Array, shrinkage: float
) -> float:
    """The share of Δ̂² that estimating the correlations would add if the features were independent.

    By the Marchenko–Pastur law it is the smaller root t of t(1 − t) = γ(1 − α)(1 − α − t), for
    γ = k/n and the shrinkage α. That is γ under no shrinkage, and falls to 0 as α rises to 1.
    """
    ratio = _free_weights(problem, best) / counts.sum()
    kept = 1 - shrinkage
    middle = (1 + ratio * kept) / 2
    return float(middle - np.sqrt(max(middle**2 - ratio * kept**2, 0)))


def _free_weights(problem: Problem, best: Optimum) -> float:
    """An O(d) approximation to the effective dimension k: how strongly the weights respond to μ̂.

    Under ℓ∞ every non-zero weight counts in full, and so it does for a set of one's own.
    """
    active = best.weights != 0
    if not isinstance(problem.adversary, LpAdversary) or not active.any():
        return float(active.sum())
    q = dual_exponent(problem.adversary.p)
    # The curvature of h along a weight is (q − 1)·z/w, and competes with the feature's variance.
    stiffness = np.abs(best.shift[active] / (best.weights * problem.cov.variances)[active])
    freedom = 1 / (1 + min(q - 1, _SHARPEST) * stiffness)
    # Whatever the set, the length of the weights is free too.
    return min(float(freedom.sum()) + 1, float(active.sum()))
