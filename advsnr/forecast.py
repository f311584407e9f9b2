"""What more rows would do for RobustLDA, on the Gaussian model that is fitted to a pilot table."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone

from advsnr._tables import by_name, listed
from advsnr._validation import Array, Seed, check_size, finite_array, finite_number, generator
from advsnr.balls import Ball, LpBall
from advsnr.balls._interface import Adversary
from advsnr.balls._lp import LpAdversary
from advsnr.estimator import RobustLDA
from advsnr.estimator._duel import fit_duel
from advsnr.estimator._inputs import read_classes, read_training_table
from advsnr.estimator._moments import ClassMoments, Shrinkage
from advsnr.model import GaussianModel, Problem, as_problem
from advsnr.risk import log_robust_risk
from advsnr.simulation._running import group_size, map_groups, progress_bar, run_settings
from advsnr.simulation._table import checked_sizes, table_of_runs

# The search draws no table with more numbers than the larger of these two.
_MOST_NUMBERS = 2**22  # 34 MB
_MOST_PILOTS = 8

_ROUGH_REPEATS = 4
_FEWEST_REPEATS = 16
_MOST_REPEATS = 400
_RELATIVE_ERROR = 0.1  # far below the method's own error, which is about a factor 2


def forecast_excess(
    rule: RobustLDA,
    X: ArrayLike,
    y: ArrayLike,
    n: ArrayLike,
    *,
    repeats: int = 100,
    rng: Seed = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Forecast the excess risk of a `RobustLDA` that is trained on n rows like these.

    It fits a copy of `rule` to the table, and takes the fitted Gaussian model to be true. From that
    model it draws tables of n rows, with the class shares of `y`. It trains the rule on each, and
    scores it exactly, under the rule's own adversary and priors.

    Parameters
    ----------
    rule : RobustLDA
        Fitted or not. Only its parameters are read, and it is not changed.
    X : array or data frame of shape (rows, d)
    y : array of shape (rows,)
        Labels of two kinds.
    n : int or sequence of int
        Numbers of rows. Each class gets its share, rounded. If that leaves a class with no row,
        the rule always predicts the other.
    repeats : int
        Tables of each size.
    rng : int or numpy.random.Generator
        The same seed gives the same tables, whatever `n_jobs` is.
    n_jobs : int, optional
        joblib's number of workers.

    Returns
    -------
    pandas.DataFrame
        One row a table, with the columns of `simulate_excess`. ``risk - excess`` is the model's
        floor, the ``predicted_risk_`` of the rule that is fitted to `X`.

    Raises
    ------
    ValueError
        If no signal in the table survives the attack, so that there is no curve to forecast.

    Warns
    -----
    FitWarning
        As ``rule.fit(X, y)`` does. A forecast inherits the errors of that fit: a model that
        mistakes noise for signal looks easier to learn than the real problem.

    Notes
    -----
    Real classes are not Gaussian. If the model's floor is far from the rule's error on held-out
    rows, do not trust the forecast. Each repeat costs about one fit to n rows, in time and memory.

    Examples
    --------
    >>> import advsnr
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> runs = advsnr.forecast_excess(advsnr.RobustLDA(eps=0.3), X[y > 0], y[y > 0], n=[100, 200])
    >>> runs.groupby("n")["excess"].mean().round(3).tolist()
    [0.002, 0.001]
    """
    sizes, repeats = checked_sizes(n, repeats)
    pilot = _fit_pilot(rule, X, y, rng)
    check_size(max(sizes) * pilot.model.dim, f"a table of n = {max(sizes):.3g} rows", "lower n")
    if not pilot.shrinkage and min(sizes) < pilot.fewest_rows:
        raise ValueError(
            f"n is {min(sizes)}, but with no shrinkage the rule needs {pilot.fewest_rows} rows of "
            'this table to estimate a covariance; raise n, or use shrinkage="auto".'
        )
    runs = [(size, repeat) for size in sizes for repeat in range(repeats)]
    step = group_size(len(runs), n_jobs)
    groups = (runs[first : first + step] for first in range(0, len(runs), step))
    log_excess = []
    with run_settings, progress_bar("forecast", len(runs)) as bar:
        for score in map_groups(pilot.log_excess, groups, n_jobs):
            bar.update()
            log_excess.append(score)
    floor = np.exp(pilot.log_floor)
    return table_of_runs(type(rule).__name__, sizes, repeats, floor, np.array(log_excess))


