"""How long RobustLDA takes to fit, beside scikit-learn's shrinkage LDA and as the table grows."""

import tracemalloc
import warnings
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import advsnr
from benchmarks.timing import best_time

ROWS = 12_000
SIDE = 28
EPS = 0.1
FACTORS = 10  # the number of factors that the columns of a wide table share


def run() -> list[dict[str, Any]]:
    """One row for each comparison. `ratio` is `value` over `reference_value`."""
    # Like real wide tables, these are mostly noise, and the fit rightly warns of that.
    with warnings.catch_warnings(action="ignore", category=advsnr.FitWarning):
        return _tall_rows() + _wide_rows()


def _tall_rows() -> list[dict[str, Any]]:
    X, y = _image_model().sample(10 * ROWS, rng=0)
    ours = advsnr.RobustLDA(eps=EPS)
    peer = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")
    seconds, memory = _cost(ours, X[:ROWS], y[:ROWS])
    peer_seconds, peer_memory = _cost(peer, X[:ROWS], y[:ROWS])
    tall_seconds, tall_memory = _cost(ours, X, y)

    short = f"RobustLDA, {ROWS} × {SIDE**2}"
    tall = f"RobustLDA, {10 * ROWS} × {SIDE**2}"
    shrinkage_lda = f"scikit-learn's shrinkage LDA, {ROWS} × {SIDE**2}"
    return [
        _row("seconds", short, seconds, shrinkage_lda, peer_seconds),
        _row("peak MB", short, memory, shrinkage_lda, peer_memory),
        _row("seconds", tall, tall_seconds, short, seconds),
        _row("peak MB", tall, tall_memory, short, memory),
    ]


def _wide_rows() -> list[dict[str, Any]]:
    ours = advsnr.RobustLDA(eps=EPS)
    X, y = wide_table(500, 100_000)
    seconds, memory = _cost(ours, X, y)
    narrow_seconds, _ = _cost(ours, *wide_table(500, 10_000))
    small_seconds, _ = _cost(ours, *wide_table(100, 4000))
    assert ours.model_ is not None
    mean = ours.model_.mean
    cov = ours.model_.cov
    ball = advsnr.LpBall(EPS)
    dense_seconds, _ = best_time(lambda: advsnr.solve(advsnr.GaussianModel(mean, cov), ball))

    wide = "RobustLDA, 500 × 100000"
    dense = "solve with the same covariance as a matrix"
    return [
        _row("peak MB", wide, memory, "X itself", X.nbytes / 1e6),
        _row("seconds", wide, seconds, "RobustLDA, 500 × 10000", narrow_seconds),
        _row("seconds", "RobustLDA, 100 × 4000", small_seconds, dense, dense_seconds),
    ]


def wide_table(rows: int, dim: int) -> tuple[Any, Any]:
    """Shared factors give half of each column's variance, and one column in 50 carries signal."""
    rng = np.random.default_rng(0)
    y = np.resize([-1, 1], rows)
    X = rng.standard_normal((rows, FACTORS)) @ rng.standard_normal((FACTORS, dim))
    X /= np.sqrt(FACTORS)
    X += rng.standard_normal((rows, dim))
    X[:, ::50] += 3 * EPS * y[:, None]
    return X, y


def _image_model() -> advsnr.GaussianModel:
    """Neighbouring pixels are correlated, and the adversary can erase some of them but not all."""
    steps = np.arange(SIDE)
    along_one_axis = 0.8 ** np.abs(steps[:, None] - steps)
    mean = 2 * EPS * np.outer(np.sin(steps / 3), np.cos(steps / 4)).ravel()
    return advsnr.GaussianModel(mean, 0.1 * np.kron(along_one_axis, along_one_axis))


def _cost(classifier: Any, X: Any, y: Any) -> tuple[float, float]:
    """Seconds, and peak megabytes beyond the data. Tracing slows a fit, so each has its own run."""
    seconds, _ = best_time(lambda: classifier.fit(X, y))
    tracemalloc.start()
    classifier.fit(X, y)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return seconds, peak / 1e6


def _row(unit: str, case: str, value: float, reference: str, against: float) -> dict[str, Any]:
    return {
        "unit": unit,
        "case": case,
        "value": value,
        "reference": reference,
        "reference_value": against,
        "ratio": value / against,
    }
