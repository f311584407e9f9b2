from functools import partial

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer

from advsnr import GaussianModel, LpBall, solve
from advsnr.attacks import robust_accuracy
from advsnr.estimator import RobustLDA
from tests.estimator.samples import EPS, NORMS, X, scores, y
from tests.problems import Ellipsoid


@pytest.mark.parametrize("p", NORMS)
@pytest.mark.parametrize("shrinkage", ["auto", None, 0.3, 1])
@pytest.mark.parametrize(
    ("units", "offset"), [(np.array([1e-6, 1e6, 1, 1e-3]), 0), (np.ones(4), 1e8)]
)
def test_units_and_offsets_change_nothing(units, offset, shrinkage, p):
    moved = scores(X * units + offset, eps=EPS * units, p=p, shrinkage=shrinkage)
    plain = scores(X, eps=EPS, p=p, shrinkage=shrinkage)
    np.testing.assert_allclose(moved, plain, atol=1e-3)
    np.testing.assert_array_equal(moved > 0, plain > 0)


@pytest.mark.parametrize("p", NORMS)
@pytest.mark.parametrize("shrinkage", ["auto", None])
@pytest.mark.parametrize(
    "constant", [0.0, 0.1, 1e8 + 0.1, np.where(np.arange(len(y)) % 2, 0.1 + 0.2, 0.3)]
)
def test_a_constant_column_is_ignored(constant, shrinkage, p):
    padded = np.insert(X, 1, constant, axis=1)
    fitted = RobustLDA(eps=np.insert(EPS, 1, 9), p=p, shrinkage=shrinkage).fit(padded, y)
    assert fitted.coef_[0, 1] == 0
    np.testing.assert_allclose(
        fitted.decision_function(padded), scores(X, eps=EPS, p=p, shrinkage=shrinkage), atol=1e-6
    )


def test_a_set_of_ones_own_with_a_constant_column():
    axes = 0.2 * np.random.default_rng(0).standard_normal((5, 5))
    padded = scores(np.insert(X, 1, 0.1, axis=1), ball=Ellipsoid(axes), eps=99)
    np.testing.assert_allclose(padded, scores(X, ball=Ellipsoid(np.delete(axes, 1, 0))), atol=1e-6)
    round_one = scores(X, ball=Ellipsoid(0.3 * np.eye(4)))
    np.testing.assert_allclose(round_one, scores(X, eps=0.3, p=2), atol=1e-3)


@pytest.mark.parametrize("p", NORMS)
@pytest.mark.parametrize("shrinkage", ["auto", None])
@pytest.mark.parametrize("eps", [0, 0.1, 0.199])
def test_a_separating_column_is_used_where_it_cannot_be_erased(eps, shrinkage, p):
    points = np.column_stack([X, 0.1 + 0.2 * y])
    fitted = RobustLDA(eps=eps, p=p, shrinkage=shrinkage).fit(points, y)
    assert robust_accuracy(fitted, points, y, LpBall(eps, p=p)) == 1


@pytest.mark.parametrize("p", NORMS)
@pytest.mark.parametrize("gap", [1e-6, 0.2, 0.3])
def test_a_separating_column_that_can_be_erased_does_no_harm(gap, p):
    points = np.column_stack([X, 0.1 + gap * y])
    ball = LpBall(0.3, p=p)
    without = robust_accuracy(RobustLDA(ball=ball).fit(X, y), X, y, ball)
    assert robust_accuracy(RobustLDA(ball=ball).fit(points, y), points, y, ball) >= without - 0.01


BINARY = np.array([0, 1, 0, 1, 2, 3, 2, 3.0])
SINGULAR = {
    "duplicated": (X[:, [0, 1, 2, 0]], y),
    "collinear": (np.column_stack([X, X @ [1, 2, 3, 4]]), y),
    "wide": GaussianModel(np.full(500, 0.5), cov=1.0).sample(20, rng=0),
    "three a class": (
        np.vstack([X[y < 0][:3], X[y > 0][:3]])[:, [0, 1, 2, 3, 3]],
        [0] * 3 + [1] * 3,
    ),
    "no sampling noise": (np.column_stack([BINARY, BINARY]), BINARY > 1),
}


@pytest.mark.parametrize("p", NORMS)
@pytest.mark.parametrize(("points", "labels"), SINGULAR.values(), ids=SINGULAR)
def test_a_singular_covariance_needs_shrinkage(points, labels, p):
    fitted = RobustLDA(p=p).fit(points, labels)
    assert np.isfinite(fitted.coef_).all()
    assert fitted.score(points, labels) > 0.9
    with pytest.raises(ValueError, match=r'singular.*shrinkage="auto"'):
        RobustLDA(p=p, shrinkage=None).fit(points, labels)


@pytest.mark.parametrize("p", NORMS)
@pytest.mark.parametrize("shrinkage", ["auto", None])
def test_badly_scaled_real_data(shrinkage, p):
    points, labels = load_breast_cancer(return_X_y=True)
    ball = LpBall(0.3 * points.std(axis=0), p=p)
    fitted = RobustLDA(ball=ball, shrinkage=shrinkage).fit(points, labels)
    plain = RobustLDA(eps=0, shrinkage=shrinkage).fit(points, labels)
    accuracy = partial(robust_accuracy, X=points, y=labels, ball=ball)
    assert accuracy(fitted) > max(accuracy(plain), 0.8)


def test_a_column_that_holds_only_the_rounding_of_earlier_sums_is_ignored():
    X, y = GaussianModel([1, 0.7], 1).sample(200)
    large = np.random.default_rng(0).uniform(10, 100, 200)
    assert RobustLDA(eps=0).fit(np.c_[X, (large + 0.1) - large], y).coef_[0, -1] == 0


def test_columns_that_are_collinear_in_single_precision_need_shrinkage():
    X, y = GaussianModel([1, 0.5], 1).sample(200)
    X = X.astype(np.float32)
    with pytest.raises(ValueError, match="shrinkage"):
        RobustLDA(eps=0, shrinkage=None).fit(np.c_[X, X[:, 0] * 1.8 + 32], y)


def test_model_columns_pick_out_the_budgets_of_the_model():
    padded = np.insert(X, 1, 7.0, axis=1)
    eps = np.insert(EPS, 1, 9.0)
    fitted = RobustLDA(eps=eps).fit(padded, y)
    assert fitted.model_columns_.tolist() == [True, False, True, True, True]
    best = solve(fitted.model_, LpBall(eps[fitted.model_columns_]))
    assert best.adv_snr == pytest.approx(fitted.adv_snr_)
    assert (
        RobustLDA()
        .fit(X + 9 * (np.arange(len(y)) % 3)[:, None], np.arange(len(y)) % 3)
        .model_columns_
        is None
    )
