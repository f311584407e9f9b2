"""Independent features and a unit ℓ∞, ℓ₂ or ℓ₁ ball: the weights and the shift, in O(d) memory."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.linalg import blas

from advsnr._covariance import Covariance
from advsnr._validation import ROUNDING, Array
from advsnr.solver._certificate import Candidate

_MOST_NEWTON_STEPS = 200  # Far from the root, a step gains only about one digit.


def soft_threshold(mean: Array, variances: Array, eps: Array | float = 1.0) -> tuple[Array, Array]:
    """ℓ∞: the adversary takes what it can from each feature."""
    shift = np.minimum(np.maximum(mean, -eps), eps)
    return (mean - shift) / variances, shift


def ridge(mean: Array, variances: Array) -> tuple[Array, Array]:
    """ℓ₂: w = μ / (σ² + λ) and z = λw, with the λ for which z has length 1."""
    # 1/‖z‖ is concave in 1/λ, so Newton's method climbs to the root without overshooting.
    inverse_ridge = 0.0
    for _ in range(_MOST_NEWTON_STEPS):
        damping = 1 / (1 + inverse_ridge * variances)
        shift = mean * damping
        length = blas.dnrm2(shift)
        if length <= 1 + 2 * ROUNDING:
            break
        inverse_ridge += (length - 1) / ((shift / length) ** 2 @ (variances * damping))
    return inverse_ridge * shift, shift


def water_fill(mean: Array, variances: Array) -> tuple[Array, Array]:
    """ℓ₁: the adversary lowers the largest weights to a common level, until its budget is spent."""
    size = np.abs(mean)
    fisher = size / variances
    order = fisher.argsort()[::-1]
    # Spending the budget on only the first k features understates the level, except at the right k.
    levels = (size[order].cumsum() - 1) / variances[order].cumsum()
    level = max(0.0, levels.max())
    weights = np.minimum(fisher, level)
    return np.copysign(weights, mean), np.copysign((fisher - weights) * variances, mean)


CLOSED_FORMS: dict[float, Callable[[Array, Array], tuple[Array, Array]]] = {
    1: water_fill,
    2: ridge,
    np.inf: soft_threshold,
}


def closed_form(mean: Array, cov: Covariance, p: float) -> Iterator[Candidate]:
    yield Candidate("closed-form", *CLOSED_FORMS[p](mean, cov.variances))
