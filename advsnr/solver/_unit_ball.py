"""Reduce an ℓp adversary to the unit ball.

A method for that ball minimises ½wᵀΣw − μᵀw + ‖w‖_q, and may assume that μ lies outside the ball.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TypeAlias

import numpy as np

from advsnr._covariance import Covariance
from advsnr._validation import ROUNDING, Array
from advsnr.balls._lp import LpAdversary, lp_norm
from advsnr.solver._certificate import Candidate

UnitBallMethod: TypeAlias = Callable[[Array, Covariance, float], Iterator[Candidate]]  # μ, Σ and p

# A budget this far below the largest signal, or above it, is as good as zero, or infinite.
_NEGLIGIBLE = 1e-25


def on_unit_ball(
    method: UnitBallMethod, mean: Array, cov: Covariance, ball: LpAdversary
) -> Iterator[Candidate]:
    """Run `method` on the reduced problem, and yield its candidates for the original one."""
    deviations = np.sqrt(cov.variances)
    signal = np.abs(mean / deviations).max() * deviations
    eps = np.minimum(ball.eps, signal / _NEGLIGIBLE)
    movable = eps > _NEGLIGIBLE * signal
    # Only a nearly singular covariance fails to factorise. The caller then tries another method.
    with suppress(np.linalg.LinAlgError):
        if movable.all():
            yield from _rescaled(method, mean, cov, eps, ball.p)
        elif movable.any():
            yield from _given_fixed(method, mean, cov, eps * movable, ball.p)
        else:
            yield Candidate("closed-form", cov.solve(mean), np.zeros(len(mean)))


def _given_fixed(
    method: UnitBallMethod, mean: Array, cov: Covariance, eps: Array, p: float
) -> Iterator[Candidate]:
    """Solve for the movable features given the fixed ones, and then for the fixed ones' weights."""
    fixed = eps == 0
    solve_fixed = cov.block_solver(fixed)
    unexplained = mean - cov.times(solve_fixed(mean))
    for name, w, z in _rescaled(method, unexplained[~fixed], cov.given(fixed), eps[~fixed], p):
        weights = np.zeros(len(mean))
        shift = np.zeros(len(mean))
        weights[~fixed] = w
        shift[~fixed] = z
        yield Candidate(name, weights + solve_fixed(mean - cov.times(weights)), shift)


def _rescaled(
    method: UnitBallMethod, mean: Array, cov: Covariance, eps: Array, p: float
) -> Iterator[Candidate]:
    """Divide each feature by its budget, solve, and convert the answers back."""
    if lp_norm(mean / eps, p) <= 1 + 4 * ROUNDING:  # The adversary can erase all of μ.
        yield Candidate("closed-form", np.zeros(len(mean)), mean)
        return
    # A budget common to all features only scales the weights, so Σ need not be copied for it.
    largest = eps.max()
    relative = eps / largest
    unit_cov = cov if relative.min() == 1 else cov.scaled(1 / relative)
    for name, w, z in method(mean / eps, unit_cov, p):
        # The upper bound needs a shift inside the ball, and a method's may lie outside it.
        inside = z.clip(-1.0, 1.0)
        shift = eps * inside / max(1.0, lp_norm(inside, p))
        yield Candidate(name, w * largest / relative, shift)
