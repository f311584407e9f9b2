"""Correlated features, as a full matrix: one, or one for each row of a batch."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import blas, lapack, solve_triangular

from advsnr._covariance._interface import Covariance, length
from advsnr._validation import ROUNDING, Array, Mask

_NUMBERS_IN_CACHE = 2**15


class Dense(Covariance):
    """The Cholesky factor is computed when it is first needed."""

    def __init__(self, matrix: Array) -> None:
        self.matrix = matrix
        self.variances = matrix.diagonal().copy()

    @cached_property
    def factor(self) -> Array:
        # The transpose of a symmetric C-ordered matrix is the same matrix in LAPACK's order.
        factor, failed_at = lapack.dpotrf(self.matrix.T, lower=1)
        if failed_at:
            raise np.linalg.LinAlgError(f"not positive definite at feature {failed_at - 1}")
        return np.asarray(factor)

    def to_matrix(self) -> Array:
        return self.matrix

    def times(self, w: Array) -> Array:
        if w.ndim > 1:
            return w @ self.matrix
        # The symmetric product reads only half of the matrix, so it takes half the time.
        return np.asarray(blas.dsymv(1.0, self.matrix.T, w))

    def solve(self, v: Array) -> Array:
        # For one vector, two triangular solves are quicker than scipy.linalg.cho_solve.
        return self.weights_from_white(self.whiten(v))

    def whiten(self, v: Array) -> Array:
        if v.ndim > 1:
            return np.asarray(blas.dtrsm(1.0, self.factor, v.T, lower=1).T)
        return np.asarray(blas.dtrsv(self.factor, v, lower=1))

    def weights_from_white(self, v: Array) -> Array:
        return np.asarray(blas.dtrsv(self.factor, v, lower=1, trans=1))

    def colour(self, noise: Array) -> Array:
        return noise @ self.factor.T

    def norm(self, w: Array) -> Array:
        image = w @ self.factor if w.ndim > 1 else blas.dtrmv(self.factor, w, lower=1, trans=1)
        return np.asarray(np.sqrt(np.vecdot(image, image)))

    def scaled(self, factors: Array) -> Self:
        matrix = self.matrix * factors
        matrix *= factors[:, None]
        return type(self)(matrix)

    def plus_diagonal(self, extra: Array | float) -> Self:
        matrix = self.matrix.copy()
        np.fill_diagonal(matrix, self.variances + extra)
        return type(self)(matrix)

    def inverse(self) -> Self:
        lower, _ = lapack.dpotri(self.factor, lower=1)
        return type(self)(np.ascontiguousarray(lower + np.tril(lower, -1).T))

    def block(self, kept: Mask) -> Self:
        return type(self)(self.matrix.compress(kept, axis=0).compress(kept, axis=1))

    def given(self, known: Mask) -> Self:
        edge = self.matrix[np.ix_(known, ~known)]
        explained = solve_triangular(self.block(known).factor, edge, lower=True)
        return type(self)(self.block(~known).matrix - explained.T @ explained)

    def cholesky_times(self, matrices: Array) -> Array:
        return self.factor @ matrices

    def rounding(self, w: Array) -> float:
        """Entry (i, j) of LLᵀ differs from Σ by at most about d rounding errors of σᵢσⱼ."""
        return (len(w) + 1) * ROUNDING * float(w @ (w * self.variances))

    def precise_times(self, w: Array) -> Array:
        """Ozaki's splitting: the leading bits of Σ and of w multiply and add with no rounding."""
        bits = (53 - len(w).bit_length()) // 2
        # Powers of two even out the units exactly, and leave every entry of Σ below 1.
        units = np.ldexp(1.0, np.frexp(np.sqrt(self.variances))[1])
        v = w * units
        v_head = _rounded(v, np.frexp(np.abs(v).max())[1] - bits)
        product = np.empty(len(w))
        count = max(_NUMBERS_IN_CACHE // len(w), 1)
        for start in range(0, len(w), count):
            part = slice(start, start + count)
            rows = self.matrix[part] * (1 / units)
            rows *= 1 / units[part, None]
            head = _rounded(rows, -bits)
            rows -= head
            product[part] = head @ v_head + (head @ (v - v_head) + rows @ v)
        return np.asarray(product * units)


def _rounded(values: Array, exponent: int) -> Array:
    """Round to a multiple of 2 ** exponent, by adding a number too large for finer digits."""
    large = np.ldexp(1.5, exponent + 52)
    result: Array = values + large
    result -= large
    return result


@dataclass(frozen=True)
class DenseStack:
    """A covariance for each row of a batch, with its lower triangular root."""

    matrices: Array
    factors: Array

    def to_matrix(self) -> Array:
        return self.matrices

    def norm(self, w: Array) -> Array:
        return length((w[:, None] @ self.factors)[:, 0])

    def inverse_norm(self, v: Array) -> Array:
        """Forward substitution, one feature at a time across the whole batch."""
        white = np.zeros_like(v)
        for j in range(v.shape[1]):
            explained = np.vecdot(self.factors[:, j, :j], white[:, :j])
            white[:, j] = (v[:, j] - explained) / self.factors[:, j, j]
        return length(white)

    def for_row(self, row: int) -> Dense:
        cov = Dense(self.matrices[row])
        cov.factor = np.asfortranarray(self.factors[row])
        return cov
