"""V, by simulation."""

import numpy as np
from scipy.special import log_ndtr

from advsnr._validation import positive_count
from advsnr.excess import log_tail_increase


def simulated_bound(
    snr: float, dim: float, n: float, repeats: int, rng: np.random.Generator
) -> tuple[float, float]:
    """The mean of L(ū), in chapter 4's symbols, and its standard error."""
    margin, d, sides = snr / 2, positive_count(dim, "d"), np.empty(repeats)
    for i in range(repeats):
        # Bartlett's decomposition gives S = root @ root.T. We put w₀ along the first axis.
        diagonal = np.diag(np.sqrt(rng.chisquare(n - 1 - np.arange(d))))
        root = (np.tril(rng.standard_normal((d, d)), -1) + diagonal) / np.sqrt(n)
        g = rng.standard_normal(d) / np.sqrt(n) - margin * (root @ root[0] - np.eye(1, d)[0])
        greatest, least = np.linalg.svdvals(root)[[0, -1]] ** 2
        sides[i] = np.linalg.norm(g) * (1 + max(greatest - 1, 1 - least) / least)
    lost = sides**2 / (margin + np.sqrt(np.abs(margin**2 - sides**2)))  # Δ − √(Δ² − ū²)
    excess = np.exp(np.where(sides < margin, log_tail_increase(margin, lost), log_ndtr(margin)))
    # hypot takes the root of a sum of squares that would underflow at a large r.
    return excess.mean(), np.hypot.reduce(excess - excess.mean()) / np.sqrt(repeats * (repeats - 1))
