"""The distribution: y = ±1 with equal odds, and x given y is N(yμ, Σ)."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from advsnr._covariance import Covariance, as_covariance
from advsnr._validation import (
    Array,
    Names,
    Seed,
    check_range,
    check_same_order,
    check_size,
    feature_names,
    finite_array,
    generator,
    positive_count,
    read_only,
)
from advsnr.balls import Ball, as_adversary
from advsnr.balls._interface import Adversary


class GaussianModel:
    """Two equally likely Gaussian classes with means ±μ and a shared covariance Σ.

    Parameters
    ----------
    mean : array of shape (d,)
        μ, the mean of the class y = +1.
    cov : float, array of shape (d,) or array of shape (d, d)
        Σ, as one variance, one variance per feature or a positive definite matrix.
        The first two cost O(d) memory.

    Examples
    --------
    >>> import advsnr
    >>> model = advsnr.GaussianModel([3.0, 4.0], cov=1.0)
    >>> model.snr
    10.0
    >>> X, y = model.sample(100, rng=0)
    >>> X.shape
    (100, 2)
    """

    def __init__(self, mean: ArrayLike, cov: ArrayLike) -> None:
        self._mean = np.atleast_1d(finite_array(mean, "mean"))
        if self._mean.ndim != 1:
            raise ValueError(
                f"mean has shape {self._mean.shape}; pass a vector with one value per feature."
            )
        self._cov = as_covariance(cov, self.dim)
        check_range(self._mean, "mean")
        check_range(self._mean / np.sqrt(self._cov.variances), "mean, in standard deviations,")
        self._feature_names = feature_names(mean) or feature_names(cov)
        check_same_order("cov", feature_names(cov), self._feature_names)

    @property
    def mean(self) -> Array:
        """μ, of shape (d,)."""
        return read_only(self._mean)

    @property
    def variances(self) -> Array:
        """The diagonal of Σ, of shape (d,)."""
        return read_only(self._cov.variances)

    @property
    def cov(self) -> Array:
        """Σ, of shape (d, d). If Σ is stored in a compact form, this builds the matrix."""
        return read_only(self._cov.to_matrix())

    @property
    def dim(self) -> int:
        """d, the number of features."""
        return len(self._mean)

    @property
    def snr(self) -> float:
        """The signal-to-noise ratio 2√(μᵀΣ⁻¹μ)."""
        return 2 * float(self._cov.inverse_norm(self._mean))

    def sample(self, n: int, *, rng: Seed = 0) -> tuple[Array, NDArray[np.int64]]:
        """Draw labelled points.

        Parameters
        ----------
        n : int
            How many. n·(d + 1) may be at most 2e9.
        rng : int or numpy.random.Generator

        Returns
        -------
        X : array of shape (n, d)
        y : array of shape (n,)
            The labels, -1 or +1.
        """
        n = positive_count(n, "n")
        check_size(n * (self.dim + 1), f"a sample of n = {n:.3g}", "draw it in parts")
        random = generator(rng)
        y = 2 * random.integers(2, size=n) - 1
        noise = self._cov.colour(random.standard_normal((n, self.dim)))
        return y[:, None] * self._mean + noise, y

    def __repr__(self) -> str:
        return f"<GaussianModel: dim={self.dim}, snr={self.snr:.4g}>"


@dataclass(frozen=True, eq=False)
class Problem:
    """A model and an adversary that have been checked: what public functions hand downwards."""

    mean: Array
    cov: Covariance
    adversary: Adversary
    names: Names = None

    @cached_property
    def snr(self) -> float:
        return 2 * float(self.cov.inverse_norm(self.mean))


def as_problem(model: GaussianModel, ball: Ball) -> Problem:
    if not isinstance(model, GaussianModel):
        raise ValueError(
            f"model is a {type(model).__name__}; pass advsnr.GaussianModel(mean, cov)."
        )
    cov = model._cov  # noqa: SLF001
    names = model._feature_names  # noqa: SLF001
    return Problem(model.mean, cov, as_adversary(ball, cov.variances, names), names)


def from_parts(mean: Array, cov: Covariance, names: Names) -> GaussianModel:
    """A model whose covariance is known to be sound, and so is neither checked nor copied."""
    model = GaussianModel.__new__(GaussianModel)
    model._mean = mean  # noqa: SLF001
    model._cov = cov  # noqa: SLF001
    model._feature_names = names  # noqa: SLF001
    return model
