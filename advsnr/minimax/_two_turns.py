"""Λ, as an integral over the two turns of the best learner's rule and the angle between them."""

from collections.abc import Callable
from functools import cache, partial

import numpy as np
from scipy.linalg import eigh_tridiagonal
from scipy.special import log_softmax, logsumexp, xlog1py

from advsnr._validation import Array
from advsnr.excess import log_tail_increase
from advsnr.minimax._integrals import panels

_TURN_NODES = 96
_legendre_rule = cache(np.polynomial.legendre.leggauss)


def two_turns_excess(snr: float, d: float, n: float) -> float:
    """Average the excess over θ₁, θ₂ and θ₃, in chapter 5's symbols."""
    margin = snr / 2
    # The excess varies by a factor of about exp(margin²/2), so angles that rare can still count.
    depth = margin**2 / 2 + 30
    first, log_first = _turn_rule(partial(_log_first_turn, margin * np.sqrt(n), d), np.pi, depth)
    second, log_second = _turn_rule(partial(_log_second_turn, n, d), np.pi / 2, depth)
    # The larger the margin, the more sharply the excess bends as θ₃ varies.
    cosines, weights = _azimuth_rule(d, count=8 + round(2.4 * margin))

    first = first[:, None, None]
    second = second[:, None]
    # 1 − cos θ, in a form that does not cancel.
    versine = 2 * np.sin((first - second) / 2) ** 2 + np.sin(first) * np.sin(second) * (1 - cosines)
    log_terms = log_tail_increase(margin, margin * versine)
    log_terms += log_first[:, None, None] + log_second[:, None]
    return float(np.exp(logsumexp(log_terms, b=weights)))


def _log_first_turn(centre: float, d: float, angles: Array) -> Array:
    """The log density, up to a constant, of the angle between N(centre·e₁, I) and e₁.

    In polar coordinates it has the factor ∫ ρ^d·exp(−(ρ − centre·cos θ)²/2) d(log ρ).
    """
    mode = np.sqrt(d) * np.exp(np.arcsinh(centre * np.cos(angles) / (2 * np.sqrt(d))))
    width = 1 / np.sqrt(mode**2 + d)  # of that integrand, in log ρ
    steps, weights = panels(-50, 10, kinks=[])
    offsets = np.outer(width, steps)
    growth = np.expm1(offsets)
    shape = np.exp(d * (offsets - growth) - (mode[:, None] * growth) ** 2 / 2)
    log_radial = d * np.log(mode) - (d / mode) ** 2 / 2 + np.log(width * (shape @ weights))
    sines = np.sin(angles)
    return np.asarray((d - 2) * np.log(sines) - (centre * sines) ** 2 / 2 + log_radial)


def _log_second_turn(n: float, d: float, angles: Array) -> Array:
    """The same for the angle whose squared tangent is χ²(d−1)/χ²(n+1): sin^(d−2)·cos^n."""
    return np.asarray((d - 2) * np.log(np.sin(angles)) - xlog1py(n / 2, np.tan(angles) ** 2))


def _turn_rule(
    log_density: Callable[[Array], Array], high: float, depth: float
) -> tuple[Array, Array]:
    """Angles from 0 to `high` and their log probabilities, within `depth` of the density's peak."""
    nodes, weights = _legendre_rule(_TURN_NODES)
    # This substitution smooths the fractional powers that a density can have at its two ends.
    shares = np.sin(np.pi * (1 + nodes) / 4) ** 2
    weights = weights * np.cos(np.pi * nodes / 2)
    low = 0.0
    while True:  # Zoom in on the peak, until it fills the interval.
        angles = low + (high - low) * shares
        heights = log_density(angles)
        kept = np.flatnonzero(heights >= heights.max() - depth)
        if len(kept) > 0.8 * _TURN_NODES:
            return angles, log_softmax(heights + np.log(weights))
        edges = np.concatenate([[low], angles, [high]])
        low = edges[kept[0]]
        high = edges[kept[-1] + 2]


def _azimuth_rule(d: float, count: int) -> tuple[Array, Array]:
    """Gauss's rule for cos θ₃, one coordinate of a random unit vector in d − 1 dimensions.

    This is the Golub-Welsch method for Gegenbauer polynomials. Unlike SciPy's rule, it takes d = 2,
    where it puts all the weight on ±1.
    """
    k = np.arange(2, count)
    squares = k * (k + d - 4) / ((2 * k + d - 3) * (2 * k + d - 5))
    off_diagonal = np.sqrt(np.concatenate([[1 / (d - 1)], squares]))
    nodes, vectors = eigh_tridiagonal(np.zeros(count), off_diagonal)
    return nodes, vectors[0] ** 2
