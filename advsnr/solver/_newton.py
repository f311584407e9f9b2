"""Any unit ℓp ball: Newton's method on whichever of two spheres is twice differentiable.

For p > 2 the unknown x is z, on the unit ℓp sphere. Otherwise it is the direction of w, on the unit
ℓq sphere. Either way the sphere's exponent r is at least 2, and at the optimum the sphere's normal
at x is the other unknown. A sphere with large r is nearly a cube, so r is raised in stages.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from advsnr._covariance import Covariance
from advsnr._validation import Array
from advsnr.balls._lp import dual_exponent, lp_norm, unit_support_point
from advsnr.solver._certificate import Candidate

_LARGEST_EXPONENT = 1e14  # Beyond it, float64 cannot tell the sphere from a cube.
_NEARLY_A_CUBE = 1e9  # From here on, an early stage may already meet the tolerance.
_STAGE_RATIO = 4.0  # Each stage starts within reach of Newton's method from the last one's answer.
_STAGE_ACCURACY = 1e-2  # An early stage is only a start for the next.
_ROUNDING_FLOOR = 1e-14  # The relative noise in a loss, a length or a decrement.
_MOST_SLIDES = 6  # Newton steps back to the sphere, before the point is simply rescaled.
_BISECTIONS = 55  # Enough to reach the precision of float64.
_DAMPINGS = 0.5 ** np.arange(1, 70)  # The step sizes that the line search tries.
_MOST_IDLE_STEPS = 10


class _Point(NamedTuple):
    x: Array
    loss: float
    descent: Array  # minus the gradient, up to scale, which at the optimum is normal to the sphere
    border: Array  # what the Newton system is bordered with, to keep the step tangent


class _WeightsSphere:
    """Minimise −F(x)."""

    def __init__(self, mean: Array, cov: Covariance, r: float) -> None:
        self.mean = mean
        self.cov = cov
        self.r = r

    def starts(self, fisher: Array) -> list[Array]:
        """The optimum under the largest budget that leaves any signal, and under none."""
        return [unit_support_point(self.mean, self.r), fisher]

    def at(self, x: Array, back: Array | None = None) -> _Point:
        u = x / lp_norm(x, self.r)
        product = self.cov.times(u)
        signal = u @ self.mean - 1
        variance = u @ product
        if not (signal > 0 and variance > 0):
            return _Point(u, np.inf, u, u)
        descent = self.mean * (variance / signal) - product
        return _Point(u, float(-signal / np.sqrt(variance)), descent, product)

    def candidates(self, point: _Point, normal: Array) -> list[tuple[Array, Array]]:
        w = point.x / (point.x @ point.descent)
        return [(w, normal), (w, self.mean - self.cov.times(w))]


class _ShiftSphere:
    """Minimise the distance from x to μ in the norm of Σ⁻¹."""

    def __init__(self, mean: Array, cov: Covariance, r: float) -> None:
        self.mean = mean
        self.cov = cov
        self.r = r

    def starts(self, fisher: Array) -> list[Array]:
        return [self.mean, unit_support_point(fisher, self.r)]

    def at(self, x: Array, back: Array | None = None) -> _Point:
        z = x if back is None else self._slide_back(x, back)
        z = z / lp_norm(z, self.r)
        if _normal(z, self.r) @ (self.mean - z) < 0:
            z = self._facing_point(z)
        descent = self.cov.solve(self.mean - z)
        distance = float(np.sqrt(abs(descent @ (self.mean - z))))
        return _Point(z, distance, descent, _normal(z, self.r))

    def candidates(self, point: _Point, normal: Array) -> list[tuple[Array, Array]]:
        return [(normal * (point.x @ point.descent), point.x), (point.descent, point.x)]

    def _slide_back(self, z: Array, back: Array) -> Array:
        """Return to the sphere along `back`, which raises the loss far less than rescaling can."""
        length = lp_norm(z, self.r)
        for _ in range(_MOST_SLIDES):
            slope = _normal(z / length, self.r) @ back
            if length < 1 + _ROUNDING_FLOOR or slope <= 0:
                break
            moved = z - back * (length - 1) / slope
            if (shorter := lp_norm(moved, self.r)) >= length:
                break
            z = moved
            length = shorter
        return z

    def _facing_point(self, hidden: Array) -> Array:
        """Where the segment to μ leaves the ball. The sphere's far side has false local minima."""
        inside = hidden
        outside = self.mean
        for _ in range(_BISECTIONS):
            middle = (inside + outside) / 2
            if lp_norm(middle, self.r) <= 1:
                inside = middle
            else:
                outside = middle
        return outside / lp_norm(outside, self.r)


