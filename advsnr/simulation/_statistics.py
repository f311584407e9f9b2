"""The sufficient statistics of a training sample, drawn without drawing the sample.

μ̂ is N(μ, Σ/n) and, independently, nΣ̂ is Wishart with n − 1 degrees of freedom and scale Σ.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from advsnr._validation import Array, Seed, check_matrix_size, check_size, generator
from advsnr.model import Problem

# These two decide which numbers a seed gives, so they never change.
_NUMBERS_AT_ONCE = 2**18  # This keeps the covariances of a batch in the processor's cache.
_MOST_REPEATS_A_TASK = 250


@dataclass(frozen=True)
class Task:
    """`count` samples of size n that share a seed."""

    problem: Problem
    n: int
    count: int
    seed: list[int]

    def batches(self) -> Iterator["Batch"]:
        dim = len(self.problem.mean)
        white = np.random.default_rng([*self.seed, 1]).standard_normal((self.count, dim))
        means = self.problem.mean + self.problem.cov.colour(white) / np.sqrt(float(self.n))
        size = max(_NUMBERS_AT_ONCE // dim**2, 1)
        for row in range(0, self.count, size):
            yield Batch(self.problem, self.n, means[row : row + size], [*self.seed, 2, row])

    def samples(self, group_size: int) -> Iterator[Iterator["SampleStatistics"]]:
        for batch in self.batches():
            rows = range(len(batch.means))
            for first in rows[::group_size]:
                yield map(partial(SampleStatistics, batch), rows[first : first + group_size])


def split_into_tasks(problem: Problem, sizes: list[int], repeats: int, rng: Seed) -> list[Task]:
    """Tasks and their seeds depend on the problem alone, never on the workers."""
    entropy = generator(rng).integers(2**63, size=2).tolist()
    per_task = min(max(_NUMBERS_AT_ONCE // (8 * len(problem.mean)), 1), _MOST_REPEATS_A_TASK)
    return [
        Task(problem, n, min(per_task, repeats - first), [*entropy, i, first])
        for i, n in enumerate(sizes)
        for first in range(0, repeats, per_task)
    ]


class Batch:
    """Independent samples of size n, with these means. Their Σ̂ are drawn only if they are read."""

    def __init__(self, problem: Problem, n: int, means: Array, seed: list[int]) -> None:
        self.problem = problem
        self.n = n
        self.means = means
        self._seed = seed

    @cached_property
    def factors(self) -> Array:
        """Lower triangular roots of Σ̂ (Bartlett's decomposition), with min(d, n − 1) columns."""
        count, dim = self.means.shape
        rng = np.random.default_rng(self._seed)
        rank = min(dim, self.n - 1)
        check_size(dim * rank, "a root of the sample covariance", "use fewer features or samples")
        below = np.flatnonzero(np.tri(dim, rank, -1))
        diagonal = np.arange(rank)
        roots = np.zeros((count, dim, rank))
        roots.reshape(count, -1)[:, below] = rng.standard_normal((count, len(below)))
        freedom = float(self.n - 1) - diagonal
        roots[:, diagonal, diagonal] = np.sqrt(rng.chisquare(freedom, (count, rank)))
        roots /= np.sqrt(float(self.n))
        return self.problem.cov.cholesky_times(roots)

    @cached_property
    def covs(self) -> Array:
        check_matrix_size(self.means.shape[1], "write a learner that does not read stats.cov")
        return self.factors @ self.factors.mT

    def points(self, row: int) -> tuple[Array, NDArray[np.int64]]:
        """A sample with exactly this row's statistics, and with the law of a real one.

        Given them, the folded points are μ̂ plus √n·HRᵀ, where R is the root of Σ̂ and H is a
        uniformly random orthonormal frame at right angles to (1, …, 1).
        """
        check_size(self.n * (self.means.shape[1] + 1), "stats.X", "lower n, or use stats.mean")
        root = self.factors[row]
        # A stream of its own, so that reading the points changes no other number.
        rng = np.random.default_rng(np.random.SeedSequence(self._seed, spawn_key=(row,)))
        noise = rng.standard_normal((self.n, root.shape[1]))
        frame, triangle = np.linalg.qr(noise - noise.mean(axis=0))
        frame *= np.sign(triangle.diagonal())  # QR's own choice of signs is not uniform.
        y = 2 * rng.integers(2, size=self.n) - 1
        return y[:, None] * (self.means[row] + np.sqrt(self.n) * frame @ root.T), y


class SampleStatistics:
    """What a user's learner sees of one sample: `mean`, `n`, `cov`, `X` and `y`."""

    def __init__(self, batch: Batch, row: int) -> None:
        self._batch = batch
        self._row = row
        self.mean: Array = batch.means[row].copy()  # The points must not follow a change to it.
        self.n = batch.n

    @property
    def cov(self) -> Array:
        return np.asarray(self._batch.covs[self._row])

    @property
    def X(self) -> Array:
        return self._points[0]

    @property
    def y(self) -> NDArray[np.int64]:
        return self._points[1]

    @cached_property
    def _points(self) -> tuple[Array, NDArray[np.int64]]:
        return self._batch.points(self._row)
