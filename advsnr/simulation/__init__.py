"""Learning curves by Monte Carlo, at a cost that does not grow with the sample size."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from advsnr._validation import Array, Seed
from advsnr._warnings import FitWarning
from advsnr.balls import Ball
from advsnr.excess import log_excesses
from advsnr.model import GaussianModel, as_problem
from advsnr.simulation._learners import as_learner, is_classifier
from advsnr.simulation._running import group_size, map_groups, progress_bar, run_settings
from advsnr.simulation._statistics import Task, split_into_tasks
from advsnr.simulation._table import checked_sizes, table_of_runs
from advsnr.solver import Optimum, solve_problem


def simulate_excess(
    model: GaussianModel,
    ball: Ball,
    learner: Any,
    n: ArrayLike,
    *,
    repeats: int = 1000,
    rng: Seed = 0,
    n_jobs: int | None = None,
) -> pd.DataFrame:
    """Train a learner on many independent samples, and score each rule exactly.

    Unless the learner reads the points, only their mean and covariance are drawn, so
    n = 1e9 costs what n = 100 does.

    Parameters
    ----------
    model : GaussianModel
    ball : LpBall or Ball
    learner : str, classifier or callable
        "plug-in" (Algorithm 1), "plug-in-known-cov", "averaging" (w = μ̂) or "lda" (w = Σ̂⁻¹μ̂).

        Or an unfitted classifier that `attack` accepts, such as ``RobustLDA(eps=0.1)``. A clone is
        fitted to each sample's points and scored with its intercept. A sample with only one class
        gives a constant rule, of risk ½. No `FitWarning` is shown. Any ``random_state`` that is
        None is taken as 0, also in the classifier's parts, such as a splitter or a grid.

        Or a function from `stats` to weights of shape (d,) or (1, d). It may read:

        - ``stats.n``, the sample size.
        - ``stats.mean``, μ̂: the mean of the folded points y·x, of shape (d,).
        - ``stats.cov``, Σ̂: their covariance with divisor n, of shape (d, d).
        - ``stats.X`` and ``stats.y``: points of shape (n, d) and labels ±1, whose folded points
          have that very mean and covariance.

        The last three are drawn only if they are read, and reading them changes no other number.
    n : int or sequence of int
        Sample sizes. "plug-in" and "lda" need n > d.
    repeats : int
        Samples of each size. The table that is returned may hold at most 2e9 numbers.
    rng : int or numpy.random.Generator
        The same seed gives every learner the same samples, whatever `n_jobs` is.
    n_jobs : int, optional
        joblib's number of workers. They get scikit-learn's settings and your warning filters.
        joblib's "multiprocessing" backend reports no progress.

    Returns
    -------
    pandas.DataFrame
        One row a sample, with these columns:

        - ``learner``: its name.
        - ``n``: the sample size.
        - ``repeat``: the sample's number among those of its size, from 0.
        - ``risk``: the exact robust risk of the rule that was learned.
        - ``excess``: that risk minus the least possible.
        - ``log_excess``: its natural logarithm, accurate where the excess underflows.

    Notes
    -----
    A long run shows a progress bar in a terminal or a notebook, unless ``TQDM_DISABLE=1`` is set.

    Examples
    --------
    >>> import advsnr
    >>> model = advsnr.GaussianModel([2.0, 1.0, 0.1, 0.0], cov=1.0)
    >>> runs = advsnr.simulate_excess(model, advsnr.LpBall(0.5), "plug-in", n=[100, 10**9])
    >>> runs.groupby("n")["excess"].mean().map("{:.0e}".format).tolist()
    ['1e-03', '1e-10']
    """
    problem = as_problem(model, ball)
    sizes, repeats = checked_sizes(n, repeats)
    name, train = as_learner(learner, sizes, problem)
    best = solve_problem(problem)
    tasks = split_into_tasks(problem, sizes, repeats, rng)

    score = _score_tasks if isinstance(learner, str) else _score_samples
    with run_settings, progress_bar(name, len(sizes) * repeats) as bar:
        if is_classifier(learner):
            # The cautions say that a fit's own estimates may mislead. Here the true risk is known.
            warnings.simplefilter("ignore", FitWarning)
        log_excess = np.concatenate(list(score(train, best, tasks, n_jobs, bar)))
    return table_of_runs(name, sizes, repeats, best.risk, log_excess)


def _score_tasks(
    train: Any, best: Optimum, tasks: list[Task], n_jobs: int | None, bar: Any
) -> Iterator[Array]:
    """Each task's log excess risks. A named learner is fast, so a worker takes a whole task."""
    for scores in map_groups(partial(_run_task, train, best), ([task] for task in tasks), n_jobs):
        bar.update(len(scores))
        yield scores


def _run_task(train: Any, best: Optimum, task: Task) -> Array:
    return log_excesses(task.problem, best, np.vstack([train(batch) for batch in task.batches()]))


def _score_samples(
    train: Any, best: Optimum, tasks: list[Task], n_jobs: int | None, bar: Any
) -> Iterator[Array]:
    """The same for a user's learner, which may be slow, so a worker takes only a few samples."""
    size = group_size(sum(task.count for task in tasks), n_jobs)
    groups = (group for task in tasks for group in task.samples(size))
    waiting = iter(tasks)
    task = next(waiting)
    rules = []
    for rule in map_groups(train, groups, n_jobs):
        bar.update()
        rules.append(rule)
        if len(rules) == task.count:
            weights, intercepts = map(np.array, zip(*rules, strict=True))
            yield log_excesses(task.problem, best, weights, intercepts)
            task = next(waiting, task)
            rules = []
