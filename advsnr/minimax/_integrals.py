"""M, U and W, each as an integral over one or two χ variables."""

from fractions import Fraction

import numpy as np
from scipy.special import erf, log_ndtr, logsumexp, xlog1py

from advsnr._validation import Array
from advsnr.excess import log_tail_increase

_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(10)
_TOWARDS_ZERO = 0.5 ** np.arange(1, 20)  # Panels halve in width on their way to a kink.
_FURTHEST = 40.0  # This far from its mode, a normal or χ density is below the smallest float.


def standard_excess(snr: float, d: float, n: float) -> float:
    """Average the excess over √n·μ̂: its part along μ, and the length of its part across μ."""
    margin = snr / 2
    # The excess varies by a factor of at most exp(margin²/2), which bounds how far out mass lies.
    reach = min(np.sqrt(margin**2 + 64), _FURTHEST)

    centre = margin * np.sqrt(n)
    offsets, along_weights = panels(-reach, reach, kinks=[-centre])
    along = (centre + offsets)[:, None]
    log_along = np.log(along_weights) - offsets**2 / 2

    centre = np.sqrt(d - 1)
    offsets, across_weights = panels(max(-reach, -centre), reach, kinks=[-centre])
    across = centre + offsets
    log_across = np.log(across_weights) + _log_chi(d - 1, centre, offsets)

    length = np.hypot(along, across)
    # 1 − cos(angle between μ̂ and μ), in a form that does not cancel.
    versine = np.where(along > 0, across**2 / (length + np.abs(along)), length - along) / length
    log_terms = log_tail_increase(margin, margin * versine) + log_along[:, None] + log_across
    return float(np.exp(logsumexp(log_terms) - logsumexp(log_along) - logsumexp(log_across)))


def upper_bound(snr: float, d: float, n: float) -> float:
    """Average the worst excess over √n·‖μ̂ − μ‖, which is χ with d degrees of freedom."""
    margin = snr / 2
    mode = np.sqrt(d - 1)
    edge = margin * np.sqrt(n)  # A longer error could turn the rule any way at all.
    # This is edge − mode. In high dimension the two can share more digits than a float has.
    squares = Fraction(margin) ** 2 * Fraction(n) - Fraction(d) + 1
    edge_offset = float(squares / Fraction(edge + mode))

    offsets, weights = panels(max(-_FURTHEST, -mode), _FURTHEST, kinks=[-mode, edge_offset])
    log_density = _log_chi(d, mode, offsets)

    inside = offsets < edge_offset
    sine = (mode + offsets[inside]) / edge
    cosine = np.sqrt((edge_offset - offsets[inside]) / edge * (1 + sine))
    log_excess = np.full(len(offsets), log_ndtr(margin))
    log_excess[inside] = log_tail_increase(margin, margin * sine**2 / (1 + cosine))
    log_total = logsumexp(log_density, b=weights)
    return float(np.exp(logsumexp(log_excess + log_density, b=weights) - log_total))


def regression_excess(snr: float, d: float, n: float) -> float:
    """Average the excess over the log of the regression's squared error, χ²(d−1)/χ²(n−d+2)."""
    margin = snr / 2
    if n - d < -1:
        return float(erf(margin / np.sqrt(2)) / 2)
    above = (d - 1) / 2
    below = (n - d + 2) / 2
    # Cover 60 widths of the density on each side of its mode, with four panels to a width.
    steps, weights = panels(-240, 240, kinks=[])
    offsets = steps / 4 * np.sqrt(1 / above + 1 / below)
    # Put the smaller χ² on top, which only mirrors the density, so that the terms do not cancel.
    small = min(above, below)
    total = above + below
    log_density = small * offsets - total * np.log1p(small / total * np.expm1(offsets))
    log_error = np.log(above / below) + (offsets if above <= below else -offsets)
    lost = -margin * np.expm1(-np.logaddexp(0, log_error) / 2)  # Δ − Δ/√(1 + squared error)
    log_terms = log_tail_increase(margin, lost) + log_density
    return float(np.exp(logsumexp(log_terms, b=weights) - logsumexp(log_density, b=weights)))


def _log_chi(freedom: float, centre: float, offsets: Array) -> Array:
    """The log density of χ at `centre + offsets`, less its value at `centre`."""
    return np.asarray(xlog1py(freedom - 1, offsets / centre) - centre * offsets - offsets**2 / 2)


def panels(low: float, high: float, kinks: list[float]) -> tuple[Array, Array]:
    """Gauss-Legendre nodes and weights, crowded near the points where the integrand is rough."""
    crowded = np.add.outer(kinks, np.concatenate([-_TOWARDS_ZERO, [0], _TOWARDS_ZERO]))
    even = np.linspace(low, high, int(high - low) + 2)
    edges = np.union1d(even, crowded[(low < crowded) & (crowded < high)])
    widths = np.diff(edges)[:, None]
    nodes = edges[:-1, None] + widths * (1 + _NODES) / 2
    return nodes.ravel(), (widths * _NODE_WEIGHTS / 2).ravel()
