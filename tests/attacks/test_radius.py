import numpy as np
import pytest
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    FixedThresholdClassifier,
)
from sklearn.preprocessing import (
    StandardScaler,
)
from sklearn.svm import LinearSVC

from advsnr import LpBall
from advsnr.attacks import robust_accuracy, robust_radius
from tests.attacks.cases import BALL, EPS, LOGISTIC, THREE, X3, Segment, X, then_logistic, y, y3


@pytest.mark.parametrize("ball", [BALL, LpBall(0.3, p=1), LpBall(EPS, p=3), Segment()])
@pytest.mark.parametrize(
    ("fitted", "points", "labels"),
    [
        (LOGISTIC, X, y),
        (THREE, X3, y3),
        (FixedThresholdClassifier(LogisticRegression(), threshold=0.9).fit(X, y), X, y),
        (CalibratedClassifierCV(LinearSVC(), method="isotonic", ensemble=False).fit(X, y), X, y),
    ],
    ids=["two", "three", "threshold", "isotonic"],
)
def test_a_point_turns_at_its_radius(fitted, points, labels, ball):
    radii = robust_radius(fitted, points, labels, ball)
    right = fitted.predict(points) == labels
    np.testing.assert_array_equal(radii > 0, right)
    for row in np.flatnonzero(right)[:3]:
        for factor, survives in [(1 - 1e-9, 1), (1 + 1e-9, 0)]:
            scaled = Scaled(ball, factor * radii[row])
            assert robust_accuracy(fitted, points[[row]], labels[[row]], scaled) == survives


class Scaled:
    def __init__(self, ball, factor):
        self.support_point = lambda w: factor * ball.support_point(w)


def test_a_threshold_is_found_despite_units_and_an_offset():
    def radii(points, eps):
        fitted = FixedThresholdClassifier(then_logistic(StandardScaler()), threshold=0.8)
        return robust_radius(fitted.fit(points, y), points, y, LpBall(eps))

    units = np.array([1e-6, 1e6, 1, 1e-3])
    np.testing.assert_allclose(radii(units * (X + 1e8), units * EPS), radii(X, EPS), atol=1e-5)


@pytest.mark.parametrize(
    ("fitted", "ball"),
    [
        (LOGISTIC, LpBall(0)),
        (FixedThresholdClassifier(LogisticRegression(), threshold=0.9).fit(X, y), LpBall(0)),
        (FixedThresholdClassifier(LogisticRegression(), threshold=0.0).fit(X, y), BALL),
        (CalibratedClassifierCV(FrozenEstimator(LOGISTIC), method="isotonic").fit(X, -y), BALL),
    ],
    ids=["no budget", "no budget and a threshold", "always positive", "a flat calibration"],
)
def test_an_answer_that_cannot_change_has_no_limit(fitted, ball):
    expected = np.where(fitted.predict(X) == y, np.inf, 0)
    np.testing.assert_array_equal(robust_radius(fitted, X, y, ball), expected)
    assert robust_accuracy(fitted, sparse.csr_array(X), y, ball) == fitted.score(X, y)


def test_a_tie_has_radius_0_unless_it_cannot_be_broken():
    fitted = LogisticRegression().fit([[-1.0], [1.0]], [0, 1])
    fitted.coef_ = np.ones((1, 1))
    fitted.intercept_ = np.zeros(1)
    assert robust_radius(fitted, [[0.0], [0.0]], [0, 1], LpBall(1)).tolist() == [0, 0]
    assert robust_radius(fitted, [[0.0], [0.0]], [0, 1], LpBall(0)).tolist() == [np.inf, 0]
