"""A duel: the plug-in rule between two classes, of any sizes and about any centre."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from advsnr._validation import Array, Mask
from advsnr.balls._interface import Adversary
from advsnr.estimator._moments import Pair, Shrinkage, pooled_moments, used_columns
from advsnr.estimator._optimism import noise_in_correlations, noise_in_means
from advsnr.model import Problem
from advsnr.solver import Optimum, solve_problem


@dataclass(frozen=True)
class Duel:
    """An affine score that is positive for the second class, and what its model says of it."""

    coef: Array
    intercept: float
    log_odds: float
    columns: Mask  # those that are not constant
    count: float  # of the rows of both classes
    snr: float = 0.0
    adv_snr: float = 0.0
    noise_in_means: float = 0.0
    noise_in_correlations: float = 0.0

    @property
    def errors(self) -> Array:
        """The chance that a point of each class loses under attack, if the model were true."""
        if self.adv_snr == 0:
            return np.array([self.log_odds > 0, self.log_odds <= 0], dtype=float)
        own_log_odds = np.array([-self.log_odds, self.log_odds])
        return np.asarray(ndtr(-self.adv_snr / 2 - own_log_odds / self.adv_snr))


def fit_duel(
    pair: Pair, priors: Array, adversary: Adversary, shrinkage: Shrinkage
) -> tuple[Duel, Problem | None, Optimum | None]:
    """The rule, with the problem on the columns that are not constant and its optimum, if any."""
    used = used_columns(pair)
    counts = np.array([each.count for each in pair])
    coef = np.zeros(len(used))
    log_odds = float(np.log(priors[1] / priors[0]))
    if not used.any():
        return Duel(coef, log_odds, log_odds, used, counts.sum()), None, None
    pooled = pooled_moments(pair, priors / priors.sum(), used, shrinkage)
    del pair  # It holds a copy of the rows, and the solver needs that memory.
    problem = Problem(pooled.mean, pooled.cov, adversary.on_columns(np.flatnonzero(used)))
    best = solve_problem(problem)
    coef[used] = 2 * best.weights
    duel = Duel(
        coef=coef,
        intercept=log_odds - float(coef[used] @ pooled.centre),
        log_odds=log_odds,
        columns=used,
        count=counts.sum(),
        snr=problem.snr,
        adv_snr=best.adv_snr,
        noise_in_means=noise_in_means(problem, best, counts),
        noise_in_correlations=noise_in_correlations(problem, best, counts, pooled.shrinkage),
    )
    return duel, problem, best
