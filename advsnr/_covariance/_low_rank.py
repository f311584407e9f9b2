"""A diagonal plus a few factors, as a wide table gives: no d × d array, by Woodbury's identity."""

from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import blas, cho_solve, solve_triangular

from advsnr._covariance._dense import Dense
from advsnr._covariance._interface import Covariance, length
from advsnr._validation import Array, Mask, check_matrix_size

_COLUMNS_AT_ONCE = 2048  # Rescaling all of them together would copy the whole table.
_CHOLESKY_BLOCK = 128


class LowRank(Covariance):
    """Σ = D + RᵀR, for a positive `diagonal` and `rows` of shape (n, d).

    Its inverse has the same form with the sign −1, and serves only to multiply and to solve.
    """

    def __init__(self, diagonal: Array, rows: Array, sign: float = 1.0) -> None:
        self.diagonal = diagonal
        self.rows = rows
        self.sign = sign
        self.variances = diagonal + sign * np.einsum("ij,ij->j", rows, rows)

    @cached_property
    def _gram(self) -> Array:
        return _gram(self.rows, self.diagonal)

    @cached_property
    def _capacitance(self) -> Array:
        """The Cholesky factor of I ± RD⁻¹Rᵀ, the n × n matrix that Woodbury's identity inverts."""
        return Dense(np.eye(len(self.rows)) + self.sign * self._gram).factor

    @cached_property
    def _spectrum(self) -> tuple[Array, Array]:
        """The Gram matrix's eigenvectors, and how far the factors stretch the noise along each."""
        values, vectors = np.linalg.eigh(self._gram)
        return vectors, np.sqrt(1 + np.maximum(values, 0))

    def to_matrix(self) -> Array:
        check_matrix_size(len(self.variances), "use model.variances")
        matrix = self.sign * (self.rows.T @ self.rows)
        np.fill_diagonal(matrix, self.variances)
        return matrix

    def times(self, w: Array) -> Array:
        return self.diagonal * w + self.sign * (w @ self.rows.T) @ self.rows

    def solve(self, v: Array) -> Array:
        x = self._woodbury(v)[0] / self.diagonal
        # The identity cancels where D is small, so one step of iterative refinement follows.
        return x + self._woodbury(v - self.times(x))[0] / self.diagonal

    def _woodbury(self, v: Array) -> tuple[Array, Array]:
        """Write v as rest + Rᵀt, with the t that minimises restᵀD⁻¹rest + ‖t‖²."""
        image = self.rows @ (v / self.diagonal).T
        t = cho_solve((self._capacitance, True), image, check_finite=False).T
        return v - self.sign * t @ self.rows, t

    def whiten(self, v: Array) -> Array:
        return self._stretched(v / np.sqrt(self.diagonal), power=-1)

    def weights_from_white(self, v: Array) -> Array:
        return self._stretched(v, power=-1) / np.sqrt(self.diagonal)

    def colour(self, noise: Array) -> Array:
        return self._stretched(noise, power=1) * np.sqrt(self.diagonal)

    def draw(self, count: int, rng: "np.random.Generator") -> Array:
        """A sum of two independent parts takes one matrix product, where `colour` takes four."""
        noise = rng.standard_normal((count, len(self.diagonal)))
        noise *= np.sqrt(self.diagonal)
        noise += rng.standard_normal((count, len(self.rows))) @ self.rows
        return noise

    def _stretched(self, v: Array, power: int) -> Array:
        """(I + VᵀV)^(power/2)·v, where V = R/√D. So L is √D times a symmetric root."""
        vectors, stretch = self._spectrum
        gain = 1 / (1 + stretch) if power == 1 else -1 / (stretch * (1 + stretch))
        deviations = np.sqrt(self.diagonal)
        along = (v / deviations) @ self.rows.T @ vectors
        return np.asarray(v + (gain * along) @ vectors.T @ self.rows / deviations)

    def cholesky_times(self, matrices: Array) -> Array:
        """Cholesky's method by blocks of features, with no block below the diagonal ever formed.

        What is left of Σ after each block is D + Rᵀ·core·R, and the root's columns below the block
        are Rᵀ·loadings.
        """
        core = np.eye(len(self.rows))
        carried = np.zeros((*matrices.shape[:-2], len(self.rows), matrices.shape[-1]))
        product = np.empty_like(matrices)
        for start in range(0, len(self.diagonal), _CHOLESKY_BLOCK):
            part = slice(start, start + _CHOLESKY_BLOCK)
            rows = self.rows[:, part]
            edge = rows.T @ core
            root = np.linalg.cholesky(np.diag(self.diagonal[part]) + edge @ rows)
            product[..., part, :] = root @ matrices[..., part, :] + rows.T @ carried
            loadings = solve_triangular(root, edge, lower=True).T
            carried += loadings @ matrices[..., part, :]
            core -= loadings @ loadings.T
        return product

    def norm(self, w: Array) -> Array:
        return np.asarray(np.hypot(length(w * np.sqrt(self.diagonal)), length(w @ self.rows.T)))

    def inverse_norm(self, v: Array) -> Array:
        """This is the minimum in `_woodbury`, so an error in t has only a second-order effect."""
        rest, t = self._woodbury(v)
        return np.asarray(np.hypot(length(rest / np.sqrt(self.diagonal)), length(t)))

    def scaled(self, factors: Array) -> Self:
        return type(self)(self.diagonal * factors**2, self.rows * factors, self.sign)

    def plus_diagonal(self, extra: Array | float) -> Self:
        return type(self)(self.diagonal + extra, self.rows, self.sign)

    def inverse(self) -> Self:
        rows = _whitened_rows(self._capacitance, self.rows / self.diagonal)
        return type(self)(1 / self.diagonal, rows, -self.sign)

    def block(self, kept: Mask) -> Self:
        return type(self)(self.diagonal[kept], self.rows.compress(kept, axis=1), self.sign)

    def given(self, known: Mask) -> Self:
        # An infinite variance drops a feature from the Gram matrix, with no copy of the others.
        gram = _gram(self.rows, np.where(known, self.diagonal, np.inf))
        capacitance = Dense(np.eye(len(gram)) + self.sign * gram).factor
        rows = _whitened_rows(capacitance, self.rows.compress(~known, axis=1))
        return type(self)(self.diagonal[~known], rows, self.sign)

    def canonical(self) -> Self:
        """Every rotation of R gives the same Σ. This one depends on R only through RᵀR."""
        vectors, _ = self._spectrum
        # The principal components are unique up to their signs, which their sums then fix.
        vectors = vectors * np.copysign(1.0, self.rows.sum(axis=1) @ vectors)
        # A component can be close to one row of R, so a Hartley transform blends them all.
        fourier = np.fft.fft(vectors, norm="ortho")
        rotation = fourier.real - fourier.imag
        return type(self)(self.diagonal, rotation.T @ self.rows, self.sign)


def _gram(rows: Array, diagonal: Array) -> Array:
    """RD⁻¹Rᵀ."""
    gram = np.zeros((len(rows), len(rows)))
    for start in range(0, len(diagonal), _COLUMNS_AT_ONCE):
        part = slice(start, start + _COLUMNS_AT_ONCE)
        columns = rows[:, part] / np.sqrt(diagonal[part])
        gram += columns @ columns.T
    return gram


def _whitened_rows(factor: Array, rows: Array) -> Array:
    """factor⁻¹·rows, in the memory of `rows`."""
    return np.asarray(blas.dtrsm(1.0, factor, rows.T, side=1, lower=1, trans_a=1, overwrite_b=1).T)
