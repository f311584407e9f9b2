"""ℓp balls, with a budget for each feature."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from advsnr._validation import Array, Mask
from advsnr.balls._interface import Adversary


@dataclass(frozen=True, eq=False)
class LpAdversary(Adversary):
    eps: Array
    p: float

    @property
    def movable(self) -> Mask:
        return self.eps > 0

    def support_points(self, directions: Array) -> Array:
        return self.eps * unit_support_point(self.eps * directions, self.p)

    def on_columns(self, columns: NDArray[np.intp]) -> "LpAdversary":
        return LpAdversary(self.eps[columns], self.p)


def require_lp(adversary: Adversary, because: str) -> LpAdversary:
    """Refuse a custom ball, for code that needs the budgets and the exponent."""
    if not isinstance(adversary, LpAdversary):
        raise ValueError(f"ball is not an LpBall with LpBall's own support_point, so {because}.")
    return adversary


def dual_exponent(p: float) -> float:
    """q, with 1/p + 1/q = 1."""
    return np.inf if p == 1 else 1 + 1 / (p - 1)


def lp_norm(v: Array, p: float) -> float:
    """The ℓp norm, scaled so that a large p neither overflows nor underflows."""
    size = np.abs(v)
    largest = float(size.max(initial=0))
    if p == np.inf or largest == 0:
        return largest
    return largest * float(np.sum((size / largest) ** p) ** (1 / p))


def unit_support_point(w: Array, p: float) -> Array:
    """The point of the unit ℓp ball that is furthest along each row of `w` (Hölder's equality)."""
    if p == np.inf:
        return np.sign(w)
    size = np.abs(w)
    if p == 1:
        is_largest = np.arange(w.shape[-1]) == size.argmax(-1, keepdims=True)
        return np.where(is_largest, np.sign(w), 0.0)
    largest = size.max(-1, keepdims=True)
    size = size / np.where(largest > 0, largest, 1)
    point = size ** (1 / (p - 1))
    # The sum is at least 1 unless w is 0, so the floor only prevents 0/0.
    total = np.maximum(np.sum(point * size, axis=-1, keepdims=True), 1)
    return np.asarray(np.sign(w) * point / total ** (1 / p))
