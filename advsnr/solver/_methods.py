"""Which methods suit which problem."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeAlias

import numpy as np

from advsnr._covariance import Covariance, Dense, DenseStack, Diagonal
from advsnr._validation import Array
from advsnr.balls._interface import Adversary
from advsnr.balls._lp import LpAdversary
from advsnr.model import Problem
from advsnr.solver._batch import batch_pivoting
from advsnr.solver._certificate import Candidate
from advsnr.solver._closed_forms import CLOSED_FORMS, closed_form, soft_threshold
from advsnr.solver._lanczos import lanczos
from advsnr.solver._newton import newton
from advsnr.solver._pivoting import pivoting
from advsnr.solver._unit_ball import UnitBallMethod, on_unit_ball
from advsnr.solver._wolfe import wolfe

Method: TypeAlias = Callable[[], Iterator[Candidate]]

_LARGEST_BATCH_DIM = 120  # Above it, arithmetic outweighs the cost of solving each row alone.


def choose_methods(problem: Problem) -> list[Method]:
    """The methods to try, quickest first. Each runs only if those before it leave a gap."""
    ball = problem.adversary
    if not isinstance(ball, LpAdversary):
        return [partial(wolfe, problem)]

    lp_methods: list[UnitBallMethod]
    if isinstance(problem.cov, Diagonal) and ball.p in CLOSED_FORMS:
        lp_methods = [closed_form, newton]
    elif ball.p in (1, np.inf):
        lp_methods = [pivoting, newton]
    elif ball.p == 2:
        lp_methods = [lanczos, newton]
    else:
        lp_methods = [newton]
    methods: list[Method] = [
        partial(on_unit_ball, method, problem.mean, problem.cov, ball) for method in lp_methods
    ]
    # Wolfe's method needs only Σ's own factor, so it goes on where a nearly singular Σ stops the
    # others. It can take d² memory, so it is a fallback only where Σ already takes as much.
    if isinstance(problem.cov, Dense):
        methods.append(partial(wolfe, problem))
    return methods


def batch_candidates(
    means: Array, cov: Covariance | DenseStack, ball: Adversary
) -> tuple[Array, Array] | None:
    """Weights and a shift for each row of `means`, or None if no method takes them all at once."""
    # With no budget, every p gives the same ball as ℓ∞.
    if not isinstance(ball, LpAdversary) or (ball.p < np.inf and ball.eps.any()):
        return None
    if isinstance(cov, Diagonal):
        return soft_threshold(means, cov.variances, ball.eps)
    dim = len(ball.eps)
    if not isinstance(cov, Dense | DenseStack) or dim > _LARGEST_BATCH_DIM:
        return None
    covs = np.broadcast_to(cov.to_matrix(), (len(means), dim, dim))
    try:
        return batch_pivoting(means, covs, ball.eps)
    except np.linalg.LinAlgError:  # At n = d + 1, a sample covariance can be singular in float64.
        return None
