"""Find the z in the set that is nearest to μ in the norm of Σ⁻¹ (Theorem 2.1 of the paper).

Each method yields candidate answers. The certificate computes bounds on the AdvSNR from each one,
keeps the best, and stops when the bounds meet. If a method gives up, a slower one follows it.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterator

import numpy as np

from advsnr._covariance import Covariance, DenseStack
from advsnr._validation import Array, finite_number
from advsnr.balls import Ball
from advsnr.balls._interface import Adversary
from advsnr.model import GaussianModel, Problem, as_problem
from advsnr.solver._certificate import DEFAULT_TOL, Candidate, Optimum, allowed_gap, bounds, certify
from advsnr.solver._methods import batch_candidates, choose_methods

__all__ = ["Optimum", "solve"]


def solve(model: GaussianModel, ball: Ball, *, tol: float = 1e-9) -> Optimum:
    """The AdvSNR and the best robust classifier, with bounds that prove them.

    Parameters
    ----------
    model : GaussianModel
    ball : LpBall or Ball
        The adversary.
    tol : float
        The bounds are at most ``tol * adv_snr + 1e-12 * model.snr`` apart.

    Returns
    -------
    Optimum

    Warns
    -----
    RuntimeWarning
        If the bounds are further apart than that, because the methods stalled or because Σ is so
        nearly singular that rounding exceeds the tolerance. They still hold the true value.

    Examples
    --------
    >>> import advsnr
    >>> model = advsnr.GaussianModel([2.0, 0.5], cov=1.0)
    >>> best = advsnr.solve(model, advsnr.LpBall(1.0))
    >>> best.adv_snr, best.weights, best.shift
    (2.0, array([1., 0.]), array([1. , 0.5]))
    """
    problem = as_problem(model, ball)
    tol = finite_number(tol, "tol")
    if tol < 0:
        raise ValueError(f"tol is negative ({tol:g}); pass a small number such as 1e-9.")
    return solve_problem(problem, tol)


def solve_problem(
    problem: Problem, tol: float = DEFAULT_TOL, *, with_rounding: bool = True
) -> Optimum:
    best = certify(problem, candidates(problem), tol, with_rounding=with_rounding)
    if not best.converged:
        lower, upper = best.adv_snr_bounds
        warnings.warn(
            f"AdvSNR lies in [{lower:.12g}, {upper:.12g}], but the gap {upper - lower:.2g} is "
            f"above the tolerance {allowed_gap(lower, problem.snr, tol):.2g} (tol={tol:g}); "
            "raise tol, or shrink cov towards its diagonal.",
            RuntimeWarning,
            stacklevel=3,
        )
    return best


def candidates(problem: Problem) -> Iterator[Candidate]:
    for method in choose_methods(problem):
        yield from method()


def solve_batch(means: Array, cov: Covariance | DenseStack, adversary: Adversary) -> Array:
    """The best weights for each row: together where a method allows it, and the rest one by one."""
    weights = np.zeros_like(means)
    certified = np.zeros(len(means), dtype=bool)
    if found := batch_candidates(means, cov, adversary):
        lower, upper, weights = bounds(means, cov, adversary, *found)
        # The upper bound stands in for the SNR, which is larger and would cost another solve.
        certified = upper - lower <= allowed_gap(lower, upper, DEFAULT_TOL)
    for row in np.flatnonzero(~certified).tolist():
        # A simulated Σ̂ is drawn as its factor, so the factorisation adds no rounding error.
        problem = Problem(means[row], cov.for_row(row), adversary)
        weights[row] = solve_problem(problem, with_rounding=False).weights
    return weights
