"""A confidence interval for AdvSNR, from the two sides of the certificate.

Any weights w and any z in the set give  F(w) ≤ Δ ≤ ‖μ − z‖_{Σ⁻¹}. Half of the rows choose w and z.
On the other half each side then has an exact pivot: a noncentral t, and Hotelling's noncentral T².
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from advsnr._covariance import Dense, least_correlation_eigenvalue
from advsnr._validation import Array, Mask, Seed, finite_number, generator
from advsnr.balls import Ball
from advsnr.balls._interface import Adversary
from advsnr.balls._lp import LpAdversary
from advsnr.estimator._duel import fit_duel
from advsnr.estimator._inputs import read_training_table, read_two_classes
from advsnr.estimator._moments import (
    COLLINEAR,
    ROUNDING_SHARE,
    ClassMoments,
    Pair,
    pooled_matrix,
    used_columns,
)

_MOST_NONCENTRALITY = 1e3  # Above it SciPy is slow, and Bonferroni's bounds are nearly exact.
_NORMAL_SHARE = 0.01  # The share of the error rate that Bonferroni's bounds spend on Z.
_BISECTIONS = 40


def adv_snr_interval(
    X: ArrayLike, y: ArrayLike, ball: Ball, *, level: float = 0.95, rng: Seed = 0
) -> tuple[float, float]:
    """A confidence interval for the AdvSNR of the two classes from which a table was drawn.

    If the classes are Gaussian and share a covariance, it covers their AdvSNR with probability at
    least `level`, at every sample size and for any set. For other data it is only a guide.

    Parameters
    ----------
    X : array or data frame of shape (n, d)
    y : array of shape (n,)
        Labels, of two kinds.
    ball : LpBall or Ball
        The adversary, in the units of `X`.
    level : float
        The least chance of covering, between 0 and 1.
    rng : int or numpy.random.Generator
        Splits each class in two: one half fits a rule, and the other measures it. The guarantee is
        lost if you choose among seeds.

    Returns
    -------
    lower, upper : float
        `upper` is infinite if the measuring half has a singular covariance, as it has with fewer
        than d + 2 rows or with collinear columns. Constant columns are left out.

    Examples
    --------
    >>> import advsnr
    >>> model, ball = advsnr.GaussianModel([2.0, 0.5], cov=1.0), advsnr.LpBall(1.0)
    >>> lower, upper = advsnr.adv_snr_interval(*model.sample(1000, rng=0), ball)
    >>> lower < advsnr.solve(model, ball).adv_snr < upper < lower + 0.6
    True
    """
    level = finite_number(level, "level")
    if not 0 < level < 1:
        raise ValueError(f"level is {level:g}; pass a probability between 0 and 1, such as 0.95.")
    table = read_training_table(X)
    _, indices = read_two_classes(y, len(table.values))
    adversary = table.adversary(ball)
    random = generator(rng)
    members = [random.permutation(np.flatnonzero(indices == index)) for index in (0, 1)]
    if min(map(len, members)) < 2 or len(indices) < 5:  # One half would lack a mean or a variance.
        return 0.0, np.inf

    halves = [np.array_split(rows, 2) for rows in members]
    held = _moments([table.values[rows] for rows, _ in halves])
    # A Gaussian column that is constant in this half is constant in the population.
    used = used_columns(held)
    if not used.any():
        return 0.0, 0.0
    adversary = adversary.on_columns(np.flatnonzero(used))
    fitting = _moments([table.values[np.ix_(rows, used)] for _, rows in halves])
    weights, shift = _fitted(fitting, adversary)
    error = (1 - level) / 2
    lower = 2 * _lower_end(held, used, weights, float(adversary.support(weights)), error)
    upper = 2 * _upper_end(held, used, shift, error)
    return lower, max(lower, upper)


def _moments(classes: list[Array]) -> Pair:
    low, high = (ClassMoments(rows, np.ones(len(rows))) for rows in classes)
    return low, high


def _fitted(pair: Pair, adversary: Adversary) -> tuple[Array, Array]:
    duel, _, best = fit_duel(pair, np.array([each.count for each in pair]), adversary, "auto")
    shift = np.zeros(len(duel.coef))
    used = duel.columns
    # Padding a point with zeros keeps it in an ℓp ball, but perhaps not in another set.
    if best is not None and (used.all() or isinstance(adversary, LpAdversary)):
        shift[used] = best.shift
    return duel.coef, shift


def _sampling(pair: Pair, used: Mask) -> tuple[Array, Array, float, float]:
    """μ̂, the class sizes, the pooled degrees of freedom ν, and the √c for which Cov μ̂ = cΣ."""
    counts = np.array([each.count for each in pair])
    mean = (pair[1].mean - pair[0].mean)[used] / 2
    freedom = float(counts.sum() - 2)
    unit = float(np.sqrt(np.sum(1 / counts) / 4))
    return mean, counts, freedom, unit


def _lower_end(held: Pair, used: Mask, w: Array, support: float, error: float) -> float:
    """For F(w). The pivot is t = (Z + F(w)/√c)/V, with Z standard normal and νV² a χ²."""
    mean, counts, freedom, unit = _sampling(held, used)
    signal = w @ mean - support
    if signal <= 0:
        return 0.0
    squares = [np.sum((each.residuals[:, used] @ w) ** 2) for each in held]
    deviation = np.sqrt(counts @ squares / freedom)
    # Scores that do not vary would make t infinite, so their rounding error is a floor.
    sizes = np.abs([each.mean[used] for each in held]).max(axis=0)
    rounding = ROUNDING_SHARE * np.abs(w) @ sizes
    t = signal / (unit * max(deviation, rounding))
    least, most = _bonferroni_bounds(float(t), freedom, error)
    # −t has the opposite noncentrality, which gives the upper tail without a subtraction.
    return unit * _invert(lambda at: special.nctdtr(freedom, -at, -t), error, max(least, 0), most)


def _upper_end(held: Pair, used: Mask, z: Array, error: float) -> float:
    """For ‖μ − z‖_{Σ⁻¹}. The pivot is ‖Z + δ‖/V, with Z of d features and ‖δ‖ that norm over √c."""
    mean, counts, pooled_freedom, unit = _sampling(held, used)
    dim = len(mean)
    freedom = pooled_freedom - len(mean) + 1
    if freedom < 1:
        return np.inf
    cov = Dense(pooled_matrix(held, counts / freedom, used))
    if cov.variances.min() == 0 or least_correlation_eigenvalue(cov) < COLLINEAR:
        return np.inf
    pivot = float(cov.inverse_norm(mean - z)) / unit
    # ‖Z + δ‖ is at least the part of Z + δ along δ, so the upper bound for a t holds here too.
    _, most = _bonferroni_bounds(pivot, freedom, error)
    return unit * _invert(
        lambda at: special.ncfdtr(dim, freedom, at**2, pivot**2 / dim), error, most, 0.0
    )


def _bonferroni_bounds(t: float, freedom: float, error: float) -> tuple[float, float]:
    """Bounds on t's noncentrality tV − Z, each wrong with probability at most `error`."""
    normal = -special.ndtri(_NORMAL_SHARE * error)
    rest = (1 - _NORMAL_SHARE) * error
    small, large = np.sqrt(special.chdtri(freedom, [1 - rest, rest]) / freedom)
    return float(t * small - normal), float(t * large + normal)


def _invert(tail: Callable[[float], float], error: float, safe: float, unsafe: float) -> float:
    """Move a valid bound towards `unsafe`, for as long as the data reject that noncentrality."""
    if max(safe, unsafe) > _MOST_NONCENTRALITY:
        return float(safe)
    for _ in range(_BISECTIONS):
        middle = (safe + unsafe) / 2
        if tail(middle) <= error:
            safe = middle
        else:
            unsafe = middle
    return float(safe)
