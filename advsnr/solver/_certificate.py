"""The proof that every answer carries, whichever method found it, alone or in a batch.

Any weights w and any z in the set give  2·max(F(w), 0) ≤ AdvSNR ≤ 2‖μ − z‖_{Σ⁻¹}  (weak duality).
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtr

from advsnr._covariance import Covariance, DenseStack
from advsnr._validation import Array, read_only
from advsnr.balls._interface import Adversary
from advsnr.model import Problem
from advsnr.risk import robust_margin, unit_weights

DEFAULT_TOL = 1e-9
_CANCELLATION = 1e-12  # The rounding error of μ − z, as a share of the SNR.
_PROGRESS = 0.8  # A step counts as progress if the gap has shrunk to this share of what it was.


class Candidate(NamedTuple):
    """What a method offers: weights of any scale, and a shift in the set."""

    method: str
    weights: Array
    shift: Array


@dataclass(frozen=True, eq=False)
class Optimum:
    """The best robust classifier for a model and an adversary, as `solve` returns it.

    Attributes
    ----------
    adv_snr : float
        The adversarial signal-to-noise ratio r, as attained by `weights`.
    weights : array of shape (d,)
        w₀ = Σ⁻¹(μ − z₀). The best classifier is ``sign(weights @ x)``. All zero when r is 0.
    shift : array of shape (d,)
        z₀, the perturbation in the set that takes the most signal from μ.
    adv_snr_bounds : tuple of float
        A lower bound on r computed from `weights`, and an upper bound computed from `shift`.
    method : str
        The method that last improved a bound. The solver's page lists them.
    steps : int
        How many candidate answers were examined.
    converged : bool
        Whether the bounds are within the tolerance. This, `method` and `steps` are None in an
        object that was pickled without them.

    Examples
    --------
    >>> import advsnr
    >>> best = advsnr.solve(advsnr.GaussianModel([2.0, 0.5], cov=1.0), advsnr.LpBall(1.0))
    >>> best.adv_snr_bounds, round(best.risk, 4)
    ((2.0, 2.0), 0.1587)
    >>> best.method, best.steps, best.converged
    ('closed-form', 1, True)
    """

    adv_snr: float
    weights: Array
    shift: Array
    adv_snr_bounds: tuple[float, float]
    method: str | None = None
    steps: int | None = None
    converged: bool | None = None

    @property
    def risk(self) -> float:
        """The least robust risk of any classifier, Q(r/2)."""
        return float(ndtr(-self.adv_snr / 2))

    @property
    def log_risk(self) -> float:
        """The natural logarithm of `risk`, accurate where the risk itself underflows."""
        return float(log_ndtr(-self.adv_snr / 2))


def bounds(
    mean: Array, cov: Covariance | DenseStack, adversary: Adversary, weights: Array, shift: Array
) -> tuple[Array, Array, Array]:
    """The lower and the upper bound, and the weights at their proper scale. Takes stacks too."""
    unit = unit_weights(cov, weights)
    margin = np.maximum(robust_margin(mean, adversary, unit), 0)
    return 2 * margin, 2 * cov.inverse_norm(mean - shift), margin[..., None] * unit


def allowed_gap(adv_snr: Array | float, snr: Array | float, tol: float) -> Array | float:
    return tol * adv_snr + _CANCELLATION * snr


def certify(
    problem: Problem, candidates: Iterable[Candidate], tol: float, *, with_rounding: bool = True
) -> Optimum:
    """Keep the best weights and shift among the candidates, until their bounds meet or stall."""
    dim = len(problem.mean)
    # The constant rule and the zero shift give the first bounds.
    weights = np.zeros(dim)
    shift = np.zeros(dim)
    lower = 0.0
    upper = problem.snr
    method = "closed-form"
    steps = 0
    gap_to_beat = np.inf
    last_step = _patience(dim)

    def answer() -> Optimum:
        """The best so far, with its bounds widened by any rounding error that could matter."""
        allowed = allowed_gap(lower, problem.snr, tol)
        low = lower
        high = upper
        error = 0.0
        # An error of x in wᵀΣw moves the AdvSNR by about 2x/AdvSNR.
        if with_rounding and 2 * problem.cov.rounding(weights) > allowed * lower:
            low, high = _precise_bounds(problem, weights, shift)
            error = max(abs(low - lower), abs(high - upper))
        adv_snr = min(low, high)  # They can cross by rounding.
        least = max(adv_snr - error, 0.0)
        most = high + error
        return Optimum(
            adv_snr=adv_snr,
            weights=read_only(weights),
            shift=read_only(shift),
            adv_snr_bounds=(least, most),
            method=method,
            steps=steps,
            converged=bool(most - least <= allowed),
        )

    for name, w, z in candidates:
        steps += 1
        if not np.isfinite(w).all():
            w = np.zeros(dim)
        low, high, rescaled = bounds(problem.mean, problem.cov, problem.adversary, w, z)
        if low > lower:
            lower = float(low)
            weights = rescaled
            method = name
        if high <= upper:
            upper = float(high)
            shift = z
            method = name

        gap = upper - lower
        allowed = allowed_gap(lower, problem.snr, tol)
        if gap <= allowed:
            best = answer()
            # If rounding error alone exceeds the tolerance, no further candidate can help.
            if best.converged or np.ptp(best.adv_snr_bounds) - gap >= allowed:
                return best
        if gap < gap_to_beat:
            gap_to_beat = _PROGRESS * gap
            last_step = steps + _patience(dim)
        if steps == last_step:
            break
    return answer()


def _patience(dim: int) -> int:
    """The steps allowed without progress. It grows with d, until the steps become too costly."""
    return 200 + min(60 * dim, 3_000_000 // dim)


def _precise_bounds(problem: Problem, w: Array, z: Array) -> tuple[float, float]:
    """The same two bounds from Σ itself, free of the rounding error in its Cholesky factor."""
    cov = problem.cov
    signal = problem.mean - z
    unit = w / np.sqrt(w @ cov.precise_times(w))
    lower = robust_margin(problem.mean, problem.adversary, unit)
    # With signal = Σx + residual, this expands the squared Σ⁻¹-norm of the signal exactly.
    x = cov.solve(signal)
    residual = signal - cov.precise_times(x)
    upper = np.sqrt((signal + residual) @ x + cov.inverse_norm(residual) ** 2)
    return 2 * float(lower), 2 * float(upper)