def rows_needed(
    rule: RobustLDA, X: ArrayLike, y: ArrayLike, *, target: float = 0.02, rng: Seed = 0
) -> int:
    """Estimate how many rows bring the mean excess risk of a `RobustLDA` down to a target.

    Starting from the table's own size, it doubles or halves n until the mean of `forecast_excess`
    crosses the target, and interpolates in logarithms. It repeats the two sizes on either side
    until each mean has a standard error of about a tenth of itself.

    Parameters
    ----------
    rule, X, y
        As for `forecast_excess`.
    target : float
        The excess that you would accept, as a probability: 0.02 is 2 percentage points.
    rng : int or numpy.random.Generator

    Returns
    -------
    int
        The rows in all, at the class shares of `y`. On real tables, expect an error of a factor 2.
        However easy the problem, the answer leaves two rows to each class, and with no shrinkage
        enough to estimate a covariance.

    Raises
    ------
    ValueError
        If no signal in the table survives the attack. Or if the target is out of reach: the search
        stops at 8 times the table's rows or at 4 million numbers, whichever is more.

    Warns
    -----
    FitWarning
        As for `forecast_excess`.

    Examples
    --------
    >>> import advsnr
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> round(advsnr.rows_needed(advsnr.RobustLDA(eps=0.3), X[y > 0], y[y > 0], target=0.02), -1)
    20
    """
    target = finite_number(target, "target")
    if not 0 < target < 0.5:
        raise ValueError(
            f"target is {target:g}; pass a probability above 0 and below 0.5, such as 0.02 for "
            "2 percentage points."
        )
    pilot = _fit_pilot(rule, X, y, rng)
    sizes, start = _sizes_to_search(pilot)
    with run_settings, progress_bar("rows needed", None) as bar:
        curve = _Curve(pilot, target, bar.update)
        first = _first_to_reach(target, curve.rough_mean, sizes, start)
        first = _first_to_reach(target, curve.mean, sizes, min(first, len(sizes) - 1))
        if first == 0:
            return sizes[0]
        few = sizes[first - 1]
        above = curve.mean(few)
        if first == len(sizes):
            raise ValueError(
                f"target is {target:g}, which is out of reach: the forecast excess is still "
                f"{above:.2g} at {few:,} rows, where the search stops. Raise target, or ask "
                "forecast_excess about a larger n."
            )
        many = sizes[first]
        below = max(curve.mean(many), np.finfo(float).tiny)
    share = np.log(above / target) / (np.log(above) - np.log(below))
    return int(np.ceil(few * (many / few) ** share))


@dataclass(frozen=True, eq=False)
class _Pilot:
    """The model of a table's columns that are not constant, and how the rule learns from it."""

    model: GaussianModel
    ball: Ball
    best_weights: Array
    counts: list[int]  # the table's rows in each class
    priors: Array  # what the risk weights the classes by
    estimates_priors: bool
    shrinkage: Shrinkage
    seed: list[int]

    @cached_property
    def problem(self) -> Problem:
        return as_problem(self.model, self.ball)

    @cached_property
    def log_floor(self) -> float:
        return self._log_risk(2 * self.best_weights, np.log(self.priors[1] / self.priors[0]))

    @property
    def fewest_rows(self) -> int:
        two_of_each = int(np.ceil(2 * sum(self.counts) / min(self.counts)))
        # The covariance is singular below d + 2 rows, and can be so in float64 just above that.
        return two_of_each if self.shrinkage else max(two_of_each, self.model.dim + 4)

    def log_excess(self, run: tuple[int, int]) -> float:
        """Train on the table with this size and repeat number, and score the rule."""
        n, repeat = run
        log_risk = self._log_risk(*self._train(n, np.random.default_rng([*self.seed, n, repeat])))
        if log_risk <= self.log_floor:  # by rounding
            return -np.inf
        return log_risk + float(np.log(-np.expm1(self.log_floor - log_risk)))

    def _train(self, n: int, rng: np.random.Generator) -> tuple[Array, float]:
        """What RobustLDA.fit does once it has checked its input. It gives no cautions."""
        first = round(n * self.counts[0] / sum(self.counts))
        second = n - first
        if first == 0 or second == 0:
            return np.zeros(self.model.dim), float(second - first)
        priors = np.array([first, second]) / n if self.estimates_priors else self.priors
        pair = self._draw_class(-1, first, rng), self._draw_class(1, second, rng)
        duel, _, _ = fit_duel(pair, priors, self.problem.adversary, self.shrinkage)
        return duel.coef, duel.intercept

    def _draw_class(self, sign: int, count: int, rng: np.random.Generator) -> ClassMoments:
        rows = self.problem.cov.draw(count, rng)
        rows += sign * self.model.mean
        return ClassMoments(rows, np.ones(count))

    def _log_risk(self, weights: Array, intercept: float) -> float:
        return log_robust_risk(
            self.model, self.ball, weights, intercept=intercept, priors=self.priors
        )