def newton(mean: Array, cov: Covariance, p: float) -> Iterator[Candidate]:
    target = min(max(p, dual_exponent(p)), _LARGEST_EXPONENT)
    stages = max(1, int(np.log(target) / np.log(_STAGE_RATIO)))
    hessian = cov.inverse() if p > 2 else cov
    fisher = cov.solve(mean)
    noise = _ROUNDING_FLOOR * float(np.sqrt(mean @ fisher))
    warm: list[Array] = []
    for r in target / _STAGE_RATIO ** np.arange(stages)[::-1]:
        # At every stage μ lies as far outside the ball as it does in the real problem.
        stage_p = r if p > 2 else dual_exponent(r)
        staged = mean * (lp_norm(mean, p) / lp_norm(mean, stage_p))
        sphere = _ShiftSphere(staged, cov, r) if p > 2 else _WeightsSphere(staged, cov, r)
        starts = [sphere.at(x) for x in warm + sphere.starts(fisher)]
        point = min(starts, key=lambda start: start.loss)
        if point.loss == np.inf:
            continue
        final = r >= min(target, _NEARLY_A_CUBE)
        accuracy = _ROUNDING_FLOOR if final else _STAGE_ACCURACY
        point, normal = _descend(sphere, point, hessian, noise, accuracy)
        warm = [point.x]
        if final:
            yield from (Candidate("newton", w, z) for w, z in sphere.candidates(point, normal))


def _descend(
    sphere: _WeightsSphere | _ShiftSphere,
    point: _Point,
    hessian: Covariance,
    noise: float,
    accuracy: float,
) -> tuple[_Point, Array]:
    """Damped Newton steps along the sphere. Returns the last point and the normal there."""
    least_loss = point.loss
    least_decrement = np.inf
    idle_steps = 0
    # Near a corner the features can settle one at a time, so the limit grows with their number.
    for _ in range(200 + 20 * min(len(point.x), 200)):
        step, back, normal, decrement = _newton_step(point, hessian, sphere.r)
        trial = sphere.at(point.x + step, back)
        # Halve the step until the loss has not risen, and halving again would not lower it.
        for damping in _DAMPINGS:
            shorter = sphere.at(point.x + damping * step, back)
            if trial.loss <= min(point.loss, shorter.loss) + noise:
                break
            trial = shorter
        else:
            break
        # The loss stops changing long before x does, so a smaller decrement is progress too.
        progress = trial.loss < least_loss or decrement < least_decrement / 2
        idle_steps = 0 if progress else idle_steps + 1
        point = trial
        least_loss = min(point.loss, least_loss)
        least_decrement = min(decrement, least_decrement)
        if sphere.r * decrement < accuracy or idle_steps == _MOST_IDLE_STEPS:
            break
    return point, normal


def _newton_step(point: _Point, hessian: Covariance, r: float) -> tuple[Array, Array, Array, float]:
    """The step, the direction back to the sphere, the predicted normal, and Newton's decrement."""
    normal = _normal(point.x, r)
    bend = (r - 1) * np.abs(point.x) ** (r - 2)
    multiplier = float((point.x @ point.descent) / (point.x @ normal))
    if multiplier <= 0:
        multiplier = lp_norm(point.descent, dual_exponent(r))
    solve = hessian.plus_diagonal(multiplier * bend).solve
    residual = point.descent - multiplier * normal
    step = solve(residual)
    back = solve(point.border)
    step -= back * (normal @ step) / (normal @ back)
    return step, back, normal + bend * step, float(residual @ step / multiplier)


def _normal(x: Array, r: float) -> Array:
    return np.asarray(x * np.abs(x) ** (r - 2))
