"""Many small ℓ∞ problems at once: the weights and the shift for the mean in each row."""

from functools import partial

import numpy as np

from advsnr._validation import Array
from advsnr.solver._closed_forms import soft_threshold
from advsnr.solver._warm_start import proximal_gradient

_GRADIENT_STEPS = 12  # Enough for most rows to need one pivot.
_MOST_PIVOTS = 12  # The few rows that need more are left to be solved alone.


def batch_pivoting(means: Array, covs: Array, eps: Array) -> tuple[Array, Array]:
    """Block principal pivoting, as in `_pivoting.py`. A row leaves once its signs are right."""
    weights = np.zeros_like(means)
    shifts = np.zeros_like(means)
    variances = covs.diagonal(axis1=1, axis2=2).copy()
    threshold = partial(soft_threshold, eps=eps)

    def restore(w: Array, z: Array) -> tuple[Array, Array]:
        return w, means - _times(covs, w)

    rough, _ = proximal_gradient(means, variances, threshold, restore, _GRADIENT_STEPS)
    signs = np.where(eps > 0, np.sign(rough), 1.0)
    rows = np.arange(len(means))
    mean = means
    cov = covs
    for _ in range(_MOST_PIVOTS):
        used = signs != 0
        # An identity row and column stand in for each unused feature, to keep one shape.
        block = np.where(used[:, :, None] & used[:, None, :], cov, np.eye(len(eps)))
        signal = used * (mean - eps * signs)
        w = np.linalg.solve(block, signal[..., None])[..., 0]
        z = np.where(used, eps * signs, mean - _times(cov, w))
        weights[rows] = w
        shifts[rows] = np.clip(z, -eps, eps)
        # Drop each sign that w contradicts, and add one wherever z leaves the box.
        kept = (signs * w > 0) | (eps == 0)
        swapped = np.where(used, signs * kept, np.sign(z) * (np.abs(z) > eps))
        wrong = (swapped != signs).any(axis=1)
        if not wrong.any():
            break
        rows = rows[wrong]
        mean = mean[wrong]
        cov = cov[wrong]
        signs = swapped[wrong]
    return weights, shifts


def _times(matrices: Array, vectors: Array) -> Array:
    return (matrices @ vectors[..., None])[..., 0]
