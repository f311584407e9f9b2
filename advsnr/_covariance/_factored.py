"""Correlated features, given by the Cholesky factor of Σ."""

from typing import Self

from advsnr._covariance._dense import Dense
from advsnr._validation import Array


class Factored(Dense):
    """Σ is LLᵀ by definition, so the factor is exact, however near Σ is to singular."""

    @classmethod
    def from_factor(cls, factor: Array) -> Self:
        cov = cls(factor @ factor.T)
        cov.factor = factor.copy(order="F")
        return cov

    def rounding(self, w: Array) -> float:
        return 0.0