def _fit_pilot(rule: RobustLDA, X: ArrayLike, y: ArrayLike, rng: Seed) -> _Pilot:
    if getattr(type(rule), "fit", None) is not RobustLDA.fit:
        raise ValueError(
            f"rule is {rule!r}; pass an instance of RobustLDA, such as RobustLDA(eps=0.1). If it "
            "ends a pipeline, pass that step and the transformed X. For any other learner, use "
            "simulate_excess."
        )
    seed = generator(rng).integers(2**63, size=2).tolist()
    table = read_training_table(X)
    classes, indices = read_classes(y, np.ones(len(table.values)))
    if len(classes) > 2:
        raise ValueError(
            f"y has {len(classes)} classes, {listed(classes)}, but a forecast needs two; keep the "
            f"rows of two, or set one against the rest with y == {listed(classes[:1])}."
        )
    fit = clone(rule).fit(X, classes[indices])
    if fit.adv_snr_ == 0:
        raise ValueError(
            f"X has no signal that survives the attack (its SNR is {fit.snr_:.3g}, and its AdvSNR "
            "0), so there is no curve to forecast; lower the budget, or add rows or features."
        )
    adversary = table.adversary(LpBall(rule.eps, p=rule.p) if rule.ball is None else rule.ball)
    counts = np.bincount(indices)
    shares = counts if rule.priors is None else by_name(rule.priors, classes.tolist(), "priors")
    priors = finite_array(shares, "priors")
    return _Pilot(
        model=fit.model_,
        ball=_as_ball(adversary.on_columns(np.flatnonzero(fit.model_columns_))),
        best_weights=fit.optimum_.weights,
        counts=counts.tolist(),
        priors=priors / priors.sum(),
        estimates_priors=rule.priors is None,
        shrinkage=rule.shrinkage or 0.0,
        seed=seed,
    )


def _as_ball(adversary: Adversary) -> Ball:
    if isinstance(adversary, LpAdversary):
        return LpBall(adversary.eps, p=adversary.p)
    return cast(Ball, SimpleNamespace(support_point=adversary.support_points))


def _sizes_to_search(pilot: _Pilot) -> tuple[list[int], int]:
    """The table's own size times powers of 2, in order, and the place at which to start."""
    rows = max(sum(pilot.counts), pilot.fewest_rows)
    most = max(_MOST_PILOTS * rows, _MOST_NUMBERS // pilot.model.dim)
    halves = {max(rows // 2**k, pilot.fewest_rows) for k in range(rows.bit_length())}
    doubles = {min(rows * 2**k, most) for k in range(most.bit_length())}
    sizes = sorted(halves | doubles)
    return sizes, sizes.index(rows)


def _first_to_reach(
    target: float, excess: Callable[[int], float], sizes: list[int], start: int
) -> int:
    """The place in `sizes`, near `start`, at which the excess falls to the target, or their end."""
    place = start
    while place < len(sizes) and excess(sizes[place]) > target:
        place += 1
    while place > 0 and excess(sizes[place - 1]) <= target:
        place -= 1
    return place


class _Curve:
    """The mean excess at any size. Runs are made as they are needed, and kept."""

    def __init__(self, pilot: _Pilot, target: float, report: Callable[[], Any]) -> None:
        self._pilot = pilot
        self._target = target
        self._report = report
        self._runs: dict[int, list[float]] = {}

    def rough_mean(self, n: int) -> float:
        return float(self._first_runs(n, _ROUGH_REPEATS).mean())

    def mean(self, n: int) -> float:
        for repeats in range(_FEWEST_REPEATS, _MOST_REPEATS + 1, _FEWEST_REPEATS):
            runs = self._first_runs(n, repeats)
            mean = float(runs.mean())
            error = runs.std(ddof=1) / np.sqrt(repeats)
            # A mean that is far from the target has little say in the answer.
            if error <= _RELATIVE_ERROR * max(mean, self._target / 4) or mean > 10 * self._target:
                break
        return mean

    def _first_runs(self, n: int, repeats: int) -> Array:
        runs = self._runs.setdefault(n, [])
        while len(runs) < repeats:
            runs.append(np.exp(self._pilot.log_excess((n, len(runs)))))
            self._report()
        return np.array(runs[:repeats])
