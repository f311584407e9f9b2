"""A change of variables that replaces nearly collinear columns by what sets them apart.

If two columns of size 1e13 differ by 4, a Hessian in float64 has no trace of the difference. One
column and the difference itself span the same rules, and their Hessian is well conditioned.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import qr, solve_triangular

from advsnr._validation import Array, Mask
from advsnr.balls._custom import CustomAdversary
from advsnr.balls._interface import Adversary

# A column is nearly collinear if the others leave less than this share of its length unexplained.
NEARLY_COLLINEAR = 1e-5


@dataclass(frozen=True, eq=False)
class Shear:
    """Subtracts ``shares[i, j]`` times column ``pivots[i]`` from column j, which is no pivot."""

    pivots: NDArray[np.intp]
    shares: Array

    def of_points(self, points: Array) -> Array:
        return points - points[..., self.pivots] @ self.shares

    def to_original(self, weights: Array) -> Array:
        """The weights that score the original points as these score the sheared ones."""
        original = weights.copy()
        original[self.pivots] -= self.shares @ weights
        return original

    def from_original(self, weights: Array) -> Array:
        return Shear(self.pivots, -self.shares).to_original(weights)

    def of_errors(self, errors: Array) -> Array:
        """The rounding error of each sheared column, from those of the original columns."""
        return errors + errors[self.pivots] @ np.abs(self.shares)

    def of_adversary(self, adversary: Adversary) -> Adversary:
        """The same perturbations in the sheared columns, where they form no ℓp ball."""

        def support_point(weights: Array) -> Array:
            return self.of_points(adversary.support_points(self.to_original(weights)))

        dim = self.shares.shape[1]
        return CustomAdversary(support_point, dim, np.arange(dim))


def separating_shear(rows: Array, errors: Array, examined: Mask) -> Shear | None:
    """The shear that leaves only the residual of each nearly collinear column, if there is one.

    A residual no longer than its rounding error, which `errors` gives for each column of `rows`,
    holds no information. Such a column stays as it is.
    """
    columns = np.flatnonzero(examined)
    lengths = np.linalg.norm(rows[:, columns], axis=0)
    unit_columns = rows[:, columns] / lengths
    _, triangle, order = qr(unit_columns, overwrite_a=True, mode="raw", pivoting=True)
    columns = columns[order]
    lengths = lengths[order]
    rank = np.count_nonzero(np.abs(triangle.diagonal()) > NEARLY_COLLINEAR)
    coefficients = solve_triangular(triangle[:rank, :rank], triangle[:rank, rank:])
    shares = np.zeros((rank, rows.shape[1]))
    shares[:, columns[rank:]] = coefficients * lengths[rank:] / lengths[:rank, None]
    residuals = np.zeros(rows.shape[1])
    residuals[columns[rank:]] = np.linalg.norm(triangle[rank:, rank:], axis=0) * lengths[rank:]
    informative = residuals > Shear(columns[:rank], shares).of_errors(errors)
    return Shear(columns[:rank], shares * informative) if informative.any() else None
