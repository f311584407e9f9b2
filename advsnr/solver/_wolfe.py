"""Any set: Wolfe's minimum-norm-point method, which asks only for support points.

Whitening turns the problem into finding the point of least length in the set L⁻¹(μ − B). The method
keeps a few of that set's points, the corral, and moves to the least point of their convex hull.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import qr_delete, qr_insert, solve_triangular

from advsnr._validation import Array
from advsnr.model import Problem
from advsnr.solver._bfgs import bfgs
from advsnr.solver._certificate import Candidate


class _Corral:
    """Points, each below a leading 1, as the columns of a QR factorisation.

    Non-negative least squares towards (1, 0, …, 0) then gives the hull's least point, up to scale.
    """

    def __init__(self, shift: Array, point: Array) -> None:
        self._q, self._r = np.linalg.qr(np.append(1.0, point)[:, None])
        self._shifts = shift[None]
        self._shares = self._least_squares()

    @property
    def shift(self) -> Array:
        return np.asarray(self._shares @ self._shifts / self._shares.sum())

    @property
    def direction(self) -> Array:
        """The direction of the least point, taken from a residual to keep it normal to the hull."""
        residual = -self._q @ self._q[0]
        residual[0] += 1
        residual -= self._q @ (residual @ self._q)
        return np.asarray(-residual[1:])

    def add(self, shift: Array, point: Array) -> bool:
        """Take in a point and drop those it makes useless. False if it is no help."""
        count = len(self._shares)
        if count > len(point):
            return False
        try:
            q, r = qr_insert(self._q, self._r, np.append(1.0, point), count, "col")
        except np.linalg.LinAlgError:
            return False
        if r[-1, -1] * q[0, -1] <= 0:  # The new point's share would not be positive.
            return False
        self._q = q
        self._r = r
        self._shifts = np.vstack([self._shifts, shift])
        shares = np.append(self._shares, 0.0)
        while (wanted := self._least_squares()).min() < 0:
            # Walk towards the unconstrained optimum until the first share reaches zero.
            negative = np.flatnonzero(wanted < 0)
            reach = shares[negative] / (shares - wanted)[negative]
            first = negative[reach.argmin()]
            shares = np.maximum(shares + reach.min() * (wanted - shares), 0)
            shares = np.delete(shares, first)
            self._shifts = np.delete(self._shifts, first, axis=0)
            q, r = qr_delete(self._q, self._r, first, which="col", check_finite=False)
            self._q = q[:, : len(shares)]
            self._r = r[: len(shares)]
        self._shares = wanted
        return True

    def _least_squares(self) -> Array:
        return np.asarray(solve_triangular(self._r, self._q[0], check_finite=False))


def wolfe(problem: Problem) -> Iterator[Candidate]:
    """Wolfe's method suits corners and BFGS suits round sets. A set may be either, so both run."""
    mean = problem.mean
    cov = problem.cov
    scale = problem.snr
    if scale == 0:
        return
    corral = _Corral(np.zeros(len(mean)), cov.whiten(mean) / scale)

    def add(z: Array) -> bool:
        return corral.add(z, cov.whiten(mean - z) / scale)

    from_bfgs = bfgs(problem)
    while True:
        w = cov.weights_from_white(corral.direction)
        yield Candidate("wolfe", w, corral.shift)
        helped = add(problem.adversary.support_points(w))
        if candidate := next(from_bfgs, None):
            yield candidate
            add(candidate.shift)
        elif not helped:
            return
