"""A rough answer, from which pivoting starts. Its steps cost one product or one solve each.

At the optimum Σw + z = μ. Every method here alternates between restoring that equation and solving
the problem in closed form, with Σ replaced by a multiple of its diagonal (a proximal step).
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from advsnr._covariance import Covariance
from advsnr._validation import Array

Pair: TypeAlias = tuple[Array, Array]  # weights and a shift
Step: TypeAlias = Callable[[Array, Array], Pair]

# The steps depend on a harmonic mean of the correlation matrix's eigenvalues, which is small
# when Σ is ill-conditioned. These limits, and the constants below, were timed on random problems.
_PRIMAL_FROM = 0.3
_DUAL_FROM = 0.01
# Pivots cost more in a larger problem, so there it pays to take more steps first.
_FEWEST_STEPS = 5
_FEATURES_PER_STEP = 45
_MOST_STEPS = 30
_FIRST_CURVATURE = 1.5  # A cautious first step, as features are correlated.
_SETTLED = 1e-5  # Stop when a step's variance is this share of the first step's.
_PENALTY_POWER = 2 / 3  # ADMM's penalty is this power of the harmonic mean.
_RELAXATION = 1.6  # The usual over-relaxation of ADMM.


def warm_start(mean: Array, cov: Covariance, closed_form: Step) -> Pair:
    steps = min(_FEWEST_STEPS + len(mean) // _FEATURES_PER_STEP, _MOST_STEPS)
    # Each eigenvalue is weighted by μ's component along its eigenvector, so one solve gives this.
    harmonic = mean.dot(mean / cov.variances) / float(cov.inverse_norm(mean)) ** 2
    if harmonic < _DUAL_FROM:
        return _admm(mean, cov, closed_form, harmonic**_PENALTY_POWER * cov.variances, steps)

    def dual(w: Array, z: Array) -> Pair:
        return cov.solve(mean - z), z

    def primal(w: Array, z: Array) -> Pair:
        return w, mean - cov.times(w)

    if harmonic < _PRIMAL_FROM:
        return proximal_gradient(mean, cov.variances, closed_form, dual, steps)
    # A product costs half of what a solve does, so the primal method gets twice the steps.
    return proximal_gradient(mean, cov.variances, closed_form, primal, 2 * steps)


def proximal_gradient(
    mean: Array, variances: Array, closed_form: Step, restore: Step, steps: int
) -> Pair:
    """For one mean or a stack. `restore` changes either w or z so that Σw + z = μ.

    The step sizes alternate between Barzilai and Borwein's two rules, and need no line search.
    """
    w = np.zeros(mean.shape)
    z = mean
    settled = 0.0
    rough = closed_form(mean, _FIRST_CURVATURE * variances)
    for step in range(steps - 1):
        new_w, new_z = restore(*rough)
        move = new_w - w
        change = z - new_z  # which is Σ times the move
        w = new_w
        z = new_z
        progress = np.vdot(move, change)
        if step == 0:
            settled = _SETTLED * progress
        if progress <= settled:
            break
        # One row of a stack may stop long before the others. This floor gives it the curvature 1.
        floor = _SETTLED * settled
        along = abs(np.vecdot(move, change)) + floor
        if step % 2:
            curvature = (np.vecdot(change, change / variances) + floor) / along
        else:
            curvature = along / (np.vecdot(move, move * variances) + floor)
        metric = curvature[..., None] * variances
        rough = closed_form(z + metric * w, metric)
    return rough


def _admm(mean: Array, cov: Covariance, closed_form: Step, penalty: Array, steps: int) -> Pair:
    """The alternating direction method of multipliers, in Douglas and Rachford's form."""
    solve = cov.plus_diagonal(penalty).solve
    target = np.zeros(len(mean))
    w = np.zeros(len(mean))
    z = np.zeros(len(mean))
    for _ in range(steps):
        target = target + _RELAXATION * penalty * (solve(mean - z + penalty * w) - w)
        w, z = closed_form(target, penalty)
    return w, z
