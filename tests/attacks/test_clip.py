import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from advsnr import LpBall
from advsnr.attacks import attack, robust_accuracy
from tests.attacks.cases import EPS, LOGISTIC, TABLE, X, accuracy_at_every_corner, y
from tests.problems import EXPONENTS


@pytest.mark.parametrize(
    ("low", "high"), [(-0.5, 0.5), (0, np.inf), (np.array([-0.3, -1, -2, 0]), np.full(4, 0.4))]
)
def test_clip_is_exact(low, high):
    boxed = np.clip(X, low, high)
    attacked = attack(LOGISTIC, boxed, y, LpBall(0.4), clip=(low, high))
    accuracy = robust_accuracy(LOGISTIC, boxed, y, LpBall(0.4), clip=(low, high))
    assert ((low <= attacked) & (attacked <= high)).all()
    assert accuracy == accuracy_at_every_corner(LOGISTIC, boxed, 0.4, low, high)
    assert (
        accuracy == LOGISTIC.score(attacked, y) > robust_accuracy(LOGISTIC, boxed, y, LpBall(0.4))
    )


def test_clip_is_matched_by_name():
    fitted = LogisticRegression().fit(TABLE, y)
    attacked = attack(fitted, TABLE, y, LpBall(99), clip=(TABLE.min()[::-1], TABLE.max()[::-1]))
    pd.testing.assert_series_equal(attacked.max(), TABLE.max())


@pytest.mark.parametrize("p", [1, 1.25, 2, 3, 8, np.inf])
def test_clip_agrees_with_a_convex_solver(p):
    low = np.array([-0.5, -1, -1, -np.inf])
    high = np.array([0.6, 0.3, 1, 0.1])
    boxed = np.clip(X[:40], low, high)
    labels = y[:40]
    eps = np.array([0.9, 0.5, 0, 1.2])
    attacked = attack(LOGISTIC, boxed, labels, LpBall(eps, p=p), clip=(low, high))
    assert ((low <= attacked) & (attacked <= high)).all()
    assert (
        np.linalg.norm((attacked - boxed)[:, eps > 0] / eps[eps > 0], p, axis=1) < 1 + 1e-14
    ).all()

    units = cp.Variable(boxed.shape)
    moved = boxed + units @ np.diag(eps)
    margins = cp.multiply(labels, moved @ LOGISTIC.coef_[0] + LOGISTIC.intercept_[0])
    limits = [moved >= np.tile(np.maximum(low, -99), (40, 1)), moved <= np.tile(high, (40, 1))]
    cp.Problem(cp.Minimize(cp.sum(margins)), limits + [cp.norm(u, p) <= 1 for u in units]).solve()
    np.testing.assert_allclose(
        labels * LOGISTIC.decision_function(attacked), margins.value, atol=1e-5
    )
    accuracy = robust_accuracy(LOGISTIC, boxed, labels, LpBall(eps, p=p), clip=(low, high))
    assert accuracy == np.mean(margins.value > 0)


@pytest.mark.parametrize(
    ("p", "limit"), [(1 + 1e-15, 1), (1 + 1e-7, 1), (1e7, np.inf), (1e300, np.inf)]
)
def test_an_extreme_exponent_is_near_its_limit(p, limit):
    boxed = np.clip(X, -1, 1)
    near, at = (attack(LOGISTIC, boxed, y, LpBall(0.7, p=e), clip=(-1, 1)) for e in (p, limit))
    np.testing.assert_allclose(near, at, atol=1e-5)


@pytest.mark.parametrize("p", EXPONENTS)
def test_a_box_out_of_reach_changes_nothing(p):
    ball = LpBall(EPS, p=p)
    np.testing.assert_allclose(
        attack(LOGISTIC, X, y, ball, clip=(-99, np.inf)), attack(LOGISTIC, X, y, ball), atol=1e-12
    )


@pytest.mark.parametrize("p", EXPONENTS)
def test_a_budget_beyond_the_box_ends_in_its_corner(p):
    attacked = attack(LOGISTIC, np.clip(X, 0, 1), y, LpBall(9, p=p), clip=(0, 1))
    np.testing.assert_array_equal(attacked, y[:, None] * LOGISTIC.coef_ < 0)
