"""The unit ℓ₂ ball: w = (Σ + λI)⁻¹μ, with the λ for which z = λw has length 1.

The problem is solved within a small subspace, where it is diagonal in its own eigenvectors. The
Krylov space of (Σ + λ₀I)⁻¹ holds the solution for every λ near λ₀. The first λ₀ is 0, whose factor
the model already has, and only an ill-conditioned Σ needs another.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.linalg import blas

from advsnr._covariance import Covariance
from advsnr._validation import Array
from advsnr.solver._certificate import Candidate
from advsnr.solver._closed_forms import ridge

_FIRST_SIZE = 25  # Enough basis vectors if λ is less than ten times the least eigenvalue of Σ.
_LATER_SIZE = 10  # Later values of λ₀ are close to λ, so fewer vectors are needed.
_MOST_FACTORISATIONS = 6
_ACCURACY = 1e-9  # The residual allowed, relative to μ. It is stricter than the certificate.
_EXHAUSTED = 1e-14  # A new direction this short is rounding error: the space holds the solution.


def lanczos(mean: Array, cov: Covariance, p: float) -> Iterator[Candidate]:
    """`p` is always 2."""
    basis = _krylov_basis(mean, cov.solve, _FIRST_SIZE)
    for _ in range(1 + _MOST_FACTORISATIONS):
        w, z = _solve_within(basis, mean, cov)
        if not w.any():
            return
        implied = mean - cov.times(w)
        if blas.dnrm2(implied - z) <= _ACCURACY * blas.dnrm2(mean):
            yield Candidate("lanczos", w, z)
            yield Candidate("lanczos", w, implied)
        shifted = cov.plus_diagonal(1 / blas.dnrm2(w))  # The next λ₀ is this answer's λ.
        basis = _krylov_basis(mean, shifted.solve, _LATER_SIZE)
    yield Candidate("lanczos", w, z)


def _krylov_basis(mean: Array, solve: Callable[[Array], Array], size: int) -> Array:
    """Orthonormal rows that span μ and its repeated images under `solve`."""
    basis = np.empty((min(size, len(mean)), len(mean)))
    basis[0] = mean / blas.dnrm2(mean)
    for k in range(1, len(basis)):
        known = basis[:k]
        image = solve(basis[k - 1])
        new = image - known.dot(image).dot(known)
        new -= known.dot(new).dot(known)  # Gram–Schmidt needs a second pass in float64.
        if (length := blas.dnrm2(new)) <= _EXHAUSTED * blas.dnrm2(image):
            return known
        basis[k] = new / length
    return basis


def _solve_within(basis: Array, mean: Array, cov: Covariance) -> tuple[Array, Array]:
    variances, rotation = np.linalg.eigh(cov.times(basis) @ basis.T)
    w, z = ridge(basis @ mean @ rotation, np.abs(variances))
    return rotation @ w @ basis, rotation @ z @ basis
