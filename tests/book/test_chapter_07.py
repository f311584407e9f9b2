"""Chapter 7's functions in sight, on a table that the chapter does not use."""

import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import advsnr
from tests.book.chapters import define

CHAPTER = define(7, "plug_in_rule", "accuracy_curve")

WINES, GRAPE = load_wine(return_X_y=True, as_frame=True)
WINES = WINES.sample(frac=1, random_state=0)
GRAPE = GRAPE[WINES.index]

with_any_labels = pytest.mark.parametrize(
    "y",
    [
        (GRAPE == 1).astype(int),
        np.where(GRAPE == 1, -1, 1),
        np.where(GRAPE == 1, "second", "other").tolist(),
        (GRAPE == 1).reset_index(drop=True),
    ],
    ids=["0 and 1", "signs", "text", "booleans with another index"],
)


@with_any_labels
@pytest.mark.parametrize("has_names", [True, False])
def test_plug_in_rule_is_the_estimator_with_no_shrinkage(y, has_names):
    X = WINES if has_names else WINES.to_numpy()
    ball = advsnr.LpBall(0.2 * X.std(axis=0))
    weights, intercept = CHAPTER["plug_in_rule"](X, y, ball)
    rule = advsnr.RobustLDA(ball=ball, shrinkage=None).fit(X, y)
    assert 0 < np.count_nonzero(weights) < len(weights)
    assert weights == pytest.approx(rule.coef_[0])
    assert intercept == pytest.approx(rule.intercept_[0])


@with_any_labels
def test_accuracy_curve_is_the_robust_accuracy(y):
    rule = LinearDiscriminantAnalysis().fit(WINES, y)
    budgets = [0, 0.1, 0.2, 0.4]
    curve = CHAPTER["accuracy_curve"](rule, WINES, y, budgets)
    exact = [advsnr.robust_accuracy(rule, WINES, y, advsnr.LpBall(eps)) for eps in budgets]
    assert np.all(np.diff(curve) < 0)
    assert curve == pytest.approx(exact)


def test_other_classes_are_refused():
    with pytest.raises(AssertionError, match="two classes"):
        CHAPTER["plug_in_rule"](WINES, GRAPE, advsnr.LpBall(0.1))
    with pytest.raises(AssertionError, match="two classes"):
        CHAPTER["accuracy_curve"](LinearDiscriminantAnalysis().fit(WINES, GRAPE), WINES, GRAPE, [0])
    rule = LinearDiscriminantAnalysis().fit(WINES, GRAPE == 1)
    with pytest.raises(AssertionError, match="unknown label"):
        CHAPTER["accuracy_curve"](rule, WINES, GRAPE, [0])
