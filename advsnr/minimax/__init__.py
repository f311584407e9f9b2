"""Lower and upper bounds on the minimax excess risk, and hard models (chapters 4 and 5)."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import rq, solve_triangular

from advsnr._covariance import Factored
from advsnr._validation import (
    Array,
    Seed,
    bounded_array,
    broadcast,
    check_matrix_size,
    check_range,
    check_size,
    finite_number,
    generator,
    positive_count,
    scalar_or_array,
)
from advsnr.balls import Ball, budget_names
from advsnr.minimax import _integrals
from advsnr.minimax._simulated import simulated_bound
from advsnr.minimax._two_turns import two_turns_excess
from advsnr.model import GaussianModel, as_problem, from_parts

__all__ = [
    "hard_model",
    "lift",
    "sharp_lower_bound",
    "standard_excess",
    "unknown_cov_lower_bound",
    "unknown_cov_upper_bound",
    "upper_bound",
]


def standard_excess(*, snr: ArrayLike, d: ArrayLike, n: ArrayLike) -> float | Array:
    """M(r, d, n): the minimax excess risk with no adversary and Σ known, to a relative 1e-6.

    It is also a lower bound on the minimax excess risk at AdvSNR r, for every bounded set.

    Parameters
    ----------
    snr : float or array
        r, from 0 to 1e100.
    d : float or array
        The number of features, from 2 to 1e18.
    n : float or array
        The number of samples, from 0 to 1e100. Neither it nor `d` need be whole.

    Returns
    -------
    float or array
        M, in the shape to which the arguments broadcast.

    Examples
    --------
    >>> import advsnr
    >>> round(advsnr.minimax.standard_excess(snr=2, d=50, n=1000), 7)
    0.0057975
    """
    return _evaluate(_integrals.standard_excess, *_checked(snr, d, n))


def upper_bound(*, snr: ArrayLike, d: ArrayLike, n: ArrayLike) -> float | Array:
    """U(r, d, n): a bound on the plug-in rule's mean excess risk with Σ known, to a relative 1e-6.

    It holds for every model with AdvSNR r and every set. With Δ = r/2, it is the mean of
    Q(√(Δ² − χ²/n)) − Q(Δ), where χ² has d degrees of freedom and the first term counts as 1 when
    χ² ≥ nΔ². So it is loose until n is well above d/Δ².

    Parameters
    ----------
    snr, d, n : float or array
        As for `standard_excess`, with `snr` the AdvSNR r.

    Returns
    -------
    float or array
        U, in the shape to which the arguments broadcast.

    Examples
    --------
    >>> import advsnr
    >>> advsnr.minimax.upper_bound(snr=2, d=50, n=[1000, 10_000]).round(7)
    array([0.0062109, 0.0006065])
    """
    return _evaluate(_integrals.upper_bound, *_checked(snr, d, n))


def sharp_lower_bound(*, snr: ArrayLike, d: ArrayLike, n: ArrayLike) -> float | Array:
    """Λ(r, d, n): a lower bound on the minimax excess risk with Σ unknown, exact as n grows.

    It holds for every bounded set. It is the least mean excess that any learner can have on
    average over the draws of `hard_model`, as their scale grows. For large n it is (1 + r²/4)·M.

    Parameters
    ----------
    snr : float or array
        The AdvSNR r, from 0 to 20.
    d : float or array
        The number of features, from 2 to 1e6.
    n : float or array
        The number of samples, from 0 to 1e100. Neither it nor `d` need be whole.

    Returns
    -------
    float or array
        Λ to a relative 1e-6, in the shape to which the arguments broadcast.

    Examples
    --------
    >>> import advsnr
    >>> round(advsnr.minimax.sharp_lower_bound(snr=4, d=20, n=1000), 7)
    0.0012973
    """
    snrs, dims, sizes = _checked(snr, d, n)
    for name, values, most in [("snr", snrs, 20), ("d", dims, 1e6)]:
        if values.max() > most:
            raise ValueError(
                f"{name} is {values.max():g}, where Λ is not computed accurately; pass at most "
                f"{most:g}, or use unknown_cov_lower_bound."
            )
    return _evaluate(two_turns_excess, snrs, dims, sizes)


def unknown_cov_lower_bound(*, snr: ArrayLike, d: ArrayLike, n: ArrayLike) -> float | Array:
    """W(r, d, n): a lower bound on the minimax excess risk with Σ unknown.

    It holds for every bounded set. With Δ = r/2, it is the mean of Q(Δ·cos θ) − Q(Δ), where cos²θ
    has the distribution Beta((n − d + 2)/2, (d − 1)/2). For n < d − 1 it is ½ − Q(Δ).

    Parameters
    ----------
    snr, d, n : float or array
        As for `standard_excess`, with `snr` the AdvSNR r.

    Returns
    -------
    float or array
        W, in the shape to which the arguments broadcast, to a relative 1e-6 for r up to 40.

    Examples
    --------
    >>> import advsnr
    >>> round(advsnr.minimax.unknown_cov_lower_bound(snr=4, d=20, n=1000), 7)
    0.0010522
    """
    return _evaluate(_integrals.regression_excess, *_checked(snr, d, n))


def unknown_cov_upper_bound(
    *, snr: ArrayLike, d: ArrayLike, n: ArrayLike, repeats: int = 1000, rng: Seed = 0
) -> tuple[float | Array, float | Array]:
    """V(r, d, n): the counterpart of `upper_bound` for an estimated Σ, computed by simulation.

    Parameters
    ----------
    snr, d, n : float or array
        The AdvSNR r, a whole number of features, and a number of samples from d + 1 to 1e18.
    repeats : int
        The number of draws behind each value, from 2 to 1e7. Each takes time of order d³.
    rng : int or numpy.random.Generator

    Returns
    -------
    bound, standard_error : float or array
        In the shape to which the arguments broadcast.

    Raises
    ------
    ValueError
        If training sets too rare to have been drawn would add over two standard errors to V, as
        they can at a moderate n, most often with a large r or a small d. Multilevel splitting
        estimates what they add.

    Examples
    --------
    >>> import advsnr
    >>> advsnr.minimax.unknown_cov_upper_bound(snr=2, d=20, n=10_000)  # doctest: +ELLIPSIS
    (0.00059..., 6.0...e-06)
    """
    snrs, dims, sizes = _checked(snr, d, n)
    if (sizes - dims < 1).any() or sizes.max() > 1e18:
        raise ValueError("n is out of range; pass d + 1 to 1e18 samples, to estimate Σ from.")
    if not 2 <= (count := positive_count(repeats, "repeats")) <= 10**7:
        raise ValueError(f"repeats is {count}; pass 2 to 1e7 draws.")
    check_size(int(dims.max()) ** 2, "d is too large: an estimated Σ", "pass a smaller d")
    simulate = np.vectorize(simulated_bound, otypes=[float, float])
    bound, error = simulate(snrs, dims, sizes, count, generator(rng))
    return scalar_or_array(bound), scalar_or_array(error)


def lift(model: GaussianModel, ball: Ball) -> GaussianModel:
    """The model whose AdvSNR is ``model.snr``, with the same covariance and the same best rule.

    Parameters
    ----------
    model : GaussianModel
    ball : LpBall or Ball

    Returns
    -------
    GaussianModel
        Its mean is μ plus the support point of Fisher's weights. Its features keep their names.

    Examples
    --------
    >>> import advsnr
    >>> model = advsnr.GaussianModel([1.0, -2.0], cov=1.0)
    >>> advsnr.minimax.lift(model, advsnr.LpBall(0.5)).mean
    array([ 1.5, -2.5])
    """
    problem = as_problem(model, ball)
    push = problem.adversary.support_points(problem.cov.solve(problem.mean))
    return from_parts(problem.mean + push, problem.cov, problem.names)


def hard_model(
    ball: Ball, *, snr: float, d: int, scale: float = 1000.0, rng: Seed = 0
) -> GaussianModel:
    """One random model with AdvSNR `snr`, from the prior behind `sharp_lower_bound`.

    A d × d matrix G of standard normals whitens the model: μ = (r/2)·G⁻¹e₁ and Σ = (GᵀG)⁻¹. The
    points are then multiplied by `scale`, and the model is lifted. A learner may be lucky on one
    draw, so score it by its average over many, passing the same generator each time.

    Parameters
    ----------
    ball : LpBall or Ball
        The adversary. Budgets that have names give those names to the features.
    snr : float
        The AdvSNR r, above 0.
    d : int
        The number of features, at least 2.
    scale : float
        No learner's average is below Λ in the limit of a large scale, where the adversary is small
        beside the noise. At a scale near the budget, a learner must not ignore the adversary.
    rng : int or numpy.random.Generator

    Returns
    -------
    GaussianModel

    Examples
    --------
    >>> import advsnr
    >>> ball = advsnr.LpBall(0.3)
    >>> model = advsnr.minimax.hard_model(ball, snr=4, d=10, rng=1)
    >>> round(advsnr.solve(model, ball).adv_snr, 6)
    4.0
    """
    margin = _positive_number(snr, "snr") / 2
    scale = _positive_number(scale, "scale")
    dim = positive_count(d, "d")
    if dim < 2:
        raise ValueError("d is 1, which leaves no direction to learn; pass at least 2 features.")
    check_matrix_size(dim, "pass a smaller d")

    # Write G = OR, with O orthogonal and R lower triangular. Then R⁻¹ is the Cholesky factor of Σ.
    # Forming GᵀG would square G's condition number, which is often large.
    upper, rotation = rq(generator(rng).standard_normal((dim, dim)).T)
    signs = np.sign(upper.diagonal())
    factor = scale * solve_triangular(upper.T, np.diag(signs), lower=True)
    mean = margin * factor @ (signs * rotation[:, 0])
    return lift(from_parts(mean, Factored.from_factor(factor), budget_names(ball)), ball)


def _positive_number(value: float, name: str) -> float:
    number = finite_number(value, name)
    if not 1e-40 <= number <= 1e40:
        raise ValueError(f"{name} is {number:g}; pass a positive number, from 1e-40 to 1e40.")
    return number


def _evaluate(bound: Callable[[float, float, float], float], *arguments: Array) -> float | Array:
    return scalar_or_array(np.vectorize(bound, otypes=[float])(*arguments))


def _checked(snr: ArrayLike, d: ArrayLike, n: ArrayLike) -> tuple[Array, ...]:
    limits = [("snr", snr, 0), ("d", d, 2), ("n", n, 0)]
    arguments = {name: bounded_array(value, name, least) for name, value, least in limits}
    for name, values in arguments.items():
        check_range(values, name)
    if arguments["d"].max() > 1e18:
        raise ValueError("d is above 1e18, where rounding spoils the result; pass a smaller d.")
    return broadcast(arguments)
