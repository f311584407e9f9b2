"""Schmidt's example, exactly: μ ~ N(0, I), Σ = σ²I, and an ℓ∞ adversary (chapter 3).

Every argument may be an array; they broadcast. `d` and `n` may be floats.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import erf, erfc, erfcx

from advsnr._validation import Array, bounded_array, broadcast, check_range, scalar_or_array

__all__ = ["least_risk", "lower_bound", "samples_needed"]

# Craig's formula writes the risk as an integral over an angle θ. After the substitution
# 1/sin θ = cosh s the integrand is smooth and even in s, so the trapezoid rule is exact to
# rounding. The step is small enough for every risk that does not underflow.
_SECANTS = np.cosh(np.arange(0, 34, 0.025))
_CRAIG_WEIGHTS = np.append(0.5, 1 / _SECANTS[1:]) * 0.025 / np.pi
_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(24)
_MOST_SAMPLES = 2**62


def least_risk(*, d: ArrayLike, n: ArrayLike, sigma: ArrayLike, eps: ArrayLike) -> float | Array:
    """The least expected robust risk of any learner with `n` samples, to 1e-9 for d up to 1e300.

    Parameters
    ----------
    d : float or array
        The number of features.
    n : float or array
        The number of samples, from 0.
    sigma : float or array
        The standard deviation of the noise in each feature, from 1e-100 to 1e100.
    eps : float or array
        The ℓ∞ budget.

    Returns
    -------
    float or array

    Examples
    --------
    >>> import advsnr
    >>> round(advsnr.schmidt.least_risk(d=1e8, n=100, sigma=100, eps=0.25), 6)
    0.316595
    """
    risks = np.vectorize(_least_risk, otypes=[float])(*_checked(d=d, n=n, sigma=sigma, eps=eps))
    return scalar_or_array(risks)


def lower_bound(*, d: ArrayLike, n: ArrayLike, sigma: ArrayLike, eps: ArrayLike) -> float | Array:
    """Schmidt's bound on `least_risk`: half the chance that the adversary erases every feature.

    Parameters
    ----------
    d, n, sigma, eps : float or array
        As for `least_risk`.

    Returns
    -------
    float or array

    Examples
    --------
    >>> import advsnr
    >>> round(advsnr.schmidt.lower_bound(d=1e12, n=1, sigma=1000 / 32, eps=0.25), 4)
    0.4973
    """
    d, n, sigma, eps = _checked(d=d, n=n, sigma=sigma, eps=eps)
    with np.errstate(divide="ignore", invalid="ignore"):
        x = np.where(n > 0, eps * np.hypot(sigma / np.sqrt(n), 1) / np.sqrt(2), np.inf)
        log_one_erased = np.where(x < 0.5, np.log(erf(x)), np.log1p(-erfc(x)))
        bound = np.exp(d * log_one_erased) / 2
    return scalar_or_array(bound)


def samples_needed(
    *, d: ArrayLike, sigma: ArrayLike, eps: ArrayLike, risk: ArrayLike = 0.49
) -> int | NDArray[np.int64]:
    """The least n for which `least_risk` is at most `risk`.

    Parameters
    ----------
    d, sigma, eps : float or array
        As for `least_risk`.
    risk : float or array
        The robust risk to reach.

    Returns
    -------
    int or array of int

    Raises
    ------
    ValueError
        If no number of samples reaches `risk`.

    Examples
    --------
    >>> import advsnr
    >>> advsnr.schmidt.samples_needed(d=1e8, sigma=100, eps=0.25, risk=0.01)
    217
    """
    arguments = _checked(d=d, sigma=sigma, eps=eps, risk=risk)
    if arguments[-1].max() > 1:
        raise ValueError(f"risk is {arguments[-1].max():g}; pass a probability, such as 0.01.")
    counts = np.vectorize(_samples_needed, otypes=[np.int64])(*arguments)
    return counts if counts.ndim else int(counts)


def _checked(**arguments: ArrayLike) -> tuple[Array, ...]:
    least = {"d": 1, "n": 0, "eps": 0, "sigma": 0, "risk": 0}
    arrays = {
        name: bounded_array(value, name, least[name], strictly=name in ("sigma", "risk"))
        for name, value in arguments.items()
    }
    check_range(arrays["sigma"], "sigma", is_deviation=True)
    check_range(arrays["eps"], "eps")
    return broadcast(arrays)


def _samples_needed(d: float, sigma: float, eps: float, risk: float) -> int:
    if risk >= 0.5:
        return 0
    if (floor := _least_risk(d, _MOST_SAMPLES, sigma, eps)) > risk:
        raise ValueError(
            f"risk={risk:g} is unreachable at d={d:g}, sigma={sigma:g}, eps={eps:g}: even "
            f"{_MOST_SAMPLES:.0e} samples leave {floor:.4g}; ask for a higher risk."
        )
    too_few = 0
    enough = 1
    while _least_risk(d, enough, sigma, eps) > risk:
        too_few = enough
        enough = 2 * enough
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        if _least_risk(d, middle, sigma, eps) > risk:
            too_few = middle
        else:
            enough = middle
    return enough


def _least_risk(d: float, n: float, sigma: float, eps: float) -> float:
    signal = n / (sigma**2 + n)  # τ², the variance of a coordinate of the posterior mean
    if signal == 0:
        return 0.5
    noise = sigma**2 + sigma**2 / (sigma**2 + n)
    threshold = min(eps / np.sqrt(signal), 40.0)  # Beyond 40 the normal tail underflows anyway.
    log_factor = _log_factor(threshold, signal / noise * _SECANTS**2)
    return min(float(np.exp(d * log_factor) @ _CRAIG_WEIGHTS), 0.5)


def _log_factor(t: float, a: Array) -> Array:
    """log E exp(−a·soft(g, t)²/2) for a standard normal g: one coordinate's share of the risk."""
    density = 2 * np.exp(-(t**2) / 2) / np.sqrt(2 * np.pi)
    kept = 1 / np.sqrt(1 + a)
    lost = -np.expm1(-np.log1p(a) / 2)
    tail = density * kept * _mills_ratio(kept * t)
    factor = erf(t / np.sqrt(2)) + tail
    deficit = erfc(t / np.sqrt(2)) - tail
    # For small a the subtraction above loses digits, and raising to the power d would magnify the
    # error. So there we compute the deficit as the integral of its derivative.
    small = lost < 0.25
    x = t * (1 - lost[small, None] * (1 + _NODES) / 2)
    slope = ((1 + x**2) * _mills_ratio(x) - x) @ _NODE_WEIGHTS / 2
    deficit[small] = density * lost[small] * slope
    return np.asarray(np.where(deficit < 0.5, np.log1p(-np.minimum(deficit, 0.5)), np.log(factor)))


def _mills_ratio(x: Array) -> Array:
    """Q(x) / φ(x)."""
    return np.asarray(np.sqrt(np.pi / 2) * erfcx(x / np.sqrt(2)))
