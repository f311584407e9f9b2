"""Estimate the model behind two classes: means c ± μ, and a pooled, shrunk covariance."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from advsnr._covariance import Covariance, Dense, Diagonal, LowRank, least_correlation_eigenvalue
from advsnr._validation import Array, Mask, check_range

Shrinkage: TypeAlias = float | Literal["auto"]

# A column counts as constant if it varies by less than this share of its size, as rounding can.
ROUNDING_SHARE = 1e-13

# Columns count as collinear if their correlation matrix has an eigenvalue below this. Rounding in
# the data stays below it, even in single precision.
COLLINEAR = 1e-12

# A column that is constant within each class gets this share of its |μ| as a standard deviation:
# decisive where the adversary cannot erase the column, yet within reach of the solver.
_LEAST_DEVIATION = 1e-5

# Ledoit and Wolf's estimate can be 0 on a singular sample, such as copies of one binary column.
_LEAST_SHRINKAGE = 1e-6


class ClassMoments:
    """One class's mean, and `residuals` R for which RᵀR is its covariance.

    Each row counts as often as its weight says. To save memory, R overwrites `rows`.
    """

    def __init__(self, rows: Array, weights: Array) -> None:
        self.weights = weights
        self.count = float(weights.sum())
        # Measuring from one row removes a large offset, and makes a constant column exactly 0.
        origin = rows[0].copy()
        rows -= origin
        from_origin = weights @ rows / self.count
        rows -= from_origin
        rows *= np.sqrt(weights / self.count)[:, None]
        self.mean = origin + from_origin
        self.residuals = rows
        variances = np.einsum("ij,ij->j", rows, rows)
        self.varies = np.sqrt(variances) > ROUNDING_SHARE * np.abs(self.mean)
        self.variances = np.where(self.varies, variances, 0.0)
        rows[:, ~self.varies] = 0

    @cached_property
    def cov(self) -> Array:
        """The covariance of the columns that vary. If all do, the residuals need no copy."""
        rows = self.residuals if self.varies.all() else self.residuals[:, self.varies]
        return rows.T @ rows


Pair: TypeAlias = tuple[ClassMoments, ClassMoments]


@dataclass(frozen=True)
class Pooled:
    """The model of the `used` columns, with the shrinkage that went into it."""

    centre: Array
    mean: Array
    cov: Covariance
    shrinkage: float


def used_columns(pair: Pair) -> Mask:
    """The columns that are not constant over the two classes."""
    low, high = (each.mean for each in pair)
    differs = np.abs(high - low) / 2 > ROUNDING_SHARE * np.maximum(np.abs(low), np.abs(high))
    return np.asarray(pair[0].varies | pair[1].varies | differs)


def pooled_moments(pair: Pair, priors: Array, used: Mask, shrinkage: Shrinkage) -> Pooled:
    """`priors` add up to 1, and `shrinkage` "auto" asks for Ledoit and Wolf's."""
    low, high = (each.mean[used] for each in pair)
    centre = (high + low) / 2
    mean = (high - low) / 2
    sampled = (priors @ [each.variances for each in pair])[used]
    variances = np.maximum(sampled, (_LEAST_DEVIATION * mean) ** 2)
    check_range(np.sqrt(variances), "the spread of a column of X", is_deviation=True)
    varying = np.count_nonzero(sampled)
    if shrinkage == 1 or varying < 2:
        return Pooled(centre, mean, Diagonal(variances), 1.0)

    is_wide = sum(len(each.residuals) for each in pair) < varying
    build = _low_rank if is_wide else _dense
    cov, share = build(pair, priors, used, sampled, variances, shrinkage)
    # In a wide table the least eigenvalue of the correlations is the shrinkage.
    least_eigenvalue = share if is_wide else least_correlation_eigenvalue(cov)
    if least_eigenvalue < COLLINEAR:
        raise ValueError(
            "The covariance of X is singular: some columns are combinations of others, or there "
            'are too few rows for so many columns. Use shrinkage="auto", or a larger shrinkage.'
        )
    return Pooled(centre, mean, cov, share)


def pooled_matrix(pair: Pair, priors: Array, used: Mask) -> Array:
    """The classes' covariances, weighted by `priors`, with no shrinkage and no floor."""
    dim = np.count_nonzero(used)
    matrix = np.zeros((dim, dim))
    for each, prior in zip(pair, priors, strict=True):
        varies = each.varies[used]
        matrix[np.ix_(varies, varies)] += prior * each.cov
    return matrix


def _dense(
    pair: Pair, priors: Array, used: Mask, sampled: Array, variances: Array, shrinkage: Shrinkage
) -> tuple[Covariance, float]:
    matrix = pooled_matrix(pair, priors, used)
    if shrinkage == "auto":
        scale = _standardiser(sampled)
        shrinkage = _ledoit_wolf(pair, priors, matrix * scale * scale[:, None])
    matrix *= 1 - shrinkage
    np.fill_diagonal(matrix, variances)
    return Dense(matrix), shrinkage


def _low_rank(
    pair: Pair, priors: Array, used: Mask, sampled: Array, variances: Array, shrinkage: Shrinkage
) -> tuple[Covariance, float]:
    """The same matrix as a diagonal plus RᵀR, where R has only as many rows as the table."""
    sizes = [len(each.residuals) for each in pair]
    rows = np.empty((sum(sizes), len(sampled)))
    for each, prior, part in zip(pair, priors, np.split(rows, sizes[:1]), strict=True):
        # In its default mode, `take` would make a temporary copy of the table.
        each.residuals.take(np.flatnonzero(used), axis=1, out=part, mode="clip")
        part *= np.sqrt(prior) * _standardiser(sampled)
    if shrinkage == "auto":
        shrinkage = _ledoit_wolf(pair, priors, rows @ rows.T)
    rows *= np.sqrt((1 - shrinkage) * sampled)
    return LowRank(shrinkage * sampled + (variances - sampled), rows), shrinkage


def _ledoit_wolf(pair: Pair, priors: Array, product: Array) -> float:
    """The share of the correlations' distance from the identity that is sampling noise.

    `product` is RᵀR or RRᵀ, for the pooled and standardised residuals R: only its trace and its
    Frobenius norm matter. scikit-learn's ``ledoit_wolf_shrinkage`` gives the same number, but takes
    no weights and always forms the d × d product.
    """
    precisions = _standardiser(priors @ [each.variances for each in pair]) ** 2
    squared_norm = np.vdot(product, product)
    noise = -squared_norm / sum(each.count for each in pair)
    for each, prior in zip(pair, priors, strict=True):
        rows = each.residuals
        squared_lengths = prior * np.einsum("ij,ij,j->i", rows, rows, precisions)
        noise += np.sum(squared_lengths**2 / each.weights)
    distance = squared_norm - np.trace(product)
    if distance <= max(noise, 0):
        return 1.0
    return max(float(noise / distance), _LEAST_SHRINKAGE)


def _standardiser(variances: Array) -> Array:
    """The factors that give each column variance 1, or leave it at 0."""
    return np.asarray(1 / np.sqrt(np.where(variances > 0, variances, np.inf)))
