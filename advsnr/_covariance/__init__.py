"""A positive definite matrix Σ behind one interface, with a file for each way to store it."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import issymmetric

from advsnr._covariance._dense import Dense, DenseStack
from advsnr._covariance._diagonal import Diagonal
from advsnr._covariance._factored import Factored
from advsnr._covariance._interface import Covariance
from advsnr._covariance._low_rank import LowRank
from advsnr._validation import ROUNDING, Array, check_range, finite_array

__all__ = ["Covariance", "Dense", "DenseStack", "Diagonal", "Factored", "LowRank"]

_FORGIVEN_ASYMMETRY = 1e-6  # Rounding in single precision can cause this much.

# Users' pickles name these classes by this path, which therefore never changes.
Dense.__module__ = __name__
Diagonal.__module__ = __name__
Factored.__module__ = __name__
LowRank.__module__ = __name__


def as_covariance(cov: ArrayLike, dim: int) -> Covariance:
    """Check a caller's variance, vector of variances or matrix."""
    array = finite_array(cov, "cov", copy=False)
    if array.shape not in [(), (dim,), (dim, dim)]:
        raise ValueError(
            f"cov has shape {array.shape} but mean has {dim} features; "
            f"pass one variance, {dim} variances or a {dim} by {dim} matrix."
        )
    variances = array.diagonal().copy() if array.ndim == 2 else np.full(dim, array)
    if variances.min() <= 0:
        fault = "indefinite" if variances.min() < 0 else "singular"
        raise ValueError(
            f"cov is {fault}: feature {variances.argmin()} has variance {variances.min():g}; "
            "drop that feature or give it a positive variance."
        )
    check_range(np.sqrt(variances), "a standard deviation in cov", is_deviation=True)
    # The first row usually shows that a matrix is not diagonal, and saves reading the rest.
    if array.ndim < 2 or (not array[0, 1:].any() and np.count_nonzero(array) == dim):
        return Diagonal(variances)
    dense = Dense(_symmetrised(array, np.sqrt(variances)))
    # Rounding can let a singular matrix pass a Cholesky factorisation, so that is no test.
    if not least_correlation_eigenvalue(dense) > 4 * dim * ROUNDING:
        raise ValueError(
            "cov is singular or indefinite, so not positive definite: some combination of the "
            "features has no variance, or a negative one; drop redundant features or shrink cov "
            "towards its diagonal."
        )
    return dense


def _symmetrised(matrix: Array, deviations: Array) -> Array:
    if issymmetric(matrix):
        return matrix.copy()
    asymmetry = (matrix - matrix.T) / deviations / deviations[:, None]
    if asymmetry.max() > _FORGIVEN_ASYMMETRY:
        i, j = np.unravel_index(asymmetry.argmax(), matrix.shape)
        raise ValueError(
            f"cov is not symmetric: cov[{i}, {j}] is {matrix[i, j]:g} but cov[{j}, {i}] is "
            f"{matrix[j, i]:g}; check how it was built, or pass (cov + cov.T) / 2."
        )
    return (matrix + matrix.T) / 2


def least_correlation_eigenvalue(cov: Covariance) -> float:
    """Estimated by one step of inverse iteration, which is accurate when it is nearly zero."""
    deviations = np.sqrt(cov.variances)
    start = np.cos(np.arange(len(deviations)) ** 2)  # a fixed vector with no pattern
    try:
        image = deviations * cov.solve(deviations * start)
    except np.linalg.LinAlgError:
        return 0.0
    return float((start @ image) / (image @ image))
