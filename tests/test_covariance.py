"""Every way of storing Σ answers the interface as the plain matrix does."""

from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose

from advsnr._covariance import Dense, Diagonal, LowRank
from tests.problems import covariance, low_rank

D = 12


@pytest.fixture(params=[Diagonal, Dense, LowRank])
def cov(request):
    rng = np.random.default_rng(0)
    return {
        Diagonal: Diagonal(rng.uniform(0.5, 2, D)),
        Dense: Dense(covariance("wishart", D, rng)),
        LowRank: low_rank(4, D, rng),
    }[request.param]


def test_products_solves_and_norms(cov):
    matrix = cov.to_matrix()
    rows = np.random.default_rng(1).standard_normal((3, D))
    assert_allclose(cov.variances, matrix.diagonal())
    assert_allclose(cov.solve(rows[0]), np.linalg.solve(matrix, rows[0]))
    assert_allclose(cov.precise_times(rows[0]), matrix @ rows[0])
    for v in (rows, rows[0]):
        assert_allclose(cov.times(v), v @ matrix)
        assert_allclose(cov.norm(v) ** 2, np.vecdot(v, v @ matrix))
        assert_allclose(cov.inverse_norm(v) ** 2, np.vecdot(v, v @ np.linalg.inv(matrix)))


def test_draws_have_the_covariance(cov):
    rows = cov.draw(20_000, np.random.default_rng(0))
    white = np.linalg.solve(np.linalg.cholesky(cov.to_matrix()), rows.T)
    assert_allclose(white @ white.T / len(rows), np.eye(D), atol=0.05)


def test_square_roots(cov):
    root = cov.colour(np.eye(D)).T
    v = np.cos(np.arange(D))
    assert_allclose(root @ root.T, cov.to_matrix(), atol=1e-10)
    assert_allclose(root @ cov.whiten(v), v)
    assert_allclose(cov.weights_from_white(v) @ root, v)
    assert_allclose(cov.cholesky_times(np.eye(D)), np.linalg.cholesky(cov.to_matrix()))


def test_derived_covariances(cov):
    matrix = cov.to_matrix()
    extra = np.linspace(0.5, 2, D)
    kept = np.arange(D) % 3 > 0
    inverse = np.linalg.inv(matrix)
    for derived, expected in [
        (cov.scaled(extra), matrix * np.outer(extra, extra)),
        (cov.plus_diagonal(extra), matrix + np.diag(extra)),
        (cov.inverse(), inverse),
        (cov.inverse().plus_diagonal(extra), inverse + np.diag(extra)),
        (cov.block(kept), matrix[np.ix_(kept, kept)]),
        (cov.given(~kept), np.linalg.inv(inverse[np.ix_(kept, kept)])),
    ]:
        assert_allclose(derived.to_matrix(), expected, atol=1e-10)
        assert_allclose(derived.solve(expected[0]), np.eye(len(expected))[0], atol=1e-10)
    assert_allclose(cov.to_matrix(), matrix, rtol=0)


@pytest.mark.parametrize("count", [0, 5, D])
def test_a_solve_within_a_block(cov, count):
    kept = np.random.default_rng(0).permutation(D) < count
    b = np.cos(np.arange(D))
    x = cov.block_solver(kept)(b)
    assert_allclose((cov.to_matrix() @ x)[kept], b[kept])
    assert not x[~kept].any()


def test_a_precise_product_survives_cancellation_in_any_units():
    rng = np.random.default_rng(2)
    units = 10 ** rng.uniform(-8, 8, D)
    matrix = (1 - 1e-13 * (1 - np.eye(D))) * np.outer(units, units)
    w = np.diff(rng.standard_normal(D - 1), prepend=0, append=0) / units
    exact = [
        float(sum(Fraction(a) * Fraction(b) for a, b in zip(row, w, strict=True))) for row in matrix
    ]
    assert_allclose(Dense(matrix).precise_times(w), exact, rtol=1e-6)
    assert not np.allclose(Dense(matrix).times(w), exact, rtol=1e-4, atol=0)
