"""Any set: a quasi-Newton method, for the round sets on which Wolfe's method is slow.

The margin F(w) exceeds Δ exactly when h(w) + Δ‖w‖_Σ < wᵀμ. So minimise that convex function on the
plane wᵀμ = 1, and raise Δ to the best margin so far (Dinkelbach's iteration). The gradient of h is
the support point. The work is done in whitened coordinates, with μ scaled to length 1.
"""

from collections.abc import Iterator

import numpy as np

from advsnr._validation import Array
from advsnr.model import Problem
from advsnr.solver._certificate import Candidate

_MOST_NUMBERS = 4 * 10**6  # in each factor of the inverse Hessian

# The line search's approximate Wolfe conditions, as shares of the slope at its start.
_STILL_STEEP = 0.9
_OVERSHOT = -0.5
_GROWTH = 4  # of a step that was too short
_MOST_TRIALS = 60  # Enough halvings to reach the precision of float64.


class _InverseHessian:
    """I + SᵀT + TᵀS, with a row of S and of T for each update, so that few updates cost O(d)."""

    def __init__(self, dim: int) -> None:
        self._restart(dim)

    def _restart(self, dim: int) -> None:
        self._steps = np.zeros((0, dim))
        self._terms = np.zeros((0, dim))

    def times(self, v: Array) -> Array:
        return v + (self._terms @ v) @ self._steps + (self._steps @ v) @ self._terms

    def update(self, step: Array, change: Array) -> None:
        count, dim = self._steps.shape
        if count * dim > _MOST_NUMBERS:
            self._restart(dim)
        elif count == 2 * dim:  # Store the same matrix in d rows.
            self._terms = self._steps.T @ self._terms
            self._steps = np.eye(dim)
        curvature = step @ change
        image = self.times(change) / curvature
        term = (1 + change @ image) / (2 * curvature) * step - image
        self._steps = np.vstack([self._steps, step])
        self._terms = np.vstack([self._terms, term])


def bfgs(problem: Problem) -> Iterator[Candidate]:
    cov = problem.cov
    length = problem.snr / 2
    mean = cov.whiten(problem.mean) / length

    def support_point(v: Array) -> tuple[Array, Array]:
        """In the original coordinates, and in the whitened ones."""
        z = problem.adversary.support_points(cov.weights_from_white(v))
        return z, cov.whiten(z) / length

    def value_and_gradient(v: Array, point: Array, margin: float) -> tuple[float, Array]:
        """Of h(v) + Δ‖v‖, with the gradient projected on the plane."""
        gradient = point + margin * v / np.linalg.norm(v)
        return float(gradient @ v), gradient - (gradient @ mean) * mean

    v = mean
    margin = 0.0
    z, point = support_point(v)
    inverse_hessian = _InverseHessian(len(mean))
    while True:
        # If μ is inside the set, a fraction of the support point is nearer to it.
        share = abs(float(mean @ point)) / (float(point @ point) or 1.0)
        yield Candidate("bfgs", cov.weights_from_white(v), z * min(share, 1.0))
        margin = max(margin, float((mean - point) @ v / np.linalg.norm(v)))
        value, gradient = value_and_gradient(v, point, margin)
        direction = -inverse_hessian.times(gradient)
        direction -= (direction @ mean) * mean
        slope = gradient @ direction
        if not slope < 0:
            return
        too_short = 0.0
        size = 1.0
        too_long = np.inf
        for _ in range(_MOST_TRIALS):
            step = size * direction
            z, point = support_point(v + step)
            new_value, new_gradient = value_and_gradient(v + step, point, margin)
            if new_gradient @ direction < _STILL_STEEP * slope:
                too_short = size
            # Rounding can hide a fall in value, so a step is too long only if the slope agrees.
            elif new_gradient @ direction > _OVERSHOT * slope and new_value >= value:
                too_long = size
            else:
                break
            size = min(_GROWTH * size, (too_short + too_long) / 2)
        else:
            return
        v = v + step
        inverse_hessian.update(step, new_gradient - gradient)
