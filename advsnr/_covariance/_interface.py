"""What the rest of the package may ask of a covariance, however it is stored."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Self

import numpy as np
from scipy.linalg import blas

from advsnr._validation import Array, Mask


class Covariance(ABC):
    """A positive definite matrix Σ, with a square root L for which Σ = LLᵀ.

    `times`, `colour` and the norms take one vector or a stack of rows. The others take one vector.
    """

    variances: Array

    @abstractmethod
    def to_matrix(self) -> Array: ...

    @abstractmethod
    def times(self, w: Array) -> Array: ...

    @abstractmethod
    def solve(self, v: Array) -> Array: ...

    @abstractmethod
    def whiten(self, v: Array) -> Array:
        """L⁻¹v, whose length is the Σ⁻¹-norm of v."""

    @abstractmethod
    def weights_from_white(self, v: Array) -> Array:
        """L⁻ᵀv: the weights that score x as v scores the whitened x."""

    @abstractmethod
    def colour(self, noise: Array) -> Array:
        """L·noise, which turns standard normal rows into rows with covariance Σ."""

    def draw(self, count: int, rng: "np.random.Generator") -> Array:
        """Normal rows with mean 0 and covariance Σ, by whichever route is quickest."""
        return self.colour(rng.standard_normal((count, len(self.variances))))

    @abstractmethod
    def norm(self, w: Array) -> Array:
        """√(wᵀΣw), as a sum of squares so that it cannot round below zero."""

    def inverse_norm(self, v: Array) -> Array:
        """√(vᵀΣ⁻¹v)."""
        return length(self.whiten(v))

    @abstractmethod
    def scaled(self, factors: Array) -> Self:
        """The covariance after feature j is multiplied by factors[j]."""

    @abstractmethod
    def plus_diagonal(self, extra: Array | float) -> Self: ...

    @abstractmethod
    def inverse(self) -> Self: ...

    @abstractmethod
    def block(self, kept: Mask) -> Self:
        """The covariance of some of the features."""

    @abstractmethod
    def given(self, known: Mask) -> Self:
        """The covariance of the other features once these are known: a Schur complement."""

    def block_solver(self, kept: Mask) -> Callable[[Array], Array]:
        """A function from b to the x that has Σx = b on the `kept` features, and is 0 elsewhere."""
        block = self.block(kept)

        def solve(b: Array) -> Array:
            x = np.zeros(len(b))
            if kept.any():
                x[kept] = block.solve(b[kept])
            return x

        return solve

    @abstractmethod
    def cholesky_times(self, matrices: Array) -> Array:
        """The lower triangular root of Σ, times each matrix of a stack."""

    def rounding(self, w: Array) -> float:
        """A bound on the rounding error of ``norm(w) ** 2``, or 0 if that is always negligible."""
        return 0.0

    def precise_times(self, w: Array) -> Array:
        """Σw, free of the error that `rounding` bounds."""
        return self.times(w)

    def canonical(self) -> Self:
        """The same Σ, stored so that it says nothing more of the rows it was estimated from."""
        return self

    def for_row(self, row: int) -> Self:
        """In a batch of problems, one covariance serves every row."""
        return self


def length(v: Array) -> Array:
    """The Euclidean length of a vector or of each row, with no square that could overflow."""
    if v.ndim == 1:
        return np.asarray(blas.dnrm2(v))
    largest = np.abs(v).max(axis=-1, keepdims=True)
    bounded = v / np.where(largest > 0, largest, 1)
    return np.asarray(largest[..., 0] * np.sqrt(np.vecdot(bounded, bounded)))
