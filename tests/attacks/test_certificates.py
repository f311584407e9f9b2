"""A certificate never says more than the classifier's own predict would, on the user's own data."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, KFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import Binarizer, StandardScaler

from advsnr import LpBall, RobustLDA, attack, certified_accuracy, robust_accuracy, robust_radius
from tests.attacks.cases import BALL, LOGISTIC, THREE, X3, X, then_logistic, y, y3


@pytest.mark.parametrize("fill", [1e17, -9.97e36, 1e300])
@pytest.mark.parametrize("column", [1, 2])  # Column 2 cannot move.
@pytest.mark.parametrize(
    "fitted",
    [
        FixedThresholdClassifier(LogisticRegression(), threshold=0.7).fit(X, y),
        CalibratedClassifierCV(then_logistic(StandardScaler()), ensemble=False).fit(X, y),
    ],
    ids=["threshold", "calibrated"],
)
def test_a_fill_value_in_one_row_changes_no_other_radius(fitted, column, fill):
    filled = X.copy()
    filled[0, column] = fill
    radii = robust_radius(fitted, filled, y, BALL)[1:]
    assert_allclose(radii, robust_radius(fitted, X[1:], y[1:], BALL), atol=1e-12)
    assert_array_equal(radii > 1, (fitted.predict(attack(fitted, filled, y, BALL)) == y)[1:])


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_score_that_overflows_is_refused_with_its_row():
    with pytest.raises(ValueError, match="row 1 overflows"):
        robust_radius(LOGISTIC, [X[0], np.full(4, 1e308)], [1, 1], BALL)


def test_single_precision_is_otherwise_exact():
    points = (X + 10).astype(np.float32)
    fitted = then_logistic(StandardScaler(), PCA(whiten=True)).fit(points, y)
    radii = robust_radius(fitted, points, y, BALL)
    assert_allclose(radii, robust_radius(fitted, points.astype(float), y, BALL), atol=1e-4)
    assert fitted.score(attack(fitted, points, y, BALL), y) == np.mean(radii > 1)


@pytest.mark.parametrize("kind", [np.array, sparse.csr_array, pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("label", [0, 1])
def test_a_column_that_cannot_move_keeps_its_type(kind, label):
    """In float32, 0.1 is not above the threshold 0.1. Recast to float64, it is."""
    labels = np.arange(300) % 2
    columns = make_column_transformer((Binarizer(threshold=0.1), [1]), remainder="passthrough")
    fitted = then_logistic(columns).fit(kind(np.c_[X[:, 0], labels].astype(np.float32)), labels)
    cells = np.c_[X[:, 0], np.full(300, 0.1)].astype(np.float32)
    labels = np.full(300, label)
    arguments = fitted, kind(cells), labels, LpBall([0.3, 0])
    assert certified_accuracy(*arguments) == fitted.score(kind(cells), labels) == 1 - label
    assert np.mean(robust_radius(*arguments) > 1) == 1 - label
    if kind is not sparse.csr_array:
        attacked = attack(*arguments)
        assert fitted.score(attacked, labels) == 1 - label
        assert 0.2999 < np.abs(np.asarray(attacked, float) - cells).max() <= 0.3


@pytest.mark.parametrize("scale", [1, 0.1, 3, 1 / 7])
@pytest.mark.parametrize(
    "classifier",
    [RobustLDA(eps=0), RobustLDA(eps=0.1), OneVsRestClassifier(RobustLDA(eps=0))],
    ids=["duels", "robust duels", "one against the rest"],
)
@pytest.mark.filterwarnings("ignore:.*AdvSNR")
def test_a_tie_within_rounding_is_not_certified_against_predict(classifier, scale):
    points = scale * np.array([[-1.0], [1], [5], [7], [9], [11]])
    labels = [0, 0, 1, 1, 2, 2]
    fitted = classifier.fit(points, labels)
    for x, label, eps in [(10, 2, 2), (6, 1, 2), (4, 1, 1), (0, 0, 3), (9, 2, 1), (10, 2, 1)]:
        arguments = fitted, [[scale * x]], [label], LpBall(scale * eps)
        ends = [scale * x + side * scale * eps for side in (-1, 1)]
        if any(fitted.predict([[end]]) != label for end in ends):
            assert certified_accuracy(*arguments) == 0
            assert robust_radius(*arguments) <= 1


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_a_row_that_is_tied_with_two_classes_must_win_both_ties(form):
    fitted = LogisticRegression().fit([[-2.0], [0.0], [2.0]], [0, 1, 2])
    fitted.coef_ = np.array([[-1.0], [0], [1]])
    fitted.intercept_ = np.array([-1.0, 0, -1])
    fitted.predict = lambda X: 2 - fitted.decision_function(X)[:, ::-1].argmax(axis=1)
    with pytest.warns(UserWarning, match="only tested"):  # Here the later class wins a tie.
        assert robust_accuracy(fitted, form([[0.0]]), [1], LpBall(1)) == 0
    with pytest.warns(UserWarning, match="only tested"):
        assert attack(fitted, [[0.0]], [1], LpBall(1)) == 1


@pytest.mark.parametrize(("fitted", "points", "labels"), [(LOGISTIC, X, y), (THREE, X3, y3)])
def test_a_row_with_an_unknown_label_counts_as_wrong(fitted, points, labels):
    known = np.arange(300) >= 30
    results = []
    for function in (robust_accuracy, robust_radius, attack):
        with pytest.warns(UserWarning, match=r"y contains 9, .*\(30\) count as wrong") as caught:
            results.append(function(fitted, points, np.where(known, labels, 9), BALL))
        assert [warning.filename for warning in caught] == [__file__]
    accuracy, radii, attacked = results
    assert_allclose(accuracy, 0.9 * robust_accuracy(fitted, points[known], labels[known], BALL))
    assert_allclose(radii, known * robust_radius(fitted, points, labels, BALL), atol=1e-12)
    assert_array_equal(attacked[~known], points[~known])


@pytest.mark.filterwarnings("ignore:.*(AdvSNR|count as wrong|row)")
def test_a_class_of_one_row_does_not_spoil_a_grid_search():
    scorer = partial(certified_accuracy, ball=BALL)
    search = GridSearchCV(RobustLDA(), {"eps": [50, 0.1]}, scoring=scorer, cv=KFold(3))
    assert search.fit(X, np.r_[9, y[1:]]).best_params_ == {"eps": 0.1}
