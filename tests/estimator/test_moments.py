import numpy as np
import pytest
from sklearn.covariance import ledoit_wolf_shrinkage

from advsnr import GaussianModel
from advsnr.estimator._moments import ClassMoments, pooled_moments


@pytest.mark.parametrize(
    ("n", "d", "correlation", "shrinkage"),
    [
        *[(200, 5, 0.5, shrinkage) for shrinkage in ("auto", 0.0, 0.3)],
        *[(50, 6, 0.0, shrinkage) for shrinkage in ("auto", 0.0, 0.3)],
        *[(12, 40, 0.5, shrinkage) for shrinkage in ("auto", 1e-9, 0.3)],
    ],
)
def test_agrees_with_a_plain_computation(n, d, correlation, shrinkage):
    X, y = GaussianModel(np.ones(d), (1 - correlation) * np.eye(d) + correlation).sample(n, rng=0)
    X = X * np.arange(1, d + 1) + 5
    high = X[y > 0].mean(axis=0)
    low = X[y < 0].mean(axis=0)
    residuals = X - np.where(y[:, None] > 0, high, low)
    cov = residuals.T @ residuals / n
    share = (
        ledoit_wolf_shrinkage(residuals / residuals.std(0)) if shrinkage == "auto" else shrinkage
    )

    pair = [ClassMoments(X[y == label], np.ones(np.sum(y == label))) for label in (-1, 1)]
    moments = pooled_moments(pair, np.bincount(y > 0) / n, np.ones(d, dtype=bool), shrinkage)
    matrix = moments.cov.to_matrix()

    np.testing.assert_allclose(moments.centre + moments.mean, high)
    np.testing.assert_allclose(moments.centre - moments.mean, low)
    np.testing.assert_allclose(matrix, (1 - share) * cov + share * np.diag(np.diag(cov)))
    np.testing.assert_array_equal(matrix, matrix.T)
